"""Audit's panels for image-level classes."""
