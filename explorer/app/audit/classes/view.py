"""The Audit view of a classifier: one image's probabilities, beside where the method errs on the whole table."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from explorer.app import ui
from explorer.app.audit import scores
from explorer.app.components import Markup
from explorer.app.workspace import Workspace
from explorer.data.formats.decode import decode
from explorer.data.masks.photo import read_photo
from explorer.data.notes import Notice, plural
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.evaluation.results.run import Run
from explorer.evaluation.running.stacking import whole_runs
from explorer.metrics.classes import steps
from explorer.metrics.classes.curves import top_label_bins
from explorer.plots import colours
from explorer.plots.charts.classes import ReliabilityDiagram
from explorer.plots.pictures.thumbnails import data_url
from explorer.report import html

_MOST_CLASSES, _MOST_BARS, _MOST_IMAGES = 10, 5, 16
_HINT = "← → steps through images, Shift ← → through methods."


class View:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._source: tuple = (None, None)
        self._runs: dict[str, Run] = {}
        self._cell: tuple[int, ...] = ()
        self._tiles, self._image, self._notices, self._calibration = Markup(), Markup(), Markup(), Markup()
        self._matrix = Markup(on_key=self._choose_cell, css_classes=["confusion"])
        self._errors = Markup(on_key=lambda image: workspace.go(image=image), css_classes=["errors"])
        self._diagram = ReliabilityDiagram()
        self._chart = ui.bokeh(self._diagram.plot)
        self.controls = ui.box("", sizing_mode=None)
        cards = ui.box(
            "thirds",
            ui.box("card", self._image),
            ui.card("Confusions", "all images", self._matrix),
            ui.card("Reliability", "all images", self._chart, self._calibration),
        )
        self.layout = ui.box("stack", self._tiles, cards, ui.box("card", self._errors), self._notices)

    def show(self) -> None:
        workspace = self._workspace
        if self._source[0] is not workspace.current or self._source[1] != workspace.settled:
            self._runs = {run.method: run for run in whole_runs(workspace.current, workspace.settled)}
            self._source, self._cell = (workspace.current, workspace.settled), ()
        run, methods = self._runs[workspace.method], [each for each in (workspace.method, workspace.versus) if each]
        self._tiles.show(scores.tiles(run.entries, {name: each.scores for name, each in self._runs.items()}, methods))
        self._image.show(self._image_html([self._runs[method] for method in methods]))
        self._matrix.show(_matrix_html(run, self._cell))
        self._errors.show(self._errors_html(run))
        self._show_calibration(run)
        own = [Notice(f"{run.method}: {each.text}", each.warning) for each in run.protocol._family.notices(run)]
        about = html.hint(f"The scores at the top are over all {plural(len(run), 'image')}. {_HINT}")
        self._notices.show(
            html.notices([*own, *workspace.current.notices]) + about + html.signature(run.protocol.signature)
        )

    def _choose_cell(self, key: str) -> None:
        cell = tuple(map(int, key.split(",")))
        self._cell = () if cell == self._cell else cell
        with ui.batched(self.layout):
            self.show()

    def _show_calibration(self, run: Run) -> None:
        rows = run.evidence[steps.CASES.key]
        self._chart.visible = steps.has_scores(rows)
        if not self._chart.visible:
            self._calibration.show(html.empty("No probabilities", "Add a column for each class to see calibration."))
            return
        self._diagram.show(top_label_bins(rows, run.protocol.conventions.bins))
        self._calibration.show(html.legend([(colours.GT, "How often it is right"), (colours.PRED, "What it states")]))

    def _image_html(self, runs: list[Run]) -> str:
        case, names = self._workspace.case, list(runs[0].classes)
        row = int(np.flatnonzero(runs[0].images == case.name)[0])
        parts = []
        for run in runs:
            (true,), (predicted,), (stated,) = steps.parts(run.evidence[steps.CASES.key][row : row + 1])
            verdict = '<b class="good">right</b>' if true == predicted else '<b class="bad">wrong</b>'
            call = f"{html.text(run.method)} says <b>{html.text(names[predicted])}</b>"
            parts.append(f'<p class="spaced">{call}: {verdict}</p>')
            parts.append(_bars_html(names, stated, true))
        photo = _photo_html(case.image, "width:100%;height:170px;margin-top:8px;border-radius:6px")
        return html.heading(case.name, f"truly {names[true]}") + photo + "".join(parts)

    def _errors_html(self, run: Run) -> str:
        rows, names = run.evidence[steps.CASES.key], list(run.classes)
        true, predicted, stated = steps.parts(rows)
        chosen = np.flatnonzero(
            (true == self._cell[0]) & (predicted == self._cell[1]) if self._cell else true != predicted
        )
        title = "{} predicted as {}".format(*(names[each] for each in self._cell)) if self._cell else "Errors"
        if not chosen.size:
            return html.heading(title) + html.hint(f"{run.method} has none.")
        confidence = stated[np.arange(len(rows)), predicted]
        figures = []
        for row in chosen[np.argsort(-confidence[chosen], kind="stable")[:_MOST_IMAGES]]:
            case = self._workspace.current.cases[row]
            value = "" if np.isnan(confidence[row]) else f"{confidence[row]:.2f}"
            call = f"{html.text(names[true[row]])} → {html.text(names[predicted[row]])}"
            figures.append(
                f"<figure {html.key(case.name)}>{_photo_html(case.image)}"
                f"<figcaption><span>{html.text(case.name)}</span>"
                f'<b>{value}</b></figcaption><p class="hint">{call}</p></figure>'
            )
        order = ", most confident first" * steps.has_scores(rows)
        aside = f"{len(figures)} of " * (len(figures) < len(chosen)) + f"{plural(len(chosen), 'image')}{order}"
        grid = "grid-template-columns:repeat(auto-fill,minmax(145px,1fr))"
        return html.heading(title, aside) + f'<div class="gallery spaced" style="{grid}">{"".join(figures)}</div>'


def _bars_html(names: list[str], stated: np.ndarray, true: int) -> str:
    if np.isnan(stated).any():
        return ""
    rows = []
    for index in sorted({*np.argsort(-stated)[:_MOST_BARS].tolist(), true}):
        colour = colours.GT if index == true else colours.PRED
        bar = f'<div style="width:{stated[index]:.1%};height:9px;border-radius:2px;background:{colour}"></div>'
        rows.append(
            f"<tr><td>{html.text(names[index][:24])}{' <small>true</small>' * int(index == true)}</td>"
            f'<td style="width:100%">{bar}</td><td class="number">{stated[index]:.3f}</td></tr>'
        )
    return f'<table class="dense">{"".join(rows)}</table>'


def _matrix_html(run: Run, cell: tuple[int, ...]) -> str:
    true, predicted, _ = steps.parts(run.evidence[steps.CASES.key])
    names, count = list(run.classes), len(run.classes)
    matrix = np.bincount(true * count + predicted, minlength=count**2).reshape(count, count)
    errors = matrix.sum(axis=0) + matrix.sum(axis=1) - 2 * matrix.diagonal()
    shown = np.sort(np.argsort(-errors, kind="stable")[:_MOST_CLASSES]).tolist()
    crowded = len(shown) > 4  # Letters then head the columns.
    padding, rows = f"padding:{max(3, 80 // len(shown) - 6)}px 4px;text-align:center", []
    for down in shown:
        cells = []
        for across in shown:
            found = matrix[down, across]
            share = found / max(matrix[down].sum(), 1)
            tint = f"{colours.GT if down == across else colours.PRED}{int(found and 30 + 130 * share):02x}"
            outline = ";outline:2px solid var(--accent);outline-offset:-2px" * (cell == (down, across))
            action = f'{html.key(f"{down},{across}")} title="{share:.1%} of its row"' if found else 'class="none"'
            cells.append(f'<td {action} style="{padding};background:{tint}{outline}">{found:,}</td>')
        title = f"{chr(65 + shown.index(down))} " * crowded + html.text(names[down][:24])
        rows.append(f'<tr><td class="muted">{title}</td>{"".join(cells)}</tr>')
    titles = (chr(65 + place) if crowded else html.text(names[each]) for place, each in enumerate(shown))
    head = "".join(f'<th style="text-align:center">{title}</th>' for title in titles)
    note = f" These are the {len(shown)} of {count:,} classes with the most errors." * (len(shown) < count)
    return (
        html.table(f"<th></th>{head}", rows, "dense" * crowded)
        + f'<p class="hint spaced">True class down, predicted across. Click a cell to list its images.{note}</p>'
    )


def _photo_html(path: Path | None, style: str = "") -> str:
    try:
        source = path and _photo_url(path, path.stat().st_mtime_ns)
    except (InputError, OSError) as error:
        return html.hint(f"The photo is not shown. {error}")
    return f'<img alt="" src="{source}" style="object-fit:contain;background:var(--well);{style}">' if source else ""


@lru_cache(maxsize=128)
def _photo_url(path: Path, _modified: int) -> str:
    reading = Reading()
    return data_url(read_photo(path, decode(path, "image", reading.max_megapixels).pixels.shape[:2], reading))
