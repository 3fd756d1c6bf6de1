"""Decoders for picture formats. They go by a file's content, not by its extension."""

import importlib
import io
import struct
from pathlib import Path

import numpy as np

from explorer.data.formats.paired import context_of
from explorer.data.formats.raster import ORIENTATION_TAG, Limits, Raster, check_size, full_palette
from explorer.data.formats.tiff import decode_tiff
from explorer.errors import InputError

_PNG = b"\x89PNG\r\n\x1a\n"
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# Opening through the plugin lets our size limit stand in for Pillow's process-wide one.
_PLUGINS = {
    _PNG: "Png",
    b"\xff\xd8": "Jpeg",
    b"BM": "Bmp",
    b"GIF8": "Gif",
    b"RIFF": "WebP",
}
_PLUGINS |= {b"P" + bytes([kind]): "Ppm" for kind in b"123456f"}
_PNG_EXTRAS = (b"tRNS", b"eXIf", b"exif", b"Orientation", b"acTL")


def is_picture(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith((*_TIFF, *_PLUGINS))


def decode_picture(path: Path, limit: Limits) -> Raster:
    with path.open("rb", buffering=0) as file:
        head = file.read(26)
        if head.startswith(_TIFF):
            return decode_tiff(path, limit)
        plugin = next((name for magic, name in _PLUGINS.items() if head.startswith(magic)), None)
        if plugin is None:
            raise ValueError("it is not a picture in a known format" if head else "it is empty")
        if plugin == "Png":
            width, height, depth, colour_type = struct.unpack(">IIBB", head[16:])
            check_size(str(path), (height, width), limit)
        data = head + file.read()
    if plugin == "Png" and colour_type == 0 and depth in (1, 8) and not _has_extras(data):
        return Raster(str(path), _grey_png_pixels(data, (height, width)) if depth == 8 else _png_pixels(data))
    return _with_pillow(path, data, plugin, limit, deep_png=plugin == "Png" and depth == 16)


def _has_extras(png: bytes) -> bool:
    """Whether it may have transparency, an orientation or frames. Searching its pixels' chunks too would be slow."""
    at = len(_PNG)
    while at + 8 <= len(png):
        size, kind = struct.unpack_from(">I4s", png, at)
        if kind != b"IDAT" and any(tag in png[at : at + 8 + size] for tag in _PNG_EXTRAS):
            return True
        at += size + 12
    return False


def _grey_png_pixels(data: bytes, shape: tuple[int, int]) -> np.ndarray:
    """Most maps. libpng takes over twice as long, which is as long as scoring them."""
    import kornia_rs

    return kornia_rs.io.decode_image_png_u8(data, shape, "mono")[..., 0]


def _png_pixels(data: bytes) -> np.ndarray:
    import imagecodecs

    return imagecodecs.png_decode(data)


def _with_pillow(path: Path, data: bytes, plugin: str, limit: Limits, *, deep_png: bool) -> Raster:
    name = str(path)
    opener = getattr(importlib.import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")
    with opener(io.BytesIO(data)) as image:
        check_size(name, image.size[::-1], limit)
        if getattr(image, "is_animated", False):
            raise InputError(f"{name}: it is an animation. Save each frame as a file of its own.")
        if plugin == "Png":  # Loading skips the checksums, and can give wrong pixels for a damaged file.
            opener(io.BytesIO(data)).verify()
        image.load()
        if deep_png and image.mode in ("LA", "RGB", "RGBA"):
            pixels = _png_pixels(data)  # Pillow keeps only the high byte of 16-bit colour.
        else:
            pixels = np.asarray(image.convert("RGB") if image.mode in ("CMYK", "YCbCr") else image)
        if plugin == "Bmp" and image.mode == "RGB":
            pixels = _with_spare_byte(pixels, data)
        if plugin == "Ppm" and image.mode == "I":
            pixels = pixels.astype(np.uint16)
        lossy = plugin == "Jpeg" or (plugin == "WebP" and b"VP8L" not in data)
        raster = Raster(name, pixels, channels=pixels.ndim == 3, lossy=lossy)
        orientation = image.getexif().get(ORIENTATION_TAG)
        if image.mode == "P":
            image.apply_transparency()
            raster.palette = full_palette(np.reshape(image.getpalette("RGBA") or [], (-1, 4)))
    if context_of(path).orient:
        raster.orient(orientation)
    return raster


def _with_spare_byte(rgb: np.ndarray, data: bytes) -> np.ndarray:
    """Pillow saves alpha in a plain 32-bit BMP's fourth byte, and then drops it on reading."""
    start, header_size = struct.unpack_from("<II", data, 10)
    if header_size < 40 or struct.unpack_from("<HI", data, 28) != (32, 0):
        return rgb
    height, width = rgb.shape[:2]
    spare = np.frombuffer(data, np.uint8, 4 * height * width, start).reshape(height, width, 4)[..., 3]
    runs_upwards = struct.unpack_from("<i", data, 22)[0] > 0
    return np.dstack([rgb, spare[::-1] if runs_upwards else spare]) if np.ptp(spare) else rgb
