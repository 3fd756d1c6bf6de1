"""Writing the edge samples: some of the grey-map scenes, three simulated annotators, and three detectors."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import color, feature

from explorer.metrics.edges.thinning import suppress_non_maxima, thin
from explorer.metrics.parcels.boundaries import boundary_mask
from explorer.synthetic.samples.parcels import save
from explorer.synthetic.samples.scenes import SCENES
from explorer.synthetic.samples.terraces import soft, warped

SEED, _SIZE = 2011, (224, 168)
_TITLES = ("horses", "balloons", "lifebuoy", "fish", "butterfly", "sailboat", "mushrooms", "mug", "umbrella", "pear")


def _drawn(photo: np.ndarray, mask: np.ndarray, contrast: float) -> np.ndarray:
    """The objects' outlines, and the long edges within them that reach some contrast."""
    inner = feature.canny(color.rgb2gray(photo), 1.5, contrast / 2, contrast) & ndimage.binary_erosion(mask, None, 3)
    strokes, _ = ndimage.label(inner, np.ones((3, 3)))
    return boundary_mask(mask) | (inner & (np.bincount(strokes.ravel())[strokes] > 14))


def _redrawn(lines: np.ndarray, wobble: float, random: np.random.Generator) -> np.ndarray:
    return thin(warped(ndimage.binary_dilation(lines), wobble, random))


def _gradient(channels: np.ndarray, sigma: float) -> np.ndarray:
    strength = np.linalg.norm([ndimage.gaussian_gradient_magnitude(each, sigma) for each in channels], axis=0)
    return strength / strength.max()


def write(root: Path) -> None:
    for number, title in enumerate(_TITLES, 1):
        name, random = f"{number:02d}_{title}", np.random.default_rng([SEED, number])
        large, cover = SCENES[title].render(random)
        photo = np.asarray(Image.fromarray(large).resize(_SIZE, Image.Resampling.LANCZOS))
        mask = np.asarray(Image.fromarray(cover * np.uint8(255)).resize(_SIZE, Image.Resampling.BILINEAR)) > 127
        save(photo, root / "images" / f"{name}.jpg")
        for annotator, contrast in enumerate((9, 0.5, 0.25), 1):
            save(_redrawn(_drawn(photo, mask, contrast), 0.5, random), root / "gt" / f"{name}_{annotator}.png")
        grey, lab = _gradient(color.rgb2gray(photo)[None], 1.2), _gradient(np.moveaxis(color.rgb2lab(photo), -1, 0), 2)
        learned = 2 * soft(_redrawn(_drawn(photo, mask, 0.35), 0.9, random), 1, 1.6, random)
        maps = {"grey-gradient": grey, "colour-gradient": lab, "simulated-network": np.maximum(learned, 0.45 * lab)}
        for method, values in maps.items():
            crests = suppress_non_maxima(np.where(values > 0.12, values.clip(0, 1), 0))
            save(crests, root / "pred" / method / f"{name}.png")
