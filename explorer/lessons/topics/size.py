"""One pixel, two objects."""

from functools import cached_property

import numpy as np

from explorer.lessons import examples, pictures
from explorer.lessons.scores import TIE, Comparison, clause, scored
from explorer.lessons.screen import Conclusion, Control, Screen
from explorer.metrics.labels.soft import cross_entropy
from explorer.metrics.maps.ranking import dice_of_iou
from explorer.plots import colours
from explorer.report import html

_SIDE, _CONFIDENCE = 9, 0.95
_GRID = "".join(f"M0 {line}H{_SIDE}M{line} 0V{_SIDE}" for line in range(_SIDE + 1))


def _object(pixels: int) -> np.ndarray:
    """The pixels nearest the centre."""
    rows, columns = np.indices((_SIDE, _SIDE)) - _SIDE // 2
    return np.argsort(np.argsort(np.hypot(rows, columns), axis=None, kind="stable")).reshape(_SIDE, _SIDE) < pixels


def _plate(found: int, size: int) -> html.Html:
    grid = html.tag("path", d=_GRID, stroke=colours.AXIS, stroke_width=0.03)
    return pictures.plate(pictures.outcomes(_object(found), _object(size)), grid)


class OnePixel(Screen):
    title = "One pixel"
    question = "Each object lacks a single pixel. Which will Dice put last?"
    choices = ("First", "Second", TIE)
    search = examples.RUINED_OBJECT
    large = Control("Pixels in the first object", [2, 3, 5, 9, 13, 21, 37, 69], 13)
    small = Control("Pixels in the second", [1, 2, 3, 5, 9, 13], 2)

    @cached_property
    def scores(self) -> Comparison:
        rows = {}
        for title, size in {"First": self.large, "Second": self.small}.items():
            pred, gt = _object(size - 1), _object(size)
            entropy = cross_entropy(np.where(pred, _CONFIDENCE, 1 - _CONFIDENCE), gt)
            rows[title] = scored(pred, gt, ("dice", "iou", "mae")) | {"entropy": entropy}
        return Comparison(rows, {"entropy": "Cross-entropy ↓"})

    def view(self) -> html.Html:
        plates = {"First": _plate(self.large - 1, self.large), "Second": _plate(self.small - 1, self.small)}
        remark = html.hint(f"For cross-entropy, the model is {_CONFIDENCE:.0%} sure of every pixel.")
        return self.scores.table(plates) + pictures.OUTCOMES + remark

    def conclude(self) -> Conclusion:
        scores, (small, large) = self.scores, sorted((self.small, self.large))
        if small == large:
            return Conclusion([TIE], "The objects are the same size, so the pixel costs each the same.", True)
        high, low = sorted(scores.shown("dice").values(), reverse=True)
        text = clause(scores.blind(), "averages", "average over the image, so to them it is the same mistake") + (
            f"Dice and IoU divide by the object's size: the pixel costs {1 - high:.3f} of Dice in an object of "
            f"{large} pixels, and {1 - low:.3f} in one of {small}."
        )
        return Conclusion(scores.worst("dice"), text)


class Averages(Screen):
    title = "Dice and IoU"
    question = "For one pair, Dice = 2·IoU / (1 + IoU). Convert a paper's mean IoU that way: is the Dice right?"
    choices = ("Too high", "Right", "Too low")
    first = Control("Pixels found in the first image", range(0, 46, 5), 40)
    second = Control("Pixels found in the second", range(0, 46, 5), 5)

    @cached_property
    def scores(self) -> Comparison:
        first, second = (scored(_object(found), _object(45), ("iou", "dice")) for found in (self.first, self.second))
        mean = {name: (first[name] + second[name]) / 2 for name in first}
        rows = {"First image": first, "Second image": second, "Mean of both": mean}
        rows = {title: each | {"converted": float(dice_of_iou(each["iou"]))} for title, each in rows.items()}
        return Comparison(rows, {"converted": "2·IoU / (1 + IoU)"})

    def view(self) -> html.Html:
        plates = {"First image": _plate(self.first, 45), "Second image": _plate(self.second, 45)}
        return self.scores.table(plates, ranked=False) + pictures.OUTCOMES

    def conclude(self) -> Conclusion:
        converted, true = (self.scores.shown(name)["Mean of both"] for name in ("converted", "dice"))
        if converted == true:
            return Conclusion(["Right"], "It is right here, but only because the images score alike, or nearly.", True)
        text = (
            f"The formula gives {converted:.3f}, and the mean Dice is {true:.3f}. The formula is curved, so it "
            "overstates a mean, and the more so the further apart the images' scores lie."
        )
        return Conclusion(["Too high" if converted > true else "Too low"], text)


SCREENS = (OnePixel, Averages)
