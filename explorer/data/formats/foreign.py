"""Formats that users' masks come in but that are not read: what each is called, and how to convert it."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Foreign(NamedTuple):
    """`marks` are bytes, with their offsets, of which any one shows the format whatever the file is called."""

    name: str
    remedy: str
    extensions: str
    marks: tuple[tuple[int, bytes], ...] = ()

    def __str__(self) -> str:
        return f"{self.name}, which is not read. {self.remedy}."


_TO_PNG = "Convert it to PNG, as with ImageMagick's `magick IN OUT.png`"
_TO_NPY = "Load it in Python and save the array with numpy.save"
_TO_NIFTI = "Convert it to NIfTI, as with nibabel's `nib-convert IN OUT.nii.gz`"
_FORMATS = (
    Foreign(
        "DICOM",
        "Export it as NIfTI or NRRD with 3D Slicer, or with dcmqi's segimage2itkimage",
        ".dcm .dicom .ima",
        ((128, b"DICM"),),
    ),
    Foreign("HDF5", "Load it with h5py and save the array with numpy.save", ".h5 .hdf5 .hdf .ims", ((0, b"\x89HDF"),)),
    Foreign("NetCDF", "Convert it to GeoTIFF with `gdal_translate IN OUT.tif`", ".nc", ((0, b"CDF\1"), (0, b"CDF\2"))),
    Foreign("a PyTorch file", "Load it with torch.load and save the array with numpy.save", ".pt .pth"),
    Foreign("a pickle", _TO_NPY, ".pkl .pickle .joblib", tuple((0, bytes([128, version])) for version in range(2, 6))),
    Foreign("an array store", _TO_NPY, ".safetensors .zarr .b2nd .mrc"),
    Foreign("Analyze, ENVI or ERDAS", f"{_TO_NIFTI}, or to GeoTIFF with `gdal_translate IN OUT.tif`", ".img .hdr"),
    Foreign("a FreeSurfer or MINC volume", _TO_NIFTI, ".mgz .mgh .mnc"),
    Foreign("an ITK, VTK or Amira volume", "Export it as NIfTI with ITK-SNAP or Fiji", ".gipl .vtk .vti .am"),
    Foreign("a surface mesh", "Export it as a label map with 3D Slicer", ".stl .obj .ply .vtp"),
    Foreign("a microscope's own format", "Convert it with Bio-Formats' `bfconvert IN OUT.ome.tif`", ".czi .nd2 .lif"),
    Foreign("an ImageJ selection", "Draw it as a mask in Fiji, and save that as TIFF", ".roi", ((0, b"Iout"),)),
    Foreign("a GIS vector file", "Convert it with `ogr2ogr OUT.geojson IN`", ".shp .gpkg .kml .kmz .fgb .gml"),
    Foreign("a GDAL raster", "Convert it to GeoTIFF with `gdal_translate IN OUT.tif`", ".vrt .asc .ecw .sid"),
    Foreign("JPEG 2000", _TO_PNG, ".jp2 .j2k", ((4, b"jP  "), (0, b"\xff\x4f\xff\x51"))),
    Foreign("JPEG XL", _TO_PNG, ".jxl", ((4, b"JXL "), (0, b"\xff\x0a"))),
    Foreign("AVIF or HEIF", _TO_PNG, ".avif .heic .heif", ((4, b"ftypavif"), (4, b"ftyphei"), (4, b"ftypmif1"))),
    Foreign("OpenEXR or PFM", _TO_NPY, ".exr .pfm", ((0, b"v/1\1"),)),
    Foreign("a layered picture", "Export the mask's layer as PNG", ".psd .xcf", ((0, b"8BPS"), (0, b"gimp xcf"))),
    Foreign("a TGA, PCX or QOI picture", _TO_PNG, ".tga .pcx .qoi", ((0, b"qoif"),)),
    Foreign("a drawing", "Export it as PNG at the image's size", ".svg .eps", ((0, b"%PDF"), (0, b"<svg"))),
    Foreign(
        "a video",
        "Save its frames, as with `ffmpeg -i IN %05d.png`",
        ".mp4 .avi .mov .mkv .webm",
        ((4, b"ftyp"), (8, b"AVI ")),
    ),
    Foreign(
        "an archive other than a zip", "Unpack it, and give the folder", ".rar .7z .tar .tgz .tar.gz .tar.bz2 .tar.xz"
    ),
    Foreign(
        "a Git LFS pointer in place of the data",
        "Fetch the data with `git lfs pull`",
        "",
        ((0, b"version https://git-lfs"),),
    ),
)
_BY_EXTENSION = {extension: each for each in _FORMATS for extension in each.extensions.split()}


def foreign_by_name(path: Path) -> Foreign | None:
    return _BY_EXTENSION.get(path.suffix.lower()) or _BY_EXTENSION.get("".join(path.suffixes[-2:]).lower())


def foreign_format(path: Path) -> Foreign | None:
    """By its first bytes, or else by its extension."""
    head = b""
    with suppress(OSError), path.open("rb") as file:
        head = file.read(256)
    marked = (each for each in _FORMATS if any(head.startswith(mark, offset) for offset, mark in each.marks))
    return next(marked, None) or foreign_by_name(path)
