"""A classifier's panels: one image's probabilities, beside where the method errs on the whole table."""

from functools import lru_cache
from pathlib import Path
from string import ascii_uppercase
from typing import Any, ClassVar

import numpy as np

from explorer.app import ui
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.app.workspace import Workspace
from explorer.data.formats.decode import decode
from explorer.data.masks.photo import read_photo
from explorer.data.notes import plural
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.evaluation.results.run import Run
from explorer.metrics.classes import steps
from explorer.metrics.classes.curves import top_label_bins
from explorer.plots import colours
from explorer.plots.charts.classes import ReliabilityDiagram
from explorer.plots.layers.classes import most_confused
from explorer.plots.pictures.thumbnails import data_url
from explorer.report import html

_MOST_CLASSES, _MOST_BARS, _MOST_IMAGES = 10, 5, 16


class ClassPanels:
    figures: ClassVar = {
        "image": "probabilities",
        "confusions": "confusion",
        "reliability": "reliability",
        "errors": "errors",
    }

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._subject: Subject | None = None
        self._cell: tuple[int, ...] = ()
        self._image, self._calibration = Markup(), Markup()
        self._matrix = Markup(on_key=self._choose_cell, css_classes=["confusion"])
        self._errors = Markup(on_key=lambda image: workspace.go(image=image), css_classes=["errors"])
        self._image_header, self._errors_header = PanelHeader("image"), PanelHeader("errors")
        self._diagram = ReliabilityDiagram()
        self._chart = ui.bokeh(self._diagram.plot)
        cards = ui.box(
            "thirds",
            ui.box("card", self._image_header, self._image),
            ui.box("card", PanelHeader("confusions", "Confusions", "all images"), self._matrix),
            ui.box("card", PanelHeader("reliability", "Reliability", "all images"), self._chart, self._calibration),
        )
        self.rows = [cards, ui.box("card", self._errors_header, self._errors)]

    def show(self, subject: Subject, method: str) -> None:
        if subject is not self._subject:
            self._subject, self._cell = subject, ()
        self._run, versus = subject.runs[method], self._workspace.versus
        self._image.show(self._image_html([self._run, subject.runs[versus]] if versus else [self._run]))
        self._show_calibration(self._run)
        self._show_errors()

    def figure_options(self, card: str) -> dict[str, Any]:
        return {"confused": self._cell or None}

    def _show_errors(self) -> None:
        self._matrix.show(_matrix_html(self._run, self._cell))
        self._errors.show(self._errors_html(self._run))

    def _choose_cell(self, key: str) -> None:
        cell = tuple(map(int, key.split(",")))
        self._cell = () if cell == self._cell else cell
        with ui.batched(*self.rows):
            self._show_errors()

    def _show_calibration(self, run: Run) -> None:
        rows = run.evidence[steps.CASES.key]
        self._chart.visible = steps.has_scores(rows)
        if not self._chart.visible:
            self._calibration.show(html.empty("No probabilities", "Add a column for each class to see calibration."))
            return
        self._diagram.show(top_label_bins(rows, run.protocol.conventions.bins))
        self._calibration.show(html.legend([(colours.GT, "How often it is right"), (colours.PRED, "What it states")]))

    def _image_html(self, runs: list[Run]) -> html.Html:
        case, names = self._workspace.case, list(runs[0].classes)
        row = int(np.flatnonzero(runs[0].images == case.name)[0])
        parts = []
        for run in runs:
            (true,), (predicted,), (stated,) = steps.parts(run.evidence[steps.CASES.key][row : row + 1])
            verdict = html.b("right", class_="good") if true == predicted else html.b("wrong", class_="bad")
            parts.append(html.p(f"{run.method} says ", html.b(names[predicted]), ": ", verdict, class_="spaced"))
            if not np.isnan(stated).any():
                parts.append(_bars_html(names, stated, true))
        photo = _photo_html(case.image, "width:100%;height:170px;border-radius:6px")
        self._image_header.label(f"truly {names[true]}", title=case.name)
        return html.join(photo, parts)

    def _errors_html(self, run: Run) -> html.Html:
        rows, names = run.evidence[steps.CASES.key], list(run.classes)
        true, predicted, stated = steps.parts(rows)
        chosen = np.flatnonzero(
            (true == self._cell[0]) & (predicted == self._cell[1]) if self._cell else true != predicted
        )
        title = "{} predicted as {}".format(*(names[each] for each in self._cell)) if self._cell else "Errors"
        if not chosen.size:
            self._errors_header.label("", title=title)
            return html.hint(f"{run.method} has none.")
        confidence = stated[np.arange(len(rows)), predicted]
        figures = []
        for row in chosen[np.argsort(-confidence[chosen], kind="stable")[:_MOST_IMAGES]]:
            case = self._workspace.current.cases[row]
            value = "" if np.isnan(confidence[row]) else f"{confidence[row]:.2f}"
            caption = html.figcaption(html.span(case.name), html.b(value))
            call = html.hint(f"{names[true[row]]} → {names[predicted[row]]}")
            figures.append(html.figure(_photo_html(case.image), caption, call, key=case.name))
        part = f"{len(figures)} of " if len(figures) < len(chosen) else ""
        order = ", most confident first" if steps.has_scores(rows) else ""
        self._errors_header.label(f"{part}{plural(len(chosen), 'image')}{order}", title=title)
        grid = "grid-template-columns:repeat(auto-fill,minmax(145px,1fr))"
        return html.div(figures, class_="gallery", style=grid)


def _bars_html(names: list[str], stated: np.ndarray, true: int) -> html.Html:
    rows = []
    for index in sorted({*np.argsort(-stated)[:_MOST_BARS].tolist(), true}):
        colour, mark = (colours.GT, (" ", html.small("true"))) if index == true else (colours.PRED, None)
        bar = html.div(style=f"width:{stated[index]:.1%};height:9px;border-radius:2px;background:{colour}")
        rows.append([(names[index][:24], mark), html.cell(bar, style="width:100%"), f"{stated[index]:.3f}"])
    return html.table([], rows, "dense", text_columns=(0, 1))


def _matrix_html(run: Run, chosen: tuple[int, ...]) -> html.Html:
    true, predicted, _ = steps.parts(run.evidence[steps.CASES.key])
    names, count = list(run.classes), len(run.classes)
    matrix = np.bincount(true * count + predicted, minlength=count**2).reshape(count, count)
    shown = most_confused(matrix, _MOST_CLASSES).tolist()
    crowded = len(shown) > 4  # Letters then head the columns.
    letters, padding = dict(zip(shown, ascii_uppercase, strict=False)), max(3, 80 // len(shown) - 6)

    def cell(down: int, across: int) -> html.Cell:
        found, style = matrix[down, across], f"padding:{padding}px 4px;text-align:center"
        if not found:
            return html.cell(0, class_="none", style=style)
        share, colour = found / matrix[down].sum(), colours.GT if down == across else colours.PRED
        style += f";background:{colour}{int(30 + 130 * share):02x}"
        title, classes = f"{share:.1%} of its row", {"picked": chosen == (down, across)}
        return html.cell(f"{found:,}", class_=classes, style=style, title=title, key=f"{down},{across}")

    rows = []
    for down in shown:
        title = html.cell(f"{letters[down]} " if crowded else None, names[down][:24], class_="muted")
        rows.append([title, *(cell(down, across) for across in shown)])
    head = [html.cell(letters[each] if crowded else names[each], style="text-align:center") for each in shown]
    note = f" These are the {len(shown)} of {count:,} classes with the most errors." if len(shown) < count else None
    hint = html.hint("True class down, predicted across. Click a cell to list its images.", note, spaced=True)
    return html.table(["", *head], rows, {"dense": crowded}) + hint


def _photo_html(path: Path | None, style: str = "") -> html.Html:
    if path is None:
        return html.Html()
    try:
        source = _photo_url(path, path.stat().st_mtime_ns)
    except (InputError, OSError) as error:
        return html.hint(f"The photo is not shown. {error}")
    return html.img(alt="", src=source, style=f"object-fit:contain;background:var(--well);{style}")


@lru_cache(maxsize=128)
def _photo_url(path: Path, _modified: int) -> str:
    reading = Reading()
    return data_url(read_photo(path, decode(path, "image", reading.max_megapixels).pixels.shape[:2], reading))
