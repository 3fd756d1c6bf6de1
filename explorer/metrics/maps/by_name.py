"""The catalogue's entries for grey maps, as names that `explorer.metrics` can import."""

from explorer.metrics.maps.entries import MEASURES
from explorer.metrics.measure import Measure


def __getattr__(name: str) -> Measure:
    for entry in MEASURES:
        if entry.name == name:
            return entry
    raise AttributeError(name)
