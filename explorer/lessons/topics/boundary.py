"""Overlap against boundary."""

from functools import cached_property

import numpy as np

from explorer import synthetic
from explorer.evaluation.accumulator import Accumulator
from explorer.lessons import examples, pictures
from explorer.lessons.scores import NONE, TIE, Comparison, Scores, clause, scored
from explorer.lessons.screen import Conclusion, Control, Screen, steps
from explorer.metrics.labels.surface import distances as surface
from explorer.report import html

_HD95 = {"directed-max": "MONAI's HD95 ↓", "pooled": "medpy's HD95 ↓", "area-weighted": "DeepMind's HD95 ↓"}
_UNITS = html.hint("Distances are in pixels.")


class Island(Screen):
    title = "One stray island"
    question = "A perfect organ, and one stray island. Three libraries compute HD95: how many will notice?"
    choices = ("All three", "One or two", NONE)
    search = examples.twins("dice", "hd95")
    radius = Control("Radius of the island", steps(0, 9, 0.5), 3.5)
    distance = Control("Its distance from the organ", [15, 30, 45, 60], 45)
    _gt = synthetic.blob(radius=0.25, centre=(0.5, 0.29))

    @cached_property
    def preds(self) -> dict[str, np.ndarray]:
        island = synthetic.blob(radius=self.radius / 160, centre=(0.5, 0.54 + self.distance / 160))
        return {"With the island": self._gt | island, "Shifted by 3 pixels": synthetic.shift(self._gt, right=3)}

    @cached_property
    def scores(self) -> Comparison:
        rows = {
            title: scored(pred, self._gt, ["dice"])
            | {"hd": surface.hd(pred, self._gt)}
            | {name: surface.hd95(pred, self._gt, convention=name) for name in _HD95}  # type: ignore[arg-type]
            for title, pred in self.preds.items()
        }
        return Comparison(rows, _HD95)

    def view(self) -> html.Html:
        return self.scores.table(pictures.outcome_plates(self.preds, self._gt)) + _UNITS

    def conclude(self) -> Conclusion:
        scores, found = self.scores, self.scores.scores["With the island"]
        if not found["hd"]:
            return Conclusion([NONE], "The island is too small to hold a pixel, so the map is perfect.", True)
        seeing = [scores.label(name) for name in _HD95 if found[name]]
        blind = [scores.label(name) for name in _HD95 if not found[name]]
        text = f"The island costs Dice {1 - found['dice']:.3f}. HD95 ignores it until it is 5% of the outline. "
        if not seeing:
            return Conclusion([NONE], text + "This one is less, however that is counted, so all three give 0.", True)
        if not blind:
            return Conclusion(
                ["All three"], text + "This one is more, however that is counted, so all three leap.", True
            )
        text += "Libraries count that 5% differently. " + clause(seeing, "leaps", "leap")
        return Conclusion(["One or two"], text + clause(blind, "gives the same masks 0", "give the same masks 0"))


class Vessel(Screen):
    title = "One thin vessel"
    question = "One model loses the vessel; the other draws all of it too thick. Which will Dice prefer?"
    choices = ("Vessel lost", "Too thick", TIE)
    search = examples.twins("dice", "cldice")
    lost = Control("Share of the vessel lost", steps(0, 1, 0.1), 1.0)
    thicker = Control("Pixels too thick", range(5), 2)
    _gt = synthetic.vessel()

    @cached_property
    def preds(self) -> dict[str, np.ndarray]:
        kept = np.arange(160) < 160 * (0.97 - 0.51 * self.lost)
        return {"Vessel lost": self._gt & kept, "Too thick": synthetic.dilate(self._gt, self.thicker)}

    @cached_property
    def scores(self) -> Comparison:
        names = "dice", "cldice", "nsd", "hd95"
        rows = {title: scored(pred, self._gt, names, tolerance=2) for title, pred in self.preds.items()}
        return Comparison(rows, {"nsd": "NSD at 2 pixels ↑"})

    def view(self) -> html.Html:
        return self.scores.table(pictures.outcome_plates(self.preds, self._gt)) + pictures.OUTCOMES

    def conclude(self) -> Conclusion:
        scores, best = self.scores, self.scores.best("dice")
        holds = best == ["Vessel lost"] and any(scores.best(name) == ["Too thick"] for name in scores.names)
        text = scores.preferences()
        if holds:
            text += "The vessel is few pixels, but much of the outline and the centre line. Never report Dice alone. "
        else:
            text += "At these settings, Dice hides no loss that the others see. "
        if scores.best("nsd") == ["Vessel lost"] and self.thicker > 2:
            text += "NSD forgives 2 pixels, and the thick outline is further off than that."
        return Conclusion(best or [TIE], text, not holds)


class Leaderboard(Screen):
    title = "Empty masks"
    question = "Two models are equally good, but one gives up on the hard cases. Who leads on TransUNet's HD95?"
    choices = ("Always tries", "Gives up", TIE)
    skipped = Control("Hard cases on which the second model gives up", range(7), 2)
    _gt = synthetic.blob(64, radius=0.2)

    @cached_property
    def models(self) -> dict[str, list[np.ndarray]]:
        tries = [synthetic.shift(self._gt, right=error) for error in (1, 2, 3, 5, 9, 14)]
        return {
            "Always tries": tries,
            "Gives up": [pred & (case < 6 - self.skipped) for case, pred in enumerate(tries)],
        }

    @cached_property
    def scores(self) -> Comparison:
        def means(preds: list[np.ndarray]) -> Scores:
            released, safe = (
                Accumulator(protocol, classes=1).update(preds, [self._gt] * len(preds))._scores()
                for protocol in ("transunet", "medical")
            )
            return {"transunet": released["hd95"], "medical": safe["hd95"], "dice": safe["dice"]}

        labels = {"transunet": "TransUNet's HD95 ↓", "medical": "Our HD95 ↓"}
        return Comparison({title: means(preds) for title, preds in self.models.items()}, labels)

    def view(self) -> html.Html:
        plates = {}
        for title, preds in self.models.items():
            cases = [pictures.outcomes(pred, self._gt) for pred in preds]
            plates[title] = pictures.plate(np.vstack([np.hstack(cases[:3]), np.hstack(cases[3:])]))
        return self.scores.table(plates) + pictures.OUTCOMES + _UNITS

    def conclude(self) -> Conclusion:
        if not self.skipped:
            return Conclusion([TIE], "Neither gives up, so no mask is empty, and no rule for one is needed.", True)
        text = self.scores.preferences() + (
            "An empty mask has no surface, so its distance is a rule. TransUNet's code says 0; "
            "our medical protocol says the image's diagonal."
        )
        return Conclusion(self.scores.best("transunet") or [TIE], text)


SCREENS = (Island, Vessel, Leaderboard)
