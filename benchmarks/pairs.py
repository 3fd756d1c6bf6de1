"""`explorer.score` against PySODMetrics: nine measures, CPU time on one thread, pairs in memory.

Usage: python -m benchmarks.pairs [ROOT]
"""

import sys

import numpy as np

from benchmarks.harness import Report, call, cpu_timed, extra_megabytes
from benchmarks.peer_loop import NineMeasures, load_pairs

_ROUNDS = 3
_EVERY = 14  # Of the pairs, one in so many is scored.


def ours(root: str) -> tuple[float, list[list[float]]]:
    import explorer

    pairs = load_pairs(root, _EVERY)
    explorer.score(*pairs[0])
    # Repeated so that both sides run about as long, and meet the same swings in the machine's speed.
    passes = [cpu_timed(lambda: [list(explorer.score(*pair).values()) for pair in pairs]) for _ in range(25)]
    return float(np.mean([seconds for seconds, _ in passes])) / len(pairs), passes[0][1]


def peer(root: str) -> tuple[float, list[list[float]]]:
    def score(pair: tuple) -> list[float]:
        measures = NineMeasures()
        measures.step(*pair)
        return measures.results()

    pairs = load_pairs(root, _EVERY)
    score(pairs[0])
    seconds, scores = cpu_timed(lambda: [score(pair) for pair in pairs])
    return seconds / len(pairs), scores


def large_pair_megabytes(root: str, dtype: str) -> float:
    import cv2

    import explorer

    pred, gt = load_pairs(root, 10**9)[0]
    pred = pred if dtype == "uint8" else (pred / 255).astype(dtype)
    explorer.score(pred, gt)
    pred, gt = (cv2.resize(each, (4096, 4096), interpolation=cv2.INTER_NEAREST) for each in (pred, gt))
    return extra_megabytes(lambda: explorer.score(pred, gt))


def main() -> None:
    from explorer import samples

    root, report = sys.argv[1] if sys.argv[1:] else str(samples()), Report()
    rounds = [(call(ours, root), call(peer, root, peer=True)) for _ in range(_ROUNDS)]
    mine, theirs = (np.median([each[side][0] for each in rounds]) for side in (0, 1))
    report.figure("explorer.score", mine * 1e3, "ms a pair")
    report.figure("PySODMetrics", theirs * 1e3, "ms a pair")
    report.figure("Speed-up", np.median([other[0] / own[0] for own, other in rounds]), "×", at_least=30)
    gaps = np.abs(np.subtract(rounds[0][0][1], rounds[0][1][1]))
    report.figure("Largest difference in weighted F or MAE", gaps[:, 1:3].max(), "", at_most=1e-7)
    for dtype in ("uint8", "float64"):
        report.figure(
            f"4096×4096 {dtype} pair, beyond its inputs", call(large_pair_megabytes, root, dtype), "MB", at_most=300
        )
    report.finish()


if __name__ == "__main__":
    main()
