"""Audit's panels for parcel edge maps."""
