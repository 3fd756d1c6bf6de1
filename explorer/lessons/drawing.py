"""The sandbox's pair, with its brush, perturbations and history. It holds no widgets."""

import io
import zipfile
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from explorer import synthetic
from explorer.evaluation.carried import CARRIED_PROTOCOL
from explorer.lessons.scores import Scores
from explorer.metrics.catalogue import get_measure
from explorer.plots.pictures.thumbnails import grey
from explorer.protocols.protocol import protocol_json
from explorer.protocols.signature import get_protocol

MEASURES = ("s_measure", "weighted_f", "e_measure", "dice", "mae", "auc", "iou", "f_beta", "pixel_ap")
_UNDO_STEPS = 40


# In the order in which they apply.
PERTURBATIONS: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "shift": lambda pred, amount: synthetic.shift(pred, right=round(amount)),
    "dilate": lambda pred, amount: synthetic.dilate(pred, round(amount)),
    "erode": lambda pred, amount: synthetic.erode(pred, round(amount)),
    "holes": lambda pred, amount: synthetic.punch_holes(pred, round(amount), side=3),
    "blur": synthetic.blur,
    "noise": synthetic.add_noise,
}
SHAPES: dict[str, Callable[[], np.ndarray]] = {
    "Horse": lambda: synthetic.horse()[::2, ::2],
    "Digit": lambda: synthetic.digit(160),
    "Ring": synthetic.ring,
    "Pyramid": synthetic.pyramid,
    "Vessel": synthetic.vessel,
    "Small disc": lambda: synthetic.blob(radius=0.07, centre=(0.35, 0.4)),
}


class Challenge(NamedTuple):
    text: str
    shape: str
    is_met: Callable[[Scores], bool]


CHALLENGES = (
    Challenge(
        "Keep Dice above 0.9 and push S below 0.7", "Small disc", lambda s: s["dice"] > 0.9 and s["s_measure"] < 0.7
    ),
    Challenge("Keep MAE below 0.02 with a Dice of 0", "Small disc", lambda s: s["mae"] < 0.02 and s["dice"] == 0),
    Challenge(
        "Keep AUC above 0.97 and push weighted F below 0.6",
        "Vessel",
        lambda s: s["auc"] > 0.97 and s["weighted_f"] < 0.6,
    ),
    Challenge(
        "Keep weighted F above 0.96 and push Dice below 0.93",
        "Horse",
        lambda s: s["weighted_f"] > 0.96 and s["dice"] < 0.93,
    ),
)


class Drawing:
    def __init__(self, pred: np.ndarray, gt: np.ndarray) -> None:
        self.start = self.pred, self.gt = 1.0 * pred, gt
        self._history: list[tuple[np.ndarray, np.ndarray]] = []
        self._last: list[Sequence[float]] = []

    def perturbed(self, amounts: Mapping[str, float]) -> np.ndarray:
        pred = self.pred
        for name, perturbation in PERTURBATIONS.items():
            pred = perturbation(pred, amounts[name]) if amounts[name] else pred
        return pred

    def begin(self, amounts: Mapping[str, float]) -> None:
        """Before a stroke. It paints on what is seen, so the perturbations become part of the map."""
        self._remember()
        self.pred, self._last = self.perturbed(amounts), []

    def stroke(self, points: Sequence[Sequence[float]], radius: float, *, on_gt: bool, erase: bool, soft: bool) -> None:
        path, self._last = [*self._last, *points], [points[-1]]
        if on_gt:
            self.gt = synthetic.paint(self.gt, path, radius, erase=erase)
        else:
            self.pred = synthetic.paint(self.pred, path, radius, erase=erase, soft=soft)

    def undo(self) -> None:
        if self._history:
            self.pred, self.gt = self._history.pop()

    def reset(self) -> None:
        self._remember()
        self.pred, self.gt = self.start

    def _remember(self) -> None:
        self._history = [*self._history[1 - _UNDO_STEPS :], (self.pred, self.gt)]


def verdict(scores: Scores) -> str:
    """How far the measures disagree about the pair."""
    entries = [get_measure(name) for name, score in scores.items() if not np.isnan(score)]
    shown = {entry.label: round(scores[entry.name], 4) for entry in entries if entry.higher_is_better}
    low, high = min(shown, key=shown.__getitem__), max(shown, key=shown.__getitem__)
    if shown[low] >= 1:
        return "Every measure calls this map perfect. Spoil it, and try to keep one of them from noticing."
    if shown[high] - shown[low] < 0.1:
        return f"So far they agree, from {shown[low]:.4f} for {low} to {shown[high]:.4f} for {high}. Drive them apart."
    return f"{high} gives this map {shown[high]:.4f}, and {low} {shown[low]:.4f}. That is why papers report several."


def as_zip(pred: np.ndarray, gt: np.ndarray) -> bytes:
    """A data set of an 8-bit map and a mask, with the protocol that scores them as the sandbox does."""
    protocol = get_protocol(measures=MEASURES, stretch=False, scale=255)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(CARRIED_PROTOCOL, protocol_json(protocol))
        for name, values in (("gt/sandbox.png", grey(gt)), ("pred/painted/sandbox.png", pred)):
            with archive.open(name, "w") as file:
                Image.fromarray(values).save(file, "PNG")
    return buffer.getvalue()
