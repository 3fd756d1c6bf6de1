"""Audit's panels for parcels."""
