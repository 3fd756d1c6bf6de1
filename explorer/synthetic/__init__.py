"""Shapes, content-blind maps and perturbations, to build experiments from. All randomness takes a `seed`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
