"""An edge map's panels."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from explorer.data.notes import plural
from explorer.figures import coded, marks, picture
from explorer.figures.marks import Drawn, Panel
from explorer.figures.scene import Scene
from explorer.metrics.core.arrays import full_scale
from explorer.metrics.maps.ranking import iso_f
from explorer.plots import colours, paper
from explorer.plots.layers import outlines as layers

_AGREEMENT = (colours.GT, colours.FN, "#0b2f55")
_STRENGTH = (picture.WHITE, "#000000")


def truth(ax: Axes, scene: Scene) -> Drawn:
    pair = scene.pair
    codes = layers.coded([pair.gt], pair.void)
    codes = np.where(codes > 1, layers.scaled(pair.gt), codes)
    shown = coded.show(ax, scene, codes, coded.scale(_AGREEMENT), photo=0.4, thin=True)
    marks.legend(ax, coded.nodata(scene), below=marks.colour_bar(ax, _AGREEMENT, "Share of annotators"))
    return Drawn("Ground truth", f"The edges of {plural(len(pair.annotators), 'annotator')}{shown.note}.", pair.gt)


def prediction(ax: Axes, scene: Scene) -> Drawn:
    values = scene.pair.pred / np.float32(full_scale(scene.pair.pred))
    shown = coded.show(ax, scene, layers.scaled(values), coded.scale(_STRENGTH), photo=0, thin=True)
    marks.colour_bar(ax, _STRENGTH, "Edge strength")
    return Drawn("Edge map", f"The edge map, as it is scored{shown.note}.", values)


def errors(ax: Axes, scene: Scene) -> Drawn:
    threshold = _threshold(scene)
    match = scene.pair.matched_at(threshold)
    return coded.matches(ax, scene, match, f"Matches at {threshold:.3g}", f"Edge pixels at threshold {threshold:.3g}")


def precision_recall(ax: Axes, scene: Scene) -> Drawn:
    table, threshold = _swept(scene), _threshold(scene)
    for level in (0.2, 0.4, 0.6, 0.8):
        ax.plot(*iso_f(level), color=colours.AXIS, alpha=0.5, linewidth=0.5)
    drawn = table[table["recall"] > 0]  # With nothing found, precision is a convention.
    ax.plot(drawn["recall"], drawn["precision"], color=colours.PRED)
    precision, recall, f = scene.pair.matched_at(threshold).rates
    ax.plot(recall, precision, "o", color=colours.PRED, markersize=4, mec=paper.INK, mew=0.5)
    marks.chart(ax, "Recall", "Precision", unit=True)
    ax.grid(False)
    about = "Precision against recall, over lines of F = 0.2, 0.4, 0.6 and 0.8"
    return Drawn("Precision and recall", f"{about}; the dot is threshold {threshold:.3g}, where F is {f:.3f}.", table)


def sweep(ax: Axes, scene: Scene) -> Drawn:
    table, names = _swept(scene), {"f": "F", "precision": "Precision", "recall": "Recall"}
    ax.axvline(_threshold(scene), color=colours.AXIS, linewidth=0.6)
    for index, name in enumerate(names):
        ax.plot(table["threshold"], table[name], color=colours.series_colour(index))
    marks.chart(ax, "Threshold", "Score", unit=True)
    marks.chart_legend(ax, ((marks.line(colours.series_colour(i)), name) for i, name in enumerate(names.values())))
    return Drawn("Threshold sweep", f"Scores at each threshold; the line is at {_threshold(scene):.3g}.", table)


def _swept(scene: Scene) -> pd.DataFrame:
    return pd.DataFrame(scene.protocol._family.curves(scene.scored))


def _threshold(scene: Scene) -> float:
    """The one that was asked for, or else that of the best F."""
    if scene.view.threshold is not None:
        return scene.view.threshold
    table = _swept(scene)
    return float(table["threshold"][table["f"].argmax()])


PANELS: dict[str, Panel] = {
    "image": picture.photo,
    "truth": truth,
    "prediction": prediction,
    "errors": errors,
    "pr": precision_recall,
    "sweep": sweep,
}
DEFAULT = ("truth", "prediction", "errors", "pr")
