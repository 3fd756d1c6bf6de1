"""Loss maps beside `explorer.score` on the same pairs, in CPU time, and how exactly they sum.

Usage: python -m benchmarks.loss [ROOT] [EVERY]
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

import explorer
from benchmarks.harness import Report
from benchmarks.peer_loop import load_pairs
from explorer import metrics
from explorer.metrics.loss.maps import is_estimated, points_lost

_CLOSED = ("s_measure", "weighted_f", "mae", "max_f", "mean_f", "adaptive_f", "mean_e", "dice")
_ESTIMATED_PAIRS = 2


def cpu_seconds(work: Callable[..., object], pairs: list[tuple[np.ndarray, np.ndarray]]) -> float:
    start = time.process_time()
    for pair in pairs:
        work(*pair)
    return (time.process_time() - start) / len(pairs)


def loss_seconds(name: str, pairs: list[tuple[np.ndarray, np.ndarray]]) -> float:
    work = partial(metrics.loss_map, measure=name, threshold=0.5)
    work(*(side[::8, ::8].copy() for side in pairs[0]))  # Loads the kernels.
    return cpu_seconds(work, pairs)


def error_of_sum(name: str, pred: np.ndarray, gt: np.ndarray) -> float:
    measure = metrics.get_measure(name)
    lost = points_lost(measure, measure(pred, gt, threshold=0.5), measure(gt, gt, threshold=0.5))
    return abs(metrics.loss_map(pred, gt, name, threshold=0.5).sum() - lost)


def main() -> None:
    cv2.setNumThreads(1)
    root, every = sys.argv[1] if sys.argv[1:] else str(explorer.samples()), int(sys.argv[2]) if sys.argv[2:] else 3
    report, pairs = Report(), [(pred, gt > 128) for pred, gt in load_pairs(root, every) if pred.shape == gt.shape]
    for dtype, some in (("uint8", pairs), ("float64", [(pred / 255, gt) for pred, gt in pairs[::4]])):
        explorer.score(*some[0])
        score = cpu_seconds(explorer.score, some)
        report.figure(f"explorer.score, {dtype}", score * 1e3, "ms a pair")
        for name in _CLOSED:
            report.figure(f"Loss map of {name}, {dtype}", loss_seconds(name, some) / score, "× score", at_most=3)
    worst = max(error_of_sum(name, *pair) for name in _CLOSED for pair in pairs)
    report.figure(f"Largest error of a sum, over {len(pairs)} pairs", worst, "", at_most=1e-9)
    # Measures that share their evidence cost the same.
    estimated = {each._evidence.key: each.name for each in metrics.measures("map") if is_estimated(each)}
    for name in estimated.values():
        report.figure(f"Estimated loss map of {name}", loss_seconds(name, pairs[:_ESTIMATED_PAIRS]), "s", at_most=1)
    report.finish()


if __name__ == "__main__":
    main()
