"""What the server was started with, shared by all of its sessions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explorer.data.datasets.dataset import Dataset
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol

if TYPE_CHECKING:
    from explorer.evaluation.results.result import Result


@dataclass(frozen=True)
class Start:
    """Without data sets, the app opens on the samples. If `confined`, users may open only what is under `roots`.

    `inputs` are the arguments of `open_inputs` that gave `datasets`, as files come and go while the server runs.
    Each data set is read under `protocol`, unless `suit` gives one from the path of its GT.
    """

    protocol: Protocol = field(default_factory=get_protocol)
    datasets: tuple[Dataset, ...] = ()
    roots: tuple[Path, ...] = ()
    inputs: Mapping[str, Any] | None = None
    suit: Callable[[Path], Protocol] | None = None
    protocols: Mapping[str, Protocol] = field(default_factory=dict)
    """Those that `suit` gave for `datasets`."""
    result: "Result | None" = None
    study: Path | None = None
    """A saved study, which the Meta-measures page opens with."""
    confined: bool = False
    max_upload_mb: int = 200

    @classmethod
    def from_result(cls, result: "Result") -> "Start":
        return cls(result._usable_protocol(), tuple(result._datasets.values()), result=result)
