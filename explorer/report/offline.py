"""The self-contained HTML report. It opens with no network and no Python."""

import json
from typing import Any

from bokeh.embed import components
from bokeh.util.paths import static_path

from explorer._static import static
from explorer._version import __version__
from explorer.evaluation.results.result import Result
from explorer.metrics.measure import Measure
from explorer.plots.charts.curves import curves_in
from explorer.plots.charts.results import curve_chart
from explorer.report import html, sections
from explorer.report.formats import to_html
from explorer.report.table import Table

_WORST_SHOWN = 6
_PER_IMAGE = html.Html(
    '<p><input id="filter" class="chip" placeholder="Filter by name"> <span id="shown" class="hint"></span></p>'
    '<div class="scroll"><table id="per-image"></table></div>'
)


def report_html(result: Result, measure: str | None = None) -> str:
    entry, intervals = result._entry(measure), result.intervals()
    title = ", ".join(result.datasets)
    parts = [html.h1(title), html.notices(result.notices)]
    if len(result.datasets) > 1:
        table = sections.across(result.summary, "dataset", entry)
        parts.append(_section("All data sets", f"{entry.label} {entry.arrow}", table))
    scripts: list[html.Html] = []
    for dataset in result.datasets:
        own = result._only(dataset)
        judged = own._entries.get(entry.name) or own._entry(None)
        parts.append(_section("Leaderboard", dataset, sections.leaderboard(result, dataset, judged, intervals)))
        parts += _analyses(own, result, judged, scripts)
    parts.append(_section("Every image", "click a heading to sort", _PER_IMAGE))
    page = html.Html(static("report.html")).format(
        title=title,
        version=__version__,
        styles=html.Html("".join(map(static, ("tokens.css", "markup.css", "report.css")))),
        body=html.join(parts),
        per_image=html.Html(_per_image_json(result)),
        script=html.Html(static("report.js")),
        bokeh=html.Html((static_path() / "js" / "bokeh.min.js").read_text(encoding="utf-8") if scripts else ""),
        charts=html.join(scripts),
    )
    return str(page)


def _analyses(own: Result, whole: Result, entry: Measure, scripts: list[html.Html]) -> list[html.Html]:
    dataset, scored = own.datasets[0], [run.method for run in own._runs if len(run)]
    aside, parts = f"{dataset}, {entry.label}", []
    if own._has_curves:
        table = own.curves()
        script, divs = components([curve_chart(table, curve, whole.methods) for curve in curves_in(table)])
        scripts.append(html.Html(script))
        charts = html.div((html.div(html.Html(div)) for div in divs), class_="charts")
        parts.append(_section("Mean curves", dataset, charts + sections.method_legend(whole, scored)))
    if len(scored) > 1:
        parts.append(_section("Which differences are real", aside, sections.pairs_table(own.compare(entry.name))))
        ranks = own.ranks(entry.name)
        stability = sections.ranks_table(ranks) + sections.caution_notes(ranks["caution"])
        parts.append(_section("Rank stability", aside, stability))
    if own._has_classes:
        parts.append(_section("By class", dataset, sections.class_table(own)))
    has_images = own._runs[0].protocol._family.scores_each_image
    if has_images:
        parts.append(_section("By object size", aside, sections.across(own.by_size(), "size", entry)))
    if own._has_groups:
        parts.append(_section("By group", dataset, to_html(Table.of(own.by_group(), own._entries.values()))))
    for method in scored if has_images else ():
        worst = sections.gallery(own, dataset, method, entry, _WORST_SHOWN, keys=False)
        parts.append(_section(f"Worst images of {method}", aside, worst))
    return parts


def _section(title: str, aside: str, body: html.Html) -> html.Html:
    return html.tag("section", html.heading(title, aside), html.div(body))


def _per_image_json(result: Result) -> str:
    keys = ["dataset", "method", "image"] if len(result.datasets) > 1 else ["method", "image"]
    names = [*keys, *result.measures]
    table = Table.of(result.per_image[names].round(6), result._entries.values())
    data: dict[str, Any] = {
        "columns": list(map(table.heading, names)),
        "rows": json.loads(table.frame.to_json(orient="values")),
    }
    return json.dumps(data).replace("<", "\\u003c")
