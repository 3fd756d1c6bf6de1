"""Image-level classes."""
