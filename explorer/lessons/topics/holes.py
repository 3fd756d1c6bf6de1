"""Holes and cuts: what sees a broken outline, and what each of those misses."""

from functools import cached_property

import numpy as np

from explorer import synthetic
from explorer.lessons import examples, pictures
from explorer.lessons.scores import NONE, Comparison, quoted, scored
from explorer.lessons.screen import Conclusion, Control, Screen
from explorer.report import html

_DIGIT = synthetic.digit()
_ROWS, _COLUMNS = np.indices(_DIGIT.shape)
_OF_SHAPE = ("betti_error", "cldice", "boundary_f")


def _without(count: int, order: np.ndarray) -> np.ndarray:
    """The digit, less its `count` pixels that come first in an order."""
    pred = _DIGIT.copy()
    pred.flat[np.argsort(np.where(_DIGIT, order, np.inf), axis=None, kind="stable")[:count]] = False
    return pred


class Digit(Screen):
    title = "A hole, a bite, a cut"
    question = (
        "Each digit lacks the same number of pixels. Betti error counts parts and holes: which will it call perfect?"
    )
    choices = ("Hole", "Bite", "Cut", NONE)
    search = examples.twins("dice", "betti_error")
    missing = Control("Missing pixels", [0, 10, 20, 40, 60, 80, 100, 140, 180, 240], 60)

    @cached_property
    def preds(self) -> dict[str, np.ndarray]:
        orders = {
            "Hole": np.hypot(_ROWS - 47.5, _COLUMNS - 55),
            "Bite": np.hypot(_ROWS - 66, _COLUMNS - 73),
            "Cut": np.where(_ROWS > 64, np.abs(_COLUMNS - 45.1), np.inf),
        }
        return {title: _without(self.missing, order) for title, order in orders.items()}

    @cached_property
    def scores(self) -> Comparison:
        names = "dice", "s_measure", *_OF_SHAPE
        return Comparison({title: scored(pred, _DIGIT, names) for title, pred in self.preds.items()})

    def view(self) -> html.Html:
        return self.scores.table(pictures.outcome_plates(self.preds, _DIGIT)) + pictures.OUTCOMES

    def conclude(self) -> Conclusion:
        scores, errors = self.scores, self.scores.shown("betti_error")
        perfect = [title for title in errors if not errors[title]]
        if not self.missing:
            return Conclusion(perfect, "With nothing missing, every measure calls all three perfect.", True)
        text = (
            f"The counts are equal, so Dice is too, and S differs by {max(scores.spread('s_measure'), 0.001)} at most. "
        )
        if errors["Cut"]:
            centre, outline = (1 - scores.shown(name)["Cut"] for name in ("cldice", "boundary_f"))
            text += (
                f"Betti error sees the cut as a new part, clDice as {centre:.3f} lost on the centre line, and "
                f"boundary F as {outline:.3f} lost on the outline. "
            )
        else:
            text += "The cut is not yet through, so the 3 is still one part. "
        if not errors["Bite"]:
            text += "The bite makes no part and no hole, so Betti error misses it."
        return Conclusion(perfect or [NONE], text, not errors["Cut"])


class Misses(Screen):
    title = "What each misses"
    question = "All three are wrong. Which will clDice, which follows centre lines, score highest?"
    choices = ("Shifted", "Thinned", "Inside out")
    search = examples.twins("dice", "boundary_f")
    shift = Control("Shift, in pixels", range(4, 24, 4), 16)
    thinned = Control("Pixels shaved off", range(1, 10), 5)

    @cached_property
    def preds(self) -> dict[str, np.ndarray]:
        shifted, thinned = synthetic.shift(_DIGIT, right=self.shift), synthetic.erode(_DIGIT, self.thinned)
        return {"Shifted": shifted, "Thinned": thinned, "Inside out": ~_DIGIT}

    @cached_property
    def scores(self) -> Comparison:
        return Comparison({title: scored(pred, _DIGIT, ("dice", *_OF_SHAPE)) for title, pred in self.preds.items()})

    def view(self) -> html.Html:
        return self.scores.table(pictures.outcome_plates(self.preds, _DIGIT)) + pictures.OUTCOMES

    def conclude(self) -> Conclusion:
        scores, text, fooled = self.scores, "", 0
        asks = {
            "betti_error": "only counts parts and holes",
            "cldice": "only asks that centre lines lie inside",
            "boundary_f": "only asks that outlines lie close",
        }
        for name, what in asks.items():
            shown = scores.shown(name)
            passed = [title for title, each in shown.items() if (each == 0 if name == "betti_error" else each >= 0.95)]
            if passed:
                fooled += 1
                grade = "a perfect 0" if name == "betti_error" else "0.95 or more"
                text += f"{scores.label(name)} {what}, so it gives {grade} to {quoted(passed)}. "
            else:
                text += f"{scores.label(name)} sees the damage in all three. "
        return Conclusion(
            scores.best("cldice"), text + "Report each beside Dice, not in its place.", fooled < len(asks)
        )


SCREENS = (Digit, Misses)
