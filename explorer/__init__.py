"""Segmentation Explorer: score predicted masks and maps against ground truth, and see why.

Only the names in `__all__` here, in `explorer.metrics`, `explorer.figures` and `explorer.synthetic` are public. They
are listed in `__init__.pyi` and load on first use, so scoring never imports the dashboard.
"""

import lazy_loader

from explorer import _moved

_moved.install()
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
