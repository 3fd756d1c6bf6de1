"""Measures on arrays. The prediction comes first, and options are keyword-only.

Values are taken at face value: uint8 and uint16 are scaled by their range, floats lie in [0, 1], and
the ground truth is boolean or holds 0 and one other value. Nothing is stretched, resized or
thresholded unasked (protocols do that), and inputs are never modified.

Every grey-map name in the catalogue can be called from here, as in `metrics.max_f(pred, gt)`.
"""

from pathlib import Path
from typing import Any

import lazy_loader

_load, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _entries() -> dict[str, Any]:
    return {each.name: each for each in _load("measures")("map") if each.builtin}


def __getattr__(name: str) -> Any:
    is_module = name.startswith("_") or any(Path(__file__).with_name(each).exists() for each in (name, f"{name}.py"))
    return _load(name) if name in __all__ or is_module or name not in _entries() else _entries()[name]


def __dir__() -> list[str]:
    return sorted({*__all__, *_entries()})
