"""Reading the photo that a mask belongs to."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer._lazy import cached
from explorer.data.formats.decode import Source, decode
from explorer.data.masks.channels import to_eight_bits
from explorer.data.masks.resize import resize_levels
from explorer.data.reading import Reading


@dataclass(frozen=True, eq=False)
class LazyPhoto:
    """A photo that is read when a measure first asks for it, as `read(*arguments)`."""

    read: Callable[..., np.ndarray]
    arguments: tuple

    def __call__(self) -> np.ndarray:
        return self._pixels

    @cached
    def _pixels(self) -> np.ndarray:
        return self.read(*self.arguments)


def lazy_photo(source: Source | None, shape: tuple[int, ...], reading: Reading) -> LazyPhoto | None:
    return None if source is None else LazyPhoto(read_photo, (source, shape, reading))


def read_photo(source: Source, shape: tuple[int, ...], reading: Reading) -> np.ndarray:
    """The photo as 8-bit RGB at the GT's shape."""
    raster = decode(source, "image", reading.max_megapixels)
    if raster.palette is not None:
        rgb = raster.palette[:, :3][raster.pixels]
    elif raster.channels and raster.pixels.shape[-1] >= 3:
        rgb = to_eight_bits(raster.pixels[..., :3])
    else:
        grey = to_eight_bits(raster.pixels[..., 0] if raster.channels else raster.pixels)
        rgb = np.repeat(grey[..., None], 3, axis=-1)
    return rgb if rgb.shape[:2] == shape else resize_levels(rgb, shape, "bilinear")
