"""Masks that are kept as polygons or run lengths in JSON, and are drawn when read."""
