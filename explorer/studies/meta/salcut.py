"""SalCut (Cheng et al.): GrabCut seeded by a saliency map. docs/meta-measures.md lists our departures."""

import cv2
import numpy as np

# Part of the cache key: raise it whenever the output changes.
REVISION = f"1|{cv2.__version__}"
# Lengths and areas in pixels below are meant for photos of about this size, and shrink with smaller ones.
_USUAL_SIDE = 400
_BACKGROUND, _SALIENT = 0.1, 70 / 255
_SURE_FOREGROUND = (0.9, 0.7, 0.5, 0.3)
_ROUNDS, _CUTS = 4, 8


def salcut(photo: np.ndarray, saliency: np.ndarray, *, seed: int = 0, side: int | None = None) -> np.ndarray:
    """The object that a map in [0, 1] points to in an 8-bit RGB photo; empty where none is found.

    The work is done with the longer side shrunk to at most `side` pixels.
    """
    shape = saliency.shape
    photo, values = np.ascontiguousarray(photo), saliency.astype(np.float32)
    if side and max(shape) > side:
        size = [max(1, round(length * side / max(shape))) for length in shape[::-1]]
        photo, values = (cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (photo, values))
    scale = min(1.0, max(values.shape) / _USUAL_SIDE)
    values = _seeds(values, scale)
    found = np.zeros(values.shape, np.uint8)
    if (window := _window(values, scale)) is not None:
        for sure in _SURE_FOREGROUND:
            cut = _grow(np.ascontiguousarray(photo[window]), values[window], _frame(values)[window], sure, scale, seed)
            if cut is not None:
                found[window] = 255 * cut
                break
    return cv2.resize(found, shape[::-1], interpolation=cv2.INTER_LINEAR) > 127


def _frame(values: np.ndarray) -> np.ndarray:
    rows, columns = (max(1, round(0.02 * length)) for length in values.shape)
    frame = np.ones(values.shape, bool)
    frame[rows:-rows, columns:-columns] = False
    return frame


def _seeds(values: np.ndarray, scale: float) -> np.ndarray:
    values = cv2.GaussianBlur(values, (2 * round(4 * scale) + 1,) * 2, 1.7 * scale)
    if (span := np.ptp(values)) > 1e-6:  # Less is the blur's rounding on a flat map.
        values = (values - values.min()) / span
    values[_frame(values) | (values < _BACKGROUND)] = 0
    return values


def _heaviest(mask: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, float]:
    _, labels = cv2.connectedComponents(mask.astype(np.uint8), connectivity=8)
    totals = np.bincount(labels.ravel(), None if weights is None else weights.ravel())
    totals[0] = 0
    return mask & (labels == totals.argmax()), float(totals.max())


def _window(values: np.ndarray, scale: float) -> tuple[slice, slice] | None:
    region, weight = _heaviest(values > _SALIENT, values)
    if weight <= 0.005 * values.size:
        return None
    left, top, width, height = cv2.boundingRect(region.astype(np.uint8))
    margin = max(1, round(20 * scale))
    return np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]


def _grow(
    photo: np.ndarray, values: np.ndarray, frame: np.ndarray, sure: float, scale: float, seed: int
) -> np.ndarray | None:
    """Rounds of cuts, each free to move the outline only within a band about the last."""
    kinds = [values > sure, values > _SALIENT, values > 0]
    labels = np.select(kinds, [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD).astype(np.uint8)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    # The k-means that starts the mixtures draws from this thread's generator, whatever ran on it before.
    cv2.setRNGSeed(seed % (2**31 - 1) + 1)
    cv2.grabCut(photo, labels, None, *models, 0, cv2.GC_INIT_WITH_MASK)
    square = np.ones((2 * max(1, round(5 * scale)) + 1,) * 2, np.uint8)
    mask = _foreground(labels)
    for _ in range(_ROUNDS):
        before = mask
        mask, area = _heaviest(_settle(photo, labels, models, 50 * scale**2))
        if area <= 0.02 * mask.size:
            return None
        if np.count_nonzero(mask != before) < 10 * scale**2:
            break
        core, reach = (edit(mask.astype(np.uint8), square) > 0 for edit in (cv2.erode, cv2.dilate))
        core = core if np.count_nonzero(core) >= 50 * scale**2 else mask
        kinds = [frame | ~reach, core, mask]
        labels = np.select(kinds, [cv2.GC_BGD, cv2.GC_FGD, cv2.GC_PR_FGD], cv2.GC_PR_BGD).astype(np.uint8)
    return mask


def _settle(photo: np.ndarray, labels: np.ndarray, models: tuple[np.ndarray, np.ndarray], few: float) -> np.ndarray:
    mask = _foreground(labels)
    for _ in range(_CUTS):
        cv2.grabCut(photo, labels, None, *models, 1, cv2.GC_EVAL)
        before, mask = mask, _foreground(labels)
        if np.count_nonzero(mask != before) <= few or mask.all() or not mask.any():
            break
    return mask


def _foreground(labels: np.ndarray) -> np.ndarray:
    return (labels == cv2.GC_FGD) | (labels == cv2.GC_PR_FGD)
