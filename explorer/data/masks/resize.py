"""Resizing, as the tools behind published scores do it."""

import numpy as np


def resize_levels(levels: np.ndarray, shape: tuple[int, ...], interpolation: str) -> np.ndarray:
    """A map at another size, in its own dtype, with pixel centres at half-integers."""
    if interpolation == "nearest":
        return resize_nearest(levels, shape)
    if interpolation == "bicubic":
        from PIL import Image

        # Pillow's cubic (a = -0.5, antialiased) is MATLAB's; OpenCV's is not.
        image = Image.fromarray(levels.astype(np.float32))
        values = np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))
        values = values if levels.dtype.kind == "f" else np.rint(values)
        return values.clip(0, 1 if levels.dtype.kind == "f" else np.iinfo(levels.dtype).max).astype(levels.dtype)
    import cv2

    resized = cv2.resize(np.ascontiguousarray(levels), shape[::-1], interpolation=cv2.INTER_LINEAR)
    # Rounding must not take a float map outside its range, or make a constant one vary.
    return resized.clip(levels.min(), levels.max(), out=resized) if levels.dtype.kind == "f" else resized


def resize_nearest(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return labels[nearest_indices(labels.shape[0], shape[0])][:, nearest_indices(labels.shape[1], shape[1])]


def nearest_indices(old: int, new: int) -> np.ndarray:
    """For each new pixel, the old pixel under its centre."""
    return (2 * np.arange(new) + 1) * old // (2 * new)


def resize_mask(mask: np.ndarray, size: int) -> np.ndarray:
    """A mask, or its 8-bit greys, resized bilinearly to a square and then cut, as Kvasir-SEG's code does."""
    return resize_levels(mask * np.uint8(255) if mask.dtype == np.bool_ else mask, (size, size), "bilinear") > 127
