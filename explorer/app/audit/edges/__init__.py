"""Audit's panels for edge maps."""
