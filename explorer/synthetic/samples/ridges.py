"""Writing the parcel-edge samples: the same terraces, with edge-probability maps."""

from pathlib import Path

import numpy as np

from explorer.metrics.parcels.boundaries import boundary_mask
from explorer.synthetic.samples import terraces
from explorer.synthetic.samples.parcels import save, write_tile

# How far outlines stray and blur, in pixels, and how much the confidence varies.
_METHODS = {"simulated-sharp": (0.6, 0.45, 0.9), "simulated-soft": (1.3, 1.1, 1.5)}


def write(root: Path) -> None:
    for number in range(1, 11):
        name, hill, random = write_tile(root, number)
        for method, (wobble, blur, doubt) in _METHODS.items():
            mask = terraces.mistaken(hill, random, breaks=2, cuts=2 * wobble, misses=wobble, wobble=wobble)
            values = terraces.soft(boundary_mask(mask, width=3), blur, doubt, random)
            save(np.rint(7.5 * values).clip(0, 7) / 7.5, root / "pred" / method / f"{name}.png")
