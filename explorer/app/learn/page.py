"""The Learn page: one scene at a time, each with its own address."""

from importlib import import_module
from typing import Any

from explorer.app import ui
from explorer.app.components import Hotkeys, Markup
from explorer.app.learn.scene import Scene
from explorer.app.workspace import Workspace
from explorer.report import html

LESSONS = {
    "counts": "Counts",
    "tip": "Tip",
    "build": "Build S",
    "blind": "Blind spots",
    "size": "Size",
    "threshold": "Threshold",
    "sandbox": "Sandbox",
    "boundary": "Boundary",
    "ridge": "Ridge",
}


def scenes_of(lesson: str) -> dict[str, type[Scene]]:
    """By address: `counts`, `counts.2` and so on."""
    scenes = import_module(f"explorer.app.learn.{lesson}").SCENES
    return {f"{lesson}.{number}" if number > 1 else lesson: scene for number, scene in enumerate(scenes, 1)}


class Page:
    """With `only`, it keeps to one lesson."""

    def __init__(self, workspace: Workspace, only: str = "") -> None:
        self._workspace, self._lessons = workspace, {only: LESSONS[only]} if only else LESSONS
        self._built: dict[str, Any] = {}
        self._nav = Markup(on_key=self._open, css_classes=["wide"])
        self._parts, self._body = Markup(on_key=self._open, css_classes=["grow"]), ui.box("")
        turns = ui.button("‹ Back", lambda: self._step(-1)), ui.button("Next ›", lambda: self._step(1), primary=True)
        keys = Hotkeys(lambda press: self._step(press["step"]))
        self.layout = ui.box("page learn", keys, ui.box("toolbar", self._nav, *turns), self._parts, self._body)
        workspace.param.watch(lambda *_: self._refresh(), ["page", "lesson"])
        self._refresh()

    @property
    def _place(self) -> tuple[str, str]:
        lesson = self._workspace.lesson.partition(".")[0]
        lesson = lesson if lesson in self._lessons else next(iter(self._lessons))
        return lesson, self._workspace.lesson if self._workspace.lesson in scenes_of(lesson) else lesson

    def _open(self, address: str) -> None:
        self._workspace.lesson = address

    def _step(self, by: int) -> None:
        order = [address for lesson in self._lessons for address in scenes_of(lesson)]
        self._open(order[(order.index(self._place[1]) + by) % len(order)])

    def _refresh(self) -> None:
        if self._workspace.page != "learn":
            return
        lesson, address = self._place
        scenes = scenes_of(lesson)
        parts = {key: scene.title for key, scene in scenes.items()}
        numbered = {key: f"{number} {label}" for number, (key, label) in enumerate(self._lessons.items(), 1)}
        fresh = None if address in self._built else scenes[address](self._workspace).build()
        for key, layout in sorted(self._built.items(), key=lambda each: each[0] == address):
            layout.visible = key == address
        if fresh is not None:
            self._built[address] = fresh
            self._body.append(fresh)
        several = len(numbered) > 1
        self._nav.show(html.tabs(numbered, lesson, "steps") if several else html.tabs(parts, address, "steps"))
        self._parts.show(html.tabs(parts, address, "pills") if several and len(parts) > 1 else "")
