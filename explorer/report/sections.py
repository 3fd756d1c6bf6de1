"""Parts of a benchmark that the page and the offline report both show."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

from explorer.errors import InputError
from explorer.evaluation.results.excluded import COUNT, WITH_THEM
from explorer.evaluation.results.intervals import FEWEST_FOR_INTERVAL, RESAMPLES, explained
from explorer.evaluation.results.result import Result
from explorer.evaluation.results.slices import present
from explorer.metrics.measure import Measure
from explorer.plots import colours
from explorer.plots.pictures.thumbnails import data_url, legend_of, pictures_of
from explorer.report import html
from explorer.report.formats import PLACE_CLASSES, footer_html, to_html
from explorer.report.parts import by_class
from explorer.report.table import Scale, Table, show


def method_legend(result: Result, among: Sequence[str]) -> html.Html:
    shown = [(colours.series_colour(i), method, colours.series_dash(i)) for i, method in enumerate(result.methods)]
    labels = (
        (colour, method if dash == "solid" else f"{method} ({dash})")
        for colour, method, dash in shown
        if method in among
    )
    return html.legend(labels, stroke=True)


def leaderboard(result: Result, dataset: str, measure: Measure, intervals: pd.DataFrame) -> html.Html:
    """One data set's scores with their intervals, best first. A column's heading carries its name as key."""
    own = result._only(dataset)
    rows = own.summary.sort_values(measure.name, ascending=not measure.higher_is_better, kind="stable")
    table = Table.of(rows, own._entries.values())
    bounds = {
        (row.method, row.measure): (row.low, row.high, row.caution)
        for row in intervals[intervals["dataset"] == dataset].itertuples()
    }
    cells, places = table.text(), table.places()
    head = [
        html.cell(html.measure_label(entry), class_={"chosen": name == measure.name}, key=name)
        for name, entry in own._entries.items()
    ]
    lines = []
    for index, method in enumerate(table.frame["method"]):
        scores = []
        for name in own.measures:
            low, high, caution = bounds.get((method, name), (None, None, ""))
            interval = None if pd.isna(low) else (html.BR, html.small(f"{_short(low)}–{_short(high)}{marked(caution)}"))
            value, _, with_excluded = cells[name][index].partition(" ")
            score = html.span(value, class_=PLACE_CLASSES[places[name][index]])
            scores.append((score, interval, (html.BR, html.small(with_excluded)) if with_excluded else None))
        swatch = html.swatch(colours.series_colour(result.methods.index(method)))
        lines.append([(swatch, cells["method"][index]), cells["n"][index], *scores])
    run = next(run for run in result._runs if run.dataset == dataset)
    method = (
        f"Under each score is its 95% interval, from {RESAMPLES:,} bootstrap draws of the {run.unit_noun}s."
        if run.unit_count >= FEWEST_FOR_INTERVAL
        else f"There are too few {run.unit_noun}s for intervals."
    )
    notes = html.hint(method, spaced=True) + caution_notes((caution for *_, caution in bounds.values()), keyed=True)
    return html.table(["Method", "n", *head], lines) + notes + footer_html(table)


def marked(caution: str) -> str:
    """What follows an unreliable interval, for `caution_notes` to explain."""
    return "†" if caution else ""


def caution_notes(cautions: Iterable[str], *, keyed: bool = False) -> html.Html:
    return html.join(html.hint(f"† {line}" if keyed else line) for line in explained(cautions))


def _short(value: float) -> str:
    return f"{value:.3f}".removeprefix("0") if abs(value) < 10 else f"{value:.1f}"


def across(table: pd.DataFrame, columns: str, measure: Measure) -> html.Html:
    """One measure, with a row per method and a column per data set, size or group."""
    table = present(table)
    if (has_it := table.groupby("dataset")[measure.name].transform("count") > 0).any():
        table = table[has_it]  # Another data set may have other measures.
    order, methods = list(dict.fromkeys(table[columns])), list(dict.fromkeys(table["method"]))
    wide = table.pivot(index="method", columns=columns, values=measure.name).reindex(index=methods, columns=order)
    counts = table.groupby(columns)["n"].max().map("n = {:,}".format)
    if columns == "dataset" and COUNT in table:
        counts += table.groupby(columns)[COUNT].max().map(lambda count: f", {count:,} excluded" if count else "")
    # A data set may itself be called "method", "failed" or "size".
    headings = {f"#{i}": html.join(name, html.BR, html.small(counts[name])) for i, name in enumerate(order)}
    wide.columns = list(headings)
    scales = {name: Scale(name, measure.higher_is_better) for name in wide}
    if "failed" in table:
        wide["failed"] = table.groupby("method")["failed"].sum()
    if COUNT in table:
        wide[COUNT] = table.groupby("dataset")[COUNT].max().sum()
    if measure.name + WITH_THEM in table:
        with_them = table.pivot(index="method", columns=columns, values=measure.name + WITH_THEM)
        wide[[name + WITH_THEM for name in headings]] = with_them.reindex(index=methods, columns=order).to_numpy()
    return to_html(Table(wide.reset_index(), scales, "method"), headings=headings)


def class_table(result: Result) -> html.Html:
    """The methods side by side within each class."""
    return to_html(Table.of(by_class(result.per_class), result._entries.values()))


def pairs_table(pairs: pd.DataFrame) -> html.Html:
    columns = ["a", "b", "difference", "low", "high", "p_adjusted", "wins", "losses", "n", "verdict"]
    columns += ["caution", "signature"]
    headings = {"a": "A", "b": "B", "difference": "A − B", "low": "95% from", "high": "to", "p_adjusted": "p, Holm"}
    method = (
        "The difference is taken on the same images, with a bootstrap interval. Wins count the images on which A is "
        "better. A verdict needs both an interval clear of 0 and p below 0.05 after Holm's correction for all pairs."
    )
    if "runs_a" in pairs:
        columns[8:8], headings = ["runs_a", "runs_b"], headings | {"runs_a": "A's runs", "runs_b": "B's runs"}
        method = (
            "The difference of two methods' means over their runs. Its interval and Welch's test count the variance "
            "between runs as well as that between images. A verdict needs p below 0.05 after Holm's correction."
        )
    columns += [name for name in pairs if name == COUNT or name.endswith(WITH_THEM)]
    table = Table(pairs[["method", *columns] if "method" in pairs else columns].reset_index(drop=True))
    return to_html(table, headings=headings) + html.hint(method)


def ranks_table(ranks: pd.DataFrame) -> html.Html:
    def share(value: float) -> str:
        return "–" if pd.isna(value) else f"{value:.0%}"

    def span(*ends: float) -> str:
        return " to ".join(dict.fromkeys(show(end, "rank") for end in ends))

    table = Table(ranks.drop(columns=["signature", "caution"]).reset_index(drop=True))
    rows = [
        [rank, row.method, span(row.best_rank, row.worst_rank), share(row.share_same), share(row.share_first)]
        for rank, row in zip(table.text()["rank"], ranks.itertuples(), strict=True)
    ]
    head = "Rank", "Method", "95% range", "Keeps its rank", "Comes first"
    return html.table(head, rows, "dense", text_columns=(0, 1)) + footer_html(table)


def gain_cell(gain: float, measure: Measure, largest: float) -> html.Cell:
    """A change in a score, shaded by its share of the column's largest."""
    if math.isnan(gain) or abs(gain) < 5e-4:
        return html.cell("–" if math.isnan(gain) else "0", class_="none")
    tone = "good" if (gain > 0) == measure.higher_is_better else "bad"
    shade = f"color-mix(in srgb, var(--{tone}) {40 * abs(gain) / largest:.0f}%, transparent)"
    return html.cell(f"{gain:+.3f}".replace("-", "−"), style=f"background:{shade}")


def gallery(result: Result, dataset: str, method: str, measure: Measure, count: int, *, keys: bool) -> html.Html:
    """A method's worst images. With `keys`, each carries its name."""
    worst = result.worst(measure.name, count=count)
    worst = worst[(worst["dataset"] == dataset) & (worst["method"] == method)]
    protocol = next(run.protocol for run in result._runs if (run.dataset, run.method) == (dataset, method))
    if not protocol._family.scores_each_image or worst.empty:
        return html.hint(f"{measure.label} is not defined on any single image.")
    figures = []
    for image, value in zip(worst["image"], worst[measure.name], strict=True):
        try:
            outcome = pictures_of(result._datasets[dataset], image, method, protocol).outcome
            picture = html.img(alt="", src=data_url(outcome))
        except InputError as error:
            picture = unreadable(error)
        caption = html.figcaption(html.span(image), html.b(show(value)))
        figures.append(html.figure(picture, caption, key=image if keys else None))
    return html.div(figures, class_="gallery") + html.legend(legend_of(protocol))


def unreadable(error: InputError) -> html.Html:
    """What stands in for a picture."""
    return html.p("Its files cannot be read any more.", class_="hint", title=error)
