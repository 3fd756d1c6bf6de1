"""What the server was started with, shared by all of its sessions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.data.datasets.dataset import Dataset
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol

if TYPE_CHECKING:
    from explorer.evaluation.results.result import Result


@dataclass(frozen=True)
class Start:
    """Without data sets, the app opens on the samples. If `confined`, users may open only what is under `roots`.

    `pair` looks at the folders of `datasets` again, as files come and go while the server runs.
    """

    protocol: Protocol = field(default_factory=get_protocol)
    datasets: tuple[Dataset, ...] = ()
    roots: tuple[Path, ...] = ()
    pair: Callable[[Protocol], Sequence[Dataset]] | None = None
    result: "Result | None" = None
    study: Path | None = None
    """A saved study, which the Meta-measures page opens with."""
    confined: bool = False
    max_upload_mb: int = 200

    @classmethod
    def from_result(cls, result: "Result") -> "Start":
        return cls(result._usable_protocol(), tuple(result._datasets.values()), result=result)
