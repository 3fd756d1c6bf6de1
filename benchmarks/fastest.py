"""`seg-explorer score` beside the fastest peers, hotcoco and mikan-rs: CPU time of whole processes, with no cache.

Usage: python -m benchmarks.fastest [boxes|masks|panoptic|semantic|volumes ...]. Linux only.
The two sides take turns, so that they meet the same swings in the machine's speed.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Report, call, cpu_ratio, median_cpu, score_command, whole_process

_ROUNDS = 3


class Job(NamedTuple):
    title: str
    images: int
    peer: str
    measures: str
    options: str
    at_most: float | None = None


_AP = "box_ap,box_ap50,box_ap75"
JOBS = {
    "boxes": Job("Box AP, 100 detections an image", 5000, "hotcoco", _AP, "--protocol coco", at_most=3.5),
    "masks": Job("Mask AP, 100 detections an image", 1000, "hotcoco", _AP, "--protocol coco --set localisation=mask"),
    "panoptic": Job("PQ at 480×640", 500, "hotcoco", "pq,sq,rq", "--protocol panoptic"),
    "semantic": Job("mIoU at 1024×2048", 200, "hotcoco", "miou,macc,accuracy", "--protocol semantic --ignore 255"),
    "volumes": Job("Dice and HD95 of 8 organs at 512×512×150", 2, "mikan-rs", "dice,hd95", "--protocol medical", 1),
}


def write(name: str, folder: str) -> None:
    """Run in a process of its own: a child's peak memory is never reported as lower than its parent's."""
    from benchmarks import generated_sets

    getattr(generated_sets, f"write_{name}")(Path(folder), JOBS[name].images)


def compare(name: str, folder: str, report: Report) -> None:
    job, ours, theirs = JOBS[name], [], []
    call(write, name, folder)
    arguments = folder, "--measures", job.measures, *job.options.split()
    (row,) = json.loads(score_command(*arguments).output)  # It also compiles the kernels.
    for _ in range(_ROUNDS):
        theirs.append(whole_process("-m", "benchmarks.fastest_peers", name, folder, peer=True))
        ours.append(score_command(*arguments))
    expected = zip(job.measures.split(","), json.loads(theirs[0].output.splitlines()[-1]), strict=True)
    print(f"{job.title}, {job.images:,} images")
    for side, runs in (("ours", ours), (job.peer, theirs)):
        report.figure(f"  {side}", median_cpu(runs), f"s, {max(run.megabytes for run in runs):,.0f} MB")
    report.figure("  ours over the peer's", cpu_ratio(ours, theirs), "×", at_most=job.at_most)
    report.figure("  largest difference", max(abs(row[key] - value) for key, value in expected), "", at_most=1e-9)


def main() -> None:
    report = Report()
    for name in sys.argv[1:] or JOBS:
        with tempfile.TemporaryDirectory() as folder:
            compare(name, folder, report)
    report.finish()


if __name__ == "__main__":
    main()
