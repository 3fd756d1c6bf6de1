"""Record what medpy and surface-distance give for random anisotropic masks.

.venv-peers/bin/python tests/metrics/labels/golden/write_surfaces.py
"""

import base64
import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import surface_distance as deepmind
from medpy.metric import binary
from scipy.ndimage import gaussian_filter

FORMAT = 1


def random_case(seed: int) -> tuple:
    random = np.random.default_rng(seed)
    ndim = 2 + seed % 2
    shape = random.integers(*((16, 40) if ndim == 2 else (8, 15)), ndim).tolist()
    spacing = random.uniform(0.3, 3.5, ndim).round(3).tolist()
    tolerance = round(random.uniform(0.5, 3), 2)
    # Unblurred noise holds every kind of window; blurred noise gives blobs and long distances.
    blur, share = ((0, 0.5), (1, 0.3), (2, 0.1))[seed % 3]
    fields = (gaussian_filter(random.random(shape), blur) for _ in range(2))
    pred, gt = (field < np.quantile(field, share) for field in fields)
    return pred, gt, spacing, tolerance


def tied_case(seed: int) -> tuple:
    """Twenty like specks, one of them stray: exactly 95% of the length lies at distance 0."""
    pred = np.zeros((3, 40), bool)
    pred[1, ::2] = True
    gt = pred & (np.arange(40) > 0)
    return pred, gt, np.random.default_rng(seed).uniform(0.3, 3.5, 2).round(3).tolist(), 1.0


def record(pred: np.ndarray, gt: np.ndarray, spacing: list[float], tolerance: float) -> dict:
    found = deepmind.compute_surface_distances(gt, pred, spacing)
    return {
        "shape": gt.shape,
        "spacing": spacing,
        "tolerance": tolerance,
        "pred": base64.b64encode(np.packbits(pred)).decode(),
        "gt": base64.b64encode(np.packbits(gt)).decode(),
        "voxel": {
            "hd": binary.hd(pred, gt, spacing),
            "hd95": binary.hd95(pred, gt, spacing),
            "assd": binary.assd(pred, gt, spacing),
            "masd": (binary.asd(pred, gt, spacing) + binary.asd(gt, pred, spacing)) / 2,
        },
        "element": {
            "hd": deepmind.compute_robust_hausdorff(found, 100),
            "hd95": deepmind.compute_robust_hausdorff(found, 95),
            "masd": np.mean(deepmind.compute_average_surface_distance(found)),
            "nsd": deepmind.compute_surface_dice_at_tolerance(found, tolerance),
            "gt_area": found["surfel_areas_gt"].sum(),
        },
    }


if __name__ == "__main__":
    peers = json.dumps({name: version(name) for name in ("medpy", "surface-distance")})
    inputs = [*map(random_case, range(24)), *map(tied_case, range(6))]
    cases = ",\n".join(json.dumps(record(*case)) for case in inputs)
    text = f'{{"format": {FORMAT}, "peers": {peers}, "cases": [\n{cases}\n]}}\n'
    Path(__file__).with_name("surfaces.json").write_text(text)
