"""Audit's panels for language-guided masks."""
