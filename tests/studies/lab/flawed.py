"""Measures that are wrong on purpose, each in one way, and the sound one that they are made from."""

import zlib

import numpy as np


def overlap(pred, gt):
    return 2 * (pred * gt).sum() / max(pred.sum() + gt.sum(), 1e-9)


def left_only(pred, gt):
    half = gt.shape[1] // 2
    return overlap(pred[:, :half], gt[:, :half])


def centred(pred, gt):
    """It adds a reward for marking the middle of the image, whatever the GT."""
    rows, columns = np.meshgrid(*(np.linspace(-1, 1, side) for side in gt.shape), indexing="ij")
    middle = np.exp(-2 * (rows**2 + columns**2))
    return 0.2 * overlap(pred, gt) + 0.8 * (pred * middle).sum() / middle.sum()


def noisy(pred, gt):
    """Its noise is seeded by the pixels, so that tests repeat."""
    return overlap(pred, gt) + np.random.default_rng(zlib.crc32(pred.tobytes())).normal(0, 0.05)
