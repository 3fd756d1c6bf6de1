"""The CPU time of `seg-explorer score` as a whole process with no cache, against PySODMetrics and against decoding.

Usage: python -m benchmarks.folders [ROOT] [peer|decoding|memory ...]. Larger sets are links to the root's files.
Linux only.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import ONE_THREAD, Report, cpu_ratio, median_cpu, score_command, whole_process
from explorer import samples

_ROUNDS = 3
_MANY_PAIRS, _MOST_PAIRS = 9_000, 30_000
_NINE = ("s_measure", "weighted_f", "mae", "max_f", "mean_f", "adaptive_f", "max_e", "mean_e", "adaptive_e")


def repeated(root: Path, times: int, target: Path) -> Path:
    for file in [*root.glob("gt/*.png"), *root.glob("pred/*/*.png")]:
        folder = target / file.parent.relative_to(root)
        folder.mkdir(parents=True, exist_ok=True)
        for copy in range(times):
            (folder / f"{copy}_{file.name}").symlink_to(file.resolve())
    return target


def grown(root: Path, pairs: int, target: Path) -> tuple[Path, int]:
    """A set of at least so many pairs, and their number."""
    own = len(list(root.glob("pred/*/*.png")))
    times = -(-pairs // own)
    return repeated(root, times, target), times * own


def peer(root: Path, _: Path, report: Report) -> None:
    theirs = whole_process("-m", "benchmarks.peer_loop", "score", root, peer=True, **ONE_THREAD)
    ours = [score_command(root) for _ in range(_ROUNDS)]
    rows = json.loads(ours[0].output)
    both = zip(rows, json.loads(theirs.output), strict=True)
    gaps = [abs(row[name] - value) for row, values in both for name, value in zip(_NINE, values, strict=True)]
    report.figure(f"{sum(row['n'] for row in rows):,} pairs", median_cpu(ours), "s")
    report.figure("  OpenCV and PySODMetrics", theirs.cpu_seconds, "s")
    report.figure("  speed-up", theirs.cpu_seconds / median_cpu(ours), "×", at_least=8)
    report.figure("  largest difference in any score", max(gaps), "")


def decoding(root: Path, scratch: Path, report: Report) -> None:
    data, pairs = grown(root, _MANY_PAIRS, scratch)
    ours, alone, floor = [], [], []
    for _ in range(_ROUNDS):
        floor.append(whole_process("-m", "benchmarks.peer_loop", "decode", data, **ONE_THREAD))
        ours.append(score_command(data))
        alone.append(score_command(data, "--jobs", "1"))
    report.figure(f"{pairs:,} pairs", median_cpu(ours), "s")
    report.figure("  on the clock", min(run.seconds for run in ours), "s")
    report.figure("  OpenCV decoding each PNG once", median_cpu(floor), "s")
    report.figure("  ours over that", cpu_ratio(ours, floor), "×", at_most=1.7)
    report.figure("  with --jobs 1", cpu_ratio(alone, floor), "×")
    report.figure("  with --jobs 1, on the clock", min(run.seconds for run in alone), "s")


def memory(root: Path, scratch: Path, report: Report) -> None:
    data, pairs = grown(root, _MOST_PAIRS, scratch)
    run = score_command(data)
    report.figure(f"{pairs:,} pairs", run.cpu_seconds, "s")
    report.figure("  peak memory", run.megabytes, "MB", at_most=500)


def main() -> None:
    root, report = Path(sys.argv[1]).absolute() if sys.argv[1:] else samples(), Report()
    parts = {part.__name__: part for part in (peer, decoding, memory)}
    score_command(root)  # Compiles the kernels.
    for name in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](root, Path(folder), report)
    report.finish()


if __name__ == "__main__":
    main()
