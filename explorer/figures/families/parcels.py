"""The panels of parcels."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from explorer.figures import coded, marks, picture
from explorer.figures.marks import Drawn, Panel
from explorer.figures.picture import Picture, printed_legend
from explorer.figures.scene import Scene
from explorer.metrics.parcels.objects import Faults
from explorer.plots.layers import outlines as layers

_ERROR_STOPS = ("#fdf0dc", *picture.HEAT[1:])
_TRUTH, _TOLERANCE = picture.SIGNED[0], 2


def overlay(ax: Axes, scene: Scene) -> Drawn:
    pair = scene.pair
    codes = layers.coded([layers.apart(pair.pred)], pair.void)
    shown = coded.show(ax, scene, codes, layers.PREDICTED.colours, photo=0.6)
    shown.outline(layers.apart(pair.gt), _TRUTH, 0.6, 1)
    marks.legend(ax, [(layers.PREDICTED.colours[-1], "Prediction"), (marks.line(_TRUTH), "GT"), *coded.nodata(scene)])
    counts = f"{pair.parcels.pred.count:,} predicted parcels, and {pair.parcels.gt.count:,} true ones"
    return Drawn("Overlay", f"{counts} (GT) outlined{shown.note}.", codes)


def over(ax: Axes, scene: Scene) -> Drawn:
    return _by_error(ax, scene, scene.pair.parcels.oc, "Over-segmented", "OC")


def under(ax: Axes, scene: Scene) -> Drawn:
    return _by_error(ax, scene, scene.pair.parcels.uc, "Under-segmented", "UC")


def errors(ax: Axes, scene: Scene) -> Drawn:
    faults = Faults(scene.pair.parcels)
    codes = layers.fault_codes(scene.pair.parcels, faults, scene.pair.void)
    shown = _outlined(ax, scene, codes, layers.FAULTS.colours)
    marks.legend(ax, [*printed_legend(layers.FAULTS.legend[1:]), *coded.nodata(scene)])
    listed = ", ".join(f"{count:,} {kind}" for kind, count in faults.counts.items())
    return Drawn("Parcels by fault", f"Faults of parcels: {listed}; the true ones are outlined{shown.note}.", codes)


def boundaries(ax: Axes, scene: Scene) -> Drawn:
    tolerance = _TOLERANCE if scene.view.tolerance is None else int(scene.view.tolerance)
    match = scene.pair.matched_within(tolerance)
    return coded.matches(ax, scene, match, f"Boundaries, {tolerance} px", f"Boundary pixels within {tolerance} px")


def _by_error(ax: Axes, scene: Scene, values: np.ndarray, title: str, name: str) -> Drawn:
    codes = layers.parcel_codes(scene.pair.parcels.pred, layers.scaled(values), scene.pair.void)
    shown = _outlined(ax, scene, codes, coded.scale(_ERROR_STOPS))
    marks.legend(ax, coded.nodata(scene), below=marks.colour_bar(ax, _ERROR_STOPS, name))
    return Drawn(title, f"How far each predicted parcel is {title.lower()}, by {name}{shown.note}.", values)


def _outlined(ax: Axes, scene: Scene, codes: np.ndarray, palette: Sequence[str]) -> Picture:
    shown = coded.show(ax, scene, codes, palette, photo=0.1)
    shown.outline(layers.apart(scene.pair.gt))
    return shown


PANELS: dict[str, Panel] = {
    "image": picture.photo,
    "overlay": overlay,
    "over": over,
    "under": under,
    "errors": errors,
    "boundaries": boundaries,
}
DEFAULT = ("overlay", "over", "under", "errors", "boundaries")
