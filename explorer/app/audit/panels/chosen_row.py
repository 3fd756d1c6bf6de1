"""The row of a table that the user has picked out, such as an object or a kind of error."""

from collections.abc import Callable

import param


class ChosenRow(param.Parameterized):
    """Setting `row` only marks it. A click also zooms to it, whereas the address brings a zoom of its own."""

    row = param.String(doc="Its key. One that the table lacks marks nothing.")

    def __init__(self, mark: Callable[[], None]) -> None:
        super().__init__()
        self.param.watch(lambda _: mark(), "row")

    def toggle(self, key: str) -> None:
        self.row = "" if key == self.row else key
