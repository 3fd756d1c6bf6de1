"""The threshold is part of the score."""

from typing import Any

import numpy as np
import param

from explorer import synthetic
from explorer.app import ui
from explorer.app.components import Markup
from explorer.app.learn import figures
from explorer.app.learn.scene import Scene, Scores, scored
from explorer.evaluation.accumulator import Accumulator
from explorer.metrics.maps.options import DEFAULTS
from explorer.metrics.maps.pair import MapPair
from explorer.report import html
from explorer.report.table import show

RULES = {"Both empty scores 1": "one", "Both empty scores 0": "zero", "Both empty is left out": "skip"}


class Cut(Scene):
    title = "Four Dices"
    question = "A model gives grey values, and Dice needs a mask. Where do you cut?"
    takeaway = (
        "Papers call all four numbers “Dice”. The maximum peeks at the GT, the mean punishes unsure maps, "
        "and a fixed cut fails a map that is merely dim. Compare only numbers that were cut alike."
    )
    threshold = param.Number(0.5, bounds=(0, 1), step=0.01, label="Fixed threshold")
    brightness = param.Number(0.65, bounds=(0.3, 1), step=0.01, label="Brightness of the map")

    def pair(self) -> tuple[np.ndarray, np.ndarray]:
        gt = synthetic.horse()[::2, ::2]
        return self.brightness * synthetic.blur(synthetic.add_noise(gt, 0.5), 3), gt

    def scores(self) -> Scores:
        return scored(*self.pair(), ("dice", "adaptive_dice", "mean_dice", "max_dice"), threshold=self.threshold)

    def parts(self) -> list[Any]:
        self._pictures = Markup(css_classes=["double"])
        self._lines = figures.Lines(["Dice"], "Threshold", "Dice", height=260)
        return [ui.box("thirds", self._pictures, self._lines.layout), self.view]

    def render(self) -> html.Html:
        (pred, gt), scores = self.pair(), self.scores()
        pair = MapPair.of(pred, gt)
        curve = pair.counts(DEFAULTS.sweep).dice()
        self._lines.show(DEFAULTS.sweep, [curve], self.threshold)
        marks = {
            "max": (DEFAULTS.sweep[curve.argmax()], scores["max_dice"]),
            "adaptive": (pair.cut("adaptive"), scores["adaptive_dice"]),
        }
        self._lines.dots.data = {
            "label": list(marks),
            **dict(zip("xy", zip(*marks.values(), strict=True), strict=True)),
        }
        cut = figures.outcomes(pair.predicted(self.threshold), gt)
        self._pictures.show(html.div(figures.plate(pred), figures.plate(cut), class_="strip") + figures.OUTCOMES)
        fixed = f"Fixed at {self.threshold:.2f}"
        titles = fixed, "Adaptive: twice the mean", "Mean over the sweep", "Maximum of the sweep"
        return html.tiles(
            (html.span(title), show(value), "") for title, value in zip(titles, scores.values(), strict=True)
        )


class Pooling(Scene):
    title = "Averaging"
    question = "Three images: a large object, a small one, and none at all. What is the set's Dice?"
    takeaway = (
        "Pooling pixels lets the large object decide. Averaging images gives each a third, and then the empty one "
        "swings the score: by its rule, or by a single false pixel."
    )
    rule = param.Selector(objects=RULES)
    false = param.Integer(0, bounds=(0, 30), label="False pixels on the empty image")
    miss = param.Integer(5, bounds=(0, 12), label="Shift of both predictions")

    def pairs(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        truths = {"Large": synthetic.blob(96, radius=0.36), "Small": synthetic.blob(96, radius=0.05)}
        spot = synthetic.blob(96, radius=0.04)
        false = synthetic.remove_rim(spot, int(spot.sum()) - self.false)
        return {title: (synthetic.shift(gt, right=self.miss), gt) for title, gt in truths.items()} | {
            "Empty": (false, spot & False)
        }

    def dice(self, average: str) -> float:
        running = Accumulator("anet-fixed", measures="dice", empty=self.rule, average=average)
        return running.update(*map(list, zip(*self.pairs().values(), strict=True)))._scores()["dice"]

    def render(self) -> html.Html:
        pairs = self.pairs()
        pictures = {title: figures.plate(figures.outcomes(*pair)) for title, pair in pairs.items()}
        each = [scored(*pair, ["dice"], empty=self.rule) for pair in pairs.values()]
        totals = {"Mean of the images": self.dice("image"), "All pixels pooled": self.dice("pooled")}
        tiles = html.tiles((html.span(title), show(value), "") for title, value in totals.items())
        return figures.compared(pictures, each, ranked=False) + html.div(tiles, class_="spaced")


SCENES = (Cut, Pooling)
