"""The blurry tip and the whole shape."""

from functools import cache, cached_property

import numpy as np

from explorer import synthetic
from explorer.lessons import examples, pictures
from explorer.lessons.scores import NONE, TIE, Comparison, Scores, clause, labels_of, scored
from explorer.lessons.screen import Conclusion, Control, Screen, steps
from explorer.metrics.catalogue import get_measure
from explorer.report import html

_GT = synthetic.pyramid()
_MEASURES = ("s_measure", "weighted_f", "mae", "dice", "auc")
_STRENGTHS = steps(0.05, 1, 0.05)


@cache
def _tip(height: float) -> tuple[np.ndarray, Scores]:
    rows = np.flatnonzero(_GT.any(axis=1))
    pred = synthetic.blur(_GT & (np.arange(len(_GT)) <= rows[0] + height * len(rows))[:, None], 3)
    return pred, scored(pred, _GT, _MEASURES)


@cache
def _whole(strength: float) -> Scores:
    return scored(strength * _GT, _GT, _MEASURES)


class Pyramid(Screen):
    title = "Tip or whole"
    question = "One map is sure of the tip; the other finds it all, faintly. Which will the S-measure prefer?"
    choices = ("Blurry tip", "Faint whole", TIE)
    search = examples.twins("auc", "weighted_f")
    height = Control("Share of the height in the tip", steps(0.2, 0.9, 0.1), 0.6)
    strength = Control("Strength of the whole shape", _STRENGTHS, 0.35)

    @cached_property
    def scores(self) -> Comparison:
        return Comparison({"Blurry tip": _tip(self.height)[1], "Faint whole": _whole(self.strength)})

    @cached_property
    def leads(self) -> dict[str, np.ndarray]:
        """How far the whole shape is ahead of the tip, at each strength."""
        leads = {}
        for entry in map(get_measure, _MEASURES):
            gap = np.round([_whole(each)[entry.name] for each in _STRENGTHS], 3) - round(
                _tip(self.height)[1][entry.name], 3
            )
            leads[entry.label] = gap if entry.higher_is_better else -gap
        return leads

    def view(self) -> html.Html:
        preds = {"Blurry tip": _tip(self.height)[0], "Faint whole": self.strength * _GT}
        chart = pictures.chart(
            _STRENGTHS, self.leads, self.strength, x_label="Strength", y_label="Faint whole's lead", y_ticks=(-1, 0, 1)
        )
        table = self.scores.table(pictures.outcome_plates(preds, _GT)) + pictures.OUTCOMES
        return html.div(html.div(table), chart, class_="with-chart")

    def conclude(self) -> Conclusion:
        scores = self.scores
        is_split = len({tuple(scores.best(name)) for name in _MEASURES}) > 1
        text = scores.preferences() + ("There is no one answer. " if is_split else "Here they agree. ")
        steady = [label for label, lead in self.leads.items() if lead.min() >= 0]
        if len(steady) < len(_MEASURES):
            text += "A measure changes its mind where its line crosses zero. "
        text += clause(steady, "never prefers the tip", "never prefer the tip")
        return Conclusion(scores.best("s_measure") or [TIE], text, not is_split)


@cache
def _rough_map() -> np.ndarray:
    rough = synthetic.blur(synthetic.add_noise(synthetic.shift(_GT, right=8), 0.6), 4)
    # Few levels, so that no two of them ever fall between the same two thresholds.
    return 0.1 + 0.7 * np.rint(12 * (rough - rough.min()) / np.ptp(rough)) / 12


class Contrast(Screen):
    _measures = "auc", "pixel_ap", "s_measure", "weighted_f", "mae"
    title = "Contrast"
    question = "Darken or brighten a map, and keep the order of its pixels. Pick a measure that will not notice."
    choices = (*labels_of(sorted(_measures)), NONE)
    search = Pyramid.search
    gamma = Control("Power that each value is raised to", steps(0.4, 2.5, 0.1), 2.5)

    @cached_property
    def preds(self) -> dict[str, np.ndarray]:
        changed = synthetic.change_contrast(_rough_map(), self.gamma)
        return {"Original": _rough_map(), f"To the power {self.gamma:g}": changed}

    @cached_property
    def scores(self) -> Comparison:
        return Comparison({title: scored(pred, _GT, self._measures) for title, pred in self.preds.items()})

    def view(self) -> html.Html:
        return self.scores.table(pictures.grey_plates(self.preds), corner=pictures.truth(_GT))

    def conclude(self) -> Conclusion:
        blind, noticing = self.scores.blind(), self.scores.noticing()
        if not noticing:
            return Conclusion(blind, "A power of 1 changes no pixel, so there is nothing to notice.", True)
        text = clause(noticing, "moves", "move") + clause(blind, "does not", "do not")
        text += "They only ask which pixels rank above which, so a dim map scores what a confident one does."
        return Conclusion(blind, text)


SCREENS = (Pyramid, Contrast)
