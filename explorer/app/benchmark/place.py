"""What Benchmark's tabs keep in the address, though each is built afresh when it is opened."""

from collections.abc import Callable

import param

from explorer.app.address import AddressState


class Place(param.Parameterized):
    """Empty text means a tab's own first choice. `restored` counts the changes that came from the address."""

    search = param.String()
    sort = param.String()
    order = param.Selector(objects=["", "rising", "falling"])
    rows = param.Integer(0, bounds=(0, None), doc="The page of the per-image table.")
    against_measure = param.String()
    against_method = param.String()
    lead_of = param.String()
    lead_over = param.String()
    grid = param.String(doc="A data set and then the images of its grid, with | between.")

    def __init__(self, address: AddressState, on_restored: Callable[[], None]) -> None:
        super().__init__()
        self.restored, self._is_noting = 0, False
        names = [name for name in self.param if name != "name"]
        address.keep("benchmark", self, *names)

        def changed(*_: object) -> None:
            if not self._is_noting:
                self.restored += 1
                on_restored()

        self.param.watch(changed, names)

    def note(self, **values: object) -> None:
        """Record what a tab already shows."""
        self._is_noting = True
        self.param.update(**values)
        self._is_noting = False
