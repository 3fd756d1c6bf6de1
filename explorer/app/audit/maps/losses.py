"""The loss maps in view: of the chosen measure, of a second beside it, and for each method."""

from typing import NamedTuple

import param

from explorer.app import ui
from explorer.app.audit.panels.loss import Region
from explorer.app.audit.subject import Subject
from explorer.app.workspace import Workspace
from explorer.metrics.loss.maps import Loss, UndefinedLossError, loss_of
from explorer.metrics.measure import Measure
from explorer.plots.layers.loss import scale_top


class Explained(NamedTuple):
    """A measure's loss map for each method that has one, why the others have none, and the scale that they share."""

    measure: Measure
    losses: dict[str, Loss]
    refusals: dict[str, str]
    top: float


class Losses(Region):
    beside = param.String(doc="A second measure, to show why the two disagree.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._kept: dict[tuple[str, str], Loss] = {}
        self.shown: list[Explained] = []
        self._first = ui.Choice(
            lambda name: workspace.param.update(measure=name), 150, css_classes=["measure", "grow", "small"]
        )
        self._second = ui.Choice(
            lambda name: self.param.update(beside=name), 170, css_classes=["beside", "grow", "small"]
        )
        self.controls = ui.box("joined foot", self._first.widget, self._second.widget)

    def forget(self) -> None:
        self._kept, self.shown, self.region = {}, [], None

    def show(self, subject: Subject, methods: list[str]) -> None:
        main = self._workspace.chosen_measure
        offered = {each.name: each for each in (*subject.all_measures, main)}
        others = {name: each for name, each in offered.items() if name != main.name}
        measures = [main, others[self.beside]] if self.beside in others else [main]
        self._first.show({each.label: name for name, each in offered.items()}, main.name)
        seconds = {"Beside…": ""} | {f"beside {each.label}": name for name, each in others.items()}
        self._second.show(seconds, measures[1].name if measures[1:] else "")
        wanted = {(method, each.name) for method in methods for each in measures}
        self._kept = {key: loss for key, loss in self._kept.items() if key in wanted}
        self.shown = [self._explain(subject, methods, measure) for measure in measures]

    def _explain(self, subject: Subject, methods: list[str], measure: Measure) -> Explained:
        losses, refusals = {}, {}
        for method in methods:
            try:
                if (method, measure.name) not in self._kept:
                    pair = subject.read(method).pair
                    self._kept[method, measure.name] = loss_of(pair, measure, subject.protocol.conventions)
                losses[method] = self._kept[method, measure.name]
            except UndefinedLossError as error:
                refusals[method] = str(error)
        return Explained(measure, losses, refusals, scale_top(*(loss.values for loss in losses.values())))
