"""Instance masks."""

from explorer._moved import moved_names

__getattr__ = moved_names(__name__)
