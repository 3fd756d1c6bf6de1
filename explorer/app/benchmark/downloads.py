"""The Export tab."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from explorer._static import static
from explorer.app import ui
from explorer.app.benchmark.answers import Question
from explorer.app.benchmark.saving import file_stem, table_buttons
from explorer.app.components import Markup
from explorer.evaluation.running.workers import Workers
from explorer.report import html
from explorer.report.captions import slug
from explorer.report.export import render
from explorer.report.formats import challenger_call
from explorer.report.table import Table

_MOST_OFFERED = 5000


def downloads(asked: Question, _: Workers) -> list[Any]:
    result, own, measure = asked.result, asked.own, asked.measure

    def button(label: str, name: str, what: Callable[[], Any] = lambda: result, **options: Any) -> Any:
        path = Path(name).with_stem(file_stem(Path(name).stem, result.datasets))
        return ui.download(
            label, path.name, lambda: render(what(), path, measure=measure.name, **options), asked.workspace
        )

    def tables(stem: str, what: Callable[[], Any]) -> Any:
        return ui.box("row", *table_buttons(file_stem(stem, result.datasets), what, asked.workspace))

    cards = [ui.card("The table", "each data set with its methods", tables("scores", lambda: result))]
    if result._has_classes:
        cards.append(ui.card("By class", "with each measure's own n", tables("classes", lambda: result.per_class)))
    if figures := _figures(asked, button):
        cards.append(ui.card("Figures", "at a paper's width", *figures))
    details = [button("Per image, CSV", "per_image.csv", lambda: result.per_image)]
    details.append(button("Intervals, CSV", "intervals.csv", result.intervals))
    if len(asked.scored) > 1:
        details.append(button("Pairs, CSV", "pairs.csv", partial(result.compare, measure.name)))
    hints = []
    if own._runs[0].protocol._family.scores_each_image:
        details.append(button("challengeR, CSV", "challenger.csv", format="challenger"))
        call = challenger_call(Table.of(own.summary, [measure]))
        hints.append(
            html.hint(f"challengeR ranks in one direction, so its file holds {measure.label} alone: ", html.code(call))
        )
    cards.append(ui.card("Details", "at full precision", ui.box("row", *details), *hints))
    everything = button("Offline report, HTML", "report.html"), button("Saved result, ZIP", "result.zip")
    cards.append(ui.card("Everything", "to send, or to reopen without rescoring", ui.box("row", *everything)))
    forms = {"Paragraph, LaTeX": "tex", "Paragraph, text": "txt"}
    texts = (html.p(each, class_="methods") for each in result.methods_text().split("\n\n"))
    paragraphs = Markup(html.div(texts, style="display:grid;gap:8px"), stylesheets=[static("choose.css")])
    prose = ui.box("row", *(button(label, f"methods.{kind}", format="methods") for label, kind in forms.items()))
    return [
        ui.box("halves", *cards),
        ui.card("For the methods section", "how these scores were computed", paragraphs, prose),
        ui.card("The table as LaTeX", "", html.listing(str(render(result, Path("scores.tex"))))),
    ]


class GridImages:
    """The images of the grid, in its order. A chip takes one out, and the list adds one."""

    def __init__(self, asked: Question) -> None:
        from explorer.figures.grid import hardest, usual_images  # Matplotlib loads only when this tab opens.

        self._offered = hardest(asked.own, asked.measure.name)
        self._asked, (dataset, *kept) = asked, asked.place.grid.split("|")
        kept = [image for image in kept if dataset == asked.dataset and image in self._offered]
        self.chosen = kept or usual_images(asked.own, asked.measure.name)
        self._about = f"The grid shows these images of {asked.dataset}. Click one to take it out."
        self._prompt = f"Add an image, hardest by {asked.measure.label} first"
        self._chips = Markup(on_key=self._remove, css_classes=["grid-images"])
        self._list = ui.Choice(self._add, widest=300, css_classes=["add-image"])
        self.layout = ui.box("stack close", self._chips, ui.box("row", self._list.widget))
        self._show()

    def _add(self, image: str) -> None:
        if image and image not in self.chosen:
            self._choose([*self.chosen, image])

    def _remove(self, image: str) -> None:
        self._choose([each for each in self.chosen if each != image])

    def _choose(self, images: list[str]) -> None:
        self.chosen = images
        self._asked.place.note(grid="|".join([self._asked.dataset, *images]))
        self._show()

    def _show(self) -> None:
        chips = (html.chip(image, " ×", key=image, aria_label=f"Take out {image}") for image in self.chosen)
        row = html.div(chips, style="display:flex;flex-wrap:wrap;gap:4px;margin-top:4px")
        self._chips.show(html.hint(self._about) + row)
        others = [image for image in self._offered[:_MOST_OFFERED] if image not in self.chosen]
        self._list.show({self._prompt: "", **{image: image for image in others}}, "")


def _figures(asked: Question, button: Callable[..., Any]) -> list[Any]:
    from explorer.plots.fonts import fonts_for

    result, own = asked.result, asked.own
    parts: list[Any] = []
    buttons = [button(f"Curves, {kind.upper()}", f"curves.{kind}") for kind in ("pdf", "svg") if result._has_curves]
    if own._runs[0].protocol._family.scores_each_image:
        images = GridImages(asked)

        def draw(name: str) -> str | bytes:
            return render(own, Path(name), format="grid", measure=asked.measure.name, images=images.chosen)

        for kind in ("pdf", "png"):
            name = f"grid-{slug(asked.dataset)}.{kind}"
            buttons.append(ui.download(f"Grid, {kind.upper()}", name, partial(draw, name), asked.workspace))
        parts.append(images.layout)
    texts = (text for run in own._runs for text in (*run.classes.values(), *map(str, run.images)))
    names = "".join([*result.methods, *result.datasets, *texts])
    if buttons and not names.isascii() and (warning := fonts_for(names).warning):
        parts.append(html.p(warning, class_="notice"))
    return [ui.box("row", *buttons), *parts] if buttons else []
