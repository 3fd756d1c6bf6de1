"""Reading label maps and volumes: whole numbers that stand for classes or instances."""

from dataclasses import dataclass, field, replace

import numpy as np

from explorer.data.formats.decode import Source, decode_any
from explorer.data.formats.raster import Limits, Raster
from explorer.data.masks.channels import Plane, to_plane
from explorer.data.masks.class_axis import take_argmax
from explorer.data.masks.label_text import colour_labels
from explorer.data.masks.relabelling import VOID, Relabelling, is_colour
from explorer.data.notes import CommonNotes, FileNote
from explorer.data.reading import Reading
from explorer.errors import InputError

WHOLE_FLOATS = FileNote("floats that are whole numbers were read as labels")
COLOURS_AS_LABELS = FileNote("each colour was read as a label")
JPEG_MASK = FileNote("it is a JPEG, so it was read as one mask, cut at 128")
TWO_SPACINGS = FileNote("its header's pixdim and affine give different spacings; pixdim was used, so check it", True)
PALETTE_VOID = FileNote("the palette's index 255 was left out as void")
_OVERRIDDEN = FileNote("its header's spacing is overridden; drop --spacing to use the header's", True)
_RELABELLED = FileNote("it was relabelled by the rule")
_RELABELLED_VOID = FileNote("the pixels that --relabel-gt makes void were left out")
_NOT_IN_COLOURS = FileNote("it holds numbers, not the colours of the rule, so it was not relabelled")
_UNLISTED_COLOURS = FileNote(
    "it has colours that the rule lacks, and each stayed a label; list them, or end the rule with ,*=void", True
)
_IGNORED_AFTER_RULE = FileNote(
    "--ignore goes by the labels after --relabel-gt, which gave an ignored number to another class; check both", True
)
# Labels that a writer scaled into integers come back this far from whole.
_ROUNDING = 2e-3


@dataclass
class LabelMap:
    """A 2-D or 3-D array of integers.

    Attributes:
        spacing: Of each axis in mm, or () if nothing gives it.
        affine: From a volume's indices to the scanner's right, front and top, if the header has it.
        void: Where a GeoTIFF has no data or a value is ignored. `values` is 0 there.
        palette: The colour of each index, if the file has a coloured palette.
        zero_is_nodata: Whether its tag says so. Masks often tag their background, so those pixels are not void.
        is_cropped, names: As its `Raster` has them.
        shared: If it was merged from a mask for each class: the classes of each label that stands for several.
    """

    name: str
    values: np.ndarray
    spacing: tuple[float, ...] = ()
    affine: np.ndarray | None = None
    void: np.ndarray | None = None
    palette: np.ndarray | None = None
    is_coloured: bool = False
    zero_is_nodata: bool = False
    is_cropped: bool = False
    names: dict[int, str] = field(default_factory=dict)
    notes: list[FileNote] = field(default_factory=list)
    shared: dict[int, frozenset] = field(default_factory=dict)

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}")

    def make_void(self, where: np.ndarray | None, note: FileNote) -> None:
        if where is not None and where.any():
            self.void = where if self.void is None else self.void | where
            self.values = self.values * ~where  # Several times as fast as np.where.
            self.notes += [note, CommonNotes.ALL_VOID] if self.void.all() else [note]


def read_true_labels(source: Source, reading: Reading) -> LabelMap:
    """The ground truth, with ignored values made void and any given spacing applied."""
    labels = read_labels(source, "ground truth", reading)
    if rule := reading.relabel_gt:
        if labels.palette is not None and not rule.reads_colours and 255 not in dict(rule.pairs):
            labels.make_void(labels.values == 255, PALETTE_VOID)
        _relabel(labels, rule, reading)
        # With -1 and --ignore 0, the stored 1 is left out, though the stored 0 was probably meant.
        moved = [each for each in reading.ignore if rule.of([each], reading.void_marks) != [each]]
        if moved and _any_of(labels.values, tuple(moved)).any():
            labels.notes.append(_IGNORED_AFTER_RULE)
        labels.make_void(labels.values == VOID, _RELABELLED_VOID)
    if reading.ignore:
        labels.make_void(_any_of(labels.values, reading.ignore), CommonNotes.IGNORED)
    if labels.values.dtype.kind == "i" and (low := labels.values.min()) < 0:
        raise labels.refusal(f"it holds the label {low}. If that marks unlabelled pixels, pass --ignore={low}.")
    if reading.spacing:
        if len(reading.spacing) != labels.values.ndim:
            raise labels.refusal(
                f"it has {labels.values.ndim} axes, and --spacing gives {len(reading.spacing)}. Give one step for each."
            )
        if labels.spacing and not np.allclose(labels.spacing, reading.spacing, rtol=1e-3, atol=0):
            labels.notes.append(_OVERRIDDEN)
        labels.spacing = reading.spacing
    elif labels.spacing and labels.affine is not None:
        ratios = np.linalg.norm(labels.affine[:3, : len(labels.spacing)], axis=0) / labels.spacing
        # The affine stays in the header's unit: mm, microns or metres.
        if not any(np.allclose(ratios, unit, rtol=0.01) for unit in (1, 1e3, 1e-3)):
            labels.notes.append(TWO_SPACINGS)
    return labels


def read_predicted_labels(source: Source, truth: LabelMap, reading: Reading) -> LabelMap:
    """A prediction, which `fit_labels` puts on its GT's grid. Where its rule leaves no class, it holds `VOID`."""
    labels = read_labels(source, "prediction", reading, truth.values.shape)
    if reading.relabel_pred:
        _relabel(labels, reading.relabel_pred, reading)
    allowed = (*reading.ignore, VOID) if reading.relabel_pred else reading.ignore
    if labels.values.dtype.kind == "i" and (low := labels.values.min()) < 0 and low not in allowed:
        raise labels.refusal(f"it holds the label {low}. Save labels from 0 up, or pass --ignore={low}.")
    return labels


def _relabel(labels: LabelMap, rule: Relabelling, reading: Reading) -> None:
    values = labels.values
    if labels.palette is not None and rule.reads_colours:
        values = colour_labels(*labels.palette.T[:3])[values]
    elif labels.palette is not None:  # The new labels have no palette, so its void is settled here.
        rule = replace(rule, pairs=((255, VOID), *rule.pairs))
    elif rule.reads_colours and not _shows_colours_of(labels, rule):  # Its 0 is not the class that is black.
        labels.notes.append(_NOT_IN_COLOURS)
        return
    values = rule.applied(values, reading.void_marks)
    labels.values = values if labels.void is None else np.where(labels.void, values.dtype.type(0), values)
    labels.notes.append(_RELABELLED)
    labels.palette, labels.is_coloured = None, is_colour(int(values.max()))
    if not labels.is_coloured:
        labels.notes = [note for note in labels.notes if note not in (COLOURS_AS_LABELS, CommonNotes.GREY_FROM_RGB)]
    elif rule.pairs and not any(is_colour(new) for _, new in rule.pairs):
        labels.notes.append(_UNLISTED_COLOURS)


def _shows_colours_of(labels: LabelMap, rule: Relabelling) -> bool:
    """A picture whose classes are all grey may have been saved in one channel."""
    if labels.is_coloured or CommonNotes.GREY_FROM_RGB in labels.notes:
        return True
    return dict(rule.pairs).keys() >= set(np.unique(labels.values).tolist())


def read_labels(source: Source, role: str, reading: Reading, shape: tuple[int, ...] | None = None) -> LabelMap:
    """Any label file as it stands. For a prediction, its GT's `shape` tells which axis may hold classes."""
    raster = _squeezed(source, role, reading)
    take_argmax(raster, reading, shape)
    _require_grid(raster)
    if raster.palette is not None and np.ptp(raster.palette[:, :3], axis=1).any():
        plane, raster.notes = Plane.INDICES, [*raster.notes, CommonNotes.PALETTE_INDICES]
    elif _has_colours_and_alpha(raster):
        raise raster.refusal("both its colours and its alpha vary, and either may hold the labels. Save one alone.")
    else:
        plane = to_plane(raster)
    if raster.lossy and raster.pixels.dtype != np.bool_:
        raster.pixels = _jpeg_mask(raster, plane)
    nodata = raster.clear_nodata()
    labels = LabelMap(raster.name, _whole(raster), raster.spacing, raster.affine, notes=raster.notes)
    labels.palette = raster.palette if plane is Plane.INDICES else None
    labels.is_coloured = plane is Plane.COLOURS
    if labels.is_coloured:
        labels.notes.append(COLOURS_AS_LABELS)
    labels.make_void(nodata, CommonNotes.NODATA)
    labels.zero_is_nodata = raster.nodata == 0
    labels.is_cropped, labels.names = raster.is_cropped, raster.names
    return labels


def read_grid(source: Source, role: str, reading: Reading) -> Raster:
    """An image or a volume without its axes of length one."""
    raster = _squeezed(source, role, reading)
    _require_grid(raster)
    return raster


def _squeezed(source: Source, role: str, reading: Reading) -> Raster:
    raster = decode_any(source, role, Limits(reading.max_megapixels, reading.max_megavoxels))
    pixels, axes = raster.pixels, raster.pixels.ndim - raster.channels
    idle = [axis for axis in reversed(range(axes)) if pixels.shape[axis] == 1][: max(axes - 2, 0)]
    if idle:
        raster.pixels = pixels = pixels.squeeze(tuple(idle))
        raster.spacing = tuple(step for axis, step in enumerate(raster.spacing) if axis not in idle)
        raster.notes.append(CommonNotes.SQUEEZED)
    if raster.affine is not None:
        raster.affine = raster.affine[:, [*sorted(range(3), key=lambda axis: axis in idle), 3]]
    return raster


def _require_grid(raster: Raster) -> None:
    pixels = raster.pixels
    if pixels.ndim - raster.channels not in (2, 3):
        raise raster.refusal(
            f"its shape is {pixels.shape}, not an image or a volume. If one axis holds classes, save their argmax."
        )
    if not all(0 < step < np.inf for step in raster.spacing):
        raster.spacing = ()


def _has_colours_and_alpha(raster: Raster) -> bool:
    """Reading such a file's alpha, as for a mask, would make one class of all."""
    if not raster.channels or raster.pixels.shape[-1] not in (2, 4):
        return False
    opaque = raster.pixels[..., -1] == raster.pixels[..., -1].max()
    return not opaque.all() and bool(np.ptp(raster.pixels[opaque].view(np.uint8), axis=0).any())


def _any_of(values: np.ndarray, labels: tuple[int, ...]) -> np.ndarray:
    found = values == labels[0]
    for label in labels[1:]:  # np.isin would copy a volume several times.
        found |= values == label
    return found


def _jpeg_mask(raster: Raster, plane: Plane) -> np.ndarray:
    pixels = raster.pixels
    if plane is not Plane.GREY or 0 < pixels.max() < 128 or np.mean((pixels > 40) & (pixels < 215)) > 0.02:
        raise raster.refusal("JPEG compression has blurred its labels into each other. Save label maps as PNG.")
    raster.notes.append(JPEG_MASK)
    return (pixels > 128) * np.uint8(255)


def _whole(raster: Raster) -> np.ndarray:
    pixels = raster.pixels
    if pixels.dtype.kind != "f":
        return (pixels != 0).view(np.uint8) if pixels.dtype == np.bool_ else pixels
    low, high = float(pixels.min()), float(pixels.max())
    if not -(2.0**53) < low <= high < 2.0**53:
        raise raster.refusal("it holds NaN or infinity. Store unlabelled pixels as 255 and pass --ignore 255.")
    labels = np.empty_like(pixels, np.int64 if low < -0.5 else np.min_scalar_type(round(high)))
    slowest = int(np.argmax(np.abs(pixels.strides)))
    for source, target in zip(np.moveaxis(pixels, slowest, 0), np.moveaxis(labels, slowest, 0), strict=True):
        rounded = np.rint(source)
        if (off := np.abs(source - rounded) > _ROUNDING).any():
            raise raster.refusal(
                f"it holds the fractional value {source[off][0]:.4g}, but labels are whole numbers. Take the argmax "
                "of probabilities, and resample labels by nearest neighbour. For a map of one class's probability, "
                "use --protocol saliency or parcels."
            )
        target[...] = rounded
    raster.notes.append(WHOLE_FLOATS)
    return labels
