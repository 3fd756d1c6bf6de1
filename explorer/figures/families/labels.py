"""The panels of a label map, or of one slice of a volume."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator

from explorer.data.notes import listed
from explorer.errors import InputError
from explorer.evaluation.results.slices import class_column
from explorer.figures import losses, marks, picture
from explorer.figures.marks import Drawn, Panel
from explorer.figures.matrix import draw_matrix
from explorer.figures.picture import Picture, printed_legend
from explorer.figures.scene import Scene
from explorer.figures.slices import Section, plane_of
from explorer.metrics.loss.labels import LabelErrors, LabelLoss
from explorer.metrics.maps.breakdown import ErrorKind
from explorer.plots import colours, paper
from explorer.plots.layers import classes
from explorer.plots.layers.classes import ClassDistances, class_title
from explorer.plots.layers.planes import planes_of
from explorer.plots.overlay import painted
from explorer.plots.pictures.labels import LEGEND, label_colours, outcome_codes, positions

_NO_DISTANCES = "One side lacks this class, so there are no distances."
_ALL = "all"


class _Flat:
    """The image itself, or the slice in view. `name` is the class in view, or "" for all."""

    def __init__(self, ax: Axes, scene: Scene, name: str | None = None) -> None:
        self.scene, self.name = scene, _class_of(scene) if name is None else name
        self.section = section = _section(scene, self.name) if len(scene.shape) == 3 else None
        if section is None:
            self.shown, self.photo, self.where, self.title = Picture.of(ax, scene), scene.photo, "", ""
        else:
            around = section.around(_box(scene.methods[0], self.name))
            self.shown = section.picture(ax, around if scene.view.zoom is None else scene.view.zoom)
            self.photo, self.where = section.scan(), f", in {section.name}"
            self.title = f", {section.plane.name.lower() if section.plane.sides else 'slice'} {section.index}"
        self.pred, self.gt = self.cut(scene.pair.pred), self.cut(scene.pair.gt)
        self.void = None if scene.truth.void is None else self.cut(scene.truth.void)
        self.of = f" of {class_title(scene.protocol, self.name)}" if self.name else ""

    def cut(self, volume: np.ndarray) -> np.ndarray:
        return volume if self.section is None else self.section.cut(volume)

    def ground(self, strength: float) -> np.ndarray | None:
        """The photo in greys, as over its colours a tint would pass for the object's own."""
        if self.section is not None and self.photo is None:  # Without a scan, the GT's classes show where this is.
            return self.shown.faded(np.where(self.gt[..., None] == 0, 255, 236), 1, grey=True)
        return self.shown.faded(self.photo, strength, grey=True)

    def show(self, layer: np.ndarray, strength: float, key: Sequence[tuple[str, str]], below: float = 0) -> None:
        ground = self.ground(strength if self.section is None else 1)  # A scan keeps its greys.
        self.shown.show(ground, layer, self.shown.void(self.void))
        has_void = self.void is not None and self.void[self.shown.window.crop].any()
        marks.legend(self.shown.ax, [*key, *([(colours.IGNORED, "Void")] if has_void else ())], below=below)

    def outline(self) -> None:
        regions = self.scene.pair.regions
        for labels in [regions.get(self.name, ())] if self.name else list(regions.values())[:40]:
            self.shown.outline(np.isin(self.gt, labels))

    def values_of(self, loss: LabelLoss) -> np.ndarray:
        if self.section is None:
            return loss.values
        plane = self.section.plane
        return plane.cut(np.expand_dims(loss.section(plane.axis, self.section.index), plane.axis), 0)


def _classes(side: str, title: str, ax: Axes, scene: Scene) -> Drawn:
    flat, labels, tints = _Flat(ax, scene), scene.pair.confusion.labels, label_colours(scene.pair)
    values, hidden = getattr(flat, side), scene.view.hidden
    pixels = values[flat.shown.worst(flat.pred != flat.gt)]
    palette = [colours.CLEAR if label in hidden else tints[label] for label in labels]
    opacity = (1 if flat.photo is None else 0.65) if scene.view.opacity is None else scene.view.opacity
    key = [
        (tints[each], class_title(scene.protocol, each)) for each in np.unique(pixels).tolist() if each not in hidden
    ]
    flat.show(painted(positions(pixels, labels), palette, opacity), 0.6, key)
    return Drawn(title + flat.title, f"The {title.lower()}{flat.where}{flat.shown.note}.", values)


def errors(ax: Axes, scene: Scene) -> Drawn:
    flat, about = _Flat(ax, scene), "Right and wrong"
    if scene.view.confused is not None:
        true, predicted = scene.view.confused
        about = f"{class_title(scene.protocol, true)} predicted as {class_title(scene.protocol, predicted)}"
        codes, key = ((flat.gt == true) & (flat.pred == predicted)).view(np.uint8), [("#e0306a", about)]
        about, flat.of = f"The pixels of {about}", ""
    elif flat.name:
        region = scene.pair.regions.get(flat.name, ())
        codes = outcome_codes(np.isin(flat.pred, region), np.isin(flat.gt, region))
        # Grey would be lost on a scan.
        found = colours.TP if flat.section is None or flat.photo is None else colours.DISTANCE[0] + "80"
        key = printed_legend([(found, "Found"), *LEGEND[1:3]])
    else:
        codes, key = outcome_codes(flat.pred, flat.gt), printed_legend(LEGEND)
    opacity = 1 if flat.section is None or scene.view.opacity is None else scene.view.opacity
    flat.show(painted(codes[flat.shown.worst(codes)], [colours.CLEAR, *(each for each, _ in key)], opacity), 0.15, key)
    title = marks.shortened(flat.of.removeprefix(" of ")) + flat.title if flat.of else "Right and wrong" + flat.title
    return Drawn(
        title,
        f"{about}{flat.of.replace(' of', ' for', 1)}{flat.where}{flat.shown.note}.",
        codes,
    )


def loss(ax: Axes, scene: Scene) -> Drawn:
    flat = _Flat(ax, scene)
    found, ground = _loss(scene, flat.name), flat.ground(0.2)

    def map_of(other: Scene) -> np.ndarray:
        return flat.values_of(_loss(other, flat.name))

    drawn = losses.draw_loss(flat.shown, found, scene, flat.values_of(found), map_of, ground=ground, of=flat.of)
    flat.outline()
    return drawn._replace(title=drawn.title + flat.title)


def difference(ax: Axes, scene: Scene) -> Drawn:
    flat = _Flat(ax, scene)
    first, second = (_loss(each, flat.name) for each in losses.two_of(scene))
    gained, ground = flat.values_of(second) - flat.values_of(first), flat.ground(0.2)
    drawn = losses.draw_difference(flat.shown, scene, first, second, gained, ground=ground, of=flat.of)
    flat.outline()
    return drawn._replace(title=drawn.title + flat.title)


def why(ax: Axes, scene: Scene) -> Drawn:
    name = _class_of(scene)
    of = f" of {class_title(scene.protocol, name)}" if name else ""
    return losses.draw_kinds(ax, scene, partial(_lost_by_kind, name=name), _loss(scene, name), of)


def _lost_by_kind(scene: Scene, name: str) -> pd.Series:
    found, kinds = _loss(scene, name), [kind for kind in ErrorKind if kind is not ErrorKind.LOW_CONFIDENCE]
    lost = {
        kind.label: sum(shares[found.errors.of(each).kinds == kind].sum() for each, shares in found.shares.items())
        for kind in kinds
    }
    return pd.Series(lost, name="lost", dtype=float)


def contours(ax: Axes, scene: Scene) -> Drawn:
    flat = _Flat(ax, scene, _one_class(scene))
    if (found := _distances(scene, flat.name)) is None:
        flat.show(painted(np.zeros_like(flat.gt[flat.shown.window.strided], int), [colours.CLEAR]), 0.3, [])
        marks.legend(ax, [(marks.line("none"), _NO_DISTANCES)])
        return Drawn("Contours" + flat.title, _NO_DISTANCES, None)
    points, shares = found.points()
    where = () if flat.section is None else (flat.section.plane, flat.section.index)
    codes = classes.distance_codes(points, shares, scene.shape, *where)
    pixels = flat.shown.thickened(codes[flat.shown.worst(codes)], at_least=0.7)
    ticks = [f"{tick:.3g}" for tick in np.linspace(0, found.reach, 3)]
    lines = marks.colour_bar(ax, colours.DISTANCE, f"Distance, {found.unit}", ticks)
    flat.show(painted(pixels, [colours.CLEAR, *colours.ramp(*colours.DISTANCE, steps=255)]), 0.3, [], lines)
    caption = f"Both contours{flat.of}, by their distance to the other surface{flat.where}{flat.shown.note}."
    return Drawn("Contours" + flat.title, caption, np.where(codes > 0, (codes - 1.0) / 254 * found.reach, np.nan))


def distances(ax: Axes, scene: Scene) -> Drawn:
    name = _one_class(scene)
    if (found := _distances(scene, name)) is None:
        marks.explain(ax, _NO_DISTANCES)
        return Drawn("Surface distances", _NO_DISTANCES, None)
    edges, pred, gt = found.histogram()
    ax.axvspan(0, found.tolerance, color=colours.GRID, linewidth=0)
    for counts, colour, shift in ((pred, colours.PRED, 0), (gt, colours.FN, 0.44)):
        ax.bar(edges[:-1] + shift * edges[1], counts, 0.44 * edges[1], align="edge", color=colour, log=True)
    key: list = [(colours.PRED, "From the prediction"), (colours.FN, "From the GT"), (colours.GRID, "Within tolerance")]
    for (convention, (colour, _)), dashes in zip(classes.HD95.items(), ("solid", "dashed", "dotted"), strict=True):
        ax.axvline(found.hd95(convention), color=colour, linestyle=dashes)
        key.append((marks.line(colour, dashes), f"HD95 {found.hd95(convention):.2f}, {convention}"))
    ax.set(xlim=(0, edges[-1]), ylim=(0.7, 1.5 * max(pred.max(), gt.max(), 7)))
    ax.yaxis.set(major_formatter=EngFormatter(sep=""), minor_locator=NullLocator())
    marks.chart(ax, f"Distance, {found.unit}", "Surface points")
    marks.chart_legend(ax, key)
    nsd = f"NSD is {found.scored.nsd(found.tolerance):.3f} at {found.tolerance:g} {found.unit}"
    caption = f"The distances between the surfaces of {class_title(scene.protocol, name)}; {nsd}."
    return Drawn(
        "Surface distances", caption, pd.DataFrame({"from": edges[:-1], "to": edges[1:], "pred": pred, "gt": gt})
    )


def slices(ax: Axes, scene: Scene) -> Drawn:
    if len(scene.shape) != 3:
        raise InputError('The panel "slices" needs a volume, and this is an image. Drop that panel.')
    if not _box(scene, name := _one_class(scene)):
        marks.explain(ax, "Neither volume has this class.")
        return Drawn("Error in each slice", "Neither volume has this class.", None)
    section = _section(scene, name)
    axis, box = section.plane.axis, _box(scene, name)
    counts = scene.pair.errors_along(name, axis)
    table = pd.DataFrame({"false": counts.fp, "missed": counts.fn}).rename_axis("slice").iloc[box[axis]]
    ax.bar(table.index, table["missed"], 0.9, color=colours.FN)
    ax.bar(table.index, table["false"], 0.9, bottom=table["missed"], color=colours.FP)
    ax.axvline(section.index, color=paper.INK, linewidth=0.6)
    ax.set_ylim(0, 1.05 * max(table.to_numpy().sum(axis=1).max(initial=0), 1))
    for ticks in (ax.xaxis, ax.yaxis):
        ticks.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    marks.chart(ax, f"{section.plane.name} slice", "Wrong voxels")
    marks.chart_legend(ax, LEGEND[1:3])
    caption = (
        f"The wrong voxels of {class_title(scene.protocol, name)} in each slice; the line is slice {section.index}."
    )
    return Drawn("Error in each slice", caption, table)


def confusion(ax: Axes, scene: Scene) -> Drawn:
    found = scene.pair.confusion
    names = [class_title(scene.protocol, label) for label in found.labels]
    return draw_matrix(ax, found.matrix, names, "voxels" if len(scene.shape) == 3 else "pixels")


def _class_of(scene: Scene) -> str:
    """The class that was asked for. Else all of an image's, or a volume's hardest."""
    label = scene.view.label
    if label is None:
        return classes.hardest(scene.methods[0].pair) if len(scene.shape) == 3 else ""
    known = {class_title(scene.protocol, name): name for each in scene.methods for name in each.pair.classes}
    if (name := known.get(str(label), str(label))) in known.values():
        return name
    if label != _ALL:
        raise InputError(f"label is {label!r}, which is not in this case. Use {_ALL}, or one of: {listed(known, 20)}.")
    return ""


def _one_class(scene: Scene) -> str:
    asked = "" if scene.view.label is None and len(scene.shape) == 2 else _class_of(scene)
    return asked or classes.hardest(scene.methods[0].pair, with_surfaces=True)


def _section(scene: Scene, name: str) -> Section:
    plane, first = plane_of(scene, planes_of(scene.truth.affine)), scene.methods[0].pair
    name = name or classes.hardest(first)
    return Section.of(scene, scene.truth, plane, lambda: classes.worst_index(first, name, plane.axis))


def _box(scene: Scene, name: str) -> tuple[slice, ...]:
    return scene.pair.box(name) if name in scene.pair.classes else ()


def _distances(scene: Scene, name: str) -> ClassDistances | None:
    found = scene.once(("distances", name), lambda: ClassDistances.of(scene.pair, name, scene.options))
    return found if found is None or scene.view.tolerance is None else replace(found, tolerance=scene.view.tolerance)


def _loss(scene: Scene, name: str) -> LabelLoss:
    found = scene.once("errors", lambda: LabelErrors(scene.pair, scene.options))
    measure = losses.measure_of(scene)
    loss = found.loss(measure, name or None)
    # A class has an IoU, and no mean IoU.
    return replace(loss, measure=losses.measure_of(scene.viewed(measure=class_column(measure)))) if name else loss


PANELS: dict[str, Panel] = {
    "image": picture.photo,
    "truth": partial(_classes, "gt", "Ground truth"),
    "prediction": partial(_classes, "pred", "Prediction"),
    "errors": errors,
    "loss": loss,
    "difference": difference,
    "why": why,
    "contours": contours,
    "distances": distances,
    "slices": slices,
    "confusion": confusion,
}
PANELS["overlay"] = PANELS["prediction"]
DEFAULT = ("truth", "prediction", "errors", "loss")
