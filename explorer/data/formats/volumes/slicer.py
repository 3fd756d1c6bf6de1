"""3D Slicer's segmentations: named segments, in layers wherever they overlap."""

from collections.abc import Mapping
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from explorer.data.notes import FileNote, listed
from explorer.errors import InputError

OVERLAP = FileNote(
    "its segments overlap, and each shared voxel went to the later one; "
    "--set layer=0, layer=1 and so on score one layer's segments whole",
    True,
)


class _Segment(NamedTuple):
    name: str
    layer: int
    label: int


def is_segmentation(header: Mapping[str, Any]) -> bool:
    return "Segment0_ID" in header or any(field.startswith("Segmentation_") for field in header)


def label_map(
    path: Path, header: Mapping[str, Any], layers: np.ndarray, chosen: int | None
) -> tuple[np.ndarray, dict[int, str], list[FileNote]]:
    """One label for each voxel, the labels' names, and what was done. `layers` has the layers last."""
    segments, depth = _segments(header), layers.shape[-1]
    if depth == 1 or chosen is not None:
        layer = chosen if chosen and depth > 1 else 0
        if layer >= depth:
            raise InputError(f"{path}: its layers are 0 to {depth - 1}. Choose one of those with --set layer=.")
        return layers[..., layer], {each.label: each.name for each in segments if each.layer == layer}, []
    numbers = _numbers(segments)
    labels = np.zeros_like(layers[..., 0], np.min_scalar_type(max(numbers, default=0)))
    for segment, number in zip(segments, numbers, strict=True):
        labels[layers[..., segment.layer] == segment.label] = number
    moved = [f"{each.name} is {number}" for each, number in zip(segments, numbers, strict=True) if each.label != number]
    renumbering = f"; as they reuse labels, {listed(moved)}" if moved else ""
    notes = [FileNote(f"its layers were merged{renumbering}")]
    if np.count_nonzero(layers) > np.count_nonzero(labels):
        notes.append(OVERLAP)
    return labels, {number: each.name for each, number in zip(segments, numbers, strict=True)}, notes


def _segments(header: Mapping[str, Any]) -> list[_Segment]:
    """Before Slicer 4.11, each segment had a layer to itself and the label 1."""
    return [
        _Segment(
            header.get(f"Segment{index}_Name", ""),
            int(header.get(f"Segment{index}_Layer", index)),
            int(header.get(f"Segment{index}_LabelValue", 1)),
        )
        for index in takewhile(lambda index: f"Segment{index}_ID" in header, count())
    ]


def _numbers(segments: list[_Segment]) -> list[int]:
    """Each segment's own label or, if an earlier segment has that, the next unused one."""
    unused = count(max((each.label for each in segments), default=0) + 1)
    numbers: list[int] = []
    for segment in segments:
        numbers.append(next(unused) if segment.label in numbers else segment.label)
    return numbers
