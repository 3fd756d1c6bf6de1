"""The threshold is part of the score."""

from functools import cache, cached_property

import numpy as np

from explorer import synthetic
from explorer.evaluation.accumulator import Accumulator
from explorer.lessons import examples, pictures
from explorer.lessons.scores import TIE, Comparison, Scores, scored, value
from explorer.lessons.screen import Conclusion, Control, Screen, steps
from explorer.metrics.maps.options import DEFAULTS
from explorer.metrics.maps.pair import MapPair
from explorer.plots.pictures.thumbnails import grey
from explorer.report import html

_CUTS = {
    "Fixed": "dice",
    "Adaptive": "adaptive_dice",
    "Sweep's mean": "mean_dice",
    "Sweep's best": "max_dice",
}
_WHY_LOW = {
    "Adaptive": "The adaptive cut is too high for so large an object. ",
    "Sweep's mean": "The sweep's mean takes in the hopeless cuts too. ",
}
_RULES = {"score 1": "one", "score 0": "zero", "are left out": "skip"}


@cache
def _dim_horse(brightness: float) -> tuple[np.ndarray, np.ndarray]:
    gt = synthetic.horse()[::2, ::2]
    return grey(brightness * synthetic.blur(synthetic.add_noise(gt, 0.5), 3)), gt


def _tiles(scores: Scores) -> html.Html:
    return html.tiles((html.span(title), value(each), "") for title, each in scores.items())


class Cut(Screen):
    title = "Four Dices"
    question = "Dice needs a mask, so a grey map must be cut. Which way of cutting will score lowest?"
    choices = tuple(_CUTS)
    search = examples.REVERSAL
    threshold = Control("Fixed threshold", steps(0, 1, 0.05), 0.5)
    brightness = Control("Brightness of the map", [0.3, 0.45, 0.65, 0.8, 1], 0.65)

    @cached_property
    def scores(self) -> Scores:
        found = scored(*_dim_horse(self.brightness), _CUTS.values(), threshold=self.threshold)
        return {title: round(found[name], 3) for title, name in _CUTS.items()}

    def view(self) -> html.Html:
        pred, gt = _dim_horse(self.brightness)
        pair, sweep = MapPair.of(pred, gt), DEFAULTS.sweep
        curve = pair.counts(sweep).dice()
        dots = {
            "best": (sweep[curve.argmax()], curve.max()),
            "adaptive": (pair.cut("adaptive"), self.scores["Adaptive"]),
        }
        chart = pictures.chart(sweep, {"Dice": curve}, self.threshold, x_label="Threshold", y_label="Dice", dots=dots)
        cut = pictures.plate(pictures.outcomes(pair.predicted(self.threshold), gt))
        maps = pictures.strip({"The map": pictures.plate(pred), f"Cut at {self.threshold:g}": cut})
        remark = html.hint("The adaptive cut is twice the map's mean. The sweep tries all 256 cuts.")
        return html.div(html.div(maps, pictures.OUTCOMES), chart, class_="with-chart") + _tiles(self.scores) + remark

    def conclude(self) -> Conclusion:
        scores = self.scores
        low, fixed, best = min(scores.values()), scores["Fixed"], scores["Sweep's best"]
        is_near = round(best - fixed, 3) <= 0.01
        text = f"Papers call all four numbers “Dice”, and here they run from {low:.3f} to {best:.3f}. "
        if is_near:
            text += "This fixed cut is within 0.01 of the best, but you needed the GT to know that. "
        elif not fixed:
            text += "No object pixel reaches the fixed cut, so it scores 0. "
        else:
            text += f"The best cut peeks at the GT, and gains {best - fixed:.3f} over the fixed one. "
        right = [title for title in scores if scores[title] == low]
        text += "".join(_WHY_LOW.get(title, "") for title in right)
        return Conclusion(right, text + "Compare only numbers that were cut alike.", is_near)


class Pooling(Screen):
    title = "Averaging"
    question = "Three images: a large object, a small one, and none. Which way of averaging gives the higher Dice?"
    choices = ("Mean of the images", "All pixels pooled", TIE)
    search = examples.RUINED_OBJECT
    rule = Control("Two empty masks", _RULES, "one", "buttons")
    false = Control("False pixels on the empty image", [0, 1, 5, 30], 0)
    miss = Control("Shift of both predictions", [0, 2, 5, 8, 12], 5)

    @cached_property
    def pairs(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        truths = {"Large": synthetic.blob(96, radius=0.36), "Small": synthetic.blob(96, radius=0.05)}
        spot = synthetic.blob(96, radius=0.04)
        empty = synthetic.remove_rim(spot, int(spot.sum()) - self.false), np.zeros_like(spot)
        return {title: (synthetic.shift(gt, right=self.miss), gt) for title, gt in truths.items()} | {"Empty": empty}

    @cached_property
    def scores(self) -> Comparison:
        return Comparison({title: scored(*pair, ["dice"], empty=self.rule) for title, pair in self.pairs.items()})

    @cached_property
    def totals(self) -> Scores:
        def dice(average: str) -> float:
            running = Accumulator("anet-fixed", measures="dice", empty=self.rule, average=average)
            return round(running.update(*map(list, zip(*self.pairs.values(), strict=True)))._scores()["dice"], 3)

        return {"Mean of the images": dice("image"), "All pixels pooled": dice("pooled")}

    def view(self) -> html.Html:
        plates = {title: pictures.plate(pictures.outcomes(*pair)) for title, pair in self.pairs.items()}
        return self.scores.table(plates, ranked=False) + _tiles(self.totals)

    def conclude(self) -> Conclusion:
        (mean, pooled), each = self.totals.values(), self.scores.shown("dice")
        if mean == pooled:
            return Conclusion([TIE], f"Every image that counts scores {mean:.3f}, so the averages agree.", True)
        text = f"Pooling gives {pooled:.3f}, near the large object's {each['Large']:.3f}, as it holds most pixels. "
        if np.isnan(each["Empty"]):
            text += f"The mean, {mean:.3f}, leaves the empty image out, and gives the small object half the say."
        else:
            cause = "for any false pixel, whatever the rule" if self.false else "by the rule alone"
            text += (
                f"The mean, {mean:.3f}, gives each image a third, and the empty one scores {each['Empty']:g} {cause}."
            )
        return Conclusion([self.choices[0 if mean > pooled else 1]], text)


SCREENS = (Cut, Pooling)
