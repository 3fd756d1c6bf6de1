"""From a file or an array to a raster of rows and columns."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from explorer._files import PathLike, user_path
from explorer.data.formats import array_files
from explorer.data.formats.foreign import foreign_format
from explorer.data.formats.paired import context_of
from explorer.data.formats.parsed_files import state_of
from explorer.data.formats.pictures import decode_picture, is_picture
from explorer.data.formats.raster import Limits, Raster
from explorer.data.formats.shapes import labelme, run_lengths
from explorer.data.formats.shapes.json_masks import read_shapes
from explorer.data.formats.tiff_spacing import sidecar_of
from explorer.data.formats.volumes import metaimage, nifti, nrrd_files
from explorer.data.formats.volumes.extent import widen
from explorer.data.formats.volumes.voxels import Grid, data_file
from explorer.data.notes import CommonNotes
from explorer.errors import InputError, UnreadableFileError
from explorer.metrics.core.arrays import as_array

Source = PathLike | ArrayLike

_ARRAY_READERS = {".npy": array_files.read_npy, ".npz": array_files.read_npz, ".mat": array_files.read_mat}
NIFTI_EXTENSIONS = (".nii", ".nii.gz")
_VOLUME_READERS = {
    **dict.fromkeys(NIFTI_EXTENSIONS, (nifti.nifti_grid, nifti.read_nifti)),
    **dict.fromkeys((".nrrd", ".seg.nrrd", ".nhdr"), (nrrd_files.nrrd_grid, nrrd_files.read_nrrd)),
    **dict.fromkeys((".mha", ".mhd"), (metaimage.metaimage_grid, metaimage.read_metaimage)),
}
_DATA_NAMES = {".nhdr": nrrd_files.nrrd_data_name, ".mhd": metaimage.metaimage_data_name}
LOSSY_EXTENSIONS = (".jpg", ".jpeg")
_TIFFS = (".tif", ".tiff")
FLAT_EXTENSIONS = (".png", *LOSSY_EXTENSIONS, ".bmp", ".gif", ".webp", ".pgm", ".ppm", ".pbm")
_PICTURES = (*FLAT_EXTENSIONS, *_TIFFS)
EXTENSIONS = (*_PICTURES, *_ARRAY_READERS, *_VOLUME_READERS, ".geojson")
"""A .json file is read too, if its content shows it to be a mask."""


def split_extension(name: str) -> tuple[str, str]:
    """A file name's stem and lower-case extension, `.nii.gz` and `.seg.nrrd` each counting as one."""
    double = [each for each in (".nii.gz", ".seg.nrrd") if name.lower().endswith(each)]
    dot = len(name) - len(double[0]) if double else name.rfind(".")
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
    if isinstance(source, Mapping | list) and (encodings := run_lengths.encodings_in(source)):
        return run_lengths.draw(f"The {role}", encodings, limits)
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
        if foreign := foreign_format(path):
            raise UnreadableFileError(f"{path}: it is {foreign}") from error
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
        elif extension in _VOLUME_READERS:
            raster = _VOLUME_READERS[extension][1](path, limits)
        else:
            raster = (read_shapes if extension in (".json", ".geojson") else _read_picture)(path, limits)
    if raster.pixels.dtype.kind not in "buif" or raster.pixels.size == 0:
        raise raster.refusal(f"it holds no real-valued pixels ({raster.pixels.dtype}). Save a plain numeric array.")
    raster.pixels = raster.pixels.astype(raster.pixels.dtype.newbyteorder("="), copy=False)
    if (context := context_of(path)).is_truth and context.align:
        widen(raster, _grids(context.others), limits)
    return raster


def _read_picture(path: Path, limits: Limits) -> Raster:
    """Pictures go by their content. One with an unknown name and content is more likely foreign than damaged."""
    if path.suffix.lower() not in _PICTURES and not is_picture(path):
        kind = foreign_format(path) or (
            f"of a type that is not read ({path.suffix or 'no extension'}). Export it as PNG, TIFF, NIfTI or .npy."
        )
        raise UnreadableFileError(f"{path}: it is {kind}")
    return decode_picture(path, limits)


def _grids(paths: tuple[Path, ...]) -> Iterator[Grid]:
    for path in paths:
        if readers := _VOLUME_READERS.get(split_extension(path.name)[1]):
            with suppress(Exception):  # A damaged file is named when it is itself read.
                yield readers[0](path)


def companions(path: Path) -> list[Path]:
    """The other files that this one's content may depend on."""
    extension = path.suffix.lower()
    with suppress(Exception):  # A damaged file is named when it is read.
        if extension in _TIFFS:
            return [sidecar_of(path)]
        if extension in _DATA_NAMES and (name := _DATA_NAMES[extension](path)):
            return [data_file(path, name)]
        if extension == ".json" and labelme.is_labelme_file(path):
            return labelme.class_lists_near(path)
    return []


def companions_state(path: Path) -> str:
    """Text that changes with a file's companions. LabelMe's numbering follows the whole folder's labels too."""
    states = "|".join(map(state_of, companions(path)))
    with suppress(InputError):
        return f"{states}|{labelme.numbering(path)}" if states and path.suffix.lower() == ".json" else states
    return states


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
