"""The panels of instance masks, in 2-D or in one slice."""

from matplotlib.axes import Axes

from explorer.figures import matched, slices
from explorer.figures.picture import Picture
from explorer.figures.scene import Scene
from explorer.plots.layers.planes import planes_of
from explorer.plots.pictures.instances import LEGEND, instance_layers, sections_of, worst_slice


def _layered(ax: Axes, scene: Scene) -> matched.Matched:
    pair, photo, where = scene.pair, scene.photo, ""
    pred, gt, found = pair.pred.labels, pair.gt.labels, pair.matches
    if gt.ndim == 2:
        shown = Picture.of(ax, scene)
    else:
        grid = scene.truth.labels
        plane = slices.plane_of(scene, planes_of(grid.affine)) if scene.view.plane else sections_of(grid)[0].plane
        section = slices.Section.of(scene, grid, plane, lambda: worst_slice(scene.methods[0].pair, plane))
        pred, gt, photo, where = section.cut(pred), section.cut(gt), section.scan(), f", in {section.name}"
        shown = section.picture(ax, scene.view.zoom)
    pixels = shown.worst((pred > 0) != (gt > 0))
    counts = f"Instances: {len(found.pairs):,} matched, {len(found.missed):,} missed and {len(found.false):,} false"
    return matched.Matched(shown, photo, instance_layers(pair, pred[pixels], gt[pixels]), LEGEND, counts, where)


PANELS = matched.panels(_layered)
DEFAULT = ("truth", "prediction", "errors")
