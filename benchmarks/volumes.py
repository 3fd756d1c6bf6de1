"""Dice, HD95 and NSD of 8 generated organs at 512×512×150, against surface-distance and medpy.

    python -m benchmarks.volumes

Everything runs on one thread, from Fortran-ordered uint8 label maps in memory, as NIfTI files give
them. The peers get C-ordered masks, which suit them better, and making those is not timed. medpy has
no NSD, so it is timed on Dice and HD95 alone. The peers take a few minutes.
"""

import numpy as np

from benchmarks.harness import Report, call, extra_megabytes, timed

SHAPE = (512, 512, 150)
SPACING = (0.78, 0.78, 2.5)
TOLERANCE = 2.0
# Centres and semi-axes in mm, at about adult size.
ORGANS = {
    "liver": ((135, 185, 255), (85, 70, 68)),
    "spleen": ((300, 245, 260), (32, 42, 45)),
    "stomach": ((268, 150, 245), (42, 38, 55)),
    "right kidney": ((135, 255, 135), (27, 28, 52)),
    "left kidney": ((270, 255, 150), (27, 28, 52)),
    "pancreas": ((225, 185, 170), (62, 16, 18)),
    "gallbladder": ((140, 135, 165), (16, 22, 24)),
    "aorta": ((212, 245, 185), (12, 12, 165)),
}
# A peer needs a whole-volume distance transform for each organ of the poor prediction, so it scores two.
SCORED = {"good": list(range(1, len(ORGANS) + 1)), "poor": [1, 6]}


def organs(seed: int, error: float) -> np.ndarray:
    """Lumpy ellipsoids, each moved and rippled by about `error` mm."""
    anatomy, noise = np.random.default_rng(0), np.random.default_rng(seed)
    labels = np.zeros(SHAPE, np.uint8, order="F")
    for label, (middle, radii) in enumerate(ORGANS.values(), 1):
        centre = middle + noise.normal(0, error / 2, 3)
        box = tuple(
            slice(max(int((c - 1.5 * r) / s), 0), min(int((c + 1.5 * r) / s) + 1, n))
            for c, r, s, n in zip(centre, radii, SPACING, SHAPE, strict=True)
        )
        axes = [index * s - c for index, s, c in zip(np.ogrid[box], SPACING, centre, strict=True)]
        level = np.sqrt(sum((axis / r) ** 2 for axis, r in zip(axes, radii, strict=True)))
        for random, height, wave in [(anatomy, 0.1, 20)] * 2 + [(noise, min(error / min(radii), 0.2), 7)] * 2:
            x, y, z = (np.sin(axis / wave + random.uniform(0, 7)) for axis in axes)
            level += height * x * y * z
        labels[box][level < 1] = label
    return labels


def case(quality: str) -> tuple[np.ndarray, np.ndarray]:
    """A good prediction is about 2 mm out. A poor one is centimetres out, with 1% of all voxels at random."""
    pred = organs(1, 2 if quality == "good" else 50)
    if quality == "poor":
        random, count = np.random.default_rng(2), pred.size // 100
        pred[tuple(random.integers(0, n, count) for n in SHAPE)] = random.integers(1, len(ORGANS) + 1, count)
    return pred, organs(0, 0)


def ours(quality: str, surface: str) -> dict:
    from explorer.metrics.labels.confusion import confusion_matrix
    from explorer.metrics.labels.surface.distances import label_surfaces

    pred, gt = case(quality)
    regions = {str(label): [label] for label in SCORED[quality]}
    convention = "area-weighted" if surface == "element" else "pooled"

    def score(pred: np.ndarray, gt: np.ndarray) -> list[list[float]]:
        confusion = confusion_matrix(pred, gt)
        return [
            [float(confusion.region(regions[name]).dice()), found.hd95(convention), found.nsd(TOLERANCE)]
            for name, found in label_surfaces(pred, gt, regions, spacing=SPACING, surface=surface)
        ]

    # Compile on a small case: a full warm-up would leave freed memory for the measured run to reuse.
    small = np.ones((4, 4, 4), np.uint8, order="F")
    score(small, small)
    megabytes = extra_megabytes(lambda: score(pred, gt))
    seconds, values = sorted(timed(lambda: score(pred, gt)) for _ in range(3))[1]
    return {"seconds": seconds, "values": values, "megabytes": megabytes}


def theirs(quality: str, surface: str) -> dict:
    import surface_distance
    from medpy.metric import binary

    def with_surface_distance(pred: np.ndarray, gt: np.ndarray) -> list[float]:
        found = surface_distance.compute_surface_distances(gt, pred, SPACING)
        return [
            surface_distance.compute_dice_coefficient(gt, pred),
            surface_distance.compute_robust_hausdorff(found, 95),
            surface_distance.compute_surface_dice_at_tolerance(found, TOLERANCE),
        ]

    def with_medpy(pred: np.ndarray, gt: np.ndarray) -> list[float]:
        return [binary.dc(pred, gt), binary.hd95(pred, gt, SPACING)]

    score = with_surface_distance if surface == "element" else with_medpy
    pred, gt = map(np.ascontiguousarray, case(quality))
    runs = []
    for label in SCORED[quality]:
        masks = pred == label, gt == label
        runs.append(timed(lambda masks=masks: score(*masks)))
    return {"seconds": sum(run[0] for run in runs), "values": [list(map(float, run[1])) for run in runs]}


def main() -> None:
    report = Report()
    for quality, target in (("good", 15), ("poor", 1)):
        title = f"{quality.capitalize()} prediction, {len(SCORED[quality])} organs"
        mine, peers = [], []
        for surface, name in (("element", "surface-distance"), ("voxel", "medpy")):
            own, peer = call(ours, quality, surface), call(theirs, quality, surface, peer=True)
            expected = np.array(peer["values"])
            gap = np.abs(np.array(own["values"])[:, : expected.shape[1]] - expected).max()
            report.figure(f"{title}: {name}", peer["seconds"], "s")
            report.figure(f"{title}: ours, on {surface}s", own["seconds"], "s")
            report.figure(f"{title}: largest difference", gap, "", at_most=1e-6)
            report.figure(f"{title}: memory beyond the inputs", own["megabytes"], "MB", at_most=500)
            mine.append(own["seconds"])
            peers.append(peer["seconds"])
        report.figure(f"{title}: mean Dice", expected[:, 0].mean(), "")
        report.figure(f"{title}: our slower against the faster peer", min(peers) / max(mine), "×", at_least=target)
    report.finish()


if __name__ == "__main__":
    main()
