"""From panels' names to a figure, with its caption."""

import math
from collections.abc import Sequence
from importlib import import_module
from string import ascii_lowercase
from types import ModuleType
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from explorer.errors import InputError
from explorer.evaluation.opening import OF_ARRAYS
from explorer.figures import layout, marks
from explorer.figures.marks import Drawn
from explorer.figures.scene import CHOICES, Scene
from explorer.metrics.catalogue import FAMILIES, folder_of
from explorer.metrics.loss.maps import UndefinedLossError
from explorer.plots import paper
from explorer.plots.fonts import choose_fonts

_NARROWEST, _WIDEST, _MOST_PANELS = 1.1, 40, 104
_MEASURING_PIXELS = 2100
_OF_NO_METHOD = ("image", "truth", "difference")


class Cell(NamedTuple):
    """One panel of one method."""

    panel: str
    scene: Scene


def family_of(scene: Scene) -> ModuleType:
    return import_module(f"explorer.figures.families.{folder_of(scene.protocol.family)}")


def cell_of(panel: str, scene: Scene) -> Cell:
    """A name may have a variant after a colon, as in "loss:mae", "errors:signed" or "errors:coronal"."""
    name, *variants = str(panel).strip().split(":")
    if name not in (known := family_of(scene).PANELS):
        kind = FAMILIES[scene.protocol.family]
        raise InputError(f"There is no panel named {name!r} for {kind}. Choose from: {', '.join(known)}.")
    for variant in variants:
        option = next((option for option, choices in CHOICES.items() if variant in choices), "")
        if not option and name not in ("loss", "difference", "why"):
            every = ", ".join(choice for choices in CHOICES.values() for choice in choices)
            raise InputError(f"The panel {name!r} has no variant {variant!r}. Variants are: {every}.")
        scene = scene.viewed(**{option or "measure": variant})
    return Cell(name, scene)


def arranged(
    scenes: Sequence[Scene], panels: Sequence[str] | str | None, width: float | str | None, columns: int | None
) -> tuple[list[list[Cell]], float]:
    """Rows of cells, and the figure's width. A method's row stands under the same panels of the one before."""
    names = family_of(scenes[0]).DEFAULT if panels is None else panels.split(",") if isinstance(panels, str) else panels
    if not 0 < len(names) * len(scenes) <= _MOST_PANELS:
        raise InputError(f"A figure has from 1 to {_MOST_PANELS} panels. Choose other panels, or fewer methods.")
    return in_grid([[cell_of(name, scene) for scene in scenes] for name in names], width, columns)


def in_grid(
    grid: Sequence[Sequence[Cell]], width: float | str | None, columns: int | None = None
) -> tuple[list[list[Cell]], float]:
    """The same from each panel's cells, one for each method."""
    flow = [cell for cells in grid for cell in (cells[:1] if cells[0].panel in _OF_NO_METHOD else cells)]
    inches = inches_of(width, len(flow))
    if columns is not None and (columns != int(columns) or not 1 <= columns <= inches / _NARROWEST):
        raise InputError(f"columns is {columns!r}. At this width, use from 1 to {int(inches / _NARROWEST)}.")
    across = columns or layout.columns_for(len(flow), inches)
    own = [cells for cells in grid if cells[0].panel not in _OF_NO_METHOD]
    if len(flow) <= across or len(own) <= 1 or len(grid[0]) == 1:
        return in_rows(flow, across), inches
    stacked = [cells for cells in grid if cells[0].panel != "difference"]
    across = columns or layout.columns_for(len(stacked), inches)
    rows: list[list[Cell]] = []
    for chunk in in_rows(stacked, across):
        cells = [cell for cells in chunk for cell in cells]
        # The last few panels share one row if they can, and leave no half-empty ones.
        rows += [cells] if rows and len(cells) <= across else map(list, zip(*chunk, strict=True))
    return rows + in_rows([cell for cell in flow if cell.panel == "difference"], across), inches


def in_rows(items: Sequence[Any], across: int) -> list[list[Any]]:
    return [list(items[start : start + across]) for start in range(0, len(items), across)]


def inches_of(width: float | str | None, panels: int) -> float:
    if width is None:
        return paper.COLUMN if panels <= 2 else paper.PAGE
    try:
        inches = float(paper.WIDTHS.get(str(width), width))
    except ValueError:
        inches = math.nan
    if not _NARROWEST <= inches <= _WIDEST:
        raise InputError(f"width is {width!r}. Use column, page, or inches from {_NARROWEST} to {_WIDEST}.")
    return inches


@paper.styled
def compose(rows: Sequence[Sequence[Cell]], width: float) -> tuple[paper.PaperFigure, list[Drawn]]:
    """The figure, and what each of its panels drew."""
    figure, cells = paper.new_figure(width, width), [cell for row in rows for cell in row]
    figure.set_layout_engine("none")
    on_screen = figure.dpi
    figure.set_dpi(min(300, _MEASURING_PIXELS / width))  # Text is measured in whole pixels.
    columns, names_methods = max(map(len, rows)), len({cell.scene.method for cell in cells}) > 1
    letters = iter([f"({_letter(place)}) " for place in range(len(cells))] if len(cells) > 1 else [""])
    axes, heights, drawn, sentences = [], [], [], []
    for row in rows:
        axes.append([layout.add_axes(figure, column, columns) for column in range(len(row))])
        for ax, cell in zip(axes[-1], row, strict=True):
            letter = next(letters)
            method = cell.scene.method if names_methods and cell.panel not in _OF_NO_METHOD else ""
            drawn.append(draw(ax, cell, letter, method, is_alone=len(cells) == 1))
            sentences.append(f"{letter}{f'{method}: ' if method else ''}{drawn[-1].caption}")
        heights.append(max(each.height for each in drawn[-len(row) :]))
    with paper.quiet_glyphs():
        layout.stack(figure, axes, heights)
    figure.set_dpi(on_screen)
    paper.describe(figure, (), caption_of(cells, sentences))
    return figure, drawn


def draw(ax: Axes, cell: Cell, letter: str = "", method: str = "", *, is_alone: bool = True) -> Drawn:
    """One panel with its title, in the type of its axes. Among others, a loss map that is undefined says why."""
    with mpl.rc_context(paper.PLAIN_TEXT), paper.quiet_glyphs():
        try:
            drawn = family_of(cell.scene).PANELS[cell.panel](ax, cell.scene)
        except UndefinedLossError as error:
            if is_alone:
                raise
            ax.clear()
            marks.explain(ax, str(error))
            drawn = Drawn("No loss map", str(error), None)
        title = f"{letter}{drawn.title}\n{marks.shortened(method, 60)}".strip()
        marks.fit(ax.set_title(title, parse_math=False, usetex=False), marks.room(ax))
        choose_fonts(ax)
    paper.describe(ax.figure.figure, [cell.scene.protocol.signature])
    return drawn


def caption_of(cells: Sequence[Cell], sentences: Sequence[str]) -> str:
    """What is shown and how it scores, a sentence for each panel, and the signature."""
    scenes: dict[str, Scene] = {}
    for cell in cells:
        for scene in cell.scene.methods if cell.panel == "difference" else [cell.scene]:
            scenes.setdefault(scene.method, scene)
    first = cells[0].scene
    is_named = first.dataset.name != OF_ARRAYS and first.protocol._family.scores_each_image
    where = f" on {first.case.name}" if is_named else ""
    scored = "; ".join(f"{method}{where}: {_scores(scene)}" for method, scene in scenes.items())
    is_zoomed = any(np.ndim(cell.scene.view.zoom) for cell in cells)  # type: ignore[arg-type]
    detail = ["The pictures show a detail; scores and counts are of the whole."] if is_zoomed else []
    signatures = " and ".join(dict.fromkeys(cell.scene.protocol.signature for cell in cells))
    return " ".join([f"{scored}.", *sentences, *detail, f"Protocol: {signatures}"])


def _scores(scene: Scene) -> str:
    scores, entries = scene.scored.scores, scene.protocol._entries()[:4]
    values = ("undefined" if math.isnan(scores[each.name]) else f"{scores[each.name]:.3f}" for each in entries)
    return ", ".join(f"{each.label} {value}" for each, value in zip(entries, values, strict=True))


def _letter(place: int) -> str:
    """a to z, then aa, bb and so on."""
    return ascii_lowercase[place % 26] * (1 + place // 26)
