"""What the S-measure misses too."""

from functools import cache, cached_property
from itertools import product

import numpy as np

from explorer import synthetic
from explorer.lessons import examples, pictures
from explorer.lessons.scores import NONE, Comparison, Scores, clause, labels_of, quoted, scored, tiles, value
from explorer.lessons.screen import Conclusion, Control, Screen, steps
from explorer.metrics import StructureEvidence, s_measure_evidence
from explorer.metrics.catalogue import get_measure
from explorer.plots import colours
from explorer.report import html

_MEASURES = ("s_measure", "weighted_f", "e_measure", "dice", "mae", "auc")


@cache
def _shifted_horse() -> tuple[np.ndarray, np.ndarray]:
    gt = synthetic.horse()
    return synthetic.blur(synthetic.shift(gt, down=10, right=16), 3), gt


class Shuffle(Screen):
    title = "Shuffle"
    question = "Shuffle pixels within each block, keeping object and background apart. Which measure will notice?"
    choices = (*labels_of(_MEASURES[:5]), NONE)
    share = Control("Share of pixels shuffled", steps(0, 1, 0.1), 1.0)

    @cached_property
    def preds(self) -> dict[str, np.ndarray]:
        pred, gt = _shifted_horse()
        return {"A shifted horse": pred, "Shuffled": synthetic.shuffle(pred, gt, share=self.share)}

    @cached_property
    def scores(self) -> Comparison:
        gt = _shifted_horse()[1]
        return Comparison({title: scored(pred, gt, _MEASURES[:5]) for title, pred in self.preds.items()})

    def view(self) -> html.Html:
        return self.scores.table(pictures.grey_plates(self.preds), corner=pictures.truth(_shifted_horse()[1]))

    def conclude(self) -> Conclusion:
        if not self.share:
            return Conclusion([NONE], "No pixel has moved, so there is nothing to notice.", True)
        text = self.scores.preferences() + (
            "S depends only on which values each block holds on and off the object, not on where they lie. "
            "Its sense of structure ends at four blocks."
        )
        if self.scores.best("weighted_f") == ["Shuffled"]:
            text += " Weighted F forgives a miss whose neighbours were found, so scattering helps it."
        return Conclusion(self.scores.noticing() or [NONE], text)


_DISCS = synthetic.blob(64, radius=0.14, centre=(0.27, 0.24)) | synthetic.blob(64, radius=0.14, centre=(0.73, 0.73))


@cache
def _perfect_discs() -> tuple[Scores, StructureEvidence]:
    return scored(_DISCS, _DISCS, _MEASURES), s_measure_evidence(_DISCS, _DISCS)


class Cliff(Screen):
    title = "One faint pixel"
    question = "One pixel of a perfect map is wrong. Drag it about. Which measure will lose most?"
    choices = (*labels_of(_MEASURES), NONE)
    search = examples.CLIFF
    level = Control("How wrong it is, in grey levels of 255", [0, 1, 16, 255], 1)
    place = Control("Pixel", list(product((4, 14, 26, 37, 48, 59), repeat=2)), (14, 48), "place")

    @cached_property
    def scores(self) -> tuple[Scores, Scores]:
        """With the pixel, and without it."""
        pred = _DISCS.astype(float)
        pred[self.place] = abs(pred[self.place] - self.level / 255)
        return scored(pred, _DISCS, _MEASURES), _perfect_discs()[0]

    def view(self) -> html.Html:
        (down, across), (row, column) = _perfect_discs()[1].split, self.place
        marks = html.join(
            html.tag("path", d=f"M0 {down}H64M{across} 0V64", stroke=colours.AXIS, stroke_width=0.3),
            html.tag("rect", x=column, y=row, width=1, height=1, fill=colours.PRED),
            pictures.ring(row, column, 3),
        )
        plate = pictures.plate(pictures.outcomes(_DISCS, _DISCS), marks, drags="place")
        remark = html.hint("The pixel is marked in orange, and the four blocks in grey.")
        return html.div(html.div(plate, remark), html.div(tiles(*self.scores), class_="large"), class_="halves")

    def conclude(self) -> Conclusion:
        (now, before), (row, column) = self.scores, self.place
        lost = {get_measure(name).label: abs(round(now[name] - before[name], 4)) for name in _MEASURES}
        right = [label for label in lost if lost[label] == max(lost.values()) > 0] or [NONE]
        blocks = _perfect_discs()[1].blocks
        block = next(each for each in blocks if row in each.rows and column in each.columns)
        rule = "A block with no object in it scores 1 if the map is exactly flat there, and 0 otherwise."
        cost = f"{lost['S-measure']:.4f}"
        little = f"only {cost}" if lost["S-measure"] else "less than 0.0001"
        if not self.level:
            return Conclusion(right, f"At level 0 the pixel is right, and costs nothing. {rule}", True)
        if block.gt_mean > 0:
            text = f"The {block.name} block holds an object, so the pixel costs S {little}. {rule}"
            return Conclusion(right, text, True)
        return Conclusion(right, f"{rule} So this one pixel, in the {block.name} block, costs S {cost}.")


class BlindSpots(Screen):
    title = "Blind spots"
    question = "Here are four changes to one map. Which measure will see them all?"
    choices = (*labels_of(_MEASURES), NONE)
    seed = Control("Another random map", range(10), 0)
    _gt = synthetic.blob(96, radius=0.2, centre=(0.4, 0.4))

    @cached_property
    def preds(self) -> dict[str, np.ndarray]:
        field = synthetic.blur(synthetic.add_noise(synthetic.shift(self._gt, right=3), 0.5, seed=self.seed), 2)
        pred = 0.1 + 0.8 * np.rint(12 * (field - field.min()) / np.ptp(field)) / 12
        pred[58:66, 58:66] = 0.9
        moved = pred.copy()
        moved[58:66, 58:66], moved[84:92, 84:92] = pred[84:92, 84:92], 0.9
        return {
            "Original": pred,
            "Move a false blob away": moved,
            "Shuffle in block and class": synthetic.shuffle(pred, self._gt, seed=self.seed),
            "Shuffle in class": synthetic.shuffle(pred, self._gt, blocks=False, seed=self.seed),
            "Halve the contrast": 0.25 + pred / 2,
        }

    @cached_property
    def changes(self) -> dict[str, np.ndarray]:
        """By measure, how far each change moves it."""
        before, *after = (scored(pred, self._gt, _MEASURES) for pred in self.preds.values())
        return {name: np.round([each[name] - before[name] for each in after], 12) for name in _MEASURES}

    def view(self) -> html.Html:
        def cell(change: float) -> html.Html:
            return (
                value(f"{change:+.4f}" if abs(change) >= 1e-4 else f"{change:+.0e}")
                if change
                else value("blind", class_="bad")
            )

        head = [(pictures.plate(each), title) for title, each in self.preds.items()]
        rows = ([html.measure_label(get_measure(name)), *map(cell, each)] for name, each in self.changes.items())
        remark = "Each number is the change from the original's score. The two classes are object and background."
        return html.table(head, rows, "compared even") + html.hint(remark)

    def conclude(self) -> Conclusion:
        seen = {get_measure(name).label: np.count_nonzero(each) for name, each in self.changes.items()}
        text = ""
        for count, word in reversed(list(enumerate(("none", "one", "two", "three", "all four")))):
            text += clause([label for label in seen if seen[label] == count], f"sees {word}", f"see {word}")
        rises = [title for title, by in zip(list(self.preds)[1:], self.changes["weighted_f"], strict=True) if by > 0]
        if rises:
            text += f"Seeing is not judging: weighted F rises with {quoted(rises)}. "
        return Conclusion(
            [label for label in seen if seen[label] == 4] or [NONE], text + "Report several, and look at the maps."
        )


SCREENS = (Shuffle, Cliff, BlindSpots)
