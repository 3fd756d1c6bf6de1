"""Measures on arrays. The prediction comes first, and options are keyword-only.

Values are taken at face value: uint8 and uint16 are scaled by their range, floats lie in [0, 1], and
the ground truth is boolean or holds 0 and one other value. Nothing is stretched, resized or
thresholded unasked (protocols do that), and inputs are never modified.

Every grey-map name in the catalogue can be called from here, as in `metrics.max_f(pred, gt)`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
