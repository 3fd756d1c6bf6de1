"""What to tell the user about one pair of label maps, and about a whole run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer.data.masks.class_lists import PRESETS
from explorer.data.masks.label_text import COLOUR, label_text
from explorer.data.masks.relabelling import is_colour
from explorer.data.notes import FileNote, Notice, applicable, listed, plural
from explorer.errors import InputError
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.labels.steps import presence
from explorer.protocols.family import Scored

UNLISTED = FileNote("it or its GT holds labels that are in none of the classes")
STRAY = FileNote(f"{UNLISTED.value}; check the numbers in --classes and any --relabel-gt, and --ignore any void", True)
MAYBE_VOID = FileNote("the GT's 255 was scored as a class; if it marks unlabelled pixels, pass --ignore 255", True)
_WIDEST_TOLERANCE = 50  # In voxels.
_BANDS = "thin bands of other classes line its edges; resample labels by nearest neighbour"
INTERPOLATED = FileNote(f"it looks interpolated, as {_BANDS}", True)
INTERPOLATED_TRUTH = FileNote(f"its GT looks interpolated, as {_BANDS}", True)
_WIDEST_BAND, _FEWEST_BANDS, _LINES = 4, 16, 64
_MOST_INVENTED = 64
_SYNAPSE = [str(label) for label in range(1, 9)]


class _Bands(NamedTuple):
    share: float
    labels: set[int]


def _bands(values: np.ndarray) -> _Bands:
    """Along some rows: the share of runs that are thin and numbered between their two neighbours, and their labels."""
    values = values.T if values.flags.f_contiguous else values
    line = values[tuple(slice(None, None, side // _LINES + 1) for side in values.shape[:-1])].ravel()
    starts = np.flatnonzero(line[1:] != line[:-1]) + 1
    before, label, after = line[starts[:-1] - 1], line[starts[:-1]], line[starts[1:]]
    is_band = ((before < label) == (label < after)) & (np.diff(starts) <= _WIDEST_BAND)
    if np.count_nonzero(is_band) < _FEWEST_BANDS:
        return _Bands(0, set())
    return _Bands(float(is_band.mean()), set(np.unique(label[is_band]).tolist()))


def pair_notes(name: str, pair: LabelPair, void: tuple[int, ...]) -> list[FileNote]:
    try:
        labels, matrix = np.array(pair.confusion.labels), pair.confusion.matrix
    except InputError as error:
        raise InputError(f"{name}, or its GT: {error}") from error
    true, predicted = (set(labels[matrix.any(axis=axis)].tolist()) - {0, *void} for axis in (1, 0))
    if len(predicted - true) > _MOST_INVENTED and 200 <= max(predicted) <= (255 if pair.gt.ndim == 2 else np.inf):
        raise InputError(f"{name}: it looks like a grey map. Save each pixel's class, or use --protocol saliency.")
    unlisted = (true | predicted).difference(*pair.regions.values())
    # Scoring a few classes of many is usual. Regions, as in BraTS, are meant to cover every label.
    is_stray = 255 in unlisted or any(len(region) > 1 for region in pair.regions.values())
    is_stray |= any(map(is_colour, unlisted))
    own, theirs = (_bands(values) if len(labels) > 2 else _Bands(0, set()) for values in (pair.pred, pair.gt))
    found = {
        STRAY if is_stray else UNLISTED: bool(unlisted),
        MAYBE_VOID: "255" in pair.regions and 255 in true - predicted and len(true) > 1,
        # Noise puts a third of all runs in order, and a true thin layer is on both sides.
        INTERPOLATED: own.share > 0.4 and own.share > 3 * theirs.share,
        INTERPOLATED_TRUTH: theirs.share > 0.4 and theirs.share > 3 * own.share and len(theirs.labels - predicted) > 1,
    }
    return applicable(found)


def tolerance_notes(tolerance: float, shape: tuple[int, ...], spacing: Sequence[float] | None) -> list[FileNote]:
    """The default suits scans in mm. On a microscope's stack it spans the whole image."""
    if not spacing or tolerance < min(
        _WIDEST_TOLERANCE * max(spacing), float(np.hypot.reduce(np.multiply(shape, spacing))) / 2
    ):
        return []
    text = (
        f"NSD's tolerance of {tolerance:g} mm spans {tolerance / min(spacing):,.0f} voxels, so nearly any outline "
        f"passes; give one in mm that suits the image, such as --tolerance {2 * min(spacing):.2g} for two voxels"
    )
    return [FileNote(text, True)]


def run_notices(scored: Scored, *, lengths: bool) -> list[Notice]:
    """`lengths` says whether any measure depends on the spacing."""
    in_gt, in_pred = presence(scored.evidence)
    missed, invented, neither = in_gt & ~in_pred, in_pred & ~in_gt, ~in_gt & ~in_pred
    options = scored.protocol.conventions
    texts = [] if options.classes.regions else _other_numbering(list(scored.classes), in_gt, in_pred)
    if options.empty == "transunet":
        if flattered := int((~(in_gt & in_pred)).any(axis=1).sum()):
            texts.append(
                f"TransUNet's empty rules flatter {plural(flattered, 'case')}: a class that is invented "
                f"({invented.sum()}), missed ({missed.sum()}) or absent ({neither.sum()}) scores a distance of 0, "
                "and an invented one Dice 1."
            )
        if not options.classes.regions and list(scored.classes) != _SYNAPSE:
            texts.append("the labels found were scored. The released code scores 1 to 8: that is --classes synapse.")
    elif options.empty == "surgical" and (unseen := (invented.any(axis=1) & in_gt.any(axis=1)).sum()):
        texts.append(f"on {plural(int(unseen), 'frame')} a class is invented, which this protocol gives no term.")
    if lengths and options.unit == "voxel":
        remedy = "" if options.empty == "transunet" else " --spacing gives mm."
        texts.append(f"distances are in voxels, not mm.{remedy}")
    notices = [Notice(text, True) for text in texts]
    if preset := options.classes.preset:
        notices.append(Notice(f"the classes of {preset} assume {PRESETS[preset].assumes}."))
    if options.empty == "skip" and scored.protocol.average != "pooled" and not (in_gt & in_pred).all():
        kinds = {"missed": missed.sum(), "invented": invented.sum()}
        wrong = " and ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
        penalty = "0, and the diagonal as its distance" if lengths else "0"
        parts = [f"{wrong} (each scores {penalty})"] if wrong else []
        if neither.any():
            parts.append(f"{neither.sum():,} empty on both sides (left out)")
        text = f"of {plural(in_gt.size, 'pair')} of image and class, {'; '.join(parts)}."
        notices.append(Notice(text, lengths and bool(wrong)))
    return notices


def _other_numbering(classes: list[str], in_gt: np.ndarray, in_pred: np.ndarray) -> list[str]:
    """One wrong class is a model's error. No shared class, or 255 or colours on one side only, is the files'."""
    labels = np.array([int(each) for each in classes], np.int64)
    true, predicted = (set(labels[side.any(axis=0)].tolist()) - {0} for side in (in_gt, in_pred))
    if not true or not predicted:
        return []
    if true & predicted and 255 not in predicted - true and (max(true) >= COLOUR) == (max(predicted) >= COLOUR):
        return []
    own, theirs = (listed(map(label_text, sorted(side))) for side in (predicted, true))
    remedy = "If both are masks, pass --set task=binary"
    if len(true) > 1:
        remedy = "--relabel-gt and --relabel-pred make both number them alike"
    fault = "has other labels than" if true & predicted else "shares no label with"
    return [f"it {fault} the GT: it holds {own}, and the GT {theirs}. {remedy}."]
