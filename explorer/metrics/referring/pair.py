"""One question's predicted masks and targets."""

from dataclasses import dataclass

import numpy as np

from explorer.metrics.referring.targets import ReferringEvidence


@dataclass(frozen=True, eq=False)
class ReferringPair:
    """One question's predicted maps and targets by name, and how they matched. `ratings` go by a map's position."""

    maps: dict[str, np.ndarray]
    targets: dict[str, np.ndarray]
    ignored: list[np.ndarray] | None
    evidence: ReferringEvidence
    ratings: dict[int, float]
