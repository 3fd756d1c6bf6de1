"""Gaussian mixtures of colours, as GrabCut fits them: every colour belongs to one component."""

from typing import NamedTuple

import numpy as np

from explorer.metrics.core.compiling import summing_kernel

# For RGB in [0, 1], as in CmCode: a cluster with less variance than this along every axis is not split.
_SPLIT_VARIANCE = 0.01
_RIDGE = 1e-7 / 9  # Keeps the covariance of a flat colour invertible.


class Mixture(NamedTuple):
    shares: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def log_densities(self, colours: np.ndarray) -> np.ndarray:
        """Each component's, as (components, colours)."""
        factors = np.linalg.cholesky(self.covariances)
        peaks = -1.5 * np.log(2 * np.pi) - np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
        return _log_densities(colours, self.means, np.linalg.inv(factors), peaks)

    def cost(self, colours: np.ndarray) -> np.ndarray:
        """The negative log-likelihood of each colour."""
        logs = self.log_densities(colours)
        highest = logs.max(axis=0)
        return -highest - np.log(self.shares.astype(np.float32) @ np.exp(logs - highest))

    def refitted(self, colours: np.ndarray, weights: np.ndarray) -> "Mixture":
        """With each colour moved to the component in which it is densest."""
        return _fitted(colours, weights, self.log_densities(colours).argmax(axis=0), len(self.shares))


def split_mixture(colours: np.ndarray, weights: np.ndarray, most: int) -> Mixture:
    """Orchard and Bouman (1991): halve the widest cluster at its mean, across its main axis, again and again."""
    clusters = np.zeros(len(weights), np.int64)
    mixture = _fitted(colours, weights, clusters, 1)
    for count in range(1, most):
        variances, axes = np.linalg.eigh(mixture.covariances)
        widest = variances[:, -1].argmax()
        if variances[widest, -1] < _SPLIT_VARIANCE:
            break
        axis = axes[widest, :, -1].astype(np.float32)
        clusters[(clusters == widest) & (axis @ colours > axis @ mixture.means[widest])] = count
        mixture = _fitted(colours, weights, clusters, count + 1)
    return mixture


def _fitted(colours: np.ndarray, weights: np.ndarray, clusters: np.ndarray, count: int) -> Mixture:
    moments = _moments(colours, weights, clusters, count)
    moments = moments[moments[:, 0, 0] > 0]
    totals = moments[:, 0, 0]
    means, squares = moments[:, 0, 1:] / totals[:, None], moments[:, 1:, 1:] / totals[:, None, None]
    covariances = squares - means[:, :, None] * means[:, None, :] + _RIDGE * np.eye(3)
    return Mixture(totals / totals.sum(), means, covariances)


@summing_kernel
def _moments(colours: np.ndarray, weights: np.ndarray, clusters: np.ndarray, count: int) -> np.ndarray:
    """For each cluster, the weighted sum of the outer product of (1, red, green, blue) with itself."""
    moments = np.zeros((count, 4, 4))
    for i in range(len(weights)):
        point = (1.0, np.float64(colours[0, i]), np.float64(colours[1, i]), np.float64(colours[2, i]))
        for row in range(4):
            for column in range(4):
                moments[clusters[i], row, column] += weights[i] * point[row] * point[column]
    return moments


@summing_kernel
def _log_densities(colours: np.ndarray, means: np.ndarray, whitening: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """`whitening` is lower triangular, and turns a colour's offset from the mean into standard deviations."""
    logs = np.empty((len(means), colours.shape[1]), np.float32)
    for k in range(len(means)):
        (red_mean, green_mean, blue_mean), w, peak = means[k], whitening[k].copy(), peaks[k]
        for i in range(colours.shape[1]):
            red, green, blue = colours[0, i] - red_mean, colours[1, i] - green_mean, colours[2, i] - blue_mean
            x, y = w[0, 0] * red, w[1, 0] * red + w[1, 1] * green
            z = w[2, 0] * red + w[2, 1] * green + w[2, 2] * blue
            logs[k, i] = peak - (x * x + y * y + z * z) / 2
    return logs
