"""The options that settle how files are read."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

from explorer._options import FLAG, Choice, Kind, Number, Numbers, Options, option
from explorer.data.formats.encodings import Encoding
from explorer.data.masks.label_text import label_text, read_label
from explorer.data.masks.relabelling import Relabelling, Rule
from explorer.errors import InputError


class LabelValues(Kind):
    """Sorted label values from a number, a sequence, or text such as "1,2" or "#ff0000"."""

    @property
    def advice(self) -> str:
        return "Use whole numbers such as 1,2, or colours such as #ff0000."

    def read(self, value: Any) -> tuple[int, ...]:
        if isinstance(value, str):
            value = value.replace(",", " ").split() if value != "none" else ()
        items = map(str, [value] if isinstance(value, Real) else value)
        return tuple(sorted(set(map(read_label, items))))

    def write(self, value: tuple[int, ...]) -> str:
        return ",".join(map(label_text, value)) or "none"


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """How to read ambiguous files."""

    interpolation: Literal["bilinear", "bicubic", "nearest"] = option(
        "bilinear", Choice("bilinear", "bicubic", "nearest"), "How predictions are resized", key="resize", stated=True
    )
    resize: Literal["auto", "always", "never"] = option(
        "auto", Choice("auto", "always", "never"), "Resize predictions to the GT; auto refuses a rotation", key="fit"
    )
    size: int | None = option(None, Number(1, 16384, True, ("none",)), "Score both sides at size × size pixels")
    foreground: tuple[int, ...] = option((), LabelValues(), "The GT values or #rrggbb colours that are the object")
    ignore: tuple[int, ...] = option((), LabelValues(), "The GT values that are not scored, such as 255")
    relabel_gt: Relabelling = option(
        Relabelling(), Rule(), "Renumber the GT: cityscapes, bgr, +1, 7=0,8=1,*=void, or a file of classes and colours"
    )
    relabel_pred: Relabelling = option(Relabelling(), Rule(), "Renumber the predictions, by a rule of the same forms")
    class_axis: Literal["auto", "first", "last", "none"] = option(
        "auto", Choice("auto", "first", "last", "none"), "Where one-hot, softmax or logit arrays have their classes"
    )
    logits: bool = option(False, FLAG, "Apply a sigmoid to predictions")
    scale: float | None = option(None, Number(1e-12, words=("none",)), "The stored prediction value that means 1")
    spacing: tuple[float, ...] = option((), Numbers(Number(1e-9)), "A voxel's size in mm along each array axis")
    headers: Literal["check", "ignore"] = option(
        "check", Choice("check", "ignore"), "Whether a volume's or a GeoTIFF's header must put it on the GT's grid"
    )
    orientation: Literal["apply", "ignore"] = option(
        "apply", Choice("apply", "ignore"), "Whether a picture is turned as its orientation tag says"
    )
    layer: int | None = option(None, Number(0, 1e4, True, ("none",)), "The one layer of a Slicer file to score, from 0")
    missing: Literal["refuse", "skip", "empty"] = option(
        "refuse", Choice("refuse", "skip", "empty"), "For an image that a method lacks"
    )
    encoding: str = option("", Encoding(), "That of tables and JSON files which are not Unicode, such as gbk")
    max_megapixels: float = option(256, Number(1e-6), "The largest image to decode", key="")
    max_megavoxels: float = option(2**30 / 1e6, Number(1e-6), "The largest volume to decode", key="")

    @property
    def void_marks(self) -> tuple[int, ...]:
        """The ignored values that stand outside the classes' numbering, as 255 and -1 do."""
        return tuple(value for value in self.ignore if not 0 <= value < 255)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.logits and self.scale is not None:
            raise InputError("logits and scale are both set, but a map is one or the other. Drop one.")
        if both := set(self.foreground) & set(self.ignore):
            raise InputError(f"The value {min(both)} is both foreground and ignored. Keep it in one of the two.")
