"""Catalogue entries for detections."""

from explorer.metrics.objects.entries import REFUSED, counting_measures, ranked_measures

__all__ = ["MEASURES", "REFUSED"]

MEASURES = (*ranked_measures("boxes"), *counting_measures("boxes"))
