"""What instance masks and boxes share: locating, matching and ranking objects."""

from explorer._moved import moved_names

__getattr__ = moved_names(__name__)
