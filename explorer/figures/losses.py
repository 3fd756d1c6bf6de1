"""Loss maps on paper, of a grey map or of a label map, on the scale that the page has."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from explorer.errors import InputError
from explorer.figures import marks
from explorer.figures.marks import Drawn
from explorer.figures.picture import WHITE, Picture, shaded
from explorer.figures.scene import Scene
from explorer.metrics.catalogue import get_measure
from explorer.metrics.loss.labels import LabelLoss
from explorer.metrics.loss.maps import Loss
from explorer.metrics.measure import Measure
from explorer.plots import colours, paper
from explorer.plots.layers import loss as scale

# The page's hues, from white instead of from black.
_LOST = (WHITE, "#fee3a0", *scale.LOST[-2:0:-1])
_EITHER = ("#173456", "#1f5c9c", colours.FN, "#b5e0fa", *_LOST)
_LEAD = ("#7a1a5c", scale.LEAD[1], WHITE, scale.LEAD[3], "#05503b")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def measure_of(scene: Scene) -> Measure:
    name, protocol = scene.view.measure, scene.protocol
    return protocol._family.labelled(get_measure(name or protocol.measures[0], protocol.family), protocol)


def two_of(scene: Scene) -> list[Scene]:
    if len(scene.methods) != 2:
        raise InputError(
            'The panel "difference" needs two methods. Give --method twice, or in Python {"A": first, "B": second}.'
        )
    return scene.methods


def draw_loss(
    shown: Picture,
    loss: Loss | LabelLoss,
    values: np.ndarray,
    compared: Sequence[np.ndarray],
    *,
    ground: np.ndarray | None = None,
    of: str = "",
) -> Drawn:
    """`values` is the map, or the slice of it in view. The maps that are `compared` share their scale."""
    top, is_signed = scale.scale_top(*compared), any((each < 0).any() for each in compared)
    label, lost = loss.measure.label, _number(loss.lost)
    total = f"{lost} in all{', estimated' if loss.estimated else ''}"
    rings = _paint(shown, values, top, _EITHER if is_signed else _LOST, ground, total, is_signed=is_signed)
    sums = f"the pixels sum to {lost}" if not shown.slice else f"{shown.slice} has {_number(values.sum())} of {lost}"
    caption = (
        f"Where {label}{of} lost its points, from {_number(loss.best)} to {_number(loss.score)}: {sums}"
        f"{'; the shares are estimated' if loss.estimated else ''}{rings}{shown.note}."
    )
    return Drawn(f"{label} loss", caption, values)


def draw_difference(
    shown: Picture,
    scene: Scene,
    first: Loss | LabelLoss,
    second: Loss | LabelLoss,
    gained: np.ndarray,
    *,
    ground: np.ndarray | None = None,
    of: str = "",
) -> Drawn:
    """`gained` is the second's map less the first's."""
    a, b = (each.method for each in scene.methods)
    key = [(_LEAD[3], f"{marks.shortened(a)} better"), (_LEAD[1], f"{marks.shortened(b)} better")]
    label, lead = first.measure.label, _number(second.lost - first.lost, "+")
    total = f"{lead} in all{', estimated' if first.estimated else ''}"
    rings = _paint(shown, gained, scale.scale_top(gained), _LEAD, ground, total, is_signed=True, key=key)
    sums = f"the pixels sum to its lead, {lead}"
    sums = f"{shown.slice} has {_number(gained.sum(), '+')} of its lead, {lead}" if shown.slice else sums
    caption = (
        f"Where {a} gained on {b} under {label}{of}: {sums}"
        f"{'; the shares are estimated' if first.estimated else ''}{rings}{shown.note}."
    )
    return Drawn(f"{label} lead", caption, gained)


def draw_kinds(ax: Axes, lost: pd.Series, loss: Loss | LabelLoss, of: str = "") -> Drawn:
    """Points lost to each kind of error, in the order of `ErrorKind`. Names stand over the bars, to save width."""
    places, left, right = np.arange(len(lost)), min(lost.min(), 0), max(lost.max(), 0)
    ax.barh(places + 0.27, lost, height=0.3, color=colours.KINDS[: len(lost)])
    for place, (name, value) in zip(places, lost.items(), strict=True):
        look = {"fontsize": marks.small(ax), "va": "baseline", "transform": ax.get_yaxis_transform()}
        ax.text(0, place, str(name), **look)  # type: ignore[arg-type]
        ax.text(1, place, _number(value), ha="right", **look)  # type: ignore[arg-type]
    ax.set(xlim=(left, right if right > left else 1), ylim=(len(lost) - 0.5, -0.6))
    ax.set_axis_off()
    total = f"{_number(loss.lost)} in all{', estimated' if loss.estimated else ''}"
    caption = f"What each kind of error costs {loss.measure.label}{of}: {total}."
    return Drawn(f"{loss.measure.label} loss by kind", caption, lost, height=1.9 * len(lost) * marks.small(ax) / 72)


def _paint(
    shown: Picture,
    values: np.ndarray,
    top: float,
    stops: Sequence[str],
    ground: np.ndarray | None,
    total: str,
    *,
    is_signed: bool,
    key: Sequence[tuple[str, str]] = (),
) -> str:
    """Returns what the caption must say of the rings."""
    shades = scale.shades(values[shown.worst(np.abs(values))], top)
    layer = shaded((shades + 1) / 2 if is_signed else shades, stops)
    layer[shades == 0, 3] = 0
    shown.show(ground, layer)
    rows, columns = scale.heavy_pixels(values, top)[: None if shown.points_a_pixel < 1.5 else 0].T
    ring = {"marker": "o", "markersize": 5, "markerfacecolor": "none", "markeredgewidth": 0.6}
    shown.ax.plot(columns + 0.5, rows + 0.5, color=paper.INK, linestyle="none", **ring)  # type: ignore[arg-type]
    power = int(np.floor(np.log10(top)))
    marked = np.linspace(-1 if is_signed else 0, 1, 3)
    ticks = [_minus(f"{top / 10.0**power * shade * abs(shade):.2g}") for shade in marked]
    unit = f", ×10{str(power).translate(_SUPERSCRIPTS)}" if power else ""
    lines = marks.colour_bar(shown.ax, stops, f"Per pixel{unit}\n{total}", ticks, "both" if is_signed else "max")
    rings = [(marks.line(paper.INK, "none", **ring), "Heavy pixel")] if len(rows) else []
    marks.legend(shown.ax, [*key, *rings], below=lines)
    return "; colours follow the square root" + ("; rings mark pixels that weigh much alone" if rings else "")


def _number(value: float, sign: str = "") -> str:
    return _minus(f"{value:{sign}z.3f}")


def _minus(number: str) -> str:
    return number.replace("-", "−")
