"""Audit's panels as Matplotlib figures, for a paper or a notebook. They need no server."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
