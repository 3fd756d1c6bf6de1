"""The less common grey-map measures against PySODMetrics, on real maps: agreement and speed.

    EXPLORER_REAL_DATA=folder python -m benchmarks.extras [IMAGES]

The folder, or its subfolder sod300, holds gt/, pred/<method>/ and images/. Both sides get the same
decoded arrays and one thread, and stretch each map. Nothing is reused from one pair to the next.

Agreement is judged against the package with its faults mended (see `peer_scorers`), and the largest
difference from the package as released is printed beside it.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Report, call, timed

Scorer = Callable[[np.ndarray, np.ndarray, np.ndarray], list[float]]

GROUPS = {
    "msiou": ["msiou", "adaptive_msiou"],
    "msiou sweep": ["max_msiou", "mean_msiou"],
    "si_mae": ["si_mae"],
    "si_f": ["si_f", "adaptive_si_f", "max_si_f", "mean_si_f", "si_auc"],
    "hce": ["hce"],
    "context": ["context_measure"],
    "camouflage": ["camouflage_context_measure"],
    "counts": [
        f"{mode}_{name}"
        for name, best in (("accuracy", "max"), ("ber", "min"), ("kappa", "max"), ("fpr", "min"))
        for mode in (best, "mean", "adaptive")
    ],
}
# The package filters the GT, and compares patches, in float32.
TOLERANCES = {"context": 1e-6, "camouflage": 1e-6}
# These are slow in the package, so they run on every nth map.
SLOW = {"msiou sweep": 29, "camouflage": 4}


def our_scorer(group: str) -> Scorer:
    from explorer.metrics.maps.context import camouflage_context_measure
    from explorer.metrics.maps.entries import MEASURES
    from explorer.metrics.maps.options import DEFAULTS
    from explorer.metrics.maps.pair import MapPair, Truth
    from explorer.metrics.measure import score_pair

    entries = {entry.name: entry for entry in MEASURES}

    def score(pred: np.ndarray, gt: np.ndarray, image: np.ndarray) -> list[float]:
        pair = MapPair.from_levels(pred, Truth(gt > 128), stretch=True)
        if group == "camouflage":
            return [camouflage_context_measure(pair.values(), pair.truth.mask, image)]
        return list(score_pair(pair, [entries[name] for name in GROUPS[group]], DEFAULTS).values())

    return score


def peer_scorers(*, mended: bool) -> dict[str, Scorer]:
    """The package's scores of one pair, by group.

    Mending stretches with one division, so that rounding moves no level across a threshold; counts
    edge cells in float64, not float16; and gives kappa Cohen's chance term.
    """
    import py_sod_metrics as peer

    class ExactMSIoU(peer.MSIoU):
        def get_edge(self, mask: np.ndarray) -> np.ndarray:
            return super().get_edge(mask).astype(np.float64)

    class CohensKappa(peer.KappaHandler):
        def __call__(self, tp: Any, fp: Any, tn: Any, fn: Any) -> Any:
            total = tp + fp + tn + fn
            chance = ((tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)) / total**2
            return self.divide((tp + tn) / total - chance, 1 - chance)

    multiscale, kappa = (ExactMSIoU, CohensKappa) if mended else (peer.MSIoU, peer.KappaHandler)

    def run(metric: Any, pred: np.ndarray, gt: np.ndarray, **extra: Any) -> dict[str, Any]:
        if mended:
            low, span = (int(pred.min()), int(np.ptp(pred))) if np.ptp(pred) else (0, 255)
            pred, gt = (pred - low) / span, gt > 128
        metric.step(pred, gt, normalize=not mended, **extra)
        return metric.get_results()

    def msiou(pred: np.ndarray, gt: np.ndarray, _: np.ndarray) -> list[float]:
        found = run(multiscale(False, True, with_binary=True), pred, gt)
        return [found["binary"], found["adaptive"]]

    def msiou_sweep(pred: np.ndarray, gt: np.ndarray, _: np.ndarray) -> list[float]:
        curve = run(multiscale(True, False), pred, gt)["dynamic"][:256]  # The 257th cut lies above white.
        return [curve.max(), curve.mean()]

    def si_f(pred: np.ndarray, gt: np.ndarray, _: np.ndarray) -> list[float]:
        handlers = {
            "f": peer.FmeasureHandler(True, True, with_binary=True),
            "tpr": peer.TPRHandler(True, False),
            "fpr": peer.FPRHandler(True, False),
        }
        found = run(peer.SizeInvarianceFmeasureV2(handlers), pred, gt)
        f, tpr, fpr = (found[name]["dynamic"][0] for name in handlers)
        # The curve starts at the origin, which the package's thresholds can stop short of.
        area = np.trapezoid(np.pad(tpr, ((0, 0), (1, 0))), np.pad(fpr, ((0, 0), (1, 0)))).mean()
        return [found["f"]["binary"], found["f"]["adaptive"], f.max(axis=1).mean(), f.mean(), area]

    def counts(pred: np.ndarray, gt: np.ndarray, _: np.ndarray) -> list[float]:
        best = {peer.OverallAccuracyHandler: np.max, peer.BERHandler: np.min, kappa: np.max, peer.FPRHandler: np.min}
        found = run(peer.FmeasureV2({handler: handler(True, True) for handler in best}), pred, gt)
        rows = [(best[key](each["dynamic"]), each["dynamic"].mean(), each["adaptive"]) for key, each in found.items()]
        return [value for row in rows for value in row]

    return {
        "msiou": msiou,
        "msiou sweep": msiou_sweep,
        "si_mae": lambda pred, gt, _: [run(peer.SizeInvarianceMAE(), pred, gt)["si_mae"]],
        "si_f": si_f,
        "hce": lambda pred, gt, _: [run(peer.HumanCorrectionEffortMeasure(), pred, gt)["hce"]],
        "context": lambda pred, gt, _: [run(peer.ContextMeasure(), pred, gt)["cm"]],
        "camouflage": lambda pred, gt, image: [run(peer.CamouflageContextMeasure(), pred, gt, img=image)["ccm"]],
        "counts": counts,
    }


def run_side(archive: str, side: str) -> dict[str, tuple[float, list[list[float]]]]:
    """Seconds and scores for each group, of "ours" or of the "released" or "mended" package."""
    with np.load(archive) as stored:
        arrays = list(stored.values())
    cases = list(zip(arrays[::3], arrays[1::3], arrays[2::3], strict=True))
    results = {}
    for group in GROUPS:
        score = our_scorer(group) if side == "ours" else peer_scorers(mended=side == "mended")[group]
        chosen = cases[:: SLOW.get(group, 1)]
        score(*chosen[0])  # Imports and compilation stay out of the timing.
        results[group] = timed(lambda score=score, chosen=chosen: np.array([score(*c) for c in chosen]).tolist())
    return results


def _decoded(root: Path, images: int | None) -> Iterator[np.ndarray]:
    """A map, GT and photo for each image, the methods taking turns."""
    from PIL import Image

    methods = sorted(path for path in (root / "pred").iterdir() if path.is_dir())
    for index, path in enumerate(sorted((root / "gt").glob("*.png"))[:images]):
        gt = Image.open(path).convert("L")
        for folder, mode in ((methods[index % len(methods)], "L"), (path.parent, "L"), (root / "images", "RGB")):
            picture = Image.open(next(folder.glob(f"{path.stem}.*"))).convert(mode)
            yield np.asarray(picture.resize(gt.size, Image.Resampling.BILINEAR))


def main() -> None:
    if not os.environ.get("EXPLORER_REAL_DATA"):
        sys.exit("Set EXPLORER_REAL_DATA to a folder that holds gt/, pred/<method>/ and images/.")
    root = Path(os.environ["EXPLORER_REAL_DATA"])
    root = root if (root / "gt").is_dir() else root / "sod300"
    with tempfile.TemporaryDirectory() as folder:
        archive = str(Path(folder) / "cases.npz")
        np.savez(archive, *_decoded(root, int(sys.argv[1]) if sys.argv[1:] else None))
        ours, released, mended = (
            call(run_side, archive, side, peer=side != "ours") for side in ("ours", "released", "mended")
        )
    report = Report()
    for group, names in GROUPS.items():
        seconds, scores = ours[group]
        what = f"{group}, {len(scores)} maps at {1000 * seconds / len(scores):.1f} ms: speed-up"
        report.figure(what, released[group][0] / seconds, "×", at_least=1)
        # The package's SI-MAE is NaN when the objects' boxes cover the image.
        scored = ~np.isnan(mended[group][1]).any(axis=1)
        if not scored.all():
            report.figure("  left out, as the package gives NaN", np.count_nonzero(~scored), "maps")
        gap = np.abs(np.subtract(scores, mended[group][1]))[scored].max()
        report.figure("  largest difference, package mended", gap, "", at_most=TOLERANCES.get(group, 1e-12))
        gaps = np.subtract(scores, released[group][1])[scored]
        for name, column in zip(names, gaps.T, strict=True):
            what = f"  {name}, released (mean {column.mean():+.0e}): largest"
            report.figure(what, np.abs(column).max(), "")
    report.finish()


if __name__ == "__main__":
    main()
