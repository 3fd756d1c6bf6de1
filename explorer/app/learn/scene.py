"""One screen of a lesson: a question, something to move, live scores and a takeaway."""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
import panel as pn
import param

from explorer.app import ui
from explorer.app.components import Markup
from explorer.app.workspace import Workspace
from explorer.metrics.catalogue import get_measure
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.measure import Measure, score_pair
from explorer.report import html

Scores = dict[str, float]


class Scene(param.Parameterized):
    """Its parameters are what the student moves. Its numbers come from methods that need no page."""

    title: ClassVar[str]
    question: ClassVar[str]
    takeaway: ClassVar[str]

    def __init__(self, workspace: Workspace | None = None, **params: Any) -> None:
        super().__init__(**params)
        self.workspace = workspace

    def build(self) -> pn.Column:
        self.view = Markup(css_classes=["scene"])
        parts = ui.box("row controls", *self.controls()), *self.parts()
        question, takeaway = html.h1(self.question, class_="question"), html.p(self.takeaway, class_="takeaway")
        self.layout = ui.box("stack", question, ui.box("card", *parts), takeaway)
        self.param.watch(lambda *_: self.refresh(), [name for name in self.param if name != "name"])
        self.refresh()
        return self.layout

    def refresh(self) -> None:
        with ui.batched(self.layout):
            self.view.show(large(self.render()))

    def controls(self) -> list[Any]:
        return [
            ui.slider(self, name, spec.label) if isinstance(spec, param.Number) else ui.segments(self, name)
            for name, spec in self.param.objects("existing").items()
            if isinstance(spec, param.Number | param.Selector)
        ]

    def parts(self) -> list[Any]:
        """What stands under the controls. It holds `view`, which shows what `render` returns."""
        return [self.view]

    def render(self) -> html.Html:
        raise NotImplementedError


def large(content: str) -> html.Html:
    return html.div(content, class_="lesson")


def entries(names: Iterable[str]) -> list[Measure]:
    return [get_measure(name) for name in names]


def scored(pred: np.ndarray, gt: np.ndarray, names: Iterable[str], **options: Any) -> Scores:
    """At face value, with masks cut at 0.5."""
    return score_pair(MapPair.of(pred, gt), entries(names), Conventions(**options))
