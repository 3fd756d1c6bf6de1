"""Overlap against boundary."""

import numpy as np
import param

from explorer import synthetic
from explorer.app.learn import figures
from explorer.app.learn.scene import Scene, Scores, scored
from explorer.evaluation.accumulator import Accumulator
from explorer.metrics.labels import shape
from explorer.metrics.labels.surface import distances as surface
from explorer.report import html

_HD95 = {"directed-max": "HD95, MONAI ↓", "pooled": "HD95, medpy ↓", "area-weighted": "HD95, DeepMind ↓"}
_UNITS = html.hint("Distances are in pixels.")


class Island(Scene):
    title = "One stray island"
    question = "A perfect organ, and one stray island far away. How bad is that?"
    takeaway = (
        "Dice hardly moves. HD95 ignores the island until it is 5% of the outline, then leaps to its distance, and "
        "libraries count that 5% differently: the same masks get 0 from one and tens of pixels from another."
    )
    radius = param.Number(3.5, bounds=(0, 9), step=0.1, label="Radius of the island")
    distance = param.Integer(45, bounds=(12, 60), label="Its distance from the organ")

    def maps(self) -> dict[str, np.ndarray]:
        gt = synthetic.blob(radius=0.25, centre=(0.5, 0.29))
        island = synthetic.blob(radius=self.radius / 160, centre=(0.5, 0.54 + self.distance / 160))
        return {"With the island": gt | island, "Shifted by 3 pixels": synthetic.shift(gt, right=3), "": gt}

    def scores(self) -> list[Scores]:
        *preds, gt = self.maps().values()
        return [
            scored(pred, gt, ["dice"])
            | {"hd": surface.hd(pred, gt)}
            | {name: surface.hd95(pred, gt, convention=name) for name in _HD95}  # type: ignore[arg-type]
            for pred in preds
        ]

    def render(self) -> html.Html:
        maps = self.maps()
        pictures = {title: figures.plate(figures.outcomes(pred, maps[""])) for title, pred in maps.items() if title}
        return figures.compared(pictures, self.scores(), _HD95) + _UNITS


class Vessel(Scene):
    title = "One thin vessel"
    question = "One model loses the vessel; the other draws everything a little too thick. Which would a surgeon want?"
    takeaway = (
        "The vessel is few pixels but much of the outline and most of the centre line. Dice prefers the model that "
        "lost it; clDice, NSD and HD95 do not. Pair an overlap measure with one of those."
    )
    lost = param.Number(1, bounds=(0, 1), step=0.02, label="Share of the vessel lost")
    thicker = param.Integer(2, bounds=(0, 4), label="Pixels too thick")

    def maps(self) -> dict[str, np.ndarray]:
        gt = synthetic.vessel()
        kept = np.arange(160) < 160 * (0.97 - 0.51 * self.lost)
        return {"Vessel lost": gt & kept, "Too thick": synthetic.dilate(gt, self.thicker)}

    def scores(self) -> list[Scores]:
        gt = synthetic.vessel()
        return [
            scored(pred, gt, ["dice"])
            | {
                "cldice": shape.cldice(pred, gt),
                "nsd": surface.nsd(pred, gt, tolerance=2),
                "hd95": surface.hd95(pred, gt),
            }
            for pred in self.maps().values()
        ]

    def render(self) -> html.Html:
        gt = synthetic.vessel()
        pictures = {title: figures.plate(figures.outcomes(pred, gt)) for title, pred in self.maps().items()}
        return figures.compared(pictures, self.scores(), {"nsd": "NSD at 2 pixels ↑"}) + figures.OUTCOMES


class Leaderboard(Scene):
    title = "Empty masks"
    question = "Two models are equally good, but one predicts nothing on the hard cases. Who leads on HD95?"
    takeaway = (
        "An empty mask has no surface, so its distance is a rule. TransUNet's code says 0, and giving up wins. "
        "Score a miss as the image's diagonal, and it never can."
    )
    skipped = param.Integer(2, bounds=(0, 6), label="Hard cases on which the second model gives up")
    gt = synthetic.blob(64, radius=0.2)

    def models(self) -> dict[str, list[np.ndarray]]:
        tries = [synthetic.shift(self.gt, right=error) for error in (1, 2, 3, 5, 9, 14)]
        return {
            "Always tries": tries,
            "Gives up": [pred & (case < 6 - self.skipped) for case, pred in enumerate(tries)],
        }

    def scores(self) -> list[Scores]:
        def mean(preds: list[np.ndarray], protocol: str) -> Scores:
            return Accumulator(protocol, classes=1).update(preds, [self.gt] * len(preds))._scores()

        return [
            {name: mean(preds, name)["hd95"] for name in ("transunet", "medical")}
            | {"dice": mean(preds, "medical")["dice"]}
            for preds in self.models().values()
        ]

    def render(self) -> html.Html:
        cases = {title: [figures.outcomes(pred, self.gt) for pred in preds] for title, preds in self.models().items()}
        pictures = {
            title: figures.plate(np.vstack([np.hstack(each[:3]), np.hstack(each[3:])])) for title, each in cases.items()
        }
        labels = {"transunet": "HD95, transunet ↓", "medical": "HD95, medical ↓"}
        return figures.compared(pictures, self.scores(), labels) + figures.OUTCOMES + _UNITS


SCENES = (Island, Vessel, Leaderboard)
