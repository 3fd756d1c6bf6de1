"""Catalogue entries for detections."""

from explorer.metrics.objects import entries as objects

REFUSED = objects.REFUSED
MEASURES = (*objects.ranked_measures("boxes"), *objects.counting_measures("boxes"))
