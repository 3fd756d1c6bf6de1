"""Audit's panels for instance masks."""
