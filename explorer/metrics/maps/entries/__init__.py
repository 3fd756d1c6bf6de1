"""Catalogue entries for grey maps and binary masks, in the order in which they are listed."""

from explorer.metrics.maps.entries import agreement, objects, overlap, saliency, shape

MEASURES = (*saliency.MEASURES, *overlap.MEASURES, *objects.MEASURES, *agreement.MEASURES, *shape.MEASURES)
