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


def report_html(result: Result, measure: str | None = None) -> str:
    entry, intervals = result._entry(measure), result.intervals()
    parts = [f"<h1>{html.text(', '.join(result.datasets))}</h1>", html.notices(result.notices)]
    if len(result.datasets) > 1:
        parts.append(
            _section("All data sets", f"{entry.label} {entry.arrow}", sections.across(result.summary, "dataset", entry))
        )
    scripts: list[str] = []
    for dataset in result.datasets:
        parts.append(_section("Leaderboard", dataset, sections.leaderboard(result, dataset, entry, intervals)))
        parts += _analyses(result._only(dataset), result, entry, scripts)
    controls = (
        '<p><input id="filter" class="chip" placeholder="Filter by name"> <span id="shown" class="hint"></span></p>'
    )
    parts.append(
        _section(
            "Every image",
            "click a heading to sort",
            controls + '<div class="scroll"><table id="per-image"></table></div>',
        )
    )
    library = (static_path() / "js" / "bokeh.min.js").read_text(encoding="utf-8") if scripts else ""
    styles = "".join(map(static, ("tokens.css", "markup.css", "report.css")))
    return (
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f'<meta name="generator" content="Segmentation Explorer {__version__}"><link rel="icon" href="data:,">'
        f"<title>{html.text(', '.join(result.datasets))}: benchmark</title><style>{styles}</style></head>"
        f"<body>{''.join(parts)}{html.hint(f'Made with Segmentation Explorer {__version__}.')}"
        f'<script type="application/json" id="per-image-data">{_per_image_json(result)}</script>'
        f"<script>{static('report.js')}</script><script>{library}</script>{''.join(scripts)}</body></html>"
    )


def _analyses(own: Result, whole: Result, entry: Measure, scripts: list[str]) -> list[str]:
    dataset, scored = own.datasets[0], [run.method for run in own._runs if len(run)]
    aside, parts = f"{dataset}, {entry.label}", []
    if own._has_curves:
        table = own.curves()
        script, divs = components([curve_chart(table, curve, whole.methods) for curve in curves_in(table)])
        scripts.append(script)
        charts = "".join(f"<div>{div}</div>" for div in divs)
        parts.append(
            _section(
                "Mean curves", dataset, f'<div class="charts">{charts}</div>' + sections.method_legend(whole, scored)
            )
        )
    if len(scored) > 1:
        parts.append(_section("Which differences are real", aside, sections.pairs_table(own.compare(entry.name))))
        parts.append(_section("Rank stability", aside, sections.ranks_table(own.ranks(entry.name))))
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


def _section(title: str, aside: str, body: str) -> str:
    return f"<section>{html.heading(title, aside)}<div>{body}</div></section>"


def _per_image_json(result: Result) -> str:
    names = [*["dataset"] * (len(result.datasets) > 1), "method", "image", *result.measures]
    table = Table.of(result.per_image[names].round(6), result._entries.values())
    data: dict[str, Any] = {
        "columns": list(map(table.heading, names)),
        "rows": json.loads(table.frame.to_json(orient="values")),
    }
    return json.dumps(data).replace("<", "\\u003c")
