"""What the methods side by side share of a label map or volume: the class in view, and where the user is."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np
import param

from explorer.app.audit.labels import tables as label_tables
from explorer.app.audit.panels.losses import Losses
from explorer.app.audit.subject import Subject
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.labels.scans import enclosing
from explorer.metrics.loss.labels import LabelErrors, LabelLoss
from explorer.metrics.loss.maps import UndefinedLossError
from explorer.metrics.measure import Measure
from explorer.plots.layers.classes import present


class Focus(param.Parameterized):
    """`FlatFocus` and `VolumeFocus` add what their pictures share."""

    label = param.String(doc="The class in view. Empty is all of them.")
    cell = param.String(regex=r"^(-?\d+ -?\d+)?$", doc="Of the confusion matrix: the true and the predicted label.")

    subject: Subject
    chooses: ClassVar[tuple[str, ...]] = ("label", "cell")
    """The parameters that say what is in view."""

    def __init__(self, losses: Losses, update: Callable[[Callable[[Any], None]], None]) -> None:
        """`update` applies a step to each method's panels."""
        super().__init__()
        self.losses, self.update = losses, update
        self.errors: dict[str, LabelErrors] = {}

    @property
    def pairs(self) -> list[LabelPair]:
        return [errors.pair for errors in self.errors.values()]

    @property
    def classes(self) -> list[str]:
        """Those that the GT or either method has."""
        return list(dict.fromkeys(name for pair in self.pairs for name in present(pair)))

    @property
    def class_name(self) -> str:
        return label_tables.name_of(self.subject, self.label) if self.label else ""

    def show(self, subject: Subject, methods: list[str]) -> None:
        is_new, self.subject = subject is not getattr(self, "subject", None), subject
        kept, new = {} if is_new else self.errors, partial(LabelErrors, options=subject.protocol.conventions)
        self.errors = {method: kept.get(method) or new(subject.read(method).pair) for method in methods}
        if is_new:
            self.cell, self.losses.region = "", None
            self.open(subject)
        self.settle()

    def keep(self, keep: Callable[..., None]) -> None:
        """Put the state in the address, with `AddressState.keep` for the view's scope."""

    def explain(self) -> None:
        """Work out the losses of the class and measures in view."""

    def measure_chosen(self) -> None:
        """Bring the loss into view, if the pictures show something else."""

    def open(self, subject: Subject) -> None:
        """Move to another image."""

    def settle(self) -> None:
        """Replace a choice that these methods, on this image, do not allow."""

    def frame(self, box: tuple[slice, ...], points: np.ndarray | None = None) -> None:
        """Bring a box into view, or everything if it is (). `points` are the pixels in it that are meant."""

    def choose_class(self, name: str) -> None:
        raise NotImplementedError

    def choose_cell(self, pair: LabelPair, cell: str) -> None:
        raise NotImplementedError

    def figure_options(self, card: str) -> dict[str, Any]:
        confused = tuple(map(int, self.cell.split())) or None
        return {"label": self.label or None, "confused": confused, **self.losses.figure_options(card)}

    def class_box(self) -> tuple[slice, ...]:
        return enclosing(pair.box(self.label) for pair in self.pairs if self.label in present(pair))

    def loss(self, method: str, measure: Measure) -> LabelLoss:
        errors = self.errors[method]
        if self.label and self.label not in present(errors.pair):
            raise UndefinedLossError(f"Neither the GT nor {method} has {self.class_name}.")
        return errors.loss(measure, self.label or None)

    def title(self, measure: Measure) -> str:
        """What the loss in view is of."""
        return f"{label_tables.class_measure(measure).label} of {self.class_name}" if self.label else measure.label
