"""The blurry tip and the whole shape."""

from typing import Any

import numpy as np
import param

from explorer import synthetic
from explorer.app import ui
from explorer.app.learn import figures
from explorer.app.learn.scene import Scene, Scores, entries, scored
from explorer.report import html

_MEASURES = ("s_measure", "weighted_f", "mae", "dice", "auc")
_STRENGTHS = np.linspace(0.05, 1, 39)


class Pyramid(Scene):
    title = "Tip or whole"
    question = "One map is sure of the tip; the other finds the whole pyramid, faintly. Which is better?"
    takeaway = (
        "There is no one answer. Each measure changes its mind at a different strength, where its line crosses zero, "
        "and AUC prefers the whole shape however faint it is."
    )
    height = param.Number(0.6, bounds=(0.2, 0.9), step=0.01, label="Share of the height in the tip")
    strength = param.Number(0.35, bounds=(0.05, 1), step=0.01, label="Strength of the whole shape")

    def maps(self, strength: float) -> dict[str, np.ndarray]:
        gt = synthetic.pyramid()
        rows = np.flatnonzero(gt.any(axis=1))
        tip = gt & (np.arange(len(gt)) <= rows[0] + self.height * len(rows))[:, None]
        return {"Blurry tip": synthetic.blur(tip, 3), "Faint whole": strength * gt}

    def scores(self, strength: float) -> list[Scores]:
        return [scored(pred, synthetic.pyramid(), _MEASURES) for pred in self.maps(strength).values()]

    def leads(self) -> dict[str, np.ndarray]:
        """How far the whole shape is ahead of the tip, at each strength."""
        gt, tip = synthetic.pyramid(), self.scores(1)[0]
        whole = [scored(strength * gt, gt, _MEASURES) for strength in _STRENGTHS]
        signs = {entry.name: 1 if entry.higher_is_better else -1 for entry in entries(_MEASURES)}
        return {name: sign * np.array([each[name] - tip[name] for each in whole]) for name, sign in signs.items()}

    def parts(self) -> list[Any]:
        labels = [entry.label for entry in entries(_MEASURES)]
        self._lines = figures.Lines(labels, "Strength of the whole shape", "← tip ahead      whole ahead →", height=340)
        self._lines.plot.line([0.05, 1], [0, 0], color="#7b8494")
        self._leads: tuple[float, list[np.ndarray]] = -1, []
        self.view.css_classes = ["scene", "double"]
        return [ui.box("thirds", self.view, self._lines.layout)]

    def render(self) -> html.Html:
        if self._leads[0] != self.height:
            self._leads = self.height, list(self.leads().values())
        self._lines.show(_STRENGTHS, self._leads[1], self.strength)
        gt = synthetic.pyramid()
        pictures = {
            title: figures.plate(figures.outcomes(pred, gt)) for title, pred in self.maps(self.strength).items()
        }
        return figures.compared(pictures, self.scores(self.strength)) + figures.OUTCOMES


class Contrast(Scene):
    title = "Contrast"
    question = "Darken or brighten a map without changing the order of its pixels. Which measures notice?"
    takeaway = (
        "AP and AUC only ask which pixels rank above which. A map that is nearly black or washed out "
        "scores exactly what a confident one does."
    )
    gamma = param.Number(2.5, bounds=(0.4, 2.5), step=0.05, label="Power that each value is raised to")

    def maps(self) -> dict[str, np.ndarray]:
        rough = synthetic.blur(synthetic.add_noise(synthetic.shift(synthetic.pyramid(), right=8), 0.6), 4)
        # Few levels, so that no two of them ever fall between the same two thresholds.
        original = 0.1 + 0.7 * np.rint(12 * (rough - rough.min()) / np.ptp(rough)) / 12
        return {"Original": original, f"To the power {self.gamma:.2f}": synthetic.change_contrast(original, self.gamma)}

    def scores(self) -> list[Scores]:
        names = "auc", "pixel_ap", "s_measure", "weighted_f", "mae"
        return [scored(pred, synthetic.pyramid(), names) for pred in self.maps().values()]

    def render(self) -> html.Html:
        return figures.compared({title: figures.plate(pred) for title, pred in self.maps().items()}, self.scores())


SCENES = (Pyramid, Contrast)
