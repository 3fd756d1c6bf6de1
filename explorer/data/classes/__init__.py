"""Reading and joining tables of image-level classes."""
