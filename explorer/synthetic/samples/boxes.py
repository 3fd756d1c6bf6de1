"""Twelve scenes with COCO annotations, and three simulated detectors: two results lists and a table."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from explorer.metrics.boxes.geometry import boxes_from_mask
from explorer.synthetic.samples.drawing import HEIGHT, WIDTH
from explorer.synthetic.samples.things import save, save_rows, scene

_CLASSES = ("butterfly", "ladybird", "mushroom", "pear")
# How far corners stray, as a share of the side; the chance of a miss; false detections an image.
_DETECTORS = {"simulated-tight": (0.035, 0.1, 1), "simulated-loose": (0.11, 0.04, 1.5), "simulated-eager": (0.06, 0, 5)}


def write(root: Path) -> None:
    random, images, truths = np.random.default_rng(11), [], list[dict[str, Any]]()
    for number in range(1, 13):
        classes = random.integers(len(_CLASSES), size=random.integers(3, 7)).tolist()
        photo, masks = scene(random, [_CLASSES[each] for each in classes], number, (0.09, 0.21))
        save(root / "images" / f"scene_{number:02d}.jpg", photo, 65)
        images.append({"id": number, "file_name": f"scene_{number:02d}.jpg", "width": WIDTH, "height": HEIGHT})
        for label, mask in zip(classes, masks, strict=True):
            left, top, right, bottom = map(int, boxes_from_mask(mask, inclusive=False, objects="ids").corners[0])
            about = {"id": len(truths) + 1, "image_id": number, "category_id": label + 1}
            truths.append(
                about | {"bbox": [left, top, right - left, bottom - top], "area": int(mask.sum()), "iscrowd": 0}
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(_CLASSES, 1)]
    _save_json(root / "gt" / "annotations.json", {"images": images, "annotations": truths, "categories": categories})
    for method, habits in _DETECTORS.items():
        found = sorted(_detections(random, truths, len(images), *habits))
        if method == "simulated-loose":
            rows = [(f"scene_{image:02d}.jpg", _CLASSES[label - 1], *box, score) for image, label, box, score in found]
            header = ("image", "class", "x", "y", "width", "height", "score")
            save_rows(root / "pred" / method / "detections.csv", [header, *rows])
        else:
            keys = ("image_id", "category_id", "bbox", "score")
            _save_json(root / "pred" / method / "results.json", [dict(zip(keys, each, strict=True)) for each in found])


def _detections(
    random: np.random.Generator, truths: list[dict[str, Any]], images: int, stray: float, misses: float, false: float
) -> Iterator[tuple[int, int, list[float], float]]:
    def near(box: Any, spread: float) -> list[float]:
        corners = np.r_[box[:2], np.add(box[:2], box[2:])] + random.normal(0, spread, 4) * np.tile(box[2:], 2)
        low, high = np.sort(corners.reshape(2, 2).clip(0, [WIDTH, HEIGHT]), axis=0)
        return np.r_[low, high - low].round(1).tolist()

    for truth in truths:
        if random.random() >= misses:
            label = truth["category_id"] if random.random() > 0.06 else truth["category_id"] % len(_CLASSES) + 1
            yield truth["image_id"], label, near(truth["bbox"], stray), round(random.beta(7, 2), 3)
        if random.random() < false / 20:
            yield truth["image_id"], truth["category_id"], near(truth["bbox"], 0.15), round(random.beta(3, 3), 3)
    for image in random.integers(1, images + 1, round(false * images * 0.6)).tolist():
        box = np.r_[random.uniform(0, [WIDTH - 70, HEIGHT - 70]), random.uniform(35, 80, 2)]
        yield image, int(random.integers(len(_CLASSES))) + 1, near(box, 0), round(random.beta(2, 3.5), 3)


def _save_json(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content) + "\n", newline="")
