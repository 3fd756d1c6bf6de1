"""From a file or an array to a raster of rows and columns."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from explorer._files import user_path
from explorer.data.formats import array_files
from explorer.data.formats.pictures import decode_picture
from explorer.data.formats.raster import Limits, Raster
from explorer.data.notes import CommonNotes
from explorer.errors import InputError, UnreadableFileError
from explorer.metrics.core.arrays import as_array

PathLike = str | os.PathLike[str]
Source = PathLike | ArrayLike

_ARRAY_READERS = {".npy": array_files.read_npy, ".npz": array_files.read_npz, ".mat": array_files.read_mat}
NIFTI_EXTENSIONS = (".nii", ".nii.gz")
LOSSY_EXTENSIONS = (".jpg", ".jpeg")
_PICTURES = (".png", *LOSSY_EXTENSIONS, ".bmp", ".gif", ".webp", ".pgm", ".ppm", ".pbm", ".tif", ".tiff")
EXTENSIONS = (*_PICTURES, *_ARRAY_READERS, *NIFTI_EXTENSIONS)


def split_extension(name: str) -> tuple[str, str]:
    """A file name's stem and lower-case extension, `.nii.gz` counting as one."""
    dot = len(name) - 7 if name.lower().endswith(".nii.gz") else name.rfind(".")
    return (name[:dot], name[dot:].lower()) if dot > 0 else (name, "")


def is_path(source: object) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike)


def decode(source: Source, role: str, max_megapixels: float) -> Raster:
    """One 2-D image, with or without channels. `role` names an array in messages."""
    raster = decode_any(source, role, Limits(max_megapixels))
    _flatten(raster)
    return raster


def decode_any(source: Source, role: str, limits: Limits) -> Raster:
    """The array as it is stored, with any number of axes."""
    if isinstance(source, str | os.PathLike):
        return decode_file(user_path(source), limits)
    if hasattr(source, "getpalette") and source.mode == "P":  # type: ignore[union-attr]
        raise InputError(f"The {role} is a palette image, whose palette an array loses. Pass the file's path.")
    return Raster(f"The {role}", as_array(source, role))


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turns whatever a decoder raises into an error that names the file."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise UnreadableFileError(f"{path}: there is no such file. Check the path.") from error
    except IsADirectoryError as error:
        raise InputError(f"{path}: this is a folder. Pass one file, or use explorer.evaluate for folders.") from error
    except PermissionError as error:
        raise UnreadableFileError(f"{path}: permission to read it was denied. Check its access rights.") from error
    except MemoryError as error:
        raise UnreadableFileError(f"{path}: there is not enough memory to decode it. Try --jobs 1.") from error
    except Exception as error:  # Decoders raise errors of every type on damaged bytes.
        cause = str(error).replace(os.fspath(path), str(path))  # The two differ for a zip's member.
        raise UnreadableFileError(
            f"{path}: it cannot be decoded ({cause or type(error).__name__}). "
            "It may be damaged or cut short: export or copy it again."
        ) from error


def decode_file(path: Path, limits: Limits) -> Raster:
    extension = split_extension(path.name)[1]
    with decoding(path):
        if extension in _ARRAY_READERS:
            raster = Raster(str(path), _ARRAY_READERS[extension](path, limits))
        else:
            raster = (array_files.read_nifti if extension in NIFTI_EXTENSIONS else decode_picture)(path, limits)
    if raster.pixels.dtype.kind not in "buif" or raster.pixels.size == 0:
        raise raster.refusal(f"it holds no real-valued pixels ({raster.pixels.dtype}). Save a plain numeric array.")
    raster.pixels = raster.pixels.astype(raster.pixels.dtype.newbyteorder("="), copy=False)
    return raster


def ends_in_colours(pixels: np.ndarray) -> bool:
    """A bare array does not say which axis is colour. Four planes may as well be classes or slices."""
    return pixels.shape[-1] == 3 or (pixels.shape[-1] == 4 and pixels.dtype == np.uint8)


def _flatten(raster: Raster) -> None:
    pixels, wanted = raster.pixels, 2 + raster.channels
    if pixels.ndim > wanted and 1 in pixels.shape:
        raster.notes.append(CommonNotes.SQUEEZED)
    while pixels.ndim > wanted and 1 in pixels.shape:
        pixels = pixels.squeeze(pixels.shape.index(1))
    if pixels.ndim == 3 and not raster.channels:
        if ends_in_colours(pixels):
            raster.channels = True
        elif pixels.shape[0] == 3:
            pixels, raster.channels = np.moveaxis(pixels, 0, -1), True
    if pixels.ndim != 2 + raster.channels:
        raise raster.refusal(
            f"its shape is {pixels.shape}, not one 2-D image. Save one channel, class or slice per file, "
            "or score a volume with --protocol medical."
        )
    raster.pixels = pixels
