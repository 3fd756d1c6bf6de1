"""Where the measures that were released with a fixed cut binarise a grey map."""

from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair


def released_cut(pair: MapPair, options: Conventions) -> tuple[float, bool]:
    """The threshold, and whether a pixel must lie strictly above it."""
    return pair.cut(options.threshold), is_strict(options)


def is_strict(options: Conventions) -> bool:
    """At a number a pixel must lie strictly above the cut, whatever `options.compare` says.

    PySODMetrics cuts at pred > 0.5, and a stretch puts a whole grey level exactly there whenever the map's span is
    even.
    """
    return options.compare == ">" or not isinstance(options.threshold, str)
