import numpy as np
import pytest

from explorer.errors import InputError
from explorer.metrics.boxes.geometry import Boxes, box_iou, boxes_from_mask
from explorer.metrics.boxes.matching import KVASIR_THRESHOLDS, match_boxes
from explorer.metrics.objects.coco import match_coco
from explorer.metrics.objects.ranking import box_ap, class_ap, detection_curve, froc, rank

ONE, FAR, NONE = Boxes.of([0, 0, 9, 9]), [50, 50, 59, 59], Boxes.of()


def random_images(seed, count=6):
    rng, images = np.random.default_rng(seed), []
    for _ in range(count):
        sides = []
        for size in (rng.integers(0, 9), rng.integers(0, 5)):
            boxes = np.hstack([rng.integers(0, 6, (size, 2)), rng.integers(3, 9, (size, 2))])
            sides.append(Boxes.of(boxes, layout="xywh", classes=rng.choice(["a", "b"], size), scores=rng.random(size)))
        images.append(sides)
    return images


def pixel_iou(*boxes):
    left, right = ({(x, y) for x in range(a, c + 1) for y in range(b, d + 1)} for a, b, c, d in np.int64(boxes))
    return len(left & right) / len(left | right)


def plain_ap(images, name, threshold):
    found = [
        (p.scores[i], n, p.corners[i]) for n, (p, _) in enumerate(images) for i in np.flatnonzero(p.classes == name)
    ]
    taken, hits = set(), []
    for _, image, box in sorted(found, key=lambda each: -each[0]):
        gt = images[image][1]
        ious = [pixel_iou(box, other) for other in gt.corners[gt.classes == name]] or [0]
        hits.append(max(ious) >= threshold and (image, np.argmax(ious)) not in taken)
        if hits[-1]:
            taken.add((image, np.argmax(ious)))
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return sum(precision[k:].max() for k in np.flatnonzero(hits)) / sum((g.classes == name).sum() for _, g in images)


@pytest.mark.parametrize("seed", range(6))
def test_kvasir_ap_follows_its_definition(seed):
    images = random_images(seed)
    evidence = [match_boxes(*image) for image in images]
    expected = np.array([[plain_ap(images, name, iou) for name in "ab"] for iou in KVASIR_THRESHOLDS])
    assert class_ap(evidence) == pytest.approx(expected.mean(axis=0), abs=1e-12)
    scores = [box_ap(evidence, iou=iou) for iou in (None, 0.25, 0.5, 0.75)]
    assert scores == pytest.approx([expected.mean(), *expected[::5].mean(axis=1)], abs=1e-12)


@pytest.mark.parametrize("match", [match_boxes, match_coco])
@pytest.mark.parametrize("score", [box_ap, froc])
def test_a_weight_is_a_number_of_copies(match, score):
    evidence = [match(*image) for image in random_images(0, 10)]
    weights = np.random.default_rng(0).multinomial(10, np.full(10, 0.1), (2, 33))  # More than one batch of lanes.
    expected = [score([evidence[k] for k in np.repeat(range(10), row)]) for row in weights.reshape(-1, 10)]
    assert score(rank(evidence), weights=weights) == pytest.approx(np.reshape(expected, (2, -1)), abs=1e-12)
    assert score(evidence, weights=weights / 8) == pytest.approx(score(evidence, weights=weights), abs=1e-12)


def test_only_coco_falls_back_on_a_second_box():
    gt, pred = Boxes.of([[0, 0, 10, 10], [2, 0, 12, 10]]), Boxes.of([[0, 0, 10, 10]] * 2, scores=[0.8, 0.9])
    assert match_boxes(pred, gt).at(0).pairs.tolist() == [[1, 0]]
    assert match_coco(pred, gt).at(0).pairs.tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("match", [match_boxes, match_coco])
def test_the_score_slider(match):
    gt = Boxes.of([[20, 20, 29, 29], [0, 0, 9, 9], [70, 70, 80, 80]], crowd=[True, False, False])
    evidence = match(Boxes.of([FAR, [0, 0, 9, 9], [20, 20, 29, 29]], scores=[0.9, 0.5, 0.3]), gt)
    views = [[each.tolist() for each in vars(evidence.at(score)).values()] for score in (0.6, 0.5, 0)]
    assert views == [[[], [0], [], [1, 2]], [[[1, 1]], [0], [], [2]], [[[1, 1]], [0], [2], [2]]]
    assert evidence.iou.tolist() == [0, 1, 1]


def test_froc_interpolates_and_counts_images_without_boxes():
    gt = Boxes.of([[0, 0, 9, 9], [20, 20, 29, 29], [30, 30, 39, 39], [70, 70, 79, 79]])
    pred = Boxes.of([*gt.corners[:3], FAR], scores=[0.9, 0.5, 0.1, 0.5])
    evidence = [match_boxes(pred, gt), match_boxes(NONE, NONE)]
    curve = detection_curve(evidence)
    assert (curve.false_per_image.tolist(), curve.recall.tolist()) == ([0, 0.5, 0.5], [0.25, 0.5, 0.75])
    assert curve.precision == pytest.approx([1, 2 / 3, 3 / 4])
    assert froc(evidence) == pytest.approx((0.3125 + 0.375 + 5 * 0.75) / 7)


@pytest.mark.parametrize("match", [match_boxes, match_coco])
@pytest.mark.parametrize("score", [box_ap, froc])
def test_empty_images(match, score):
    scores = [score([match(*pair)]) for pair in ((ONE, ONE), (NONE, ONE), (ONE, NONE), (NONE, NONE))]
    assert scores == pytest.approx([1, 0, np.nan, np.nan], nan_ok=True)


def test_a_mask_gives_one_tight_box_per_component():
    levels = np.zeros((6, 8), np.uint8)
    levels[0, 1], levels[1, 2], levels[3:5, 4:8] = 255, 153, 153
    boxes = boxes_from_mask(levels > 127, probability=levels)
    assert boxes.corners.tolist() == [[1, 0, 2, 1], [4, 3, 7, 4]]
    assert boxes.scores == pytest.approx([0.8, 0.6])
    assert boxes_from_mask(levels > 127, inclusive=False).corners[1].tolist() == [4, 3, 8, 5]
    assert len(boxes_from_mask(levels > 255, probability=levels)) == 0
    half = Boxes.of([0, 0, 4, 9])
    assert (box_iou(half, ONE), box_iou(half, ONE, inclusive=False)) == (0.5, 4 / 9)


@pytest.mark.parametrize(
    ("boxes", "options", "cause"),
    [
        ([FAR, [5, 5, 1, 9]], {}, "Box 2 of 2.*negative width"),
        ([[0, 0, np.nan, 1]], {}, "Box 1 of 1.*finite"),
        ([FAR, FAR], {"scores": [1, None]}, "Box 2 of 2.*score"),
        ([FAR, [1, 2]], {}, "do not form an array"),
        ([[1, 2, 3]], {}, "four numbers"),
        ([FAR], {"classes": ["a", "b"]}, "classes"),
    ],
)
def test_a_malformed_box_is_named(boxes, options, cause):
    with pytest.raises(InputError, match=cause):
        Boxes.of(boxes, **options)


def test_reductions_refuse_what_was_not_matched():
    with pytest.raises(InputError, match=r"not matched at IoU 0\.25"):
        box_ap([match_coco(ONE, ONE)], iou=0.25)
    with pytest.raises(InputError, match="different conventions"):
        box_ap([match_coco(ONE, ONE), match_boxes(ONE, ONE)])
    with pytest.raises(InputError, match="weights"):
        box_ap([match_boxes(ONE, ONE)], weights=[1, 1])
