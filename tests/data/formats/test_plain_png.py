import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from explorer.data.formats import plain_png
from explorer.data.formats.decode import decode
from explorer.data.formats.plain_png import decode_plain_png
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
@pytest.mark.parametrize(("depth", "colour_type", "channels"), [(1, 0, 1), (8, 0, 1), (8, 2, 3)])
def test_every_filter_is_undone_as_libpng_does(width, depth, colour_type, channels):
    for first_filter in range(5):
        rows = filtered(-(-width * channels * depth // 8), first_filter)
        data = png(rows, width, depth, colour_type, before=chunk(b"tEXt", b"Software\0any"))
        np.testing.assert_array_equal(decode_plain_png(data), imagecodecs.png_decode(data), strict=True)


def test_files_whose_pixels_need_more_reading_are_left_to_pillow():
    exif = Image.Exif()
    exif[274] = 6
    grey = Image.new("L", (3, 2))
    pictures = [(grey, {"exif": exif}), (grey, {"transparency": 0}), (grey.convert("P"), {}), (grey.convert("LA"), {})]
    for picture, options in pictures:
        picture.save(file := io.BytesIO(), "PNG", **options)
        assert decode_plain_png(file.getvalue()) is None


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
def test_a_file_reads_alike_early_and_late_in_a_run(tmp_path, monkeypatch, mode):
    Image.fromarray(filtered(8).reshape(-1, 3, 3)).convert(mode).save(path := tmp_path / "map.png")
    rasters = []
    for seen in (0, plain_png._FEW_PIXELS):
        monkeypatch.setattr(plain_png, "_pixels_seen", seen)
        rasters.append(vars(decode(path, "prediction", 1)))
    np.testing.assert_equal(*rasters)


def test_a_damaged_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(plain_png, "_FEW_PIXELS", 0)
    rows = filtered(5)[:4]
    whole, unknown_filter = png(rows, 5), rows.copy()
    unknown_filter[2, 0] = 5
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(8, len(whole))]
    cut = [whole[:at] for at in range(26, len(whole))]
    for data in (*flipped, *cut, png(rows, 5, height=5), png(rows, 5, height=3), png(unknown_filter, 5)):
        assert decode_plain_png(data) is None
    for data in (whole[:60], png(rows, 5, height=5), png(unknown_filter, 5)):
        (path := tmp_path / "map.png").write_bytes(data)
        with pytest.raises(UnreadableFileError, match=r"map\.png: it cannot be decoded"):
            decode(path, "prediction", 1)
