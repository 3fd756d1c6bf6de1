"""The usual way to score folders: OpenCV and PySODMetrics in a loop. Scoring needs the peers' environment.

Usage: python -m benchmarks.peer_loop score|decode ROOT
"""

import json
import sys
from pathlib import Path
from typing import Any


class NineMeasures:
    def __init__(self) -> None:
        import py_sod_metrics as sod

        self.parts = [sod.Smeasure(), sod.WeightedFmeasure(), sod.MAE(), sod.Fmeasure(), sod.Emeasure()]

    def step(self, pred: Any, gt: Any) -> None:
        for part in self.parts:
            part.step(pred, gt)

    def results(self) -> list[float]:
        found = {name: value for part in self.parts for name, value in part.get_results().items()}
        swept = [
            each
            for name in ("fm", "em")
            for each in (found[name]["curve"].max(), found[name]["curve"].mean(), found[name]["adp"])
        ]
        return [float(value) for value in (found["sm"], found["wfm"], found["mae"], *swept)]


def load_pairs(root: str, every: int = 1) -> list[tuple[Any, Any]]:
    import cv2

    files = sorted(Path(root).glob("pred/*/*.png"))[::every]
    return [
        tuple(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in (file, Path(root, "gt", file.name)))
        for file in files
    ]


def score_root(root: str) -> list[list[float]]:
    import cv2

    rows = []
    for method in sorted(Path(root, "pred").iterdir()):
        measures = NineMeasures()
        for file in sorted(Path(root, "gt").iterdir()):
            measures.step(*(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in (method / file.name, file)))
        rows.append(measures.results())
    return rows


def decode_root(root: str) -> int:
    """What no scorer can avoid: each GT and each map, once."""
    import cv2

    files = [*Path(root).glob("gt/*.png"), *Path(root).glob("pred/*/*.png")]
    return sum(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE).size for file in files)


if __name__ == "__main__":
    print(json.dumps({"score": score_root, "decode": decode_root}[sys.argv[1]](sys.argv[2])))
