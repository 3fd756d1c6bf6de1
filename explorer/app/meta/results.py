"""The Overview and Export tabs, and the tables and charts that a test's own tab shares with them."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from explorer.app import ui
from explorer.app.meta.pictures import ALL_TESTS, explained, markup
from explorer.app.workspace import Workspace
from explorer.data.notes import plural
from explorer.evaluation.results.excluded import caption_ending
from explorer.plots.colours import series_colour
from explorer.report import html
from explorer.report.formats import writer_for
from explorer.report.sections import caution_notes, marked
from explorer.report.studies import WINNER_NOTE, study_table
from explorer.report.table import Table, show
from explorer.studies.lab.study import Study
from explorer.studies.meta.paper import PAPER_SOURCE, paper_table
from explorer.studies.meta.result import MetaStudy
from explorer.studies.meta.settings import TESTS
from explorer.studies.storage import study_bytes

_COUNTS = {
    "n": ("Images", "The images that the value rests on."),
    "trials": ("Trials", "The trials that the value rests on."),
    "failures": ("Failed", "Trials that went against the measure."),
    "ties": ("Ties", "Equal scores pass. An order that is all tied is left out."),
    "undefined": ("Undefined", "Trials left out, as a score or the other order is undefined."),
    "skipped": ("Skipped", "Images without a usable trial. In MM3, those without a good map."),
}


def labels_of(study: MetaStudy) -> dict[str, str]:
    return {name: entry.label for name, entry in study.measures.items()}


def rows_of(study: MetaStudy, dataset: str, test: str) -> pd.DataFrame:
    return study.summary[(study.summary["dataset"] == dataset) & (study.summary["test"] == test)]


def axis_of(test: str) -> str:
    return "% of trials failed ↓" if TESTS[test].unit == "%" else "1 − ρ ↓"


def printed(value: float, test: str) -> str:
    return show(value, decimals={"mm1": 4, "mm4": 4, "mm3": 3}.get(test, 2))  # MM3 has a hundred trials a map.


def chart(study: MetaStudy, dataset: str, test: str) -> Any:
    from explorer.plots.charts.studies import bars_chart

    return ui.bokeh(bars_chart(rows_of(study, dataset, test), labels_of(study), axis_of(test), name=test))


def counts_table(study: MetaStudy, dataset: str, test: str, chosen: str) -> html.Html:
    """Each measure's value and what it rests on. A row carries its measure as key."""
    head = [html.cell(label, title=meaning) for label, meaning in _COUNTS.values()]
    lines = []
    for row in rows_of(study, dataset, test).to_dict("records"):
        counts = (f"{row[name]:,}" for name in _COUNTS)
        lines.append(html.row(_name(study, row["measure"]), printed(row["value"], test), *counts, key=row["measure"]))
    return html.table(["Measure", f"{TESTS[test].unit}{html.NBSP}↓", *head], lines, "dense", chosen=chosen)


def _name(study: MetaStudy, measure: str) -> html.Html:
    colour = series_colour(list(study.measures).index(measure))
    return html.join(html.swatch(colour), study.measures[measure].label)


def overview(study: MetaStudy | None, dataset: str, absent: Mapping[str, str], go: Callable[[str], None]) -> list[Any]:
    """`absent` says why a test has no result."""
    cards = []
    for test in dict.fromkeys([*ALL_TESTS, *(study.tests if study else ())]):
        parts: list[Any] = []
        if test == "mm5":
            parts.append(markup(html.p(html.a("Vote, or see the votes ›", key=test)), go))
        elif study is not None and len(rows := rows_of(study, dataset, test)):
            link = html.p(html.a("See the counterexamples ›", key=test))
            parts += [chart(study, dataset, test), markup(link, go)] if rows["failures"].any() else [_NO_FAILURE]
        elif absent.get(test):
            parts.append(markup(html.info(absent[test])))
        cards.append(explained(test, *parts))
    top = ui.box("card", _INTRODUCTION)
    if study is not None and dataset in study.datasets:
        aside = f"{dataset}; lower is better; click a test for its counterexamples"
        top = ui.card("How the measures fare", aside, markup(_verdicts(study, dataset), go))
    across = []
    if study is not None and len(study.datasets) > 1:
        table = markup(_side_by_side(study.table()) + html.signature(study.signature))
        across.append(ui.card("All data sets", "lower is better", table))
    paper = _side_by_side(paper_table(), _as_printed) + html.hint(f"{PAPER_SOURCE}. {_NOT_OURS}", spaced=True)
    return [top, ui.box("thirds", *cards), *across, ui.card("The paper’s figures", "not from your data", markup(paper))]


_NO_FAILURE = html.p("No measure failed a trial on this data.", class_="muted")
_NOT_OURS = "It leaves some settings unstated, so a study here will not reproduce them."
_INTRODUCTION = html.Html(
    '<p class="lead">Which measure can you trust? A meta-measure states something that any good measure should do, '
    'and counts how often it does not.</p><p class="muted"><b>Run the tests</b> tries the measures on the open '
    "data, and shows the images on which each goes wrong.</p>"
)


def _verdicts(study: MetaStudy, dataset: str) -> html.Html:
    tests = {test: rows.set_index("measure") for test in study.tests if len(rows := rows_of(study, dataset, test))}
    head = [
        html.cell(TESTS[test].title, html.BR, f"{TESTS[test].label}, {TESTS[test].unit} ↓", key=test) for test in tests
    ]
    lines, cautions = [], []
    for measure in study.measures:
        cells = []
        for test, rows in tests.items():
            row, value = rows.loc[measure], printed(rows["value"][measure], test)
            span = ""
            if row["low"] < row["high"]:
                span = f"{printed(row['low'], test)}–{printed(row['high'], test)}{marked(row['caution'])}, "
                cautions.append(row["caution"])
            score = html.span(value, class_={"best": study._winners.get((dataset, test)) == measure})
            cells.append((score, html.BR, html.small(f"{span}n = {row['n']:,}")))
        lines.append([_name(study, measure), *cells])
    methods = plural(len(study.datasets[dataset].methods), "method")
    note = (
        f"From the maps of {methods}. Under each value is its 95% Wilson interval, from the n images used. "
        + WINNER_NOTE
    )
    note += caption_ending(len(study.datasets[dataset].excluded))
    if study.protocol._family.scores_label_maps:
        note += " The pictures below show the papers’ tests on grey maps. Each tab states our form for label maps."
    notes = html.hint(note, spaced=True) + caution_notes(cautions, keyed=True)
    return html.table(["Measure", *head], lines) + notes + html.signature(study.signature)


def pairs_table(study: MetaStudy, dataset: str, test: str) -> html.Html:
    """Each pair of measures in one test, and whether the lead is real."""
    pairs, labels, lines = study.compare(), labels_of(study), []
    pairs = pairs[(pairs["dataset"] == dataset) & (pairs["test"] == test)]
    for row in pairs.to_dict("records"):
        better = row["verdict"].removesuffix(" is better")
        verdict = html.b(f"{labels[better]} is better") if better in labels else row["verdict"].capitalize()
        span = f"{printed(row['low'], test)} to {printed(row['high'], test)}{marked(row['caution'])}"
        numbers = printed(row["difference"], test), span, show(row["p_adjusted"], "p"), row["wins"], row["losses"]
        lines.append([f"{labels[row['a']]} − {labels[row['b']]}", verdict, *numbers])
    head = ["Pair", "Verdict", "Difference", "95% interval", "Holm’s p", "Better", "Worse"]
    note = (
        "Below 0 favours the first. Better and Worse count the images, or groups, on which it did better or worse. "
        "Only p is corrected for the number of pairs, so an interval can be clear of 0 without a verdict."
    ) + caption_ending(len(study.datasets[dataset].excluded))
    notes = html.hint(note, spaced=True) + caution_notes(pairs["caution"], keyed=True)
    return html.table(head, lines, "dense", text_columns=(0, 1)) + notes


def _as_printed(value: float, test: str) -> str:
    return show(value, decimals=3 if test == "mm1" else 1 if value >= 10 else 2)


def _side_by_side(frame: pd.DataFrame, text: Callable[[float, str], str] = printed) -> html.Html:
    table = study_table(frame)
    places, blocks = table.places(), table.frame.groupby("dataset", sort=False).groups
    names = [html.cell(name, class_="group", colspan=len(table.scales)) for name in blocks]
    lines = [
        [
            measure,
            *(
                html.cell(text(rows[test][row], test), class_={"best": places[test][row] == 1})
                for row in rows.index
                for test in table.scales
            ),
        ]
        for measure, rows in table.frame.groupby("measure", sort=False)
    ]
    head = ["Measure", *(table.heading(test) for _ in blocks for test in table.scales)]
    return html.table(head, lines, "dense", over_head=["", *names])


def download(workspace: Workspace, label: str, name: str, table: Callable[[], Table]) -> Any:
    return ui.download(label, name, lambda: writer_for(Path(name), None)(table()), workspace)


def save_button(study: MetaStudy | Study, name: str, workspace: Workspace) -> Any:
    return ui.download("Save the study", name, lambda: study_bytes(study), workspace)


def _figure(study: MetaStudy, dataset: str, kind: str) -> bytes:
    from explorer.plots.paper import to_bytes

    return to_bytes(study.figure(dataset=dataset), kind)


def downloads(study: MetaStudy, dataset: str, workspace: Workspace) -> list[Any]:
    def worst() -> Table:
        found = [study.counterexamples(test, measure, None) for test in study.tests for measure in study.measures]
        return Table(pd.concat(found, ignore_index=True).assign(signature=study.signature))

    button, table = partial(download, workspace), study_table(study.table())
    tables = [button(label, f"meta.{kind}", lambda: table) for label, kind in ui.TABLE_FORMATS.items()]
    figures = [
        ui.download(kind.upper(), f"meta.{kind}", partial(_figure, study, dataset, kind), workspace)
        for kind in ("pdf", "svg")
    ]
    details = [
        button("Intervals and counts, CSV", "meta_summary.csv", lambda: Table(study.summary)),
        button("Paired tests, CSV", "meta_pairs.csv", lambda: Table(study.compare())),
        button("Counterexamples, CSV", "meta_counterexamples.csv", worst),
        button("Every trial, CSV", "meta_trials.csv", lambda: Table(study.trials.assign(signature=study.signature))),
        save_button(study, "meta_study.zip", workspace),
    ]
    groups = [
        ("The table", "every measure on every data set", tables),
        ("The figure", f"the values on {dataset}, with their intervals", figures),
        ("Details", "at full precision", details),
    ]
    return ui.export_cards(groups, str(writer_for(None, "latex")(table)))
