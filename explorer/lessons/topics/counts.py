"""Same counts, different shape."""

from functools import cache, cached_property

import numpy as np
from scipy import ndimage

from explorer import synthetic
from explorer.data.notes import in_words
from explorer.lessons import examples, pictures
from explorer.lessons.scores import NONE, TIE, Comparison, clause, labels_of, scored, tiles
from explorer.lessons.screen import Conclusion, Control, Screen
from explorer.metrics.catalogue import get_measure
from explorer.metrics.maps.options import DEFAULTS
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.measure import score_pair
from explorer.plots import colours
from explorer.report import html

_horse, _DIGIT = cache(synthetic.horse), synthetic.digit()
_HOLE_MEASURES = ("s_measure", "weighted_f", "dice", "iou", "f_beta", "mae", "pixel_ap", "auc", "e_measure")


class Horse(Screen):
    title = "Three horses"
    question = "Each horse lacks the same number of pixels. Which will Dice put last?"
    choices = ("No legs", "Thinned", "Speckled", TIE)
    search = examples.twins("dice", "s_measure")
    missing = Control("Missing pixels", [*range(0, 8000, 1000), 7843, *range(9000, 16000, 1000)], 7843)

    @cached_property
    def preds(self) -> dict[str, np.ndarray]:
        return {
            "No legs": synthetic.remove_bottom(_horse(), self.missing),
            "Thinned": synthetic.remove_rim(_horse(), self.missing),
            "Speckled": synthetic.remove_specks(_horse(), self.missing),
        }

    @cached_property
    def scores(self) -> Comparison:
        names = "dice", "iou", "mae", "s_measure", "weighted_f"
        return Comparison({title: scored(pred, _horse(), names) for title, pred in self.preds.items()})

    def view(self) -> html.Html:
        return self.scores.table(pictures.outcome_plates(self.preds, _horse())) + pictures.OUTCOMES

    def conclude(self) -> Conclusion:
        scores, right = self.scores, self.scores.worst("dice") or [TIE]
        if not scores.noticing():
            return Conclusion(right, "With nothing missing, the three are one horse, and every measure agrees.", True)
        holds = scores.worst("s_measure") == scores.worst("weighted_f") == ["No legs"]
        text = clause(scores.blind(), "counts", "count wrong pixels, so lost legs cost no more than scattered specks")
        text += scores.last_places("s_measure", "weighted_f")
        text += "They look at where the errors lie" + ("." if holds else ", but need not judge the place as you would.")
        return Conclusion(right, text, not holds)


def _holed(corner: np.ndarray, side: int) -> np.ndarray:
    pred = _DIGIT.copy()
    pred[corner[0] : corner[0] + side, corner[1] : corner[1] + side] = False
    return pred


@cache
def _every_hole(side: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The corners at which a hole lies wholly on the digit, and each measure's score there."""
    fits = np.lib.stride_tricks.sliding_window_view(_DIGIT, (side, side)).all(axis=(2, 3))
    corners, truth, measures = np.argwhere(fits), Truth(_DIGIT), list(map(get_measure, _HOLE_MEASURES))
    pairs = (MapPair.from_levels(_holed(corner, side) * np.uint8(255), truth) for corner in corners)
    scores = [score_pair(pair, measures, DEFAULTS) for pair in pairs]
    return corners, {name: np.array([each[name] for each in scores]) for name in _HOLE_MEASURES}


@cache
def _heat_map(side: int, name: str) -> tuple[np.ndarray, html.Html]:
    """The score with the hole's centre at each place, and its scale."""
    corners, scores = _every_hole(side)
    low, high, stops = scores[name].min(), scores[name].max(), colours.HEAT[1:]
    shades = (255 * (scores[name] - low) / max(high - low, 1e-9)).astype(int)
    picture = np.where(_DIGIT[..., None], *colours.rgb_table((colours.IGNORED, colours.TN)))
    picture[tuple((corners + side // 2).T)] = colours.rgb_table(colours.ramp(*stops))[shades]
    scale = html.ramp_legend(stops, f"{low:.4f}", f"{high:.4f}") if shades.any() else html.hint(f"{low:.4f} everywhere")
    return picture, html.div(scale, class_="score")


@cache
def _deepest(side: int) -> int:
    centres = _every_hole(side)[0] + side // 2
    return int(ndimage.distance_transform_edt(_DIGIT)[tuple(centres.T)].argmax())


class Hole(Screen):
    title = "A moving hole"
    question = "Drag the hole about. Pick a measure that will notice where it is."
    choices = (*labels_of(("dice", "mae", "auc", "e_measure", "s_measure", "weighted_f")), NONE)
    search = Horse.search
    side = Control("Hole", {"Small": 9, "Medium": 12, "Large": 15}, 9, "buttons")
    place = Control(
        "Place", [(r, c) for r in range(3, 96, 5) for c in range(0, 96, 5) if _DIGIT[r, c]], (13, 45), "place"
    )

    def view(self) -> html.Html:
        corners, scores = _every_hole(self.side)
        centres = corners + self.side // 2
        here = int(np.linalg.norm(centres - self.place, axis=1).argmin())
        row, column = centres[here]
        shown = {
            "Drag the hole": pictures.plate(pictures.outcomes(_holed(corners[here], self.side), _DIGIT), drags="place")
        }
        for name in ("dice", "s_measure", "weighted_f"):
            heat, scale = _heat_map(self.side, name)
            plate = pictures.plate(heat, pictures.ring(row, column, 2), drags="place", is_score=True)
            shown[f"{get_measure(name).label} at each place"] = plate + scale
        now, inside = ({name: each[place] for name, each in scores.items()} for place in (here, _deepest(self.side)))
        remark = html.hint("Under each score is its change from a hole in the thickest part of the stroke.")
        return pictures.strip(shown) + tiles(now, inside) + remark

    def conclude(self) -> Conclusion:
        ranges = {get_measure(name).label: np.ptp(each.round(4)) for name, each in _every_hole(self.side)[1].items()}
        moving = {label: span for label, span in ranges.items() if span}
        spans = in_words(f"{span:.4f}" for span in moving.values())
        text = (
            f"The counts never change, so {len(ranges) - len(moving)} of these {len(ranges)} measures do not move at "
            f"all. {in_words(moving)} do, but read the scales: wherever this hole goes, they move by {spans} at most."
        )
        return Conclusion(list(moving), text)


SCREENS = (Horse, Hole)
