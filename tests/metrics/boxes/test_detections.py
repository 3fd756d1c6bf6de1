import copy
import json
import os
from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask as masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from explorer.errors import InputError
from explorer.metrics.boxes.geometry import Boxes, box_iou, boxes_from_mask
from explorer.metrics.boxes.matching import KVASIR_THRESHOLDS, match_boxes
from explorer.metrics.objects.coco import match_coco
from explorer.metrics.objects.ranking import box_ap, class_ap, detection_curve, froc, rank

REAL_DATA = os.environ.get("EXPLORER_REAL_DATA")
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


def coco_files(seed):
    """Triangles of all sizes with crowds and tied scores, as polygons, run lengths and compressed strings."""
    rng, true, found = np.random.default_rng(seed), [], []
    for image in range(1, 9):
        for _ in range(rng.integers(0, 7)):
            box = np.r_[rng.integers(0, 60, 2), rng.integers(8, rng.choice([30, 190]), 2)]
            for side in [true] + [found] * rng.integers(0, 4):
                x, y, w, h = (box + (side is found) * rng.integers(0, 7, 4)).tolist()
                outline = [[x, y, x + w, y, x, y + h]]
                packed = masks.frPyObjects(outline, 256, 260)[0]
                record = {"image_id": image, "category_id": int(rng.integers(1, 3)), "bbox": [x, y, w, h]}
                if side is found:
                    packed["counts"] = packed["counts"].decode()
                    found.append(record | {"segmentation": packed, "score": round(rng.random(), 1)})
                    continue
                if crowd := rng.random() < 0.2:
                    outline = {"size": [256, 260], "counts": [256 * x, 256 * w, 256 * (260 - x - w)]}
                true.append(
                    record | {"id": len(true) + 1, "segmentation": outline, "iscrowd": crowd, "area": w * h / 2}
                )
    images = [{"id": image, "height": 256, "width": 260} for image in range(1, 9)]
    return {"images": images, "annotations": true, "categories": [{"id": 1}, {"id": 2}]}, found


def our_summary(dataset, results, iou_type):
    def boxes(records, image):
        records = [each for each in records if each["image_id"] == image["id"]]
        return Boxes.of(
            [each["bbox"] for each in records],
            layout="xywh",
            classes=[each["category_id"] for each in records],
            scores=[each.get("score", 1) for each in records],
            crowd=[each.get("iscrowd", 0) for each in records],
            areas=[each.get("area", np.nan) for each in records],
            segmentations=[each.get("segmentation") for each in records],
            shape=(image["height"], image["width"]),
        )

    images = sorted(dataset["images"], key=lambda image: image["id"])
    pairs = [(boxes(results, image), boxes(dataset["annotations"], image)) for image in images]
    sizes = ("all", "small", "medium", "large")
    whole, *by_size = ([match_coco(*pair, iou_type=iou_type, size=size) for pair in pairs] for size in sizes)
    return [box_ap(whole, iou=iou) for iou in (None, 0.5, 0.75)] + [box_ap(each) for each in by_size]


def cocoeval_summary(dataset, results, iou_type):
    truth = COCO()
    truth.dataset = copy.deepcopy(dataset)
    truth.createIndex()
    # With a box present, pycocotools would take a mask's area from it.
    results = [{k: v for k, v in each.items() if k != "bbox" or iou_type == "bbox"} for each in results]
    evaluation = COCOeval(truth, truth.loadRes(copy.deepcopy(results)), iou_type)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return np.where(evaluation.stats[:6] < 0, np.nan, evaluation.stats[:6])


@pytest.mark.parametrize("iou_type", ["bbox", "segm"])
@pytest.mark.parametrize("seed", range(4))
def test_coco_equals_cocoeval_and_prints_nothing(seed, iou_type, capfd):
    files = coco_files(seed)
    ours = our_summary(*files, iou_type)
    assert capfd.readouterr().out == ""
    assert ours == pytest.approx(cocoeval_summary(*files, iou_type), abs=1e-12, nan_ok=True)


def test_coco_ignores_detections_beyond_the_limit():
    pred = Boxes.of([[0, 0, 9, 9], FAR], scores=[0.1, 0.9])
    assert [box_ap([match_coco(pred, ONE, max_detections=limit)]) for limit in (1, 2)] == [0, 0.5]


@pytest.mark.skipif(not REAL_DATA, reason="EXPLORER_REAL_DATA is not set")
def test_coco_val100_is_reproduced():
    root = Path(REAL_DATA) / "coco_val100"
    files = [json.loads(next(root.glob(pattern)).read_text()) for pattern in ("gt/*.json", "pred/*/*.json")]
    ours = our_summary(*files, "bbox")
    assert ours[:3] == pytest.approx([0.503647, 0.696973, 0.571667], abs=1e-6)
    assert ours == pytest.approx(cocoeval_summary(*files, "bbox"), abs=1e-12)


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


@pytest.mark.parametrize(
    "segmentation",
    [
        None,
        {"size": [9, 9], "counts": [3, 4]},
        {"size": [9, 9], "counts": "34"},
        {"size": [9, 9], "counts": "é"},
        {"counts": [81]},
        [[0, 0, 5, 5, 9]],
        [0, 0, 5, 5, 9, 0],
        [[0, 0, 5, 5, 1e12, 0]],
        [["a", "b"]],
    ],
)
def test_a_malformed_segmentation_is_named(segmentation):
    with pytest.raises(InputError, match="Detection 1 of 1"):
        match_coco(Boxes.of(FAR, segmentations=[segmentation], shape=(9, 9)), NONE, iou_type="segm")


def test_reductions_refuse_what_was_not_matched():
    with pytest.raises(InputError, match=r"not matched at IoU 0\.25"):
        box_ap([match_coco(ONE, ONE)], iou=0.25)
    with pytest.raises(InputError, match="different conventions"):
        box_ap([match_coco(ONE, ONE), match_boxes(ONE, ONE)])
    with pytest.raises(InputError, match="weights"):
        box_ap([match_boxes(ONE, ONE)], weights=[1, 1])
