"""The frame of the views in which each method's panels have a stage of their own: boxes, instances and targets."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

import param

from explorer.app import ui
from explorer.app.audit.frame import Frame, Panels
from explorer.app.workspace import Workspace


class Setting(NamedTuple):
    """A parameter of one method's panels, and the value that it has when they open."""

    owner: param.Parameterized
    name: str
    usual: Any = None


class Placed(Panels, Protocol):
    def place(self) -> list[Setting]:
        """Where the user is, such as the slice and the zoom, in the order in which to set it."""


PlacedT = TypeVar("PlacedT", bound=Placed)


class PairedFrame(Frame[PlacedT]):
    """Two methods side by side are at one place, which the address holds."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._watched: list[PlacedT] = []
        self._is_leading = False

    def show(self) -> None:
        with self._leading():
            super().show()
            self._keep()  # This goes where the address says, before the second method follows.
        for panels in self.shown:
            if panels not in self._watched:
                self._watched.append(panels)
                for owner, name, _ in panels.place():
                    owner.param.watch(partial(self._follow, panels), name)
        self._follow(self.shown[0])

    def _follow(self, leader: PlacedT, *_: object) -> None:
        if self._is_leading or leader not in self.shown:
            return
        with self._leading(), ui.batched(self.layout):
            for other in (each for each in self.shown if each is not leader):
                for own, theirs in zip(leader.place(), other.place(), strict=True):
                    setattr(theirs.owner, own.name, getattr(own.owner, own.name))
            self._keep()

    def _keep(self) -> None:
        for owner, name, usual in self.shown[0].place():
            self.workspace.address.keep(self.scope, owner, **{name: usual})

    @contextmanager
    def _leading(self) -> Iterator[None]:
        """Within it, the moves are ours, and no panel follows another's."""
        self._is_leading = True
        try:
            yield
        finally:
            self._is_leading = False
