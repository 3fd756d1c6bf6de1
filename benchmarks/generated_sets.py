"""Generated data sets in the forms of COCO, Cityscapes and an abdominal challenge. The one method is called A."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.volumes import SPACING, organs

_HEIGHT, _WIDTH, _CATEGORIES = 480, 640, 80
_DISTINCT = 10  # Pictures. Decoding and scoring take as long on copies.
Fields = Callable[[list[float], bool], dict]
"""From a box, and whether it is a true one, to the fields that place its record."""


def _folders(root: Path) -> tuple[Path, Path]:
    for folder in (both := (root / "gt", root / "pred" / "A")):
        folder.mkdir(parents=True)
    return both


def _detections(count: int) -> Iterator[tuple[list, list]]:
    """Each image's true boxes with their classes, and 100 detections with scores too. Three lie on each true box."""
    random = np.random.default_rng(0)
    for _ in range(count):
        boxes = np.hstack([random.uniform(0, 350, (100, 2)), random.uniform(15, 130, (100, 2))])
        labels, true = random.integers(1, _CATEGORIES + 1, 100), int(random.integers(1, 15))
        labels[:true] = random.choice(labels[:3], true)
        truths = list(zip(boxes[:true].round(2).tolist(), labels[:true].tolist(), strict=True))
        about = np.arange(3 * true) % true
        boxes[: 3 * true], labels[: 3 * true] = boxes[about] + random.normal(0, 3, (3 * true, 4)), labels[about]
        scores = random.random(100) ** np.where(np.arange(100) < true, 0.3, 4)
        yield truths, list(zip(abs(boxes).round(2).tolist(), labels.tolist(), scores.round(3).tolist(), strict=True))


def _image_records(count: int) -> list[dict]:
    return [
        {"id": each, "file_name": f"{each}.jpg", "height": _HEIGHT, "width": _WIDTH} for each in range(1, count + 1)
    ]


def _write_coco(root: Path, count: int, fields: Fields) -> None:
    (gt, pred), annotations = _folders(root), []
    with (pred / "results.json").open("w") as file:
        for image, (truths, detections) in enumerate(_detections(count), 1):
            for box, label in truths:
                more = {"id": len(annotations) + 1, "area": box[2] * box[3], "iscrowd": 0}
                annotations.append({"image_id": image, "category_id": label} | fields(box, True) | more)
            found = [
                {"image_id": image, "category_id": label} | fields(box, False) | {"score": score}
                for box, label, score in detections
            ]
            file.write(",["[image == 1] + json.dumps(found)[1:-1] + "]" * (image == count))
    categories = [{"id": each, "name": f"class {each}"} for each in range(1, _CATEGORIES + 1)]
    content = {"info": {}, "images": _image_records(count), "annotations": annotations, "categories": categories}
    (gt / "truth.json").write_text(json.dumps(content))


def write_boxes(root: Path, count: int) -> None:
    _write_coco(root, count, lambda box, _: {"bbox": box})


def write_classes(root: Path, rows: int, methods: str) -> tuple[Path, dict[str, Path]]:
    """A table of three true classes, and one of probabilities for each letter of `methods`."""
    import pandas as pd
    from scipy.special import softmax

    random, names = np.random.default_rng(0), pd.Index([f"image{row}" for row in range(rows)], name="image")
    true, preds = random.integers(3, size=rows), {name: root / f"{name}.csv" for name in methods}
    pd.DataFrame({"label": true}, names).to_csv(root / "gt.csv")
    for path in preds.values():
        scores = softmax(2 * np.eye(3)[true] + random.standard_normal((rows, 3)), axis=1)
        pd.DataFrame(scores, names, ["p_0", "p_1", "p_2"]).to_csv(path)
    return root / "gt.csv", preds


def write_box_table(path: Path, count: int) -> None:
    with path.open("w") as file:
        print("image,x,y,width,height,class,score", file=file)
        for image, (_, detections) in enumerate(_detections(count), 1):
            file.writelines(f"{image}.jpg,{','.join(map(str, (*box, *rest)))}\n" for box, *rest in detections)


def write_masks(root: Path, count: int) -> None:
    """An ellipse in each box: a polygon in the GT, and run lengths in the results, as COCO has them."""
    from pycocotools import mask as masks

    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = (1 + np.column_stack([np.cos(angles), np.sin(angles)])) / 2

    def fields(box: list[float], is_true: bool) -> dict:
        polygons = [(box[:2] + circle * box[2:]).round(2).ravel().tolist()]
        if is_true:
            return {"bbox": box, "segmentation": polygons}
        (runs,) = masks.frPyObjects(polygons, _HEIGHT, _WIDTH)
        return {"segmentation": runs | {"counts": runs["counts"].decode()}}

    _write_coco(root, count, fields)


def _cells(seed: int, shape: tuple[int, int], count: int, stray: float) -> np.ndarray:
    """Each pixel's nearest of some points, numbered from 0. The points stray by about so many pixels."""
    from scipy.ndimage import distance_transform_edt

    points = np.random.default_rng(seed).uniform(0, shape, (count, 2))
    points = (points + np.random.default_rng(seed + 1).normal(0, stray, points.shape)).clip(0, np.subtract(shape, 1))
    numbers = np.zeros(shape, np.uint8)
    numbers[tuple(points.astype(int).T)] = np.arange(1, count + 1)
    return numbers[tuple(distance_transform_edt(numbers == 0, return_distances=False, return_indices=True))] - 1


def _save_or_link(folder: Path, image: int, draw: Callable[[int], np.ndarray]) -> None:
    if image <= _DISTINCT:
        Image.fromarray(draw(image)).save(folder / f"{image}.png")
    else:
        (folder / f"{image}.png").hardlink_to(folder / f"{image % _DISTINCT or _DISTINCT}.png")


def write_panoptic(root: Path, count: int) -> None:
    """Twelve segments a picture, of which the prediction gives the first a wrong class."""
    colours = np.random.default_rng(0).integers(1, 256, (12, 3), np.uint8)
    ids = (colours @ [1, 256, 65536]).tolist()
    categories = [{"id": each, "name": f"class {each}", "isthing": int(each <= 80)} for each in range(1, 134)]
    for folder, stray in zip(_folders(root), (0, 12), strict=True):
        cells = [_cells(seed, (_HEIGHT, _WIDTH), 12, stray) for seed in range(_DISTINCT)]
        areas, annotations = [np.bincount(each.ravel()).tolist() for each in cells], []
        for image in range(1, count + 1):
            _save_or_link(folder, image, lambda image, cells=cells: colours[cells[image % _DISTINCT]])
            labels = np.random.default_rng(image).choice(133, 12, replace=False) + 1
            labels[0] = 1 if stray else labels[0]
            rows = zip(ids, labels.tolist(), areas[image % _DISTINCT], strict=True)
            segments = [{"id": a, "category_id": b, "area": c, "iscrowd": 0} for a, b, c in rows]
            annotations.append({"image_id": image, "file_name": f"{image}.png", "segments_info": segments})
        content = {"images": _image_records(count), "annotations": annotations, "categories": categories}
        (folder / "segments.json").write_text(json.dumps(content))


def write_semantic(root: Path, count: int) -> None:
    """Sixty regions of 19 classes at 1024×2048. The GT's first three are void."""
    for folder, stray in zip(_folders(root), (0, 12), strict=True):
        labels = np.arange(60, dtype=np.uint8) % 19
        labels[:3] = 0 if stray else 255
        for image in range(1, count + 1):
            _save_or_link(folder, image, lambda seed, a=labels, b=stray: a[_cells(seed, (1024, 2048), 60, b)])


def write_volumes(root: Path, count: int) -> None:
    import nibabel

    for folder, error in zip(_folders(root), (0, 2), strict=True):
        for case in range(count):
            nibabel.Nifti1Image(organs(case, error), np.diag([*SPACING, 1])).to_filename(folder / f"{case}.nii.gz")
