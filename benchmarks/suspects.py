"""How many planted faults `find_suspects` puts at the top, beside the plain rule: agreement less the best IoU.

Each draw spoils twelve GTs of a copy of the set, and counts those among the first twenty.

Usage: python -m benchmarks.suspects ROOT [DRAWS]
"""

import sys
import tempfile
import warnings
from pathlib import Path

import cv2
import numpy as np

import explorer
from benchmarks.harness import Report

_FAULTS = ["inverted", "turned", "shifted", "another image's"] * 3
_TOP = 20


def spoiled(fault: str, gt: np.ndarray, other: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if fault == "inverted":
        return 255 - gt
    if fault == "turned":
        return gt[::-1, ::-1]
    if fault == "shifted":
        angle, share = random.uniform(0, 2 * np.pi), random.uniform(0.08, 0.25)
        return np.roll(gt, (share * np.multiply(gt.shape, [np.sin(angle), np.cos(angle)])).astype(int), (0, 1))
    return cv2.resize(other, gt.shape[::-1], interpolation=cv2.INTER_NEAREST)


def plant(source: Path, target: Path, seed: int) -> dict[str, str]:
    """Copy a folder of GTs with some spoiled, and return each one's fault."""
    random = np.random.default_rng(seed)
    truths = {file.stem: cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in sorted(source.iterdir())}
    chosen, others = random.choice(list(truths), (2, len(_FAULTS)), replace=False)
    for name, other, fault in zip(chosen, others, _FAULTS, strict=True):
        truths[name] = spoiled(fault, truths[name], truths[other], random)
    for name, gt in truths.items():
        cv2.imwrite(str(target / f"{name}.png"), gt)
    return dict(zip(map(str, chosen), _FAULTS, strict=True))


def main() -> None:
    warnings.simplefilter("ignore")
    root, draws, report = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 3, Report()
    methods = {folder.name: folder for folder in (root / "pred").iterdir()}
    for seed in range(draws):
        with tempfile.TemporaryDirectory() as folder:
            planted = plant(root / "gt", Path(folder), seed)
            table = explorer.find_suspects(folder, methods, progress=False).set_index("image")
        plain = (table["agreement"] - table["best_iou"]).nlargest(_TOP)
        report.figure(f"Draw {seed}: of 12 faults, by the plain rule", plain.index.isin(planted).sum(), "")
        report.figure(f"Draw {seed}: by find_suspects", table.index[:_TOP].isin(planted).sum(), "", at_least=11)
    report.finish()


if __name__ == "__main__":
    main()
