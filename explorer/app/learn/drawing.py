"""The sandbox's pair, with its brush, perturbations and history. It holds no widgets."""

import io
import zipfile
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from explorer import synthetic
from explorer.app.learn.scene import Scores
from explorer.plots.pictures.thumbnails import grey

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


def as_zip(pred: np.ndarray, gt: np.ndarray) -> bytes:
    """A folder that the app and `score` open, from an 8-bit map and a mask."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, values in (("gt/sandbox.png", grey(gt)), ("pred/painted/sandbox.png", pred)):
            with archive.open(name, "w") as file:
                Image.fromarray(values).save(file, "PNG")
    return buffer.getvalue()
