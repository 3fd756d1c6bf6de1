"""A classifier's panels: one image's probabilities, and where the method errs on the whole table."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from explorer.data.datasets.dataset import Case
from explorer.data.formats.decode import decode
from explorer.data.masks.photo import read_photo
from explorer.data.notes import plural
from explorer.errors import InputError
from explorer.figures import marks
from explorer.figures.marks import Drawn, Panel
from explorer.figures.matrix import draw_matrix
from explorer.figures.picture import Picture
from explorer.figures.scene import Scene
from explorer.metrics.classes import steps
from explorer.metrics.classes.curves import top_label_bins
from explorer.plots import colours
from explorer.plots.pictures.thumbnails import shrunk

_MOST_BARS, _MOST_IMAGES = 5, 16
_NO_SCORES = "There are no probabilities, only predicted classes."


def image(ax: Axes, scene: Scene) -> Drawn:
    if (photo := _photo(scene, scene.case)) is None:
        raise InputError("There is no photo to draw. Give one with --images (image= in Python), or drop that panel.")
    shown = Picture(ax, photo.shape, scene.view.zoom)
    return Drawn("Image", f"The image {scene.case.name}.", shown.show(photo[shown.window.strided]))


def probabilities(ax: Axes, scene: Scene) -> Drawn:
    run, names = scene.scored, list(scene.scored.classes)
    row = next(iter(np.flatnonzero(run.images == scene.case.name)), 0)
    (true,), (predicted,), (stated,) = steps.parts(_rows(scene)[row : row + 1])
    caption = f"The image {run.images[row]} is truly {names[true]}, and is predicted as {names[predicted]}."
    if np.isnan(stated).any():
        marks.explain(ax, _NO_SCORES)
    else:
        listed = sorted({*np.argsort(-stated)[:_MOST_BARS].tolist(), true})
        ax.barh(
            range(len(listed)), stated[listed], color=[colours.GT if each == true else colours.PRED for each in listed]
        )
        ax.set_yticks(range(len(listed)), [marks.shortened(names[each], 14) for each in listed], parse_math=False)
        ax.set(xlim=(0, 1), xlabel="Probability", ylim=(len(listed) - 0.4, -0.6))
        marks.chart_legend(ax, [(colours.GT, "True class"), (colours.PRED, "Others")])
    return Drawn(marks.shortened(str(run.images[row])), caption, pd.Series(stated, names, name="probability"))


def confusion(ax: Axes, scene: Scene) -> Drawn:
    (true, predicted, _), names = steps.parts(_rows(scene)), list(scene.scored.classes)
    count = len(names)
    return draw_matrix(
        ax, np.bincount(true * count + predicted, minlength=count**2).reshape(count, -1), names, "images"
    )


def reliability(ax: Axes, scene: Scene) -> Drawn:
    if not steps.has_scores(_rows(scene)):
        marks.explain(ax, _NO_SCORES)
        return Drawn("Reliability", _NO_SCORES, None)
    bins = top_label_bins(_rows(scene), scene.options.bins)
    columns = {"left": bins.edges[:-1], "right": bins.edges[1:], "stated": bins.confidence, "observed": bins.frequency}
    table = pd.DataFrame(columns | {"count": bins.count})[bins.count > 0]
    look = {"color": colours.GT + "80", "edgecolor": colours.FN, "linewidth": 0.4, "align": "edge"}
    ax.bar(table["left"], table["observed"], table["right"] - table["left"], **look)  # type: ignore[arg-type]
    ax.plot([0, 1], [0, 1], color=colours.AXIS, linestyle="dashed", linewidth=0.6)
    ax.vlines(table["stated"], table["observed"], table["stated"], color=colours.PRED)
    ax.plot(table["stated"], table["stated"], "o", color=colours.PRED, markersize=2.5)
    marks.chart(ax, "Top probability", "Share right", unit=True)
    marks.chart_legend(ax, [(colours.GT + "80", "Observed"), (marks.line(colours.PRED), "Stated")])
    caption = f"How often the top class is right, in {len(bins.count)} bins of its probability."
    return Drawn("Reliability", caption, table)


def errors(ax: Axes, scene: Scene) -> Drawn:
    """The most confident errors as a gallery, as many as can be named at this width."""
    run, names, cell = scene.scored, list(scene.scored.classes), scene.view.confused
    true, predicted, stated = steps.parts(_rows(scene))
    chosen = np.flatnonzero(true != predicted if cell is None else (true == cell[0]) & (predicted == cell[1]))
    chosen = chosen[np.argsort(-stated[chosen, predicted[chosen]], kind="stable")]
    calls = {"true": np.take(names, true[chosen]), "predicted": np.take(names, predicted[chosen])}
    table = pd.DataFrame({"image": run.images[chosen]} | calls)
    if not len(table):
        marks.explain(ax, "There are none.")
        return Drawn("Errors", "There are no errors.", table)
    columns = max(2, int(marks.room(ax) / 0.75))
    listed = table[: min(_MOST_IMAGES, columns * 2)]
    pitch = 1 + 2.9 * marks.small(ax) / 72 * columns / marks.room(ax)
    cases = {case.name: case for case in scene.dataset.cases}
    for place, (name, truly, called) in enumerate(listed.itertuples(index=False)):
        top, left = pitch * (place // columns), place % columns
        if name in cases and (photo := _photo(scene, cases[name])) is not None:
            height, width = 0.47 * np.array(photo.shape[:2]) / max(photo.shape[:2])
            extent = (left + 0.5 - width, left + 0.5 + width, top + 0.47 + height, top + 0.47 - height)
            ax.imshow(shrunk(photo, 480), extent=extent, origin="upper", interpolation="none")
        else:
            ax.text(left + 0.5, top + 0.5, marks.shortened(str(name), 11), ha="center", fontsize=marks.small(ax))
        words = f"{marks.shortened(truly, 12)}\n→ {marks.shortened(called, 10)}"
        ax.text(left + 0.5, top + 0.98, words, ha="center", va="top", fontsize=marks.small(ax))
    ax.set(xlim=(0, columns), ylim=(pitch * math.ceil(len(listed) / columns), 0), aspect=1)
    ax.set_axis_off()
    order = ", most confident first" if steps.has_scores(_rows(scene)) else ""
    return Drawn("Errors", f"{len(listed)} of {plural(len(table), 'image')}, as true → predicted{order}.", table)


def _rows(scene: Scene) -> np.ndarray:
    return scene.scored.evidence[steps.CASES.key]


def _photo(scene: Scene, case: Case) -> np.ndarray | None:
    if case.image is None:
        return None
    reading = scene.protocol.reading
    return read_photo(case.image, decode(case.image, "image", reading.max_megapixels).pixels.shape[:2], reading)


PANELS: dict[str, Panel] = {
    "image": image,
    "probabilities": probabilities,
    "confusion": confusion,
    "reliability": reliability,
    "errors": errors,
}
DEFAULT = ("confusion", "reliability", "errors")
