"""A finished study of the lab on the page: its findings, its charts and tables, its examples and its files."""

import io
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any

from explorer._static import static
from explorer.app import messages, ui
from explorer.app.components import Markup
from explorer.app.meta.results import download, save_button
from explorer.app.workspace import Workspace
from explorer.evaluation.running.workers import Workers
from explorer.plots.colours import series_colour
from explorer.report import html
from explorer.report.card.contents import Contents
from explorer.report.exhibits import examples_html, grid_html, grid_table
from explorer.report.table import Table
from explorer.studies.lab.exhibits import Exhibit, Grid, Plot
from explorer.studies.lab.study import Study

_SHEETS: dict[str, Any] = {"stylesheets": [static("examples.css")]}


def study_cards(
    study: Study, dataset: str, workspace: Workspace, open_example: Callable[[str], None]
) -> tuple[list[Any], list[tuple[Plot, Any]]]:
    """The cards of one data set, or of all if the study pools them; and each plot with the box that awaits it."""
    dataset = dataset if dataset in study._datasets else study._datasets[0]
    found = html.tag("ul", (html.li(" ".join(study.sentences(name))) for name in study.measures), class_="findings")
    cards = [ui.card("What was found", "", Markup(found + messages.notices(study.notices), **_SHEETS))]
    waiting = []
    for exhibit in study._exhibits(dataset):
        body = ui.box("stack", grid_html(exhibit) if isinstance(exhibit, Grid) else html.hint("Drawing…"))
        cards.append(ui.box("card", _title_bar(study, exhibit, workspace), body))
        waiting += [(exhibit, body)] if isinstance(exhibit, Plot) else []
    examples = [each for each in enumerate(study.examples) if not dataset or each[1].dataset == dataset]
    if examples:
        pictures = Markup(examples_html(examples, study.measures, keys=True), open_example, **_SHEETS)
        cards.append(ui.card("Examples", "click a picture to audit it", pictures))
    tables = [
        download(
            workspace, f"{name.replace('_', ' ').capitalize()}, CSV", f"{study.kind}_{name}.csv", _whole(study, name)
        )
        for name in study.tables
    ]
    tables.append(save_button(study, f"{study.kind}.zip", workspace))
    cards.append(ui.card("Files", "at full precision", ui.box("row", *tables), html.signature(study.signature)))
    return cards, waiting


def _whole(study: Study, name: str) -> Callable[[], Table]:
    return lambda: Table(study.tables[name])


def _title_bar(study: Study, exhibit: Exhibit, workspace: Workspace) -> Any:
    def figure(kind: str) -> Any:
        def content() -> bytes:
            from explorer.figures.exhibits import exhibit_figure
            from explorer.plots.paper import to_bytes

            return to_bytes(exhibit_figure(exhibit, study.signature), kind)

        return ui.download(kind.upper(), f"{exhibit.name}.{kind}", content, workspace)

    buttons = [figure("pdf"), figure("svg")]
    if isinstance(exhibit, Grid):
        table = partial(grid_table, exhibit, study.signature, f"{study.kind}-{exhibit.name}")
        buttons.append(download(workspace, "LaTeX", f"{exhibit.name}.tex", table))
    return ui.box("row roomy", Markup(html.h2(exhibit.title), css_classes=["grow"]), *buttons)


def plot_parts(plot: Plot, workers: Workers) -> list[Any]:
    from explorer.plots.charts.exhibits import panel_chart

    charts = []
    for panel in plot.panels:
        workers.advance(0)
        charts.append(ui.bokeh(panel_chart(plot, panel)))
    colours = ((series_colour(place), label) for place, label in enumerate(plot.series.values()))
    legend = [html.legend(colours, stroke=plot.mark == "lines")] if plot.legend else []
    return [
        *legend,
        ui.box({1: "", 2: "halves", 3: "thirds"}.get(len(charts), "quarters"), *charts),
        html.hint(plot.caption),
    ]


def card_cards(card: Contents, workspace: Workspace) -> list[Any]:
    """The report card's opening, and its files."""
    from explorer.report.card.folder import card_files
    from explorer.report.card.page import card_html, opening_html

    def folder() -> bytes:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in card_files(card).items():
                archive.writestr(f"card_files/{name}", content)
        return packed.getvalue()

    buttons = (
        ui.download("The whole card, HTML", "card.html", lambda: card_html(card), workspace),
        ui.download("LaTeX and PDF figures, zip", "card_files.zip", folder, workspace),
    )
    wait = Markup(html.hint("Their figures take some seconds to draw."), css_classes=["grow"])
    opening = Markup(html.div(opening_html(card), class_="opening"), **_SHEETS)
    return [ui.card(card.title, "", ui.box("row roomy", *buttons, wait), opening)]
