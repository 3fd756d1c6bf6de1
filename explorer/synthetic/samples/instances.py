"""Ten fields of stained nuclei: two classical methods that see only the photo, and a simulated network."""

from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import feature, filters, segmentation

from explorer.synthetic.samples.drawing import noise
from explorer.synthetic.samples.things import save, save_rows, warped

_SHAPE = (216, 288)


def write(root: Path) -> None:
    random, scores = np.random.default_rng(3), dict[str, list[tuple]]()
    for number in range(1, 11):
        name, ids = f"field_{number:02d}", _nuclei(random, int(random.integers(14, 27)))
        stain = _stained(random, ids)
        photo = np.rint(255 * (stain[..., None] ** [1.9, 1.35, 0.8]).clip(0, 1)).astype(np.uint8)
        save(root / "images" / f"{name}.jpg", photo, 65)
        save(root / "gt" / f"{name}.png", ids)
        smooth = ndimage.gaussian_filter(stain, 1.5)
        mask = ndimage.binary_opening(smooth > filters.threshold_otsu(smooth), iterations=2)
        methods = {
            "threshold": ndimage.label(mask)[0],
            "watershed": _watershed(mask),
            "simulated-network": _simulated(random, ids),
        }
        for method, found in methods.items():
            save(root / "pred" / method / f"{name}.png", found.astype(np.uint8))
            rows = scores.setdefault(method, [("image", "id", "score")])
            rows += [(name, each, round(smooth[found == each].mean(), 3)) for each in np.unique(found)[1:]]
    for method, rows in scores.items():
        save_rows(root / "pred" / method / "scores.csv", rows)


def _nuclei(random: np.random.Generator, count: int) -> np.ndarray:
    """Wobbly ellipses, some of which press against each other."""
    centres: list[np.ndarray] = []
    while len(centres) < count:
        centre = random.uniform(8, np.subtract(_SHAPE, 8))
        if all(np.linalg.norm(centre - other) > 21 for other in centres):
            centres.append(centre)
    places = np.indices(_SHAPE) + 0.9 * np.array([noise(random, 7, _SHAPE), noise(random, 7, _SHAPE)])
    reach = [np.ones(_SHAPE)]
    for centre in centres:
        turn, radius, stretch = random.uniform(0, np.pi), random.uniform(9, 15), random.uniform(1, 1.3)
        turned = (places[1] - centre[1] + 1j * (places[0] - centre[0])) * np.exp(1j * turn)
        reach.append(np.hypot(turned.real / stretch, turned.imag * stretch) / radius)
    return np.argmin(reach, axis=0).astype(np.uint8)


def _stained(random: np.random.Generator, ids: np.ndarray) -> np.ndarray:
    brightness = np.r_[0, random.uniform(0.22, 0.8, ids.max())][ids]
    brightness *= 1 - 0.35 * segmentation.find_boundaries(ids, mode="inner")
    grain = 1 + 0.13 * noise(random, 1.3, _SHAPE) + 0.07 * noise(random, 4, _SHAPE)
    haze = 0.07 + 0.015 * noise(random, 30, _SHAPE) + 0.012 * noise(random, 0.6, _SHAPE)
    return (ndimage.gaussian_filter(brightness * grain, 0.8) + haze).clip(0, 1)


def _watershed(mask: np.ndarray) -> np.ndarray:
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1)
    peaks = feature.peak_local_max(depth, min_distance=5, threshold_abs=2, exclude_border=False)
    seeds = np.zeros(mask.shape, np.int32)
    seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return segmentation.watershed(-depth, seeds, mask=mask)


def _simulated(random: np.random.Generator, ids: np.ndarray) -> np.ndarray:
    """The GT with loose outlines, one nucleus cut in two, and a few lost."""
    found, count = warped(ids, random, 1.0), int(ids.max())
    cut = found == random.integers(1, count + 1)
    found[cut & (np.arange(_SHAPE[1]) > np.nonzero(cut)[1].mean())] = count + 1
    return found * np.r_[False, random.random(count + 1) > 0.05][found]
