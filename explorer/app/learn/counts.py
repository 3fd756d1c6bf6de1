"""Same counts, different shape."""

from functools import cache
from typing import Any

import numpy as np
import param
from scipy import ndimage

from explorer import synthetic
from explorer.app import ui
from explorer.app.components import Markup, Pad
from explorer.app.learn import figures
from explorer.app.learn.scene import Scene, Scores, entries, large, scored
from explorer.metrics.maps.options import DEFAULTS
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.measure import score_pair
from explorer.plots import colours
from explorer.report import html

HOLE_MEASURES = ("s_measure", "weighted_f", "dice", "iou", "f_beta", "mae", "pixel_ap", "auc", "e_measure")
_horse, _digit = cache(synthetic.horse), cache(synthetic.digit)


class Horse(Scene):
    title = "Three horses"
    question = "Each horse lacks the same number of pixels. Are they equally good?"
    takeaway = (
        "Dice, IoU and MAE count wrong pixels, so they cannot tell lost legs from scattered specks. "
        "S-measure and weighted F look at where the errors lie, and both put the legless horse last."
    )
    missing = param.Integer(7843, bounds=(0, 15000), label="Missing pixels")

    def predictions(self) -> dict[str, np.ndarray]:
        ways = {
            "No legs": synthetic.remove_bottom,
            "Thinned": synthetic.remove_rim,
            "Speckled": synthetic.remove_specks,
        }
        return {title: remove(_horse(), self.missing) for title, remove in ways.items()}  # type: ignore[operator]

    def scores(self, pred: np.ndarray) -> Scores:
        return scored(pred, _horse(), ("dice", "iou", "mae", "s_measure", "weighted_f"))

    def render(self) -> html.Html:
        preds = self.predictions()
        pictures = {title: figures.plate(figures.outcomes(pred, _horse())) for title, pred in preds.items()}
        return figures.compared(pictures, list(map(self.scores, preds.values()))) + figures.OUTCOMES


def holed(corner: np.ndarray, side: int) -> np.ndarray:
    pred = _digit().copy()
    pred[corner[0] : corner[0] + side, corner[1] : corner[1] + side] = False
    return pred


@cache
def every_hole(side: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The corners at which a hole lies wholly on the digit, and each measure's score there."""
    fits = np.lib.stride_tricks.sliding_window_view(_digit(), (side, side)).all(axis=(2, 3))
    corners, truth, measures = np.argwhere(fits), Truth(_digit()), entries(HOLE_MEASURES)
    pairs = (MapPair.from_levels(holed(corner, side) * np.uint8(255), truth) for corner in corners)
    scores = [score_pair(pair, measures, DEFAULTS) for pair in pairs]
    return corners, {name: np.array([each[name] for each in scores]) for name in HOLE_MEASURES}


class Hole(Scene):
    title = "A moving hole"
    question = "Drag the hole from inside the stroke to where it bites the outline. Which measures notice?"
    takeaway = (
        "Seven measures do not move at all, because the counts do not. S-measure and weighted F do, "
        "but read the scale: for a small hole the whole range is a hundredth or less."
    )
    side = param.Selector(default=15, objects={"Small hole": 9, "Medium hole": 12, "Large hole": 15})
    shown = param.Selector(objects=list(HOLE_MEASURES))
    aim = param.NumericTuple((48.0, 55.0))

    def controls(self) -> list[Any]:
        maps = {f"Heat map: {entry.label}": entry.name for entry in entries(HOLE_MEASURES)}
        return [ui.segments(self, "side"), ui.select(self, "shown", maps, width=280)]

    def parts(self) -> list[Any]:
        self._pad = Pad(lambda _, points: self.param.update(aim=tuple(points[-1])), title="Drag the hole")
        self._heat, self._pad.shape = Markup(), list(_digit().shape)
        return [ui.box("halves", ui.box("", self._pad, large(figures.OUTCOMES)), self._heat), self.view]

    def render(self) -> html.Html:
        corners, scores = every_hole(self.side)
        centres = corners + (self.side - 1) / 2
        here = int(np.linalg.norm(centres - self.aim, axis=1).argmin())
        depth = ndimage.distance_transform_edt(_digit())[tuple(centres.astype(int).T)]
        self._pad.src = figures.source(figures.outcomes(holed(corners[here], self.side), _digit()))
        self._heat.show(large(_heat_map(centres, scores[self.shown], here)))
        now, inside = ({name: values[place] for name, values in scores.items()} for place in (here, depth.argmax()))
        return figures.tiles(now, inside) + html.hint("Changes are from a hole in the thickest part of the stroke.")


def _heat_map(centres: np.ndarray, values: np.ndarray, here: int) -> html.Html:
    low, high, stops = values.min(), values.max(), colours.HEAT[1:]
    shades = colours.rgb_table(colours.ramp(*stops))
    picture = np.where(_digit()[..., None], *colours.rgb_table((colours.IGNORED, colours.TN)))
    picture[tuple(centres.astype(int).T)] = shades[(255 * (values - low) / max(high - low, 1e-9)).astype(int)]
    row, column = centres[here].astype(int) + 0.5
    ring = html.tag("circle", cx=column, cy=row, r=2, fill="none", stroke="white", stroke_width=0.6)
    scale = html.ramp_legend(stops, f"{low:.4f}", f"{high:.4f}: a range of {high - low:.4f} out of 1")
    flat = html.hint(f"{low:.4f} wherever the hole's centre is.")
    return figures.plate(picture, ring) + (scale if high - low > 1e-12 else flat)


SCENES = (Horse, Hole)
