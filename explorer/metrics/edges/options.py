"""The options of the BSDS boundary benchmark."""

from dataclasses import dataclass

from explorer._options import FLAG, Number, Options, option


@dataclass(frozen=True, kw_only=True)
class EdgeOptions(Options):
    thresholds: int = option(99, Number(1, 999, True), "How many thresholds, at k/(N + 1)", key="sweep", stated=True)
    max_distance: float = option(
        0.0075, Number(0, 0.1), "How far a match may reach, as a share of the image diagonal", stated=True
    )
    nms: bool = option(False, FLAG, "Suppress non-maxima first, for maps with thick edges", stated=True)
    thin: bool = option(True, FLAG, "Thin the map after each cut", stated=True)
    invert: bool = option(False, FLAG, "The predictions show dark edges on white")


DEFAULTS = EdgeOptions()
