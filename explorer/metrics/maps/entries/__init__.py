"""Catalogue entries for grey maps and binary masks, in the order in which they are listed."""

from explorer.metrics.maps.entries import agreement, objects, overlap, saliency, shape
from explorer.metrics.maps.entries.own import own_entries, taken_by
from explorer.metrics.maps.entries.templates import over_thresholds

__all__ = ["BORROWED", "MEASURES", "UNLISTED", "own_entries", "taken_by"]

MEASURES = (*saliency.MEASURES, *overlap.MEASURES, *objects.MEASURES, *agreement.MEASURES, *shape.MEASURES)
BORROWED = ("hd", "hd95", "assd", "masd", "nsd")
"""Asked for without a family, these names mean the entries of label maps."""
UNLISTED = {each.name: each for base in shape.MEASURES for each in over_thresholds(base)}
"""Found by name, such as `max_boundary_f`. No benchmark reports them, and a sweep of them is slow."""
