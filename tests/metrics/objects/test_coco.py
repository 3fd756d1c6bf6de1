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
from explorer.metrics.boxes.geometry import Boxes
from explorer.metrics.objects.coco import match_coco
from explorer.metrics.objects.ranking import box_ap

REAL_DATA = os.environ.get("EXPLORER_REAL_DATA")
ONE, FAR, NONE = Boxes.of([0, 0, 9, 9]), [50, 50, 59, 59], Boxes.of()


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
