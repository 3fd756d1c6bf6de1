"""Thumbnails of a parcel edge map, which are those of any edge map."""

from explorer.plots.pictures import edges as edges_pictures

LEGEND = edges_pictures.LEGEND[1:]  # Pixel for pixel, a matched true pixel is a matched predicted one.
pictures = edges_pictures.pictures
