"""The Benchmark page's tabs. Each runs on a thread and returns the cards to show."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from explorer._lazy import cached
from explorer.app import messages, ui
from explorer.app.benchmark.place import Place
from explorer.app.benchmark.saving import file_stem, table_buttons, table_card
from explorer.app.components import Markup
from explorer.app.workspace import Workspace
from explorer.data.notes import plural
from explorer.errors import InputError
from explorer.evaluation.conventions import rival_scores
from explorer.evaluation.results import excluded, slices
from explorer.evaluation.results.comparing import on_same_truth
from explorer.evaluation.results.repeats import look_repeated
from explorer.evaluation.results.result import Result
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.freshness import drift
from explorer.evaluation.running.workers import Workers
from explorer.metrics.measure import Measure
from explorer.plots import colours
from explorer.plots.charts import results
from explorer.plots.charts.curves import curves_in
from explorer.report import html, sections
from explorer.report.formats import to_html
from explorer.report.sections import gain_cell
from explorer.report.table import Table, beside, show
from explorer.studies.suitability import suitability

NEEDS_FILES = "This needs the files that were scored, and some are no longer there."


@dataclass
class Question:
    workspace: Workspace
    result: Result
    dataset: str
    method: str
    measure: Measure
    judge_by: Callable[[str], None]
    place: Place

    @cached
    def own(self) -> Result:
        """The result on the data set in view."""
        return self.result._only(self.dataset)

    @property
    def scored(self) -> list[str]:
        return [run.method for run in self.own._runs if len(run)]

    @property
    def run(self) -> Run:
        return next(run for run in self.own._runs if run.method == self.method)

    @cached
    def lacks_files(self) -> bool:
        return bool(drift(self.own).gone)

    @property
    def axis(self) -> str:
        return f"{self.measure.label} {self.measure.arrow}"

    def colour(self, method: str) -> str:
        return colours.series_colour(self.result.methods.index(method))

    def legend(self) -> html.Html:
        return sections.method_legend(self.result, self.scored)

    def card(self, title: str, aside: str, kind: str, table: Any, *children: Any) -> Any:
        """A card whose Save gives a result or a frame, in a file that is named for its `kind` and its data sets."""
        names = table.datasets if isinstance(table, Result) else dict.fromkeys(table.get("dataset", [self.dataset]))
        buttons = partial(table_buttons, file_stem(kind, names), lambda: table, self.workspace)
        return table_card(title, aside, buttons, *children)

    def audit(self, image: str, method: str = "", versus: str = "") -> None:
        self.workspace.go(page="audit", dataset=self.dataset, image=image, method=method or self.method, versus=versus)


def leaderboard(asked: Question, _: Workers) -> list[Any]:
    result, own, measure = asked.result, asked.own, asked.measure
    scores = sections.leaderboard(result, asked.dataset, measure, own.intervals())
    table = Markup(scores, asked.judge_by, css_classes=["leaderboard"])
    cards = [asked.card("Leaderboard", f"{asked.dataset}; click a measure to sort by it", "scores", own, table)]
    if look_repeated(asked.scored):
        runs = own.over_runs().sort_values(measure.name, ascending=not measure.higher_is_better, kind="stable")
        spread = to_html(Table.of(runs, own._entries.values()))
        cards.append(asked.card("Over runs", "mean ± SD of the runs of each method", "runs", runs, spread))
    if len(result.datasets) > 1:
        across = sections.across(result.summary, "dataset", measure)
        cards.append(asked.card("All data sets", asked.axis, "scores", result, across))
    if own._has_curves:
        curves = own.curves()
        charts = [ui.bokeh(results.curve_chart(curves, curve, result.methods)) for curve in curves_in(curves)]
        grid = ui.box("halves" if len(charts) == 2 else "thirds", *charts)
        cards.append(ui.card("Mean curves", "drag to zoom", grid, asked.legend()))
    return cards


def compare(asked: Question, _: Workers) -> list[Any]:
    def pairs_card(title: str, aside: str, kind: str, pairs: pd.DataFrame) -> Any:
        return asked.card(title, aside, f"{kind}-{asked.measure.name}", pairs, sections.pairs_table(pairs))

    settings, name = [], asked.measure.name
    if on_same_truth(asked.result._runs, asked.result._datasets):
        aside, pairs = f"{asked.axis}, where data sets share their GT", asked.result.compare(name, across="datasets")
        settings = [pairs_card("Each method across settings", aside, "settings", pairs)]
    if len(asked.scored) < 2:
        advice = "Add another under Data to test which is better."
        return settings or [ui.box("card", html.empty("There is only one method", advice))]
    over_runs = []  # It comes first, as all else here takes each run for a method.
    if look_repeated(asked.scored) and len(asked.own.over_runs()) > 1:
        aside = f"{asked.axis}, counting the luck of the runs as well as of the images"
        over_runs.append(pairs_card("Over runs", aside, "pairs-over-runs", asked.own.compare(name, runs=True)))
    pairs, ranks, intervals = asked.own.compare(name), asked.own.ranks(name), asked.own.intervals()
    scores = intervals[intervals["measure"] == name].set_index("method").loc[ranks["method"]]
    score_chart = results.interval_chart(
        list(scores.index), scores, "value", list(map(asked.colour, scores.index)), asked.axis
    )
    leader = ranks["method"].iloc[0]
    others = _against(pairs, leader)
    decided = others["verdict"].str.endswith("is better")
    tones = others["b"].map(asked.colour).where(decided, colours.AXIS).tolist()
    lead_chart = results.interval_chart(
        list(others["b"]), others, "difference", tones, f"{leader} minus the other", zero=True
    )
    cautions = sections.caution_notes([*scores["caution"], *others["caution"]])
    return [
        ui.box("stack", *over_runs, ui.box("card", _headline(leader, others, asked.measure) + cautions)),
        ui.box(
            "thirds",
            ui.card("Scores", "with 95% intervals", ui.bokeh(score_chart)),
            ui.card("The leader's margins", "paired, so tighter", ui.bokeh(lead_chart)),
            asked.card("Rank stability", "under the bootstrap", f"ranks-{name}", ranks, sections.ranks_table(ranks)),
        ),
        pairs_card("Every pair", asked.axis, "pairs", pairs),
        *settings,
    ]


def _against(pairs: pd.DataFrame, method: str) -> pd.DataFrame:
    """The pairs that hold a method, turned so that it is `a`, closest first."""
    second = pairs[pairs["b"] == method]
    turned = second.assign(
        a=method, b=second["a"], difference=-second["difference"], low=-second["high"], high=-second["low"]
    )
    return pd.concat([pairs[pairs["a"] == method], turned]).sort_values("difference", key=abs)


def _headline(leader: str, others: pd.DataFrame, measure: Measure) -> html.Html:
    close = others[~others["verdict"].str.endswith("is better")]
    if close.empty:
        verdict = "and its lead over every other method is significant"
    elif close["verdict"].iloc[0].startswith("no verdict"):
        verdict = f"but there is {close['verdict'].iloc[0]}"
    else:
        verdict = f"but against {' and '.join(close['b'])} it is too close to call"
    return html.lead(html.b(leader), f" has the best {measure.label}, {verdict}.")


def breakdowns(asked: Question, workers: Workers) -> list[Any]:
    own, measure, cards = asked.own, asked.measure, []
    if asked.run.protocol._family.scores_grey_maps and asked.lacks_files:
        cards.append(ui.card("By kind of error", "", html.hint(NEEDS_FILES)))
    elif asked.run.protocol._family.scores_grey_maps and len(asked.run):
        kinds = slices.by_error_kind(asked.run, own._datasets[asked.dataset], workers)
        aside = f"what {asked.method} would gain over the whole set"
        whose = {"dataset": asked.dataset, "method": asked.method}
        gains = pd.DataFrame(whose | row | {"signature": asked.run.protocol.signature} for row in kinds)
        gains = excluded.marked(gains, {asked.dataset: asked.run.excluded})
        cards.append(
            asked.card("By kind of error", aside, f"errors-{asked.method}", gains, _kinds_table(kinds, asked.run))
        )
    if asked.run.protocol._family.scores_each_image:
        sizes = own.by_size()
        chart = results.slope_chart(sizes, "size", measure.name, asked.result.methods, asked.axis)
        table = sections.across(sizes, "size", measure)
        aside = f"{asked.axis}, by the share of the image that the GT covers"
        both = ui.box("halves", table, ui.bokeh(chart))
        cards.append(asked.card("By object size", aside, "sizes", sizes, both, asked.legend()))
    if own._has_groups:
        groups = own.by_group()
        table = to_html(Table.of(groups[groups["method"] == asked.method].head(500), own._entries.values()))
        cards.append(asked.card("By group", asked.method, "groups", groups, table))
        cards += _suitability(asked) if asked.run.protocol._family.groups_are_folds else []
    else:
        advice = "These images have no groups. Put them in sub-folders, or give a groups table under Data."
        cards.append(ui.card("By group", "", html.hint(advice)))
    return cards


def _suitability(asked: Question) -> list[Any]:
    try:
        table = suitability(asked.own, asked.measure.name)
    except InputError as error:
        return [ui.card("Suitability", "", html.hint(messages.reworded(error)))]
    whole = table.iloc[0]
    lead = html.lead("Methods differ ", html.b(show(whole["ratio"], decimals=2)), " times as much as groups do.")
    lead += html.hint(
        f"The SD of the methods' means, {whole['between_sd']:.4f}, over the mean SD of a method across groups, "
        f"{whole['within_sd']:.4f}; both divide by n − 1. Below 1, this data set cannot rank these methods."
    )
    chart = [ui.bokeh(results.suitability_chart(table))] if len(table) > 1 else []
    return [ui.card("Suitability", "nnU-Net Revisited's ratio, taking the groups as folds", lead, *chart)]


def _kinds_table(kinds: list[dict[str, Any]], run: Run) -> html.Html:
    head = ["If this were fixed", "Images", "Pixels", *map(html.measure_label, run.entries)]
    now = [show(run.scores[entry.name], decimals=3) for entry in run.entries]
    if run.with_excluded is not None:
        now = list(map(beside, now, (show(run.with_excluded.scores[each.name], decimals=3) for each in run.entries)))
    rows = [html.row(html.cell("Score now", colspan=3), *now, class_="total")]
    for colour, row in zip(colours.KINDS, kinds, strict=True):
        gains = (
            gain_cell(row[entry.name], entry, max(abs(each[entry.name]) for each in kinds)) for entry in run.entries
        )
        counts = f"{row['images']:,}", f"{row['pixel_share']:.1%}"
        rows.append(html.row((html.swatch(colour), row["kind"]), *counts, *gains))
    threshold = run.protocol.conventions.threshold
    note = f"Errors at threshold {threshold}. Each kind is fixed alone, so gains need not add up."
    note += f" Excluded: {plural(run.excluded, 'image')}. Values in brackets include them." if run.excluded else ""
    return html.table(head, rows) + html.hint(note, spaced=True) + html.signature(run.protocol.signature)


def conventions(asked: Question, workers: Workers) -> list[Any]:
    if asked.lacks_files:
        return [ui.box("card", html.empty("Other conventions cannot be tried", NEEDS_FILES))]
    table, _ = rival_scores([asked.own._datasets[asked.dataset]], asked.run.protocol, workers)
    cards = []
    for called, own in table.groupby("called", sort=False):
        chart = results.slope_chart(own, "convention", "value", asked.result.methods, f"“{called}”")
        spans = own.groupby("method", sort=False)["value"].agg(["min", "max"])
        widest = (spans["max"] - spans["min"]).idxmax()
        rankings = len({tuple(each) for _, each in own.groupby("convention")["rank"]})
        order = "The ranking stays the same." if rankings == 1 else f"There are {rankings} different rankings."
        span = f"{spans['min'][widest]:.3f} to {spans['max'][widest]:.3f}"
        lead = html.lead(f"The “{called}” of ", html.b(widest), f" runs from {span} on the same maps. {order}")
        parts = lead, ui.bokeh(chart), asked.legend(), _conventions_table(own)
        cards.append(asked.card(f"“{called}”", "under each of its meanings", f"conventions-{called}", own, *parts))
    return cards


def _conventions_table(table: pd.DataFrame) -> html.Html:
    methods, rows = list(dict.fromkeys(table["method"])), []
    for convention, own in table.groupby("convention", sort=False):
        cells = (
            html.cell(value, " ", html.small(f"#{rank}"), class_={"best": rank == 1})
            for value, rank in zip(Table(own).text()["value"], own["rank"], strict=True)
        )
        rows.append([html.cell(convention, html.BR, html.small(own["signature"].iloc[0]), class_="wrap plain"), *cells])
    note = "Each row has its own signature: compare along a row, never down a column."
    note = " ".join([note, *Table(table.drop(columns="signature")).footer])
    return html.table(["Convention", *methods], rows) + html.hint(note, spaced=True)
