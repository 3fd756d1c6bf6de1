"""Can you trust a measure? Three meta-measures by hand on one of the generated samples, then on a whole set."""

from functools import cache, cached_property
from itertools import permutations
from typing import TYPE_CHECKING, Any

import numpy as np

from explorer import synthetic
from explorer.data.datasets.bundled import samples
from explorer.data.datasets.dataset import Dataset
from explorer.data.notes import plural
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.running.workers import Workers
from explorer.lessons import pictures
from explorer.lessons.examples import require_grey_maps
from explorer.lessons.scores import NONE, TIE, Comparison, Scores, clause, labels_of, scored, value
from explorer.lessons.screen import Conclusion, Control, Screen, steps
from explorer.metrics.catalogue import get_measure
from explorer.metrics.core.agreement import overlap, rank_distance
from explorer.plots.pictures.thumbnails import Pictures, pictures_of
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol
from explorer.report import html
from explorer.studies.meta.paper import PAPER_MEASURES
from explorer.studies.meta.settings import TESTS, StudySettings

if TYPE_CHECKING:
    from explorer.studies.meta.result import MetaStudy

_IMAGE = "01_horses"
_MODELS = ("boundary-prior", "region-contrast", "frequency-tuned", "spectral-residual")
_OTHER_IMAGES = [file.stem for file in sorted((samples() / "gt").glob("*.png")) if file.stem != _IMAGE]
_WIDTHS = steps(0.05, 0.5, 0.025)
_LABELS = labels_of(PAPER_MEASURES)
_TESTS = {"mm2": "% of images failed", "mm3": "% of swaps failed", "mm1": "1 − ρ"}
# SalCut's time grows with the photo, and a class is waiting.
_SALCUT_SIDE = 96
_BACKDROP = np.uint8(205)  # Behind a cut-out. It is neither theme's card, nor the white of a cloud.


@cache
def _samples() -> Dataset:
    return open_inputs(samples(), protocol=get_protocol())[0]


@cache
def _sample(image: str, method: str = _MODELS[0]) -> Pictures:
    """At half size."""
    return Pictures(*(each[::2, ::2] for each in pictures_of(_samples(), image, method, get_protocol())))  # type: ignore[index]


def _gt(image: str = _IMAGE) -> np.ndarray:
    return _sample(image).truth > 127


def _map(method: str) -> np.ndarray:
    return _sample(_IMAGE, method).pred


@cache
def _scores(method: str, image: str = _IMAGE) -> Scores:
    return scored(_map(method), _gt(image), PAPER_MEASURES)


@cache
def _blob(width: float) -> tuple[np.ndarray, Scores]:
    blob = synthetic.gaussian(_gt().shape, width=width)
    return blob, scored(blob, _gt(), PAPER_MEASURES)


def _fooled(scores: Comparison, by: str) -> list[str]:
    return [scores.label(name) for name in scores.names if scores.best(name) == [by]]


class Blob(Screen):
    title = "MM2: a blob"
    question = "This blob has never seen the photo. Which measure, if any, will prefer it to the model?"
    choices = (*_LABELS, NONE)
    model = Control("Model", _MODELS, "region-contrast", "buttons")
    width = Control("Width of the blob", _WIDTHS, 0.05)

    @cached_property
    def scores(self) -> Comparison:
        return Comparison({"The model": _scores(self.model), "The blob": _blob(self.width)[1]})

    def view(self) -> html.Html:
        plates = {"The model": pictures.plate(_map(self.model)), "The blob": pictures.plate(_blob(self.width)[0])}
        return self.scores.table(plates, corner=pictures.truth(_gt()))

    def conclude(self) -> Conclusion:
        fooled = _fooled(self.scores, "The blob")
        if not fooled:
            can_win = any(_fooled(Blob(model=self.model, width=each).scores, "The blob") for each in _WIDTHS)
            text = "Every measure resists this blob, as a good one should. That test of a measure is meta-measure 2. "
            advice = "Now resize the blob until it wins." if can_win else "No width beats this model: try a weaker one."
            return Conclusion([NONE], text + advice)
        text = self.scores.preferences() + (
            "Objects tend to lie in the middle, so a blob can win. "
            "Meta-measure 2 counts the images on which it beats the models' mean score."
        )
        return Conclusion(fooled, text, True)


class WrongTruth(Screen):
    title = "MM3: a wrong GT"
    question = "Score the horses' map against another image's GT. Which measure, if any, will score it higher?"
    choices = (*_LABELS, NONE)
    model = Control("Model", _MODELS, "region-contrast", "buttons")
    other = Control("The wrong GT", {image[3:]: image for image in _OTHER_IMAGES}, "19_pear")

    @cached_property
    def scores(self) -> Comparison:
        return Comparison({"Its own GT": _scores(self.model), "The wrong GT": _scores(self.model, self.other)})

    def view(self) -> html.Html:
        plates = {"Its own GT": pictures.plate(_gt()), "The wrong GT": pictures.plate(_gt(self.other))}
        return self.scores.table(plates, corner=(pictures.plate(_map(self.model)), "The map"))

    def conclude(self) -> Conclusion:
        fooled = _fooled(self.scores, "The wrong GT")
        if not fooled:
            swaps = (WrongTruth(model=self.model, other=image).scores for image in _OTHER_IMAGES)
            count = sum(bool(_fooled(each, "The wrong GT")) for each in swaps)
            text = "Every measure resists this swap, and so passes meta-measure 3 here. "
            text += f"With this model, {count or 'none'} of the {len(_OTHER_IMAGES)} wrong GTs "
            return Conclusion([NONE], text + ("can fool one: find them." if count else "can fool one."))
        text = self.scores.preferences() + (
            "Meta-measure 3 counts how often a wrong GT wins. It asks that only of good maps, as a poor one fits no GT."
        )
        return Conclusion(fooled, text, True)


@cache
def _cut_out(method: str = "") -> np.ndarray:
    """From a model's map, or from the GT."""
    from explorer.studies.salcut.method import salcut

    return salcut(_sample(_IMAGE).photo, _map(method) if method else _sample(_IMAGE).truth)  # type: ignore[arg-type]


class CutOuts(Screen):
    title = "MM1: cut-outs"
    question = "A program cuts the object out of the photo with each map. Order the cut-outs, best first."
    choices = tuple(map(", ".join, permutations("ABC")))
    model = Control("Map A", ("frequency-tuned", "boundary-prior", "simulated-sharp"), "frequency-tuned", "buttons")

    @property
    def methods(self) -> dict[str, str]:
        return {"A": self.model, "B": "region-contrast", "C": "spectral-residual"}

    @cached_property
    def scores(self) -> Comparison:
        rows = {
            title: {"cut": overlap(_cut_out(method), _cut_out())} | _scores(method)
            for title, method in self.methods.items()
        }
        return Comparison(rows, {"cut": "Cut-outs' IoU ↑"})

    def view(self) -> html.Html:
        def plate(method: str = "") -> html.Html:
            saliency = np.dstack([_map(method) if method else _sample(_IMAGE).truth] * 3)
            cut = np.where(_cut_out(method)[..., None], _sample(_IMAGE).photo, _BACKDROP)  # type: ignore[arg-type]
            return pictures.plate(np.vstack([saliency, cut]))

        return self.scores.table(
            {title: plate(each) for title, each in self.methods.items()}, corner=(plate(), "The GT")
        )

    def conclude(self) -> Conclusion:
        scores, closeness = self.scores, self.scores.shown("cut")
        right = [
            ", ".join(order) for order in permutations("ABC") if np.diff([closeness[each] for each in order]).max() <= 0
        ]
        merits = {name: np.array(list(scores.shown(name).values())) for name in scores.names}
        distances = {scores.label(name): rank_distance(merits[name], merits["cut"]) for name in PAPER_MEASURES}
        agreeing = [label for label in distances if distances[label] < 1e-9]
        others = [label for label in distances if label not in agreeing]
        text = f"By their IoU with the GT's cut-out, the order is {right[0]}. "
        text += clause(agreeing, "orders the maps the same way", "order the maps the same way")
        text += clause(others, "orders them otherwise", "order them otherwise")
        return Conclusion(
            right, text + "Meta-measure 1 is how far the orders lie apart, as 1 − Spearman's ρ.", not others
        )


def run_tests(dataset: Dataset, protocol: Protocol, workers: Workers) -> "MetaStudy":
    from explorer.studies.meta.study import run_study

    require_grey_maps(protocol)
    settings = StudySettings(tests=tuple(_TESTS), salcut_side=_SALCUT_SIDE)
    return run_study([dataset], protocol.override(measures=PAPER_MEASURES), settings, workers)


def study_of_samples(workers: Workers) -> "MetaStudy":
    return run_tests(_samples(), get_protocol(), workers)


@cache
def _usual_study() -> "MetaStudy":
    return study_of_samples(Workers())


class WholeSet(Screen):
    """It shows the `study` that it is given, or else runs one on the samples."""

    title = "The whole set"
    question = "One image proves nothing. On the whole set, which measure will do best in the chosen test?"
    choices = (*_LABELS, TIE)
    test = Control("Test", {f"{TESTS[test].label}: {TESTS[test].title}": test for test in _TESTS}, "mm2", "buttons")

    def __init__(self, study: "MetaStudy | None" = None, **state: Any) -> None:
        super().__init__(**state)
        self._study = study

    @property
    def study(self) -> "MetaStudy":
        return self._study or _usual_study()

    def view(self) -> html.Html:
        study = self.study
        rows, (dataset,) = study.summary.set_index(["measure", "test"]), study.datasets.values()
        tests = [test for test in _TESTS if test in set(study.summary["test"])]

        def cell(name: str, test: str) -> html.Cell:
            row = rows.loc[name, test]
            span = f"{row['low']:.2f} to {row['high']:.2f}" if row["low"] < row["high"] else "no interval"
            interval = html.small(span, class_="score")
            return html.cell(value(row["value"], 2), html.BR, interval, class_={"chosen": test == self.test})

        head = ["", *((f"{TESTS[test].label} ↓", html.BR, html.small(_TESTS[test])) for test in tests)]
        lines = ([get_measure(name).label, *(cell(name, test) for test in tests)] for name in study.measures)
        size = f"{plural(len(dataset.cases), 'image')} and {plural(len(dataset.methods), 'method')}"
        about = f"On {dataset.name}: {size}, with 95% intervals. Cut-outs are made at {_SALCUT_SIDE} pixels a side."
        if self._study is None or dataset is _samples():
            about += " These samples are generated, so they say nothing of real models."
        warnings = [notice for notice in study.notices if notice.warning]
        return html.table(head, lines, "compared") + html.hint(about) + html.notices(warnings, most_open=1)

    def conclude(self) -> Conclusion:
        study, test = self.study, TESTS[self.test]
        rows = study.summary[study.summary["test"] == self.test].dropna(subset="value")
        if rows.empty:
            return Conclusion([], f"{test.label} could not run on this data. The note above says why.")
        values = dict(zip(labels_of(rows["measure"]), rows["value"].round(2), strict=True))
        best = [label for label in values if values[label] == min(values.values())]
        if len(best) == len(values):
            return Conclusion([TIE], f"{test.meaning} All score {min(values.values()):.2f}, so it cannot choose here.")
        pairs = study.compare()
        pairs = pairs[(pairs["test"] == self.test) & pairs["verdict"].str.endswith("is better")]
        real = [" and ".join(labels_of(pair)) for pair in zip(pairs["a"], pairs["b"], strict=True)]
        text = f"{test.meaning} " + clause(best, "does best", "do best")
        if real:
            return Conclusion(best, text + f"The gap is more than chance between {'; '.join(real)}.")
        return Conclusion(best, text + f"But on {plural(rows['n'].max(), 'image')}, every gap could be chance.")


SCREENS = (Blob, WrongTruth, CutOuts, WholeSet)
