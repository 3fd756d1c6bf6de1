"""Which labels make each class: from text, a preset, a mapping, or nnU-Net's dataset.json."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any

from explorer._options import Kind
from explorer.data.formats.text_files import read_json
from explorer.data.masks.label_text import label_text, read_label
from explorer.errors import InputError

PRESETS = {
    "brats": "whole tumour=1+2+4, tumour core=1+4, enhancing=4",
    "brats-nnunet": "whole tumour=1+2+3, tumour core=2+3, enhancing=3",
    "kits": "kidney and masses=1+2+3, masses=2+3, tumour=2",
    "synapse": "aorta=1, gallbladder=2, left kidney=3, right kidney=4, liver=5, pancreas=6, spleen=7, stomach=8",
    "voc": "background=0, aeroplane=1, bicycle=2, bird=3, boat=4, bottle=5, bus=6, car=7, cat=8, chair=9, cow=10, "
    "dining table=11, dog=12, horse=13, motorbike=14, person=15, potted plant=16, sheep=17, sofa=18, train=19, "
    "TV monitor=20",
}


@dataclass(frozen=True)
class ClassList:
    """Names change no score, so they are in no signature. `ignore` is a dataset.json's ignore label."""

    regions: tuple[tuple[int, ...], ...] = ()
    names: tuple[str, ...] = field(default=(), compare=False)
    ignore: tuple[int, ...] = ()

    def name_of(self, label: str) -> str:
        named = dict(zip(map(region_text, self.regions), self.names, strict=False))
        return named.get(label) or "+".join(label_text(int(part)) for part in label.split("+"))

    def without(self, labels: Collection[int]) -> "ClassList":
        """The classes that hold some other label."""
        kept = {own: name for own, name in zip(self.regions, self.names, strict=True) if set(own).difference(labels)}
        return ClassList(tuple(kept), tuple(kept.values()))

    @property
    def overlap(self) -> bool:
        return sum(map(len, self.regions)) > len(set().union(*self.regions))


def region_text(region: tuple[int, ...]) -> str:
    return "+".join(map(str, region))


class Classes(Kind):
    @property
    def advice(self) -> str:
        return f"Write liver=1,tumour=2,both=1+2, or name nnU-Net's dataset.json, or one of: {', '.join(PRESETS)}."

    def read(self, value: Any) -> ClassList:
        if isinstance(value, ClassList):
            return value
        if isinstance(value, os.PathLike) or (isinstance(value, str) and value.strip().lower().endswith(".json")):
            return read_dataset_json(Path(str(value).strip()))
        if isinstance(value, str):
            text = PRESETS.get(value.strip().lower(), "" if value == "none" else value)
            return _class_list(_name_first([part.rpartition("=")[::2] for part in text.split(",") if part.strip()]))
        if isinstance(value, Mapping):
            return _class_list(_name_first(list(value.items())))
        return _class_list([("", labels) for labels in ([value] if isinstance(value, Integral) else value)])

    def write(self, value: ClassList) -> str:
        return ",".join("+".join(map(label_text, region)) for region in value.regions) or "none"


def read_dataset_json(path: Path) -> ClassList:
    content = read_json(path)
    labels = content.get("labels") if isinstance(content, dict) else None
    if not isinstance(labels, dict) or not labels:
        raise InputError(f'{path}: it has no "labels" object. Pass the dataset.json that nnU-Net reads.')
    pairs = _name_first(list(labels.items()))
    try:
        scored = _class_list([pair for pair in pairs if pair[0] != "ignore"])
        ignore = tuple(label for name, value in pairs if name == "ignore" for label in _region(value))
    except (TypeError, ValueError) as error:
        raise InputError(
            f'{path}: its "labels" cannot be used ({error}). Give each name a whole number, or a list of them.'
        ) from error
    return ClassList(scored.regions, scored.names, ignore)


def _name_first(pairs: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    """nnU-Net's first version, like most `id2label` tables, puts the number before the name."""
    numbers_first = all(str(first).strip().isdecimal() for first, _ in pairs)
    has_names = any(isinstance(second, str) and second.strip()[:1].isalpha() for _, second in pairs)
    return [pair[::-1] for pair in pairs] if numbers_first and has_names else pairs


def _class_list(pairs: list[tuple[Any, Any]]) -> ClassList:
    regions = tuple(_region(labels) for _, labels in pairs)
    if twice := [region for region in regions if regions.count(region) > 1]:
        raise InputError(f"Two classes are both made of {region_text(twice[0])}. Keep one.")
    return ClassList(regions, tuple(str(name).strip() for name, _ in pairs))


def _region(labels: Any) -> tuple[int, ...]:
    parts = labels.split("+") if isinstance(labels, str) else labels if isinstance(labels, Iterable) else [labels]
    try:
        region = tuple(sorted({read_label(str(part).strip().removesuffix(".0")) for part in parts}))
    except ValueError:
        raise ValueError(f"{labels!r} is no label") from None
    if not region:
        raise ValueError("a class has no label")
    return region
