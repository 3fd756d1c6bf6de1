"""The loss maps in view: of the chosen measure, of a second beside it, and for each method."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import param

from explorer.app import ui
from explorer.app.audit.subject import Subject
from explorer.app.workspace import Workspace
from explorer.metrics.loss.maps import Loss, UndefinedLossError
from explorer.metrics.measure import Measure
from explorer.plots.layers.loss import scale_top


class Explained(NamedTuple):
    """A measure's loss map for each method that has one, why the others have none, and the scale that they share."""

    measure: Measure
    losses: dict[str, Loss]
    refusals: dict[str, str]
    top: float


class Losses(param.Parameterized):
    beside = param.String(doc="A second measure, to show why the two disagree.")
    region = param.NumericTuple(None, length=4, doc="The dragged (top, bottom, left, right), which every map sums.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._kept: dict[tuple[str, str], Loss] = {}
        self.measures: list[Measure] = []
        self.shown: list[Explained] = []
        self._choices: list[tuple[ui.Choice, ui.Choice]] = []
        self._options: tuple[dict[str, str], ...] = ()

    def controls(self) -> list:
        """A drop-down for each of the two measures."""
        first = ui.Choice(lambda name: self._workspace.go(measure=name), 150, css_classes=["measure", "grow", "small"])
        second = ui.Choice(lambda name: self.param.update(beside=name), 190, css_classes=["beside", "grow", "small"])
        self._choices.append((first, second))
        self._show_choices()
        return [first.widget, second.widget]

    def figure_options(self, card: str) -> dict[str, Any]:
        return {"measure": self.measures[-1 if card == "loss-beside" else 0].name, "region": self.region}

    def toggle_beside(self, name: str) -> None:
        self.beside = "" if name == self.beside else name

    def forget(self) -> None:
        """Drop the maps, as they are of another image or class."""
        self._kept, self.shown = {}, []

    def choose(self, subject: Subject) -> None:
        """Bring `measures` up to date."""
        main = self._workspace.chosen_measure
        offered = {each.name: each for each in (*subject.all_measures, main)}
        others = {name: each for name, each in offered.items() if name != main.name}
        self.measures = [main, others[self.beside]] if self.beside in others else [main]
        seconds = {"Beside…": ""} | {f"beside {each.label}": name for name, each in others.items()}
        self._options = {each.label: name for name, each in offered.items()}, seconds
        self._show_choices()

    def explain(self, methods: Sequence[str], loss_of: Callable[[str, Measure], Loss]) -> None:
        """Bring `shown` up to date, computing only the maps that are new."""
        wanted = {(method, each.name) for method in methods for each in self.measures}
        self._kept, self.shown = {key: loss for key, loss in self._kept.items() if key in wanted}, []
        for measure in self.measures:
            losses, refusals = {}, {}
            for method in methods:
                try:
                    losses[method] = self._kept.get((method, measure.name)) or loss_of(method, measure)
                    self._kept[method, measure.name] = losses[method]
                except UndefinedLossError as error:
                    refusals[method] = str(error)
            top = scale_top(*(loss.values for loss in losses.values()))
            self.shown.append(Explained(measure, losses, refusals, top))

    def _show_choices(self) -> None:
        chosen = [*(each.name for each in self.measures), ""]
        for choices in self._choices:
            for choice, options, name in zip(choices, self._options, chosen, strict=False):
                choice.show(options, name)
