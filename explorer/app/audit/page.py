"""The Audit page: stepping through images and methods, above the view that suits the data."""

import time
from functools import partial
from importlib import import_module
from typing import Any

import panel as pn

from explorer.app import messages, ui
from explorer.app.audit.frame import Frame
from explorer.app.audit.image_list import ImageList
from explorer.app.audit.review import KEYS, Review
from explorer.app.audit.saving import Saver
from explorer.app.components import Hotkeys, Markup
from explorer.app.workspace import Workspace
from explorer.errors import ExplorerError
from explorer.metrics.catalogue import folder_of
from explorer.metrics.own.function import failure_of
from explorer.report import html

_PLACE = ["page", "datasets", "dataset", "protocol", "image", "method", "versus", "measure"]
_WIDEST = {"dataset": 180, "image": 380, "method": 240, "versus": 300}


class Page:
    """It is `alone` in a notebook, where there is no other page to go to."""

    def __init__(self, workspace: Workspace, *, alone: bool = False) -> None:
        self._workspace = workspace
        self._shown: tuple = ()
        self._heading = 1
        self._views: dict[str, Frame] = {}
        self._selects = {name: self._select(name, widest) for name, widest in _WIDEST.items()}
        self._steppers = {"image": self._stepper("image", "← →"), "method": self._stepper("method", "Shift ← →")}
        self._saver = Saver()
        self._review = Review(workspace, self._list_changed, alone=alone)
        self.images = ImageList(workspace, self._list_changed, self._review.narrowed)
        dataset, versus = self._selects["dataset"].widget, self._selects["versus"].widget
        image, method = self._steppers.values()
        self._toolbar = ui.box(
            "toolbar",
            dataset,
            image,
            self.images.choice.widget,
            method,
            versus,
            self._review.button,
            self._saver.button,
        )
        self._problem, self._is_slow = Markup(), False
        self._busy = Markup(" ", styles={"position": "absolute"})
        self.layout = ui.box(
            "page audit",
            Hotkeys(self._pressed),
            self._busy,
            self._toolbar,
            self._review.layout,
            self.images.task.layout,
            self._problem,
            self._saver.dialog,
        )
        workspace.address.keep("audit", self.images, "order")
        workspace.address.keep("audit", self._review, "review", "only")
        workspace.param.watch(lambda *_: self._refresh(), _PLACE)
        self._refresh()

    def _pressed(self, press: dict[str, Any]) -> None:
        if "step" in press:
            self._step("method" if press["shift"] else "image", press["step"])
        elif press["letter"] in KEYS:
            self._review.flag(KEYS[press["letter"]])

    def _step(self, what: str, by: int) -> None:
        self._heading = by if what == "image" else self._heading
        self._workspace.step(what, by, self.images.names() if what == "image" else None)

    def _select(self, name: str, widest: int) -> ui.Choice:
        return ui.Choice(lambda value: self._workspace.go(**{name: value}), widest, css_classes=[name])

    def _stepper(self, what: str, keys: str) -> pn.Column:
        back, on = (
            ui.button(sign, partial(self._step, what, by), css_classes=[f"{word}-{what}"])
            for sign, by, word in (("‹", -1, "previous"), ("›", 1, "next"))
        )
        label = Markup(html.span(what.capitalize(), class_="hint", title=f"Keys: {keys}"), sizing_mode=None)
        return ui.box("joined", label, back, self._selects[what].widget, on, sizing_mode=None)

    def _refresh(self) -> None:
        workspace = self._workspace
        place = tuple(id(workspace.datasets) if name == "datasets" else getattr(workspace, name) for name in _PLACE[1:])
        if workspace.page != "audit" or place == self._shown:
            return
        if self._is_slow or workspace.protocol.family not in self._views:  # A new family may have kernels to compile.
            self._busy.show(html.p("Scoring…", class_="busy", role="status"))
        start = time.perf_counter()
        with ui.batched(self.layout):
            self._show_choices()
            self._show_view()
            self._busy.show(" ")
        self._is_slow = time.perf_counter() - start > 0.5
        self._shown, self._held = place, workspace.datasets  # Held, so that other data cannot get its id.
        self._expect_step()

    def _expect_step(self) -> None:
        workspace, names = self._workspace, self.images.names()
        view = self._views.get(workspace.protocol.family)
        if view and view.layout.visible and workspace.image in names:
            view.expect(workspace.current.case(names[(names.index(workspace.image) + self._heading) % len(names)]))

    def _list_changed(self) -> None:
        self._show_choices()
        for view in self._views.values():
            view.is_ordered = self.images.order != "name"
            if view.shown and view.layout.visible and view.subject.is_of(self._workspace):
                view.refresh_text()

    def _show_choices(self) -> None:
        workspace, dataset = self._workspace, self._workspace.current
        self._review.refresh()
        self.images.refresh()
        others = {f"beside {each}": each for each in dataset.methods if each != workspace.method}
        options: dict[str, list[str] | dict[str, str]] = {
            "dataset": [each.name for each in workspace.datasets],
            "image": self.images.options(),
            "method": list(dataset.methods),
            "versus": {"Side by side…": ""} | others,
        }
        for name, select in self._selects.items():
            select.show(options[name], getattr(workspace, name))
            if name == "image":  # A filter may leave one, which must still be named.
                select.widget.visible = len(dataset.cases) > 1
            if name in self._steppers:
                self._steppers[name].visible = select.widget.visible

    def _show_view(self) -> None:
        family = self._workspace.protocol.family
        if family not in self._views:
            module = import_module(f"explorer.app.audit.{folder_of(family)}.view")
            view = self._views[family] = module.View(self._workspace)
            view.is_ordered = self.images.order != "name"
            self.layout.append(view.layout)
            self._toolbar.append(view.controls)
        try:
            self._views[family].show()
            self._problem.show("")
        except Exception as raised:
            if not isinstance(error := failure_of(raised) or raised, ExplorerError):
                raise
            family = ""
            advice = "Step to another image or method, or change how files are read under Data."
            case = self._workspace.case
            if self._workspace.result is not None and not case.has_arrays and not case.gt.exists():
                advice = "Its scores are still under Benchmark. To see the pixels, give their new folder there."
            self._problem.show(messages.error(error) + html.empty("This pair cannot be shown", advice))
        for name, view in self._views.items():
            view.layout.visible = view.controls.visible = name == family
        self._saver.follow(self._views.get(family))
