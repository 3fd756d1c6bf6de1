"""Time and memory at the usual size and at ten times it: of whole runs, and of inputs that are large in one respect.

python -m benchmarks.scaling [runs | growth [WORD ...]]
"""

import math
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
from PIL import Image
from scipy import ndimage

import explorer
from benchmarks.harness import Report, call, extra_megabytes
from benchmarks.objects import edge_case, parcel_tile
from benchmarks.volumes import organs
from explorer import samples


def write_case(root: Path, protocol: str, repeats: list[int], images: int) -> tuple[int, ...]:
    """One case, repeated along each axis, and saved under so many names."""
    if protocol == "medical":
        pred, gt = (organs(seed, error)[::2, ::2, ::2] for seed, error in ((1, 2), (0, 0)))
        for index in range(images):
            for folder, labels in (("pred", pred), ("gt", gt)):
                (root / folder).mkdir(parents=True, exist_ok=True)
                volume = np.tile(labels, (*repeats, 1))
                nibabel.Nifti1Image(volume, np.diag([1.5, 1.5, 5, 1])).to_filename(root / folder / f"{index}.nii.gz")
        return volume.shape
    if protocol in ("saliency", "semantic"):
        bundled = samples("maps" if protocol == "saliency" else "labels")
        pred, gt = (np.asarray(Image.open(min(bundled.glob(pattern)))) for pattern in ("pred/*/*.png", "gt/*.png"))
        pred, truths = pred / 255, [gt]
    elif protocol == "edges":
        from explorer.metrics.edges.thinning import suppress_non_maxima

        soft, truths = edge_case("continuous")
        pred = suppress_non_maxima(soft)
    else:
        pred, gt = parcel_tile()
        truths = [gt]
        if protocol == "gtpbd-edges":
            pred = ndimage.gaussian_filter(1.0 * (pred & ~ndimage.binary_erosion(pred, iterations=3)), 1)
    files = {"pred/{}.png": np.rint(255 * pred).astype(np.uint8)}
    files |= {f"gt/{{}}{f'_{number}' * (len(truths) > 1)}.png": mask for number, mask in enumerate(truths)}
    for pattern, pixels in files.items():
        first = root / pattern.format(0)
        first.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.tile(pixels, repeats)).save(first)
        for index in range(1, images):
            (root / pattern.format(index)).write_bytes(first.read_bytes())
    return np.tile(pred, repeats).shape


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(protocol: str, repeats: list[int], images: int) -> tuple[tuple[int, ...], float, float]:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        small, root, seconds = Path(folder, "small"), Path(folder, "set"), []
        write_case(small, protocol.partition("|")[0], [1, 1], 1)
        shape = write_case(root, protocol.partition("|")[0], repeats, images)

        def run(where: Path) -> object:
            return explorer.evaluate(where, protocol=protocol, jobs=1, cache=False, progress=False).summary

        run(small)  # Loads the compiled kernels.
        megabytes = extra_megabytes(lambda: seconds.append(cpu_seconds(lambda: run(root))))
    return shape, seconds[0], megabytes


CASES = (
    ("saliency", [1, 1], 300),
    ("saliency", [1, 1], 3000),
    ("saliency", [10, 10], 3),
    ("semantic", [1, 1], 300),
    ("semantic", [1, 1], 3000),
    ("semantic", [10, 10], 3),
    ("medical", [1, 1], 3),
    ("medical", [1, 1], 30),
    ("medical", [2, 5], 3),
    ("parcels", [1, 1], 100),
    ("parcels", [1, 1], 1000),
    ("parcels", [10, 10], 1),
    ("parcels|tile:512", [10, 10], 1),
    ("gtpbd-edges", [1, 1], 100),
    ("gtpbd-edges", [1, 1], 1000),
    ("gtpbd-edges", [10, 10], 1),
    ("edges", [1, 1], 5),
    ("edges", [1, 1], 50),
    ("edges", [3, 4], 1),
)

Work = Callable[[], object]


def objects(count: int, shape: str = "squares") -> tuple[np.ndarray, np.ndarray]:
    """Ids of so many objects, and the same shifted by a pixel. The image grows with their number."""
    if shape == "strips":  # As fields or lines of text: each box is long, and meets few others.
        gt = np.kron(np.arange(1, count + 1)[:, None], np.pad(np.ones((4, 200), np.int32), ((0, 1), (0, 0))))
    else:
        side = math.isqrt(count)
        gt = np.kron(np.arange(1, side * side + 1).reshape(side, side), np.pad(np.ones((8, 8), np.int32), 2))
    return np.roll(gt, 1, axis=0).astype(np.int32), gt.astype(np.int32)


def grey_map(measure: str, count: int) -> Work:
    pred, gt = objects(count)
    grey = np.where(pred > 0, 150, 0) + np.random.default_rng(0).integers(106, size=gt.shape)
    return partial(explorer.score, grey.astype(np.uint8), gt > 0, measures=measure)


def loss_map(measure: str, count: int) -> Work:
    pred, gt = objects(count)
    return partial(explorer.metrics.loss_map, pred > 0, gt > 0, measure=measure)


def instances(localisation: str, shape: str, count: int) -> Work:
    options = {"distance": 3} if localisation == "centre" else {}
    return partial(explorer.score, *objects(count, shape), protocol="panoptic", localisation=localisation, **options)


def audit_of_specks(protocol: str, count: int) -> Work:
    side = math.isqrt(count)
    specks = np.kron(np.arange(1, side * side + 1, dtype=np.int32).reshape(side, side), [[1, 0], [0, 0]])
    gt = np.zeros_like(specks)
    gt[: side // 4, : side // 4], gt[-side // 4 :, -side // 4 :] = 1, 2
    pred, gt = (specks > 0, gt > 0) if protocol == "parcels" else (specks, gt)
    return lambda: explorer.audit(pred, gt, protocol=protocol).__panel__().get_root()


def statistic(table: str, many: str, count: int) -> Work:
    """Of two methods on six small images."""
    random = np.random.default_rng(0)
    if many == "classes":
        gts = np.tile(np.arange(64 * 64).reshape(64, 64) % count, (6, 1, 1))
        preds = {name: np.where(random.random(gts.shape) < 0.2, 0, gts) for name in "AB"}
        result = explorer.evaluate(list(gts), preds, protocol="semantic", progress=False)
    else:
        gts = random.random((6, 32, 32)) < 0.3
        preds = {name: (gts + random.random(gts.shape)) / 2 for name in "AB"}
        result = explorer.evaluate(list(gts), preds, measures="max_f", thresholds=count, progress=False)
    return result.intervals if table == "intervals" else partial(getattr(result, table), result.measures[-1])


_LOCALISATIONS = ("mask", "box", "boundary", "ior", "centre", "point-in-mask", "point-in-box")
GROWTH: dict[str, tuple[Callable[[int], Work], int]] = {
    **{
        f"{name}, objects": (partial(grey_map, name), 400)
        for name in ("si_f", "max_si_f", "adaptive_si_f", "si_mae", "msiou", "max_msiou", "hce")
    },
    **{f"loss map of {name}, objects": (partial(loss_map, name), 100) for name in ("s_measure", "si_f", "si_mae")},
    **{
        f"panoptic by {name}, {shape}": (partial(instances, name, shape), 2500)
        for name in _LOCALISATIONS
        for shape in (("squares", "strips") if "box" in name else ("squares",))
    },
    **{f"Audit of {name}, specks": (partial(audit_of_specks, name), 100_000) for name in ("parcels", "panoptic")},
    **{
        f"{table}, {many}": (partial(statistic, table, many), count)
        for table in ("intervals", "compare", "ranks")
        for many, count in (("classes", 397), ("thresholds", 6553))
    },
}


def growth(name: str) -> list[tuple[float, float]]:
    """CPU seconds and extra megabytes, at the usual size and at ten times it."""
    (prepare, size), figures = GROWTH[name], []
    prepare(size // 20)()  # Loads the compiled kernels.
    for work in map(prepare, (size, 10 * size)):
        seconds: list[float] = []
        megabytes = extra_megabytes(lambda: seconds.append(cpu_seconds(work)))  # noqa: B023
        figures.append((seconds[0], megabytes))
    return figures


def report_runs(report: Report) -> None:
    for protocol, repeats, images in CASES:
        shape, seconds, megabytes = call(measure, protocol, repeats, images)
        report.figure(f"{protocol}, {images:,} of {'×'.join(map(str, shape))}, one thread", seconds, "s of CPU")
        report.figure("  extra memory", megabytes, "MB", at_most=1500)


def report_growth(report: Report, *words: str) -> None:
    for name, (_, size) in GROWTH.items():
        if any(word in name for word in words or [""]):
            (usual, usual_megabytes), (tenfold, megabytes) = call(growth, name)
            report.figure(f"{name}: {size:,}", usual, "s of CPU")
            report.figure("  extra memory", usual_megabytes, "MB")
            report.figure(f"{name}: {10 * size:,}", tenfold, "s of CPU")
            # Sorting, and outgrowing the processor's cache, add to a linear 10. A square law gives 100.
            report.figure(f"  over the time for {size:,}", tenfold / usual, "×", at_most=20)
            report.figure("  extra memory", megabytes, "MB", at_most=500)


if __name__ == "__main__":
    report, (part, *words) = Report(), sys.argv[1:] or [""]
    if part != "growth":
        report_runs(report)
    if part != "runs":
        report_growth(report, *words)
    report.finish()
