"""Where the points went."""

from functools import cache, cached_property
from itertools import product

import numpy as np

from explorer import synthetic
from explorer.data.notes import in_words
from explorer.lessons import examples, pictures
from explorer.lessons.scores import labels_of, scored, value
from explorer.lessons.screen import Conclusion, Control, Screen
from explorer.metrics import loss_map
from explorer.metrics.catalogue import get_measure
from explorer.plots import colours
from explorer.plots.layers import loss
from explorer.report import html

_MEASURES = ("dice", "mae", "weighted_f", "s_measure")
_GT = synthetic.horse()[::4, ::4]
_SOFT = synthetic.blur(_GT, 0.8)
_HALF = 5
_PLACES = list(product(range(6, 80, 10), range(6, 100, 11)))


def _window(place: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(centre - _HALF, centre + _HALF) for centre in place)


def _with_error(place: tuple[int, ...]) -> np.ndarray:
    pred = _SOFT.copy()
    pred[_window(place)] = ~_GT[_window(place)]
    return pred


@cache
def _charges(place: tuple[int, ...]) -> dict[str, float]:
    """By label, how far the error moves each measure."""
    without, with_it = scored(_SOFT, _GT, _MEASURES), scored(_with_error(place), _GT, _MEASURES)
    return {get_measure(name).label: round(abs(without[name] - with_it[name]), 4) for name in _MEASURES}


class Charges(Screen):
    title = "Where the points went"
    question = "A soft horse, and one wrong square. Drag it about. Which measure will charge most for it?"
    choices = tuple(labels_of(_MEASURES))
    search = examples.twins("mae", "weighted_f")
    place = Control("Error", _PLACES, (66, 61), "place")

    @cached_property
    def losses(self) -> list[np.ndarray]:
        return [loss_map(_with_error(self.place), _GT, name, threshold=0.5) for name in _MEASURES]

    def view(self) -> html.Html:
        top, ramp = loss.scale_top(*self.losses), colours.rgb_table(colours.ramp(*loss.LOST))
        mark = pictures.ring(self.place[0] - 0.5, self.place[1] - 0.5, 1.8 * _HALF)
        pred = pictures.plate(pictures.outcomes(_with_error(self.place), _GT), mark, drags="place")
        maps = {}
        for label, lost in zip(self.choices, self.losses, strict=True):
            heat = ramp[np.rint(255 * loss.shades(lost, top).clip(0, 1)).astype(int)]
            maps[f"Lost in {label}"] = pictures.plate(heat, drags="place", is_score=True)
        scale = html.div(html.ramp_legend(loss.LOST, "A pixel costs 0", f"{top:.5f} or more"), class_="score")
        left = html.div(pictures.strip({"The prediction": pred}), pictures.OUTCOMES)
        right = html.div(pictures.strip(maps), scale, class_="two-by-two")
        rows = [
            ["All the points lost", *(value(lost.sum(), 4) for lost in self.losses)],
            ["Charged for the square", *(value(each, 4) for each in _charges(self.place).values())],
        ]
        return html.div(left, right, class_="halves") + html.table(["", *self.choices], rows, "compared")

    def conclude(self) -> Conclusion:
        charges, on_object = _charges(self.place), _GT[_window(self.place)].mean()
        most = [label for label in charges if charges[label] == max(charges.values())]
        kind = {0: "a false alarm", 1: "a hole"}.get(on_object, "part hole, part false alarm")
        dice, mae, weighted_f, s_measure = np.ptp([list(_charges(place).values()) for place in _PLACES], axis=0)
        text = (
            f"Here the square is {kind}, and {in_words(most)} {'charges' if len(most) == 1 else 'charge'} most: "
            f"{max(charges.values()):.4f}. Dice and MAE count wrong pixels, so moving it changes their charge by "
            f"{max(dice, mae):.4f} at most. Weighted F asks how near the object it lies, and S in which block: theirs "
            f"change by up to {weighted_f:.4f} and {s_measure:.4f}."
        )
        return Conclusion(most, text)


SCREENS = (Charges,)
