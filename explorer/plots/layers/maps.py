"""A grey map's evidence as arrays for the image panels."""

from typing import NamedTuple

import numpy as np

from explorer.metrics.maps import steps
from explorer.metrics.maps.absolute import signed_error
from explorer.metrics.maps.breakdown import ErrorKind
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.maps.weighted import weighted_evidence
from explorer.plots import colours
from explorer.plots.window import Pixels, Window

# A pixel's code is the number of thresholds that it passes, plus STRIDE on the GT's foreground.
STRIDE = 272
IGNORED_CODE = 2 * STRIDE
_SHADES = 12


class ErrorMap(NamedTuple):
    low: float
    high: float
    stops: tuple[str, ...]
    ends: tuple[str, str]


ERROR_MAPS = {
    "Absolute": ErrorMap(0, 1, colours.HEAT, ("0", "1  |prediction − GT|")),
    "Signed": ErrorMap(-1, 1, colours.SIGNED, ("−1 too low", "+1 too high")),
    "Weighted F": ErrorMap(0, 2, colours.HEAT, ("0", "2  far from the object")),
    "Alignment": ErrorMap(0, 1, colours.HEAT[::-1], ("0 opposed", "1 aligned, in E-measure")),
}


def shown_pixels(pair: MapPair, window: Window) -> Pixels:
    """The index of the pixels to send: the window, or each block's worst if that is too many."""
    if window.step == 1:
        return window.crop
    levels = pair.levels[window.crop]
    high, low = (levels.dtype.type(level) for level in (pair.low + pair.span, pair.low))
    return window.worst_pixels(np.where(pair.truth.mask[window.crop], high - levels, levels - low))


def codes(pair: MapPair, pixels: Pixels, thresholds: np.ndarray, options: Conventions) -> np.ndarray:
    passed = thresholds.searchsorted(pair.values(pixels), "left" if options.compare == ">" else "right")
    code = (passed + STRIDE * pair.truth.mask[pixels]).astype(np.uint16)
    if pair.truth.ignored is not None:
        code[pair.truth.ignored[pixels]] = IGNORED_CODE
    return code


def outcome_palette(index: int) -> list[str]:
    """The colour of each code at the threshold with this index."""
    below, above = index + 1, STRIDE - index - 1
    return [colours.TN] * below + [colours.FP] * above + [colours.FN] * below + [colours.TP] * above + [colours.IGNORED]


def sweep_columns(pair: MapPair, thresholds: np.ndarray, options: Conventions) -> dict[str, np.ndarray]:
    counts = pair.counts(thresholds, strict=options.compare == ">")
    curves = {name: formula(counts, options) for name, formula in steps.RATIOS.items()}
    return {"threshold": thresholds, **{name: count.astype(float) for name, count in vars(counts).items()}, **curves}


def error_values(name: str, pair: MapPair, pixels: Pixels, cut: float, options: Conventions) -> np.ndarray:
    if name == "Weighted F":
        return weighted_evidence(pair).error[pixels]
    if name == "Alignment":
        strict = options.compare == ">"
        each = pair.counts(cut, strict=strict)[0].alignment()
        outcome = 2 * pair.truth.mask[pixels] + pair.predicted(cut, strict=strict)[pixels]
        return np.array([each.tn, each.fp, each.fn, each.tp])[outcome]
    signed = signed_error(pair, pixels)
    return signed if name == "Signed" else np.abs(signed)


def kind_codes(kinds: np.ndarray, pair: MapPair, pixels: Pixels) -> np.ndarray:
    """Kinds, with low confidence spread over shades so that faint haze looks faint."""
    shown = kinds[pixels]
    shade = np.minimum(np.abs(signed_error(pair, pixels)) * 2 * _SHADES, _SHADES - 1).astype(np.uint8)
    return np.where(shown == ErrorKind.LOW_CONFIDENCE.value, shown + shade, shown)


KIND_PALETTE = [colours.TN, *colours.KINDS[:-1], *colours.ramp("#1b1f29", colours.KINDS[-1], steps=_SHADES)]
