"""Which labels make each class: from text, a preset, a mapping, or nnU-Net's dataset.json."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from explorer._options import Kind
from explorer.data.formats.text_files import plain_text, read_json
from explorer.data.masks.class_tables import names_class_table, read_class_table
from explorer.data.masks.label_text import label_text, read_label
from explorer.errors import InputError


class Preset(NamedTuple):
    """Files do not show how they are numbered, so each run says what its preset `assumes`."""

    classes: str
    assumes: str


PRESETS = {
    "brats": Preset(
        "whole tumour=1+2+4, tumour core=1+4, enhancing=4",
        "BraTS 2017 to 2021: 1 is necrosis, 2 oedema and 4 enhancing tumour. BraTS 2023 needs brats2023",
    ),
    "brats2023": Preset(
        "whole tumour=1+2+3, tumour core=1+3, enhancing=3",
        "BraTS 2023: 1 is necrosis, 2 oedema and 3 enhancing tumour. Files that nnU-Net relabelled need brats-nnunet",
    ),
    "brats-nnunet": Preset(
        "whole tumour=1+2+3, tumour core=2+3, enhancing=3",
        "nnU-Net's relabelling, as in the Decathlon: 1 is oedema, 2 necrosis and 3 enhancing tumour. "
        "BraTS 2023's own files need brats2023",
    ),
    "kits": Preset(
        "kidney and masses=1+2+3, masses=2+3, tumour=2", "KiTS 2021 and 2023: 1 is kidney, 2 tumour and 3 cyst"
    ),
    "synapse": Preset(
        "aorta=1, gallbladder=2, left kidney=3, right kidney=4, liver=5, pancreas=6, spleen=7, stomach=8",
        "TransUNet's eight organs, from aorta 1 to stomach 8. BTCV's own 13 labels are numbered otherwise",
    ),
    "voc": Preset(
        "background=0, aeroplane=1, bicycle=2, bird=3, boat=4, bottle=5, bus=6, car=7, cat=8, chair=9, cow=10, "
        "dining table=11, dog=12, horse=13, motorbike=14, person=15, potted plant=16, sheep=17, sofa=18, train=19, "
        "TV monitor=20",
        "PASCAL VOC's indices: 0 is background, and 1 to 20 run from aeroplane to TV monitor",
    ),
    "cityscapes": Preset(
        "road=0, sidewalk=1, building=2, wall=3, fence=4, pole=5, traffic light=6, traffic sign=7, vegetation=8, "
        "terrain=9, sky=10, person=11, rider=12, car=13, truck=14, bus=15, train=16, motorcycle=17, bicycle=18",
        "Cityscapes' train ids, from road 0 to bicycle 18. Its labelIds files need --relabel-gt cityscapes",
    ),
}


@dataclass(frozen=True)
class ClassList:
    """Names change no score, so they are in no signature. `ignore` is a dataset.json's ignore label."""

    regions: tuple[tuple[int, ...], ...] = ()
    names: tuple[str, ...] = field(default=(), compare=False)
    ignore: tuple[int, ...] = ()
    preset: str = field(default="", compare=False)

    def name_of(self, label: str) -> str:
        named = dict(zip(map(region_text, self.regions), self.names, strict=False))
        return named.get(label) or "+".join(label_text(int(part)) for part in label.split("+"))

    def without(self, labels: Collection[int]) -> "ClassList":
        """The classes that hold some other label."""
        kept = {own: name for own, name in zip(self.regions, self.names, strict=True) if set(own).difference(labels)}
        return ClassList(tuple(kept), tuple(kept.values()), preset=self.preset)

    @property
    def overlap(self) -> bool:
        return sum(map(len, self.regions)) > len(set().union(*self.regions))


@dataclass(frozen=True)
class NamedClasses(ClassList):
    """Classes whose names choose their files, and so belong in the signature."""

    names: tuple[str, ...] = ()


def region_text(region: tuple[int, ...]) -> str:
    return "+".join(map(str, region))


class Classes(Kind):
    @property
    def advice(self) -> str:
        return f"Write liver=1,tumour=2,both=1+2, name a file that lists them, or give one of: {', '.join(PRESETS)}."

    def read(self, value: Any) -> ClassList:
        if isinstance(value, ClassList):
            return value
        if names_class_table(value):
            return _from_table(Path(str(value).strip()))
        if isinstance(value, os.PathLike) or (isinstance(value, str) and value.strip().lower().endswith(".json")):
            return read_dataset_json(Path(str(value).strip()))
        if isinstance(value, str) and (name := value.strip().lower()) in PRESETS:
            return replace(self.read(PRESETS[name].classes), preset=name)
        if isinstance(value, str):
            text = "" if value == "none" else value
            return _class_list(_name_first([part.rpartition("=")[::2] for part in text.split(",") if part.strip()]))
        if isinstance(value, Mapping):
            return _class_list(_name_first(list(value.items())))
        return _class_list([("", labels) for labels in ([value] if isinstance(value, Integral) else value)])

    def write(self, value: ClassList) -> str:
        parts = ["+".join(map(label_text, region)) for region in value.regions]
        if isinstance(value, NamedClasses):
            parts = [f"{name.replace(',', ' ')}={part}" for name, part in zip(value.names, parts, strict=True)]
        return ",".join(parts) or "none"

    def write_in_full(self, value: ClassList) -> str:
        if value.preset and self.read(value.preset) == value:
            return value.preset
        return self.write(NamedClasses(value.regions, value.names) if any(value.names) else value)


def _from_table(path: Path) -> ClassList:
    listed = read_class_table(path)
    names: dict[int, list[str]] = {}
    for each in listed:
        if each.number >= 0 and (each.stored is None or each.number != 255):
            names.setdefault(each.number, []).append(each.name)
    return _class_list([(" / ".join(filter(None, own)), number) for number, own in names.items()])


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
    return ClassList(regions, tuple(plain_text(str(name)) for name, _ in pairs))


def _region(labels: Any) -> tuple[int, ...]:
    parts = labels.split("+") if isinstance(labels, str) else labels if isinstance(labels, Iterable) else [labels]
    try:
        region = tuple(sorted({read_label(str(part).strip().removesuffix(".0")) for part in parts}))
    except ValueError:
        raise ValueError(f"{labels!r} is no label") from None
    if not region:
        raise ValueError("a class has no label")
    return region
