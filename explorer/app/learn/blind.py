"""What the S-measure misses too."""

from typing import Any

import numpy as np
import param

from explorer import synthetic
from explorer.app import ui
from explorer.app.components import Pad
from explorer.app.learn import figures
from explorer.app.learn.scene import Scene, Scores, entries, large, scored
from explorer.metrics.maps.pair import Truth
from explorer.plots import colours
from explorer.report import html

_MEASURES = ("s_measure", "weighted_f", "e_measure", "dice", "mae", "auc")


class Shuffle(Scene):
    title = "Shuffle"
    question = "Scatter a map's pixels, each within its own block and class. Does the S-measure notice?"
    takeaway = (
        "No. It depends only on which values each block holds on and off the object, not on where they lie. "
        "Its sense of structure ends at four blocks."
    )
    share = param.Number(1, bounds=(0, 1), step=0.02, label="Share of pixels shuffled")

    def maps(self) -> dict[str, np.ndarray]:
        gt = synthetic.horse()
        pred = synthetic.blur(synthetic.shift(gt, down=10, right=16), 3)
        return {"A shifted horse": pred, "Shuffled": synthetic.shuffle(pred, gt, share=self.share)}

    def scores(self) -> list[Scores]:
        return [scored(pred, synthetic.horse(), _MEASURES[:5]) for pred in self.maps().values()]

    def render(self) -> html.Html:
        return figures.compared({title: figures.plate(pred) for title, pred in self.maps().items()}, self.scores())


class Cliff(Scene):
    title = "One faint pixel"
    question = "Drag one almost black pixel around a perfect map. What can it cost?"
    takeaway = (
        "A block with no object in it scores 1 if the map is exactly flat there, and 0 otherwise. "
        "So a pixel that no eye can see costs about 0.13 in an empty block, and nothing in the others."
    )
    level = param.Integer(1, bounds=(0, 255), label="The pixel's grey level, of 255")
    aim = param.NumericTuple((14.0, 48.0))
    gt = synthetic.blob(64, radius=0.14, centre=(0.27, 0.24)) | synthetic.blob(64, radius=0.14, centre=(0.73, 0.73))

    def pixel(self) -> tuple[int, ...]:
        return tuple(np.rint(self.aim).clip(0, 63).astype(int))

    def scores(self) -> tuple[Scores, Scores]:
        """With the pixel, and without it."""
        pred = self.gt * np.uint8(255)
        pred[self.pixel()] = abs(int(pred[self.pixel()]) - self.level)
        return scored(pred, self.gt, _MEASURES), scored(self.gt, self.gt, _MEASURES)

    def parts(self) -> list[Any]:
        self._pad = Pad(
            lambda _, points: self.param.update(aim=tuple(points[-1])), shape=[64, 64], title="Drag the pixel"
        )
        return [
            ui.box("tall", self._pad),
            large(html.hint("The pixel is marked in orange, and the four blocks in grey.")),
            self.view,
        ]

    def render(self) -> html.Html:
        picture = figures.outcomes(self.gt, self.gt).repeat(4, axis=0).repeat(4, axis=1)
        (down, across), (row, column) = Truth(self.gt).split(), self.pixel()
        picture[4 * down - 1 : 4 * down + 1] = picture[:, 4 * across - 1 : 4 * across + 1] = 96
        picture[4 * row : 4 * row + 4, 4 * column : 4 * column + 4] = colours.channels(colours.PRED)[:3]
        self._pad.src = figures.source(picture)
        return figures.tiles(*self.scores())


class BlindSpots(Scene):
    title = "Blind spots"
    question = "Which rearrangements can each measure not see?"
    takeaway = (
        "Measures that only count miss every change of place, and the S-measure misses those within a block. "
        "Weighted F sees all four, though not always as you would. Report several, and look at the maps."
    )
    seed = param.Integer(0, bounds=(0, 20), label="Another random map")

    def rearranged(self) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        gt = synthetic.blob(96, radius=0.2, centre=(0.4, 0.4))
        field = synthetic.blur(synthetic.add_noise(synthetic.shift(gt, right=3), 0.5, seed=self.seed), 2)
        pred = 0.1 + 0.8 * np.rint(12 * (field - field.min()) / np.ptp(field)) / 12
        pred[58:66, 58:66] = 0.9
        moved = pred.copy()
        moved[58:66, 58:66], moved[84:92, 84:92] = pred[84:92, 84:92], 0.9
        return pred, gt, {
            "Move a false blob away": moved,
            "Shuffle in block and class": synthetic.shuffle(pred, gt, seed=self.seed),
            "Shuffle in class": synthetic.shuffle(pred, gt, blocks=False, seed=self.seed),
            "Halve the contrast": 0.25 + pred / 2,
        }  # fmt: skip

    def changes(self) -> dict[str, Scores]:
        pred, gt, others = self.rearranged()
        before = scored(pred, gt, _MEASURES)
        after = {title: scored(other, gt, _MEASURES) for title, other in others.items()}
        return {title: {name: each[name] - before[name] for name in before} for title, each in after.items()}

    def render(self) -> html.Html:
        (pred, _, others), changes = self.rearranged(), self.changes()
        head = [(figures.plate(each), title) for title, each in {"Original": pred, **others}.items()]
        blind, rows = html.cell(html.b("blind"), class_="bad"), []
        for entry in entries(_MEASURES):
            moves = (each[entry.name] for each in changes.values())
            rows.append([html.measure_label(entry), *(blind if abs(by) < 1e-12 else f"{by:+.4f}" for by in moves)])
        return html.div(html.table(head, rows, "compared"), style="--plate: clamp(120px, 100vh - 600px, 260px)")


SCENES = (Shuffle, Cliff, BlindSpots)
