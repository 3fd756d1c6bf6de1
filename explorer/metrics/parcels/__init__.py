"""Parcels, at the levels of pixels, edges and objects."""

from explorer._moved import moved_names

__getattr__ = moved_names(__name__)
