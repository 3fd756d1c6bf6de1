"""Audit's panels for grey maps."""
