"""The qualitative figure of a paper: some images, each with its GT and every method's prediction."""

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from explorer.data.datasets.names import natural_key
from explorer.data.notes import listed
from explorer.errors import InputError
from explorer.evaluation.results.result import Result
from explorer.evaluation.results.run import Run
from explorer.plots import paper
from explorer.plots.colours import AXIS
from explorer.plots.pictures.thumbnails import comparison_of, shrunk

_USUAL_COUNT = 6
_MOST_KEYS = 24
# In inches.
_LINE, _GAP, _TALLEST, _LARGEST_CELL, _CHARACTER = 0.125, 0.04, 7.2, 1.6, 0.058


class _Cell(NamedTuple):
    pixels: np.ndarray | None = None
    score: str = ""


def hardest(result: Result, measure: str | None) -> list[str]:
    """One data set's images from the worst on average. Those with nothing in their GT come last."""
    entry = result._entry(measure)
    means = result.per_image.groupby("image", sort=False)[[entry.name, "area"]].mean()
    order = means.assign(empty=means["area"] == 0).sort_values(
        ["empty", entry.name], ascending=[True, entry.higher_is_better], kind="stable"
    )
    return list(order.index)


def usual_images(result: Result, measure: str | None) -> list[str]:
    return hardest(result, measure)[:_USUAL_COUNT]


@paper.styled
def grid_figure(result: Result, kind: str, measure: str | None = None, images: Sequence[str] | None = None) -> bytes:
    """Photo, GT and every method's map with its score, for some images or for those that are hardest on average."""
    name = result._entry(measure).name
    runs = [run for run in result._runs if name in run.scores and len(run) and run.protocol._family.scores_each_image]
    if not runs:
        raise InputError("This result has no pictures to put in a grid. Export its table or its curves.")
    chosen = _chosen(result, runs, name, images)
    runs = [run for run in runs if run.dataset in {dataset for dataset, _ in chosen}]
    methods = list(dict.fromkeys(run.method for run in runs))
    lines, names, key = [], [], dict[tuple[str, str], None]()
    for dataset, image in chosen:
        own = [run for run in runs if run.dataset == dataset and image in run.images]
        classes = {label: text for run in runs if run.dataset == dataset for label, text in run.classes.items()}
        drawn = comparison_of(result._datasets[dataset], image, {run.method: run.protocol for run in own}, classes)
        values = (run.per_image[name][list(run.images).index(image)] for run in own)
        scores = ("–" if np.isnan(value) else f"{value:.3f}" for value in values)
        cells = {run.method: _Cell(pred, text) for run, pred, text in zip(own, drawn.preds, scores, strict=True)}
        lines.append([_Cell(drawn.photo), _Cell(drawn.truth), *(cells.get(method, _Cell()) for method in methods)])
        names.append([image, drawn.place] if drawn.place else [image])
        key |= dict.fromkeys(drawn.key)
    start = 0 if any(line[0].pixels is not None for line in lines) else 1  # No column of absent photos.
    entry = next(each for each in runs[0].entries if each.name == name)
    note = f"{entry.label} {entry.arrow}{' of the whole volume' if len(names[0]) > 1 else ''} under each prediction"
    titles = [[title] for title in ("Image", "GT", *methods)][start:]
    lines = [line[start:] for line in lines]
    if len(titles) < min(len(lines), 4) and len(lines) <= 8:  # A tall, narrow figure would waste the page.
        lines, names, titles = [list(each) for each in zip(*lines, strict=True)], titles, names
    order = {text: at for at, text in enumerate(text for run in runs for text in run.classes.values())}
    figure = _drawn(
        lines, names, titles, sorted(key, key=lambda each: (order.get(each[1], -1), natural_key(each[1]))), note
    )
    paper.describe(figure, (run.protocol.signature for run in runs), f"{listed(dict(chosen))}: {note}.")
    return paper.to_bytes(figure, kind)


def _chosen(result: Result, runs: list[Run], measure: str, images: Sequence[str] | None) -> list[tuple[str, str]]:
    """Each image with its data set."""
    if images is None:
        return [(runs[0].dataset, image) for image in usual_images(result._only(runs[0].dataset), measure)]
    images = [images] if isinstance(images, str) else list(dict.fromkeys(map(str, images)))
    known = dict.fromkeys((run.dataset, image) for run in runs for image in run.images)
    names = dict.fromkeys(image for _, image in known)
    if absent := [image for image in images if image not in names]:
        raise InputError(f"These images are not in the result: {listed(absent)}. It has {listed(names)}.")
    if not images:
        raise InputError("The grid has no images. Choose at least one.")
    return [each for image in images for each in known if each[1] == image]


def _drawn(
    cells: list[list[_Cell]], rows: list[list[str]], columns: list[list[str]], key: list[tuple[str, str]], note: str
) -> Figure:
    """At a column's or the page's width, so that a paper need not scale it. Each heading is a list of lines."""
    left = _GAP + _LINE * max(max(map(len, rows)), 1 + any(len(row[0]) > 14 for row in rows))
    aspects = [max((_aspect(cell) for cell in row), default=1) for row in cells]
    below = [_GAP + _LINE * any(cell.score for cell in row) for row in cells]
    page = paper.PAGE if len(columns) > 3 else paper.COLUMN
    side = min((page - left) / len(columns) - _GAP, _LARGEST_CELL)
    side = min(side, max((_TALLEST - sum(below)) / sum(aspects), 0.6))
    titles = [_fitted(lines, side, most=3) for lines in columns]
    top = _GAP + _LINE * max(title.count("\n") + 1 for title in titles)
    key = key if len(key) <= _MOST_KEYS else [*key[: _MOST_KEYS - 1], ("none", f"and {len(key) - _MOST_KEYS + 1} more")]
    across = max(1, int(page / (0.35 + _CHARACTER * max((len(text) for _, text in key), default=0))))
    height = top + side * sum(aspects) + sum(below) + _LINE * (1.4 + 1.15 * math.ceil(len(key) / across))
    figure = paper.new_figure(page, height)
    figure.set_layout_engine("none")
    inches = figure.dpi_scale_trans
    start, y = left + (page - left - len(columns) * (side + _GAP)) / 2, height - top
    for column, title in enumerate(titles):
        x = start + column * (side + _GAP) + side / 2
        figure.text(x, y + _GAP / 2, title, transform=inches, ha="center", va="bottom", fontsize=7)
    for row, lines, aspect, under in zip(cells, rows, aspects, below, strict=True):
        y -= (tall := side * aspect)
        name = _fitted(lines, tall + under, most=round(left // _LINE))
        look = {"rotation": 90, "ha": "right", "va": "center", "ma": "center", "fontsize": 7}
        figure.text(start - _GAP / 2, y + tall / 2, name, transform=inches, **look)  # type: ignore[arg-type]
        for column, (pixels, score) in enumerate(row):
            if pixels is not None:
                axes = figure.add_axes(
                    ((start + column * (side + _GAP)) / page, y / height, side / page, tall / height)
                )
                axes.imshow(shrunk(pixels, 480), cmap="gray", vmin=0, vmax=255, interpolation="none")
                axes.set(xticks=[], yticks=[], xlabel=score)
                axes.spines[:].set(color=AXIS, linewidth=0.4, visible=True)  # A white object would run into the page.
        y -= under
    figure.text(page / 2, y - _GAP / 2, note, transform=inches, ha="center", va="top", fontsize=7)
    if key:
        handles = [Patch(facecolor=colour, edgecolor=AXIS, linewidth=0.4) for colour, _ in key]
        spacing = {"handlelength": 1, "columnspacing": 1, "labelspacing": 0.3, "borderaxespad": 0, "borderpad": 0.1}
        legend = figure.legend(handles, ["x"] * len(key), loc="lower center", ncols=across, **spacing)
        for text, (_, name) in zip(legend.get_texts(), key, strict=True):
            text.set_text(name)  # Given at once, a name that starts with _ would be dropped.
    return figure


def _aspect(cell: _Cell) -> float:
    """Height over width. An upright picture is drawn narrower rather than taller."""
    return 0.3 if cell.pixels is None else min(max(cell.pixels.shape[0] / cell.pixels.shape[1], 0.3), 1)


def _fitted(lines: list[str], inches: float, *, most: int) -> str:
    """The first line wrapped into the room that the others leave. Names often differ only at their ends."""
    width, room = max(6, int(inches / _CHARACTER)), max(1, most - len(lines) + 1)
    name = lines[0]
    while len(wrapped := textwrap.wrap(name, width)) > room:
        name = "…" + name[2:]
    return "\n".join([*wrapped, *lines[1:]])
