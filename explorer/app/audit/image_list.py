"""The images that Audit steps through: by name, worst first, or by the gap between two methods."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import param

from explorer.app import ui
from explorer.app.task import Task
from explorer.app.workspace import Workspace
from explorer.metrics.measure import Measure
from explorer.report.table import show

if TYPE_CHECKING:
    from explorer.evaluation.results.result import Result

_MOST_LISTED = 2000
_GAPS = {"gap": "Largest gap", "ahead": "Furthest ahead", "behind": "Furthest behind"}


class ImageList(param.Parameterized):
    """`on_change` is called when the list is another. Scores that an order needs are worked out on a thread."""

    order = param.Selector(objects=["name", "worst", *_GAPS])

    def __init__(self, workspace: Workspace, on_change: Callable[[], None], narrowed: Callable[..., list[str]]) -> None:
        super().__init__()
        self._workspace, self._on_change, self._narrowed = workspace, on_change, narrowed
        self._scored_data: tuple = ()
        self._scores: dict[tuple[str, str], dict[str, float]] = {}
        self._asked: list[tuple[str, str]] = []
        self._opens_first = False
        self._scored_at = self._mended_at = 0.0
        self.task = Task(self._retry)
        self.choice = ui.Choice(self._choose, 185, css_classes=["order"])
        self.param.watch(lambda _: on_change(), "order")

    def names(self) -> list[str]:
        """In the order chosen, or by name until the scores are in. Images without a score come last."""
        names, values = [case.name for case in self._workspace.current.cases], self._values()
        names = self._narrowed(names, keep_order=bool(values))
        if not values:
            return names
        sign = 1 if self._measure.higher_is_better else -1

        def place(name: str) -> float:
            value = values.get(name, math.nan)
            if math.isnan(value):
                return math.inf
            return {"gap": -abs(value), "ahead": -sign * value}.get(self.order, sign * value)

        return sorted(names, key=place)

    def options(self) -> dict[str, str]:
        """From label to name. A longer list makes the browser crawl, so it moves in blocks."""
        names, values, image = self.names(), self._values(), self._workspace.image
        names = names if image in names else [image, *names]
        if len(names) > _MOST_LISTED:
            start = max(0, names.index(image) // (_MOST_LISTED // 2) * (_MOST_LISTED // 2) - _MOST_LISTED // 4)
            names = names[start : start + _MOST_LISTED]

        def label(name: str) -> str:
            value = values.get(name, math.nan)
            return f"{name} · {'+' if self.order in _GAPS and value > 0 else ''}{show(value, decimals=3)}"

        return {label(name) if values else name: name for name in names}

    def refresh(self) -> None:
        """Follow the workspace, and start scoring if the order needs it."""
        workspace, label = self._workspace, self._measure.label
        dataset, protocol = workspace.current, workspace.protocol
        if not self._scored_data or self._scored_data[0] is not dataset or self._scored_data[1] != protocol:
            self._scored_data, self._scores, self._asked = (dataset, protocol), {}, []
        if self._scores:
            self._forget_if_mended()
        orders = {"By name": "name"}
        if len(dataset.cases) > 1 and protocol._family.scores_each_image:
            orders[f"Worst {label} first"] = "worst"
            if len(dataset.methods) > 1:
                orders |= {f"{words} in {label}": order for order, words in _GAPS.items()}
        if self.order not in orders.values() or (self.order in _GAPS and not workspace.versus):
            self.order = "name"
        self.choice.show(orders, self.order)
        if workspace.result is not None and self._lacking() and _scored_at(workspace.result) >= self._mended_at:
            self._take(workspace.result)
        lacking = self._lacking()
        if lacking != self._asked:
            self._asked = lacking
            self.task.drop()
            if lacking:
                self._score([method for method, _ in lacking])

    @property
    def _measure(self) -> Measure:
        return self._workspace.chosen_measure

    def _forget_if_mended(self) -> None:
        """Drop the scores if the open image's files have changed since."""
        from explorer.evaluation.running.freshness import last_written

        if (written := last_written(self._workspace.case)) > max(self._scored_at, self._mended_at):
            self._scores, self._asked, self._mended_at = {}, [], written

    def _needed(self) -> list[tuple[str, str]]:
        workspace = self._workspace
        methods = {"name": [], "worst": [workspace.method]}.get(self.order, [workspace.method, workspace.versus])
        return [(method, self._measure.name) for method in methods]

    def _lacking(self) -> list[tuple[str, str]]:
        return [each for each in self._needed() if each not in self._scores]

    def _values(self) -> dict[str, float]:
        """Each image's score, or the first method's less the second's."""
        if self.order == "name" or self._lacking():
            return {}
        own, *other = (self._scores[each] for each in self._needed())
        return {name: value - other[0].get(name, math.nan) for name, value in own.items()} if other else own

    def _choose(self, order: str) -> None:
        workspace = self._workspace
        with ui.batched(self.task.layout):
            if order in _GAPS and not workspace.versus:
                workspace.go(versus=next(each for each in workspace.current.methods if each != workspace.method))
            self.order, self._opens_first = order, order != "name"
            self._open_first()

    def _open_first(self) -> None:
        if self._opens_first and not self._lacking():
            self._opens_first = False
            self._workspace.go(image=next(iter(self.names()), self._workspace.image))

    def _retry(self) -> None:
        self._asked = []
        self.refresh()

    def _score(self, methods: list[str]) -> None:
        from explorer.evaluation.evaluate import evaluate_datasets

        dataset, protocol = self._scored_data
        cases = tuple(replace(case, preds={each: case.preds[each] for each in methods}) for case in dataset.cases)
        part = replace(dataset, methods=tuple(methods), cases=cases, with_excluded=None)
        widened = replace(protocol, measures=tuple(dict.fromkeys([*protocol.measures, self._measure.name])))
        self.task.start("Scoring every image", partial(evaluate_datasets, [part], widened), self._scored)

    def _scored(self, result: "Result") -> None:
        self._take(result)
        for each in self._lacking():  # A method none of whose files can be read.
            self._scores[each] = {}
        with ui.batched(self.task.layout):
            self._on_change()
            self._open_first()

    def _take(self, result: "Result") -> None:
        table = result.per_image
        self._scored_at = min(self._scored_at if self._scores else math.inf, _scored_at(result))
        for method, rows in table[table["dataset"] == self._workspace.dataset].groupby("method"):
            for name in result.measures:
                self._scores[str(method), name] = dict(zip(rows["image"], rows[name], strict=True))


def _scored_at(result: "Result") -> float:
    return min((run.scored_at or math.inf for run in result._runs), default=math.inf)
