"""Write pysodmetrics.json: PySODMetrics' scores on generated maps. From the project's root, run

    .venv-peers/bin/python -m tests.metrics.maps.golden.write_pysodmetrics

The maps come from integer arithmetic and NumPy's frozen legacy generator, so they need not be stored.
"""

import json
import zlib
from importlib.metadata import version
from pathlib import Path

import numpy as np

from benchmarks.extras import GROUPS, peer_scorers

FORMAT = 1
PATH = Path(__file__).with_name("pysodmetrics.json")
SEEDS = range(8)


def generated(seed):
    """An 8-bit map, its GT and a photo: discs, a thin bar and a speck, predicted with errors and noise."""
    random = np.random.RandomState(seed)
    height, width = random.randint(70, 110, 2)
    rows, columns = np.indices((height, width))
    gt, level = np.zeros((height, width), bool), np.zeros((height, width), np.int64)
    for index in range(2 + seed % 3):
        row, column, radius = random.randint(height), random.randint(width), random.randint(9, 24)
        if index != 1:
            gt |= (rows - row) ** 2 + (columns - column) ** 2 < radius**2
        if index != 2:
            row, column = row + random.randint(-9, 10), column + random.randint(-9, 10)
            inside = radius**2 - (rows - row) ** 2 - (columns - column) ** 2
            level = np.maximum(level, np.clip(110 + inside, 0, random.randint(150, 220)))
    gt[height // 2 : height // 2 + 2, 10:45] = gt[3:6, 3:6] = True
    pred = level + random.randint(5, 30, level.shape)
    photo = random.randint(0, 50, (height, width, 3)) + np.dstack([rows, columns, 60 * gt])
    return pred.astype(np.uint8), gt * np.uint8(255), photo.astype(np.uint8)


def checksum(arrays):
    return zlib.crc32(b"".join(array.tobytes() for array in arrays))


def scores(arrays, *, mended):
    found = {}
    for group, scorer in peer_scorers(mended=mended).items():
        found |= zip(GROUPS[group], map(float, scorer(*arrays)), strict=True)
    return found


def main():
    cases = []
    for seed in SEEDS:
        arrays = generated(seed)
        released, mended = scores(arrays, mended=False), scores(arrays, mended=True)
        changed = {name: value for name, value in mended.items() if abs(value - released[name]) > 1e-13}
        cases.append({"seed": seed, "crc32": checksum(arrays), "released": released, "mended": changed})
    golden = {"format": FORMAT, "pysodmetrics": version("pysodmetrics"), "cases": cases}
    PATH.write_text(json.dumps(golden, indent=1, allow_nan=False) + "\n")


if __name__ == "__main__":
    main()
