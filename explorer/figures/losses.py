"""Loss maps on paper, of a grey map or of a label map, on the scale that the page has."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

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
from explorer.metrics.loss.maps import Loss, UndefinedLossError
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
    scene: Scene,
    values: np.ndarray,
    map_of: Callable[[Scene], np.ndarray],
    *,
    ground: np.ndarray | None = None,
    of: str = "",
) -> Drawn:
    """`values` is the map, or the slice of it in view. It shares its scale with each other method's `map_of`."""
    compared = [values, *_of_others(scene, map_of)]
    top, is_signed = scale.scale_top(*compared), any((each < 0).any() for each in compared)
    label, total = loss.measure.label, _number(loss.lost)
    colouring = _paint(shown, values, top, _EITHER if is_signed else _LOST, ground, _total(shown, total, loss))
    fall = f"from {_number(loss.best)} to {_number(loss.score)}"
    caption = f"Where {label}{of} lost its points, {fall}: {_sums(shown, scene, values, total, loss)}{colouring}."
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
    label, total = first.measure.label, _number(second.lost - first.lost, "+")
    colouring = _paint(shown, gained, scale.scale_top(gained), _LEAD, ground, _total(shown, total, first), key)
    caption = f"Where {a} gained on {b} under {label}{of}: {_sums(shown, scene, gained, total, first)}{colouring}."
    return Drawn(f"{label} lead", caption, gained)


def draw_kinds(
    ax: Axes, scene: Scene, kinds_of: Callable[[Scene], pd.Series], loss: Loss | LabelLoss, of: str = ""
) -> Drawn:
    """Points lost to each kind, in the order of `ErrorKind` and on the other methods' scale.

    Names stand over the bars, to save width.
    """
    lost = kinds_of(scene)
    compared = np.concatenate([[0], lost, *_of_others(scene, kinds_of)])
    places, left, right = np.arange(len(lost)), compared.min(), compared.max()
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


def _of_others(scene: Scene, values_of: Callable[[Scene], Any]) -> list:
    """From each of the figure's other methods that has a loss map."""
    found = []
    for other in scene.methods:
        with suppress(UndefinedLossError):
            found += [] if other.method == scene.method else [values_of(other)]
    return found


def _paint(
    shown: Picture,
    values: np.ndarray,
    top: float,
    stops: Sequence[str],
    ground: np.ndarray | None,
    total: str,
    key: Sequence[tuple[str, str]] = (),
) -> str:
    """A scale with white in its middle is signed. Returns what the caption must say of the colours."""
    is_signed = stops[0] != WHITE
    shades = scale.shades(values[shown.worst(np.abs(values))], top)
    layer = shaded((shades + 1) / 2 if is_signed else shades, stops)
    layer[shades == 0, 3] = 0
    shown.show(ground, layer)
    # A share of one slice's loss says nothing of a voxel's weight, and large pixels need no ring to be seen.
    rows, columns = scale.heavy_pixels(values, top)[: None if shown.points_a_pixel < 1.5 and not shown.slice else 0].T
    ring = {"marker": "o", "markersize": 5, "markerfacecolor": "none", "markeredgewidth": 0.6}
    shown.ax.plot(columns + 0.5, rows + 0.5, color=paper.INK, linestyle="none", **ring)  # type: ignore[arg-type]
    power = int(np.floor(np.log10(top)))
    marked = np.linspace(-1 if is_signed else 0, 1, 3)
    ticks = [_minus(f"{top / 10.0**power * shade * abs(shade):.2g}") for shade in marked]
    unit = f", ×10{str(power).translate(_SUPERSCRIPTS)}" if power else ""
    label = f"Per {'voxel' if shown.slice else 'pixel'}{unit}\n{total}"
    lines = marks.colour_bar(shown.ax, stops, label, ticks, "both" if is_signed else "max")
    rings = [(marks.line(paper.INK, "none", **ring), "Heavy pixel")] if len(rows) else []
    marks.legend(shown.ax, [*key, *rings], below=lines)
    ringed = "; rings mark pixels that weigh much alone" if rings else ""
    return f"; colours follow the square root{ringed}{shown.note}"


def _total(shown: Picture, total: str, loss: Loss | LabelLoss) -> str:
    return f"{total} in {'the volume' if shown.slice else 'all'}{', estimated' if loss.estimated else ''}"


def _sums(shown: Picture, scene: Scene, values: np.ndarray, total: str, loss: Loss | LabelLoss) -> str:
    """What the caption says of the pixels' sum. The view's region, if it has one, is drawn and summed too."""
    words = f"{shown.slice} has {_number(values.sum())} of {total}" if shown.slice else f"the pixels sum to {total}"
    if scene.view.region is not None:
        top, bottom, left, right = (max(int(end), 0) for end in scene.view.region)
        corners = [left, right, right, left, left], [top, top, bottom, bottom, top]
        shown.ax.plot(*corners, color=paper.INK, linewidth=0.7, linestyle="dashed")
        words += f", with {_number(values[top:bottom, left:right].sum())} in the dashed box"
    return f"{words}; the shares are estimated" if loss.estimated else words


def _number(value: float, sign: str = "") -> str:
    return _minus(f"{value:{sign}z.4f}")


def _minus(number: str) -> str:
    return number.replace("-", "−")
