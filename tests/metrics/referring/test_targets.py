import itertools

import numpy as np
import pytest

from explorer.errors import InputError
from explorer.metrics.referring.targets import ciou, giou, muse_evidence, referring_evidence

LEFT = np.array([[True, True, False, False, False]] * 2)
RIGHT, NOTHING = ~LEFT, np.zeros_like(LEFT)


def test_giou_averages_pairs_and_ciou_pools_pixels():
    vector = referring_evidence([LEFT, LEFT | RIGHT], [LEFT, RIGHT]).vector + referring_evidence(LEFT, RIGHT).vector
    first = 4 / (4 + 1e-5) + 6 / (10 + 1e-5)
    assert giou(vector) == pytest.approx(first / 3, abs=1e-12)
    assert giou(vector, over="questions") == pytest.approx(first / 4, abs=1e-12)
    assert ciou(np.array([vector, vector / 2])) == pytest.approx([10 / 24] * 2, abs=1e-12)


@pytest.mark.parametrize("gather", [referring_evidence, muse_evidence])
def test_empty_masks(gather):
    cases = [(NOTHING, NOTHING), ([], []), (np.zeros((0, 2, 5)), []), (NOTHING, LEFT), (LEFT, NOTHING)]
    vectors = np.array([gather(*case).vector for case in cases])
    assert giou(vectors).tolist() == [1, 1, 1, 0, 0]
    assert ciou(vectors).tolist() == [0] * 5


@pytest.mark.parametrize("gather", [referring_evidence, muse_evidence])
def test_ignored_pixels_count_for_nothing(gather):
    gt = np.array([[1, 1, 255, 255, 0]] * 2, np.uint8)
    evidence = gather(LEFT | RIGHT, gt, ignore=gt == 255)
    assert (evidence.intersection.tolist(), evidence.union.tolist()) == ([4], [6])


def test_exactly_one_half_is_background():
    for pred, logits in (
        (np.where(LEFT, 0.6, 0.5), False),
        (np.where(LEFT, 3.0, 0), True),
        (LEFT + np.uint8(127), False),
    ):
        assert ciou(referring_evidence(pred, LEFT, logits=logits).vector) == 1


@pytest.mark.parametrize("seed", range(25))
def test_muse_matching_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    logits, targets = rng.normal(0, 2, (rng.integers(1, 5), 6, 7)), rng.random((rng.integers(1, 5), 6, 7)) < 0.4
    soft, size = 1 / (1 + np.exp(-logits)), max(len(logits), len(targets))

    def cost(row, column):
        if row >= len(soft) or column >= len(targets):
            return 0
        q, g = soft[row], targets[column]
        return -np.log(np.where(g, q, 1 - q)).mean() + 1 - (2 * (q * g).sum() + 1) / (q.sum() + g.sum() + 1)

    best = min(itertools.permutations(range(size)), key=lambda order: sum(map(cost, range(size), order)))
    found, true = (np.pad(each, ((0, size - len(each)), (0, 0), (0, 0))) for each in (logits > 0, targets))
    shared, union = (found & true[list(best)]).sum(axis=(1, 2)), (found | true[list(best)]).sum(axis=(1, 2))
    for evidence in (muse_evidence(logits, targets, logits=True), muse_evidence(soft, targets)):
        assert giou(evidence.vector) == pytest.approx((shared / (union + 1e-5)).mean(), abs=1e-12)
        assert ciou(evidence.vector) == pytest.approx(shared.sum() / union.sum(), abs=1e-12)


def test_leftovers_pair_with_empty_masks():
    assert muse_evidence([RIGHT], [LEFT, RIGHT]).pairs.tolist() == [[0, 1], [-1, 0]]
    assert muse_evidence([LEFT, RIGHT], [RIGHT]).pairs.tolist() == [[1, 0], [0, -1]]
    assert muse_evidence([], [LEFT]).union.tolist() == muse_evidence([LEFT], []).union.tolist() == [4]


@pytest.mark.parametrize(
    ("options", "label", "credit"),
    [
        ({}, "ungated", [1, 1]),
        ({"ratings": [0.5, 0.8]}, "gate", [0, 1]),
        ({"ratings": [False, True]}, "gate", [0, 1]),
        ({"ratings": [0.5, 0.8], "judging": "multiply"}, "multiply", [0.5, 0.8]),
        ({"ratings": lambda pred, target: {(0, 1): 0.9, (1, 0): 0.1}[pred, target]}, "gate", [1, 0]),
    ],
)
def test_ratings_scale_scores_and_intersections(options, label, credit):
    evidence = muse_evidence([RIGHT, LEFT], [LEFT, RIGHT], **options)
    assert evidence.judging == label
    assert giou(evidence.vector) == pytest.approx((credit[0] * 6 / 6.00001 + credit[1] * 4 / 4.00001) / 2)
    assert ciou(evidence.vector) == pytest.approx((credit[0] * 6 + credit[1] * 4) / 10)


@pytest.mark.parametrize(
    ("gather", "pred", "options", "cause"),
    [
        (referring_evidence, [LEFT, LEFT], {}, "2 predicted masks and 1 targets"),
        (referring_evidence, LEFT.T, {}, "shape"),
        (referring_evidence, LEFT - 0.5, {}, "sigmoid"),
        (referring_evidence, LEFT * np.nan, {"logits": True}, "NaN"),
        (muse_evidence, LEFT, {"ratings": [7]}, "rating of prediction 1 is 7"),
        (muse_evidence, LEFT, {"ratings": [1, 1]}, "2 ratings"),
        (muse_evidence, LEFT, {"ignore": [LEFT, LEFT]}, "2 ignore masks"),
    ],
)
def test_refusals_name_the_cause(gather, pred, options, cause):
    with pytest.raises(InputError, match=cause):
        gather(pred, LEFT, **options)
