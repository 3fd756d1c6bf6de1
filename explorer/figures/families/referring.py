"""The panels of language-guided masks."""

from matplotlib.axes import Axes

from explorer.errors import InputError
from explorer.figures import matched
from explorer.figures.picture import Picture
from explorer.figures.scene import Scene
from explorer.plots.pictures.referring import LEGEND, shape_of, target_layers


def _layered(ax: Axes, scene: Scene) -> matched.Matched:
    pair, target = scene.pair, scene.view.target
    found, shown = pair.evidence, Picture(ax, shape_of(pair), scene.view.zoom)
    every = range(len(found.pairs))
    if target is not None and target not in every:
        raise InputError(f"target is {target!r}. Give a pair's place in Audit's list, from 0 to {len(every) - 1}.")
    matches = every if target is None else [target]
    layers = target_layers(pair, matches, shown.window.strided)[0]
    counts = f"Masks against their targets, at IoU {', '.join(f'{found.iou[match]:.2f}' for match in matches[:12])}"
    counts += " and more" if len(matches) > 12 else ""
    return matched.Matched(shown, scene.photo, layers, LEGEND if found.judging == "gate" else LEGEND[:3], counts)


PANELS = matched.panels(_layered)
DEFAULT = ("truth", "prediction", "errors")
