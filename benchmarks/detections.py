"""Whole runs of the box, instance and language-guided protocols on generated files, in CPU time.

    python -m benchmarks.detections [SCALE] [boxes|instances|targets|table ...]

At scale 1 the sets are as large as COCO's val2017 with 100 detections an image, 100 fields of 300 nuclei, and
200 questions of three targets at 640×480.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.generated_sets import write_box_table, write_boxes
from benchmarks.harness import Report, call, cpu_timed, extra_megabytes


def _link_copies(root: Path, count: int, pictures: dict[str, np.ndarray]) -> None:
    """Decoding and scoring take as long on copies."""
    for number, (name, pixels) in enumerate(pictures.items()):
        Image.fromarray(pixels).save(root / f"{number}.png")
        for copy in range(count):
            (path := root / name.format(copy)).parent.mkdir(parents=True, exist_ok=True)
            path.hardlink_to(root / f"{number}.png")


def write_instances(root: Path, scale: float) -> None:
    from scipy.spatial import KDTree

    random = np.random.default_rng(0)
    centres, pixels = random.uniform(0, 512, (300, 2)), np.indices((512, 512)).reshape(2, -1).T
    pictures = {}
    for name, stray in (("gt/{}.png", 0), ("pred/A/{}.png", 1.5)):
        distance, nearest = KDTree(centres + random.normal(0, stray, centres.shape)).query(pixels)
        pictures[name] = ((nearest + 1) * (distance < 11)).reshape(512, 512).astype(np.uint16)
    _link_copies(root, round(100 * scale), pictures)


def write_targets(root: Path, scale: float) -> None:
    rows, columns = np.indices((480, 640))
    pictures = {}
    for index in range(3):
        pictures[f"gt/{{}}/{index}.png"] = np.hypot(rows - 240, columns - 120 - 200 * index) < 80
        reach = np.hypot(rows - 250, columns - 520 + 200 * index)
        pictures[f"pred/A/{{}}/{index}.png"] = (255 / (1 + np.exp((reach - 80) / 4))).astype(np.uint8)
    _link_copies(root, round(200 * scale), pictures)


def ours(root: str, protocol: str) -> list[float]:
    import explorer

    explorer.evaluate(explorer.samples("boxes"), protocol="coco", cache=False).intervals()  # Loads the kernels.
    found = []

    def work() -> None:
        seconds, result = cpu_timed(
            lambda: explorer.evaluate(root, protocol=protocol, jobs=1, cache=False, progress=False)
        )
        found.extend([seconds, cpu_timed(result.intervals)[0]])

    return [extra_megabytes(work), *found]


def table(scale: float) -> list[float]:
    """The size of a CSV file of boxes, and the seconds and megabytes that reading it takes."""
    from explorer.data.boxes.tables import read_box_table

    with tempfile.TemporaryDirectory() as folder:
        for count, name in ((1, "first.csv"), (round(5000 * scale), "boxes.csv")):  # The first loads the modules.
            write_box_table(path := Path(folder, name), count)
            cost = cpu_timed(lambda path=path: extra_megabytes(lambda: read_box_table(path, False)))
        return [path.stat().st_size / 1e6, *cost]


SETS = {
    "boxes": (lambda root, scale: write_boxes(root, round(5000 * scale)), "coco"),
    "instances": (write_instances, "panoptic"),
    "targets": (write_targets, "muse"),
}

if __name__ == "__main__":
    report, scale = Report(), float(sys.argv[1]) if sys.argv[1:] else 1
    for name in sys.argv[2:] or [*SETS, "table"]:
        if name == "table":
            size, seconds, megabytes = call(table, scale)
            report.figure(f"Reading {size:.0f} MB of boxes as CSV", seconds, "s")
            report.figure("  memory over the file's size", megabytes / size, "×", at_most=5)
            continue
        with tempfile.TemporaryDirectory() as folder:
            SETS[name][0](Path(folder), scale)
            megabytes, seconds, resampling = call(ours, folder, SETS[name][1])
            report.figure(f"{name} at scale {scale:g}, one thread", seconds, "s")
            report.figure("  its intervals", resampling, "s")
            report.figure("  memory", megabytes, "MB")
    report.finish()
