"""Cells and structs of numeric arrays in a MATLAB 5 to 7 file.

SciPy's reader trusts each element's type code, and a damaged one crashes the interpreter.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from explorer.data.formats.raster import Limits, check_size

_HEADER, _MATRIX, _COMPRESSED = 128, 14, 15
_CELL, _STRUCT, _NUMERIC = 1, 2, range(6, 16)
_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_ENOUGH_FOR_A_NAME = 512


def read_variable(path: Path, name: str, limits: Limits) -> Any:
    """A variable, with cells as lists and structs as lists of dicts; None if it is absent or the format is another."""
    data = memoryview(path.read_bytes())
    order = {b"\x00\x01IM": "<", b"\x01\x00MI": ">"}.get(bytes(data[_HEADER - 4 : _HEADER]))
    if order is None:
        return None
    for kind, stored in _elements(data[_HEADER:], order):
        packed = kind == _COMPRESSED
        start = memoryview(zlib.decompressobj().decompress(stored, _ENOUGH_FOR_A_NAME))[8:] if packed else stored
        if kind in (_MATRIX, _COMPRESSED) and _head(_elements(start, order), order)[2] == name.encode():
            return _value(_inflated(path, stored, order, limits) if packed else stored, order, path, limits)
    return None


def _inflated(path: Path, stored: memoryview, order: str, limits: Limits) -> memoryview:
    size = struct.unpack(f"{order}II", zlib.decompressobj().decompress(stored, 8))[1]
    check_size(str(path), (size // 8,), limits)  # No pixel takes more than eight bytes.
    stream = zlib.decompressobj()
    whole = stream.decompress(stored, size + 16)
    if not stream.eof:  # Only the end of the stream verifies its checksum.
        raise ValueError("a compressed variable has the wrong length")
    return memoryview(whole)[8:]


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        # Up to four bytes may share their tag's eight.
        kind, size, start = (kind & 0xFFFF, kind >> 16, at + 4) if kind >> 16 else (kind, size, at + 8)
        if start + size > len(data):
            raise ValueError("an element runs past the end of its data")
        yield kind, data[start : start + size]
        at = start + size if kind == _COMPRESSED else at + 8 * math.ceil((start + size - at) / 8)  # Padding.


def _next(parts: Iterator[tuple[int, memoryview]]) -> tuple[int, memoryview]:
    if (part := next(parts, None)) is None:
        raise ValueError("a matrix lacks one of its parts")
    return part


def _head(parts: Iterator[tuple[int, memoryview]], order: str) -> tuple[int, list[int], bytes]:
    """A matrix's class, shape and name."""
    flags, shape, name = _next(parts)[1], _next(parts)[1], _next(parts)[1]
    sides = np.frombuffer(shape[: len(shape) // 4 * 4], f"{order}u4").tolist()
    return struct.unpack_from(f"{order}I", flags)[0] & 0xFF, sides, bytes(name)


def _value(body: memoryview, order: str, path: Path, limits: Limits) -> Any:
    if not body:
        return None
    parts = _elements(body, order)
    kind, shape, _ = _head(parts, order)
    if kind in _NUMERIC:
        check_size(str(path), shape, limits)
        stored, numbers = _next(parts)
        is_complex = next(parts, None) is not None
        return None if is_complex else np.frombuffer(numbers, order + _TYPES[stored]).reshape(shape, order="F")
    if kind == _CELL:
        return [_value(part, order, path, limits) for _, part in parts]
    if kind != _STRUCT:
        return None
    width, text = struct.unpack(f"{order}i", _next(parts)[1])[0], bytes(_next(parts)[1])
    fields = [text[at : at + width].partition(b"\0")[0].decode("latin-1") for at in range(0, len(text), width)]
    values = [_value(part, order, path, limits) for _, part in parts]
    return [dict(zip(fields, values[at:], strict=False)) for at in range(0, len(values), len(fields) or 1)]
