import struct
import zlib

import imagecodecs
import numpy as np
import pytest

from explorer.data.formats.decode import decode
from explorer.errors import UnreadableFileError


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(rows, width, depth=8, colour_type=0, *, height=None, before=b""):
    """Any bytes are valid filtered rows, so libpng can say what they mean."""
    header = struct.pack(">IIBBBBB", width, height or len(rows), depth, colour_type, 0, 0, 0)
    stream = zlib.compress(rows.tobytes())
    parts = chunk(b"IHDR", header), before, chunk(b"IDAT", stream[:9]), chunk(b"IDAT", stream[9:]), chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


def filtered(row_bytes, first_filter=0):
    random = np.random.default_rng(row_bytes)
    rows = random.integers(0, 256, (200, 1 + row_bytes), np.uint8)
    rows[100:] = random.choice(np.array([0, 0, 0, 1, 255], np.uint8), rows[100:].shape)  # Neighbours then tie.
    rows[:, 0] = random.integers(0, 5, len(rows))
    rows[0, 0] = first_filter
    return rows


@pytest.mark.parametrize("width", [1, 8, 67])
def test_a_grey_map_reads_as_libpng_reads_it(tmp_path, width):
    for first_filter in range(5):
        data = png(filtered(width, first_filter), width, before=chunk(b"gAMA", struct.pack(">I", 100_000)))
        (path := tmp_path / "map.png").write_bytes(data)
        pixels = decode(path, "prediction", 1).pixels
        np.testing.assert_array_equal(pixels, imagecodecs.png_decode(data), strict=True)
        assert pixels.flags.c_contiguous


def test_a_damaged_file_is_refused(tmp_path):
    rows = filtered(5)[:4]
    whole, unknown_filter = png(rows, 5), rows.copy()
    unknown_filter[2, 0] = 5
    pixels_end = whole.index(b"IEND") - 4
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(24, pixels_end)]
    cut = [whole[:at] for at in range(26, pixels_end)]
    for data in (*flipped, *cut, png(rows, 5, height=5), png(unknown_filter, 5)):
        (path := tmp_path / "map.png").write_bytes(data)
        with pytest.raises(UnreadableFileError, match=r"map\.png: it cannot be decoded"):
            decode(path, "prediction", 1)
