"""One pixel, two objects."""

import numpy as np
import param

from explorer.app.learn import figures
from explorer.app.learn.scene import Scene, Scores, scored
from explorer.metrics.labels.soft import cross_entropy
from explorer.metrics.maps.ranking import dice_of_iou
from explorer.report import html

_SIDE, _CONFIDENCE = 9, 0.95
_GRID = "".join(f"M0 {line}H{_SIDE}M{line} 0V{_SIDE}" for line in range(_SIDE + 1))


def _object(pixels: int) -> np.ndarray:
    """The pixels nearest the centre."""
    rows, columns = np.indices((_SIDE, _SIDE)) - _SIDE // 2
    return np.argsort(np.argsort(np.hypot(rows, columns), axis=None, kind="stable")).reshape(_SIDE, _SIDE) < pixels


def _plate(pred: np.ndarray, gt: np.ndarray) -> html.Html:
    return figures.plate(figures.outcomes(pred, gt), html.tag("path", d=_GRID, stroke="#7b8494", stroke_width=0.03))


class OnePixel(Scene):
    title = "One pixel"
    question = "Miss a single pixel of a large and of a small object. Is it the same mistake?"
    takeaway = (
        "To cross-entropy and MAE it is, as they average over the image. Dice and IoU divide by the object's size, "
        "so on small structures they swing with single pixels."
    )
    large = param.Integer(13, bounds=(2, 69), label="Pixels in the first object")
    small = param.Integer(2, bounds=(1, 13), label="Pixels in the second")

    def scores(self) -> list[Scores]:
        pairs = [(_object(size - 1), _object(size)) for size in (self.large, self.small)]
        return [
            scored(pred, gt, ("dice", "iou", "mae"))
            | {"entropy": cross_entropy(np.where(pred, _CONFIDENCE, 1 - _CONFIDENCE), gt)}
            for pred, gt in pairs
        ]

    def render(self) -> html.Html:
        sizes = {f"First: {self.large} pixels": self.large, f"Second: {self.small}": self.small}
        pictures = {title: _plate(_object(size - 1), _object(size)) for title, size in sizes.items()}
        remark = html.hint(f"For cross-entropy, the model is {_CONFIDENCE:.0%} sure of every pixel.")
        return figures.compared(pictures, self.scores(), {"entropy": "Cross-entropy ↓"}) + figures.OUTCOMES + remark


class Averages(Scene):
    title = "Dice and IoU"
    question = "For one pair, Dice = 2·IoU / (1 + IoU). Can you convert a paper's mean IoU that way?"
    takeaway = (
        "No. The formula is curved, so it overstates the mean Dice unless every image scores alike. "
        "Two models can even swap places between mean Dice and mean IoU."
    )
    first = param.Integer(43, bounds=(0, 45), label="Pixels found in the first image")
    second = param.Integer(5, bounds=(0, 45), label="Pixels found in the second")

    def scores(self) -> list[Scores]:
        """Of each image, then of their mean."""
        each = [scored(_object(found), _object(45), ("iou", "dice")) for found in (self.first, self.second)]
        each.append({name: (each[0][name] + each[1][name]) / 2 for name in each[0]})
        return [{**scores, "converted": float(dice_of_iou(scores["iou"]))} for scores in each]

    def render(self) -> html.Html:
        found = {"First image": self.first, "Second image": self.second}
        pictures = {title: _plate(_object(count), _object(45)) for title, count in found.items()} | {"Mean of both": ""}
        scores = self.scores()
        excess = scores[2]["converted"] - scores[2]["dice"]
        gap = html.formula("For the mean, the formula is off by ", html.b(f"{excess:z.3f}"), ".")
        return figures.compared(pictures, scores, {"converted": "2·IoU / (1 + IoU)"}, ranked=False) + gap


SCENES = (OnePixel, Averages)
