import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import io, ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage import morphology

from explorer.errors import InputError
from explorer.metrics.core.assignment import best_pairs
from explorer.metrics.edges.bsds import (
    EdgeEvidence,
    edge_ap,
    edge_curve,
    edge_evidence,
    match_edges,
    ods,
    ods_point,
    ois,
)
from explorer.metrics.edges.thinning import looks_inverted, looks_thick

REAL_DATA = os.environ.get("EXPLORER_REAL_DATA")


def dense_matching(costs):
    """The most pairs, then the least cost, among the finite entries."""
    rows, columns = linear_sum_assignment(np.where(np.isfinite(costs), costs, 1e5))
    kept = np.isfinite(costs[rows, columns])
    return rows[kept], columns[kept]


def contours(rng, shape=(36, 44)):
    field = ndimage.gaussian_filter(rng.normal(size=shape), 2) > 0
    return field & ~ndimage.binary_erosion(field, border_value=1)


def test_sparse_matching_equals_the_dense_solver():
    rng = np.random.default_rng(0)
    for _ in range(600):
        shape = rng.integers(1, 40, 2)
        costs = np.where(rng.random(shape) < rng.uniform(0.02, 0.25), rng.random(shape), np.inf)
        costs = costs.round(1) if rng.random() < 0.5 else costs
        rows, columns = np.nonzero(np.isfinite(costs))
        kept, expected = best_pairs(rows, columns, costs[rows, columns]), costs[dense_matching(costs)]
        assert len(set(rows[kept])) == len(set(columns[kept])) == len(kept) == len(expected)
        assert costs[rows[kept], columns[kept]].sum() == pytest.approx(expected.sum(), abs=1e-7)


@pytest.mark.parametrize("seed", range(12))
def test_the_matched_pixels_are_those_of_an_optimal_matching(seed):
    rng = np.random.default_rng(seed)
    pred, gt, share = contours(rng), contours(rng), rng.uniform(0.02, 0.09)

    def optimum(left, right):
        distances = cdist(np.argwhere(left), np.argwhere(right))
        distances[distances > share * np.hypot(*gt.shape)] = np.inf
        matched = distances[dense_matching(distances)]
        return len(matched), matched.sum()

    drawn, expected = match_edges(pred, gt, max_distance=share), optimum(morphology.thin(pred), gt)
    assert drawn.matched_pred.sum() == drawn.matched_gt.sum() == expected[0]
    assert optimum(drawn.matched_pred, drawn.matched_gt) == pytest.approx(expected, abs=1e-5)


def test_pictures_add_up_to_the_counts_at_every_threshold():
    rng = np.random.default_rng(0)
    truths = [contours(rng) for _ in range(3)]
    pred = (ndimage.binary_dilation(contours(rng)) * rng.choice([51, 60, 153, 204], truths[0].shape)).astype(np.uint8)
    evidence = edge_evidence(pred, truths, thresholds=9, max_distance=0.04)
    for k in range(9):
        drawn = match_edges(pred, truths, threshold=evidence.thresholds[k], max_distance=0.04)
        cut = morphology.thin(pred.astype(int) * 10 >= 255 * (k + 1))
        alone = [match_edges(cut, truth, max_distance=0.04).matched_pred for truth in truths]
        assert np.array_equal(drawn.matched_pred, np.any(alone, axis=0))
        assert np.array_equal(drawn.matched_pred | drawn.unmatched_pred, cut)
        assert np.array_equal(drawn.matched_gt + drawn.unmatched_gt, np.sum(truths, axis=0))
        counts = evidence.matched_pred[k], evidence.matched_gt[k], evidence.pred[k]
        assert counts == (drawn.matched_pred.sum(), np.sum(alone), cut.sum())
        assert drawn.matched_gt.sum() == evidence.matched_gt[k]
    for same in (pred / 255, (pred / 255).astype(np.float32), np.asfortranarray(pred * np.uint16(257))):
        again = edge_evidence(same, np.array(truths), thresholds=9, max_distance=0.04)
        assert np.array_equal(again.vector, evidence.vector)


def test_a_doubled_line_is_matched_only_once():
    pred, gt = np.zeros((2, 30, 40), bool)
    gt[10, 5:35] = pred[9, 5:35] = pred[12, 5:35] = True
    drawn = match_edges(pred, gt, max_distance=0.06)
    assert (drawn.matched_pred[9].sum(), drawn.unmatched_pred[12].sum()) == (30, 30)


def test_reductions_follow_their_definition():
    rng, cuts = np.random.default_rng(0), np.arange(1, 8) / 8
    images = []
    for _ in range(4):
        found, total = (np.sort(rng.integers(1, 100, 7))[::-1] for _ in range(2))
        images.append(EdgeEvidence(cuts, found, rng.binomial(total, 0.2 + 0.8 * cuts), total, 100))
    weights = np.array([[1, 1, 1, 1], [0, 3, 0, 1]])
    counts = np.array([[each.matched_gt, each.matched_pred, each.pred] for each in images])

    def f(precision, recall):
        return 2 * precision * recall / (precision + recall)

    vectors = weights @ np.array([each.vector for each in images]) / 4
    for row, weight in enumerate(weights):
        found, hits, total = np.tensordot(weight, counts, 1)
        precision, recall = hits / total, found / 400
        fine = np.concatenate([np.linspace(cuts[k], cuts[k + 1], 100) for k in range(6)])
        scores = f(np.interp(fine, cuts, precision), np.interp(fine, cuts, recall))
        assert ods(vectors)[row] == pytest.approx(scores.max(), abs=1e-12)
        assert ods_point(vectors)[0][row] == pytest.approx(fine[scores.argmax()])
        best = weight @ np.array([each[:, f(each[1] / each[2], each[0] / 100).argmax()] for each in counts])
        assert ois(vectors)[row] == pytest.approx(f(best[1] / best[2], best[0] / 400), abs=1e-12)
        inside = [k / 100 for k in range(101) if recall[-1] <= k / 100 <= recall[0]]
        assert edge_ap(vectors)[row] == pytest.approx(np.interp(inside, recall[::-1], precision[::-1]).sum() / 100)


def test_empty_and_perfect_maps():
    line = np.eye(20, dtype=bool)
    nothing = np.zeros_like(line)
    pairs = [(line, line), (nothing, line), (line, nothing), (nothing, nothing)]
    for count in (1, 99):
        vectors = np.array([edge_evidence(*pair, thresholds=count).vector for pair in pairs])
        assert ods(vectors).tolist() == ois(vectors).tolist() == [1, 0, 0, 0]
        assert edge_ap(vectors).tolist() == [0, 0, 0, 0]
    assert [match_edges(*pair).unmatched_gt.sum() for pair in pairs] == [0, 20, 0, 0]


@pytest.mark.parametrize(
    ("gt", "options", "cause"),
    [
        ([], {}, "no annotators"),
        ([np.eye(4), np.eye(5)], {}, "shape"),
        (np.arange(16).reshape(4, 4), {}, "boolean"),
        (np.eye(4), {"thresholds": 0}, "thresholds"),
        (np.eye(4), {"max_distance": 3}, "max_distance"),
    ],
)
def test_refusals_name_the_cause(gt, options, cause):
    with pytest.raises(InputError, match=cause):
        edge_evidence(np.eye(4), gt, **options)


@pytest.mark.skipif(not REAL_DATA, reason="EXPLORER_REAL_DATA is not set")
def test_the_bsds_benchmark_is_reproduced():
    root, vector = Path(REAL_DATA) / "bsds_bench5", 0
    for path in sorted((root / "gt").glob("*.mat")):
        truths = [each["Boundaries"][0, 0] for each in io.loadmat(path)["groundTruth"][0]]
        pred = np.asarray(Image.open(root / "pred" / "png" / f"{path.stem}.png"))
        assert not looks_thick(pred)
        assert not looks_inverted(pred)
        vector = vector + edge_evidence(pred, truths, thresholds=5).vector
    assert [ods(vector), ois(vector), edge_ap(vector)] == pytest.approx([0.704628, 0.708698, 0.307627], abs=0.002)
    expected = np.loadtxt(root / "expected" / "eval_bdry_thr.txt")
    assert edge_curve(vector)[1] == pytest.approx(expected[:, 1], abs=0.002)
