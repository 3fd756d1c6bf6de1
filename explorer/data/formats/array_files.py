"""Decoders for NumPy and MATLAB files. Nothing here unpickles."""

import io
from pathlib import Path
from typing import IO

import numpy as np

from explorer._zips import open_zip
from explorer.data.formats.matlab import read_variable
from explorer.data.formats.raster import Limits, check_size
from explorer.data.notes import listed
from explorer.errors import InputError

_MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint")
_LONGEST_NPY_HEADER = 1 << 14


def read_npy(path: Path, limit: Limits) -> np.ndarray:
    with path.open("rb") as file:
        return npy_stream(str(path), file, limit)


def read_npz(path: Path, limit: Limits) -> np.ndarray:
    with open_zip(path) as archive:
        member = _only(path, [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")])
        with archive.open(f"{member}.npy") as file:
            return npy_stream(str(path), file, limit)


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    npy, start = np.lib.format, io.BytesIO(file.read(_LONGEST_NPY_HEADER))  # NumPy would read any stated length.
    read_header = npy.read_array_header_1_0 if npy.read_magic(start) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(start)
    file.seek(0)
    return shape, dtype


def npy_stream(name: str, file: IO[bytes], limit: Limits) -> np.ndarray:
    shape, dtype = npy_header(file)
    if dtype.kind not in "buif":
        raise InputError(f"{name}: it holds {dtype} data, not numbers, and is never unpickled. Save a plain array.")
    check_size(name, shape, limit)
    return np.lib.format.read_array(file, allow_pickle=False)


def read_mat(path: Path, limit: Limits) -> np.ndarray:
    from scipy.io.matlab import loadmat, matfile_version, whosmat

    try:
        variables = {name: shape for name, shape, kind in whosmat(path) if kind.startswith(_MATLAB_NUMBERS)}
    except NotImplementedError as error:
        raise InputError(f"{path}: MATLAB 7.3 files are not read. Save it again with save(..., '-v7').") from error
    # Scalars and vectors beside the map are settings, not candidates.
    name = _only(path, [name for name, shape in variables.items() if sum(size > 1 for size in shape) > 1])
    check_size(str(path), variables[name], limit)
    if matfile_version(path)[0] == 0:
        return loadmat(path, variable_names=[name])[name]
    if (pixels := read_variable(path, name, limit)) is None:
        raise InputError(f"{path}: {name} is not a real-valued array. Save a plain numeric one.")
    return pixels


def _only(path: Path, names: list[str]) -> str:
    if len(names) != 1:
        held = f"{len(names)} arrays ({listed(names)})" if names else "no numeric image"
        raise InputError(f"{path}: it holds {held}. Save the map alone in a file.")
    return names[0]
