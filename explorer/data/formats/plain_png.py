"""Decoding the PNGs that masks and maps usually are. With libpng alone, that takes longer than scoring them.

libdeflate inflates the rows, and a kernel undoes their filters. Any other file, right or wrong, is left to the
general decoders, which can name a fault.
"""

import struct
import zlib

import numpy as np

from explorer.metrics.core.compiling import kernel, kernel_part

EXTRAS = (b"tRNS", b"eXIf", b"exif", b"Orientation", b"acTL")
"""Marks of transparency, orientation and animation, in a chunk's type or text."""
_CHANNELS = {(1, 0): 1, (8, 0): 1, (8, 2): 3}  # By bit depth and colour type: black and white, grey, RGB.
_NONE, _SUB, _UP, _AVERAGE, _PAETH = range(5)
_FEW_PIXELS = 30_000_000
_pixels_seen = 0


def is_long_run(pixels: int) -> bool:
    """Count a picture. For a few, the kernel would take longer to compile than libpng takes to decode them."""
    global _pixels_seen
    _pixels_seen += pixels
    return _pixels_seen > _FEW_PIXELS


def decode_plain_png(data: bytes) -> np.ndarray | None:
    """8-bit pixels, or None. The caller has checked the size that the header states."""
    import imagecodecs

    width, height, depth, colour_type, *methods = struct.unpack(">IIBBBBB", data[16:29].ljust(13))
    channels = _CHANNELS.get((depth, colour_type))
    if not (channels and width and height) or any(methods) or not (stream := _pixel_stream(data)):
        return None
    row_bytes = -(-width * channels * depth // 8)
    try:
        inflated = imagecodecs.deflate_decode(stream, out=height * (1 + row_bytes))
        rows = np.frombuffer(inflated, np.uint8).reshape(height, 1 + row_bytes)
    except (imagecodecs.DeflateError, ValueError):
        return None
    lines = np.empty((1 + height, row_bytes), np.uint8)
    lines[0] = 0
    if not _unfilter(rows, channels, lines):
        return None
    if depth == 1:
        return np.unpackbits(lines[1:], axis=1, count=width) * np.uint8(255)
    return lines[1:].reshape(height, width, channels) if channels > 1 else lines[1:]


def _pixel_stream(data: bytes) -> bytes | None:
    """The IDAT chunks joined, if every chunk is whole and none changes what the pixels mean."""
    start, parts = 8, list[bytes]()
    while start < len(data):
        end = start + 8 + int.from_bytes(data[start : start + 4])
        chunk, kind = data[start + 4 : end], data[start + 4 : start + 8]
        if zlib.crc32(chunk).to_bytes(4) != data[end : end + 4] or (kind == b"IHDR") != (start == 8):
            return None
        if kind == b"IEND":
            return b"".join(parts)
        if kind == b"IDAT":
            parts.append(chunk[4:])
        elif kind != b"IHDR" and (kind[:1].isupper() or any(mark in chunk for mark in EXTRAS)):  # Upper case: critical.
            return None
        start = end + 4
    return None


@kernel
def _unfilter(rows: np.ndarray, channels: int, lines: np.ndarray) -> bool:
    """A row names its filter, and then holds each byte less that filter's guess. `lines` starts with one of zeros."""
    for row in range(rows.shape[0]):
        kind, stored, above, line = rows[row, 0], rows[row, 1:], lines[row], lines[row + 1]
        if kind > _PAETH:
            return False
        if kind == _NONE or kind == _UP:  # noqa: SIM109 - These two vectorise.
            for at in range(line.size):
                line[at] = stored[at] + (above[at] if kind == _UP else 0)
            continue
        for channel in range(channels):
            left = corner = np.int64(0)
            for pixel in range(line.size // channels):
                place = np.uint64(pixel * channels + channel)
                up = np.int64(above[place])
                guess = left if kind == _SUB else (left + up) >> 1 if kind == _AVERAGE else _paeth(left, up, corner)
                line[place] = left = (stored[place] + guess) & 255
                corner = up
    return True


@kernel_part
def _paeth(left: np.int64, up: np.int64, corner: np.int64) -> np.int64:
    """The neighbour that is nearest to left + up − corner."""
    if up == corner:  # As in any flat area.
        return left
    to_left, to_up, to_corner = abs(up - corner), abs(left - corner), abs(left + up - 2 * corner)
    return left if (to_left <= to_up) & (to_left <= to_corner) else up if to_up <= to_corner else corner
