import itertools

import numpy as np
import pytest
from scipy import ndimage

from explorer.errors import InputError
from explorer.metrics.instances.panoptic import match_instances, pq, rq, sq

SPACING = (2.0, 1.0, 0.5)


def scene(seed, ndim):
    """Up to four overlapping boxes a side, painted in turn, with ids out of order."""
    rng = np.random.default_rng(seed)
    pred, gt = np.zeros((2, *(16,) * ndim), np.uint16)
    for label in rng.permutation([3, 7, 20, 500]):
        start = rng.integers(0, 8, ndim)
        for image in (pred, gt):
            spans = zip(start + rng.integers(0, 3, ndim), rng.integers(4, 10, ndim), strict=True)
            image[tuple(slice(low, low + size) for low, size in spans)] = label
    return pred, gt


def iou(left, right):
    return (left & right).sum() / (left | right).sum()


def filled_box(mask):
    box = np.zeros_like(mask)
    box[ndimage.find_objects(mask.astype(int))[0]] = True
    return box


def band(mask):
    return mask & ~ndimage.binary_erosion(mask, np.ones((3,) * mask.ndim))


def centre(mask):
    return np.argwhere(mask).mean(axis=0) * SPACING[: mask.ndim]


CRITERIA = {
    "mask": (iou, 0.05),
    "box": (lambda left, right: iou(filled_box(left), filled_box(right)), 0.1),
    "boundary": (lambda left, right: min(iou(left, right), iou(band(left), band(right))), 0.05),
    "centre": (lambda left, right: np.linalg.norm(centre(left) - centre(right)), 6.1),
}


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("localisation", CRITERIA)
def test_matchings_equal_brute_force(localisation, ndim):
    criterion, threshold = CRITERIA[localisation]
    sign, scores = -1 if localisation == "centre" else 1, {3: 0.2, 7: 0.9, 20: 0.1, 500: 0.5}
    options = {"localisation": localisation, "threshold": threshold, "spacing": SPACING[:ndim], "band": 1}
    for seed in range(12):
        pred, gt = scene(seed, ndim)
        found, true = ([value for value in dict.fromkeys(each.ravel().tolist()) if value] for each in (pred, gt))
        quality = {(p, g): sign * criterion(pred == p, gt == g) for p in found for g in true}
        quality = {pair: value for pair, value in quality.items() if value > sign * threshold}

        options_of_each = [[None, *(pair for pair in quality if pair[0] == p)] for p in found]
        choices = ([pair for pair in choice if pair] for choice in itertools.product(*options_of_each))
        best = max((len(c), sum(map(quality.get, c))) for c in choices if len({g for _, g in c}) == len(c))
        evidence = match_instances(pred, gt, matching="hungarian", **options)
        assert (len(evidence.pairs), sign * evidence.localisation.sum()) == pytest.approx(best, abs=1e-7)
        assert evidence.iou == pytest.approx([iou(pred == p, gt == g) for p, g in evidence.ids])
        assert evidence.vector[:3].tolist() == [best[0], len(found) - best[0], len(true) - best[0]]

        by_quality = sorted(quality, key=quality.get, reverse=True)
        for matching, order in (("overlap", by_quality), ("greedy", sorted(by_quality, key=lambda k: -scores[k[0]]))):
            taken = {}
            for p, g in order:
                if p not in taken and g not in taken.values():
                    taken[p] = g
            assert dict(match_instances(pred, gt, matching=matching, scores=scores, **options).ids.tolist()) == taken


@pytest.mark.parametrize("seed", range(20))
def test_panoptic_quality_follows_its_definition(seed):
    pred, gt = scene(seed, 2)
    void = np.zeros(gt.shape, bool)
    void[:, seed % 10 : seed % 10 + 4] = True
    truth = np.where(void, 0, gt)
    found, true = set(pred[pred > 0].tolist()), set(truth[truth > 0].tolist()) - {500}
    pairs = {(p, g): iou((pred == p) & ~void, truth == g) for p in found for g in true}
    pairs = {pair: value for pair, value in pairs.items() if value > 0.5}
    false = [p for p in found - {p for p, _ in pairs} if (void | (truth == 500))[pred == p].mean() <= 0.5]
    evidence = match_instances(pred, gt, void=void, crowd=[500])
    assert sorted(evidence.pred.ids[evidence.false]) == sorted(false)
    assert pq(evidence.vector) == pytest.approx(sum(pairs.values()) / ((len(pairs) + len(false) + len(true)) / 2))


def test_exactly_half_is_not_a_match():
    assert rq(match_instances([[1, 0]], [[1, 1]]).vector) == 0


def test_hungarian_finds_the_match_that_greed_gives_away():
    pred, gt = [[2, 1, 1, 1, 1, 0]], [[1, 1, 1, 1, 2, 2]]
    assert match_instances(pred, gt, threshold=0.1).ids.tolist() == [[1, 1]]
    assert match_instances(pred, gt, threshold=0.1, matching="hungarian").ids.tolist() == [[2, 1], [1, 2]]


def test_a_ring_matches_its_core_by_centre_and_box_without_touching_it():
    core = np.pad(np.ones((7, 7), bool), 1)
    for options in ({"localisation": "centre", "threshold": 0}, {"localisation": "box"}):
        vector = match_instances(~core, core, **options).vector
        assert (rq(vector), sq(vector)) == (1, 0)


def test_crops_hold_the_whole_of_each_match():
    pred, gt = scene(0, 3)
    evidence = match_instances(pred, gt, threshold=0.05)
    assert len(evidence.pairs) > 1
    for match, (p, g) in enumerate(evidence.ids):
        left, right = evidence.crops(match)
        assert (left.sum(), right.sum()) == ((pred == p).sum(), (gt == g).sum())
        assert np.array_equal(left, pred[tuple(slice(*span) for span in evidence.boxes[match])] == p)
        assert evidence.dice[match] == pytest.approx(2 * (left & right).sum() / (left.sum() + right.sum()))


@pytest.mark.parametrize("matching", ["overlap", "greedy", "hungarian"])
@pytest.mark.parametrize("localisation", CRITERIA)
def test_empty_images(localisation, matching):
    one, nothing = np.eye(4, dtype=int), np.zeros((4, 4), int)
    options = {"localisation": localisation, "matching": matching, "threshold": 0.5, "scores": {1: 1}}
    cases = [(one, one, None), (one, nothing, None), (nothing, one, None), (nothing, nothing, None), (one, one, one)]
    found = [match_instances(pred, gt, void=void, **options) for pred, gt, void in cases]
    for score in (pq, sq, rq):
        assert score(np.array([each.vector for each in found])) == pytest.approx([1, 0, 0, np.nan, np.nan], nan_ok=True)
    assert found[1].boxes.shape == (0, 2, 2)


@pytest.mark.parametrize(("localisation", "threshold"), [("mask", 0), ("box", 0), ("centre", 3)])
def test_fifty_thousand_competing_instances(localisation, threshold):
    gt = np.arange(1, 50_001).reshape(200, 250).repeat(3, axis=1).repeat(3, axis=0)
    pred = np.pad(gt, ((0, 0), (1, 0)))[:, :-1]
    evidence = match_instances(pred, gt, matching="hungarian", localisation=localisation, threshold=threshold)
    assert np.array_equal(evidence.ids, np.arange(1, 50_001).repeat(2).reshape(-1, 2))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"matching": "greedy"}, "instance 1 has none"),
        ({"matching": "best"}, "Use one of"),
        ({"localisation": "centre"}, "needs a distance"),
        ({"localisation": "centre", "threshold": 1, "spacing": (1, 0)}, "spacing"),
        ({"localisation": "boundary", "band": 0}, "band"),
        ({"threshold": 50}, "from 0 to 1"),
    ],
)
def test_refusals_name_the_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        match_instances(np.eye(3), np.eye(3), **options)
