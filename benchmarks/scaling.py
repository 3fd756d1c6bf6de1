"""Time and memory of whole runs, from files to scores, at the usual size and at ten times it.

python -m benchmarks.scaling
"""

import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import nibabel
import numpy as np
from PIL import Image
from scipy import ndimage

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
    import explorer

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

if __name__ == "__main__":
    report = Report()
    for protocol, repeats, images in CASES:
        shape, seconds, megabytes = call(measure, protocol, repeats, images)
        report.figure(f"{protocol}, {images:,} of {'×'.join(map(str, shape))}, one thread", seconds, "s of CPU")
        report.figure("  extra memory", megabytes, "MB", at_most=1500)
    report.finish()
