"""A user's function as a measure of grey maps."""

from collections.abc import Collection
from functools import partial

from explorer.metrics.maps.entries.templates import over_thresholds
from explorer.metrics.maps.of_masks import OfMask, at_cut
from explorer.metrics.maps.on_arrays import GREY, MASK
from explorer.metrics.measure import Evidence, Measure
from explorer.metrics.own.function import Takes, UserMeasure


def own_entries(own: UserMeasure) -> list[Measure]:
    entry = partial(own.entry, kind=GREY, _reads=("spacing",) if "spacing" in own.arguments else ())
    if own.takes == "map":
        return [entry(_evidence=Evidence(own.key, own))]
    if own.takes == "mask":
        base = entry(formula=own.name, _evidence=at_cut(own.key, own.of_mask))
        return [base, *over_thresholds(base)]
    return []


def taken_by(entry: Measure, keywords: Collection[str]) -> Takes:
    """What the function behind an entry must be given, when a user has fixed some of its keywords."""
    if entry.name.startswith(("max_", "min_", "mean_", "adaptive_")) or "threshold" in keywords:
        return "map"
    return "mask" if entry.kind == MASK or isinstance(entry._evidence.gather, OfMask) else "map"
