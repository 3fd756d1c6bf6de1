"""Edge maps against pyEdgeEval, parcels against a plain loop, and the memory of a large scene.

python -m benchmarks.objects [edges] [parcels] [scene]

The peer takes a minute or more on each edge map, so it runs once, on one image.
"""

import sys

import numpy as np
from scipy import ndimage, spatial

from benchmarks.harness import Report, call, extra_megabytes, timed

THRESHOLDS = 99
ANNOTATORS = 5


def regions(shape: tuple[int, int], seeds: np.ndarray, rng: np.random.Generator, wobble: float) -> np.ndarray:
    """Cells around seeds, numbered from 1, with curved borders."""
    points = np.indices(shape).astype(float)
    points += 12 * np.sin(points[::-1] / 23)
    noise = ndimage.gaussian_filter(rng.normal(size=points.shape), (0, 5, 5))
    points += wobble * noise / noise.std()
    return spatial.KDTree(seeds).query(points.reshape(2, -1).T)[1].reshape(shape) + 1


def borders(cells: np.ndarray) -> np.ndarray:
    return (np.diff(cells, axis=0, append=cells[-1:]) != 0) | (np.diff(cells, axis=1, append=cells[:, -1:]) != 0)


def edge_case(kind: str) -> tuple[np.ndarray, list[np.ndarray]]:
    """A map the size of a BSDS image, and annotators who differ in detail and placement."""
    from skimage.morphology import thin

    rng, shape = np.random.default_rng(0), (321, 481)
    seeds = rng.random((40, 2)) * shape
    truths = [thin(borders(regions(shape, seeds[: 14 + 2 * each], rng, 1.0))) for each in range(ANNOTATORS)]
    layers = [borders(regions(shape, seeds[:count], np.random.default_rng(1), 1.0)) for count in range(8, 41, 2)]
    strength = np.mean(layers, axis=0)
    if kind == "contours":
        return np.round(255 * strength).astype(np.uint8), truths
    texture = ndimage.gaussian_filter(rng.normal(size=shape), 2)
    soft = 3 * ndimage.gaussian_filter(strength, 1.2) + 0.04 * texture / texture.std()
    return np.clip(soft, 0, 1), truths


def our_edges(kind: str) -> tuple[float, list[list[float]]]:
    from explorer.metrics.edges.bsds import edge_evidence

    pred, truths = edge_case(kind)
    edge_evidence(pred, truths, thresholds=1)
    runs = [timed(lambda: edge_evidence(pred, truths, thresholds=THRESHOLDS)) for _ in range(3)]
    found = runs[0][1]
    counts = [found.matched_gt, np.full(THRESHOLDS, found.gt), found.matched_pred, found.pred]
    return float(np.median([seconds for seconds, _ in runs])), np.array(counts, float).tolist()


def peer_edges(kind: str) -> tuple[float, list[list[float]]]:
    from pyEdgeEval.common.binary_label.evaluate_boundaries import evaluate_boundaries_threshold_multiple_gts

    pred, truths = edge_case(kind)
    pred = pred / 255 if pred.dtype == np.uint8 else pred
    thresholds = np.arange(1, THRESHOLDS + 1) / (THRESHOLDS + 1)
    seconds, counts = timed(lambda: evaluate_boundaries_threshold_multiple_gts(thresholds, pred, truths))
    return seconds, np.array(counts).tolist()


def f_curve(counts: list[list[float]]) -> np.ndarray:
    matched_gt, gt, matched_pred, pred = np.array(counts)
    recall, precision = matched_gt / gt, matched_pred / np.maximum(pred, 1)
    return 2 * precision * recall / np.maximum(precision + recall, 1e-12)


def edges(report: Report) -> None:
    for kind in ("contours", "continuous"):
        (ours, counts), (theirs, peer_counts) = call(our_edges, kind), call(peer_edges, kind, peer=True)
        report.figure(f"Edges, {kind}, 99 thresholds, 5 annotators: ours", ours, "s")
        report.figure("  pyEdgeEval", theirs, "s")
        report.figure("  speed-up", theirs / ours, "×", at_least=80)
        # The peer stops thinning at the first idle half-step, which can be short of convergence.
        thinned = np.abs(np.subtract(counts[3], peer_counts[3])).max()
        report.figure("  largest difference in thinned pixels", thinned, "")
        # The peer's solver is randomised, so its counts vary by a few pixels.
        mine, other = f_curve(counts), f_curve(peer_counts)
        report.figure("  difference in the best F", abs(mine.max() - other.max()), "", at_most=0.002)
        report.figure("  mean difference in F over the thresholds", np.abs(mine - other).mean(), "", at_most=0.002)
        report.figure("  largest difference in F at any threshold", np.abs(mine - other).max(), "")


def parcel_tile() -> tuple[np.ndarray, np.ndarray]:
    """300 curved parcels between ridges. The prediction shifts the ridges and breaks a few."""
    rng, shape = np.random.default_rng(0), (512, 512)
    seeds = (np.indices((15, 20)).reshape(2, -1).T + rng.uniform(0.3, 0.7, (300, 2))) * (512 / 15, 512 / 20)
    gt, pred = (~ndimage.binary_dilation(borders(regions(shape, seeds, rng, wobble))) for wobble in (0.0, 1.0))
    for row, column in rng.integers(0, 500, (10, 2)):
        pred[row : row + 8, column : column + 8] = True
    return pred, gt


def looped_objects(pred: np.ndarray, gt: np.ndarray) -> list[float]:
    """GOC, GUC and GTC with one full-size mask for each parcel."""
    (found, count), (true, _) = (ndimage.label(mask, np.ones((3, 3))) for mask in (pred, gt))
    errors, areas = [], []
    for label in range(1, count + 1):
        parcel = found == label
        under = true[parcel]
        area, over_error, under_error = parcel.sum(), 1.0, 1.0
        if under.any():
            partner = true == np.bincount(under[under > 0]).argmax()
            shared = (parcel & partner).sum()
            over_error, under_error = 1 - shared / partner.sum(), 1 - shared / area
        errors.append((over_error, under_error, np.sqrt((over_error**2 + under_error**2) / 2)))
        areas.append(area)
    return np.average(errors, axis=0, weights=areas).tolist()


def time_parcels() -> tuple[int, float, float, float, float]:
    from explorer.metrics.parcels.boundaries import boundary_evidence
    from explorer.metrics.parcels.objects import parcel_evidence

    pred, gt = parcel_tile()
    ours = [timed(lambda: parcel_evidence(pred, gt).vector) for _ in range(31)]
    loop = [timed(lambda: looped_objects(pred, gt)) for _ in range(5)]
    edge = [timed(lambda: boundary_evidence(pred, gt).vector) for _ in range(31)]
    medians = [float(np.median([seconds for seconds, _ in runs])) for runs in (ours, loop, edge)]
    return parcel_evidence(pred, gt).gt.count, *medians, float(np.abs(ours[0][1][:3] - loop[0][1]).max())


def parcels(report: Report) -> None:
    count, ours, loop, edge, difference = call(time_parcels)
    report.figure(f"Object level, {count} parcels on 512×512: ours", 1e3 * ours, "ms")
    report.figure("  a loop over parcels", 1e3 * loop, "ms")
    report.figure("  speed-up", loop / ours, "×", at_least=30)
    report.figure("  largest difference in GOC, GUC and GTC", difference, "", at_most=1e-12)
    report.figure("Edge level, five tolerances, the same tile", 1e3 * edge, "ms")


def time_scene() -> tuple[int, float, float]:
    from explorer.metrics.parcels.objects import parcel_evidence

    gt = np.tile(np.pad(np.ones((14, 14), bool), 1), (200, 250))
    pred = np.roll(gt, (3, 5), axis=(0, 1))
    parcel_evidence(pred[:64, :64], gt[:64, :64])
    megabytes = extra_megabytes(lambda: parcel_evidence(pred, gt).vector)
    seconds, evidence = timed(lambda: parcel_evidence(pred, gt))
    return evidence.gt.count, seconds, megabytes


def scene(report: Report) -> None:
    count, seconds, megabytes = call(time_scene)
    report.figure(f"{count:,} parcels in one 3200×4000 scene", seconds, "s")
    report.figure("  extra memory (a dense int32 table would take 10,000 MB)", megabytes, "MB", at_most=400)


if __name__ == "__main__":
    parts = {"edges": edges, "parcels": parcels, "scene": scene}
    report = Report()
    for name in sys.argv[1:] or parts:
        parts[name](report)
    report.finish()
