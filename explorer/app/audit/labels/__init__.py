"""Audit's panels for label maps and volumes."""
