import contextlib
import copy
import io
import json
import warnings
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from pycocotools import mask as masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import explorer
from explorer.data.boxes import sources as box_sources
from explorer.errors import InputError
from tests.support import cli, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.errors.ExplorerWarning")


def coco_files(seed=0, images=14):
    """Crowds, tied scores, empty images, polygons, and ids in another order than the names."""
    random, truths, found = np.random.default_rng(seed), [], []
    ids = random.permutation(images * 3)[:images].tolist()

    def record(image, label, box):
        x, y, width, height = box = box.clip(1).round(1).tolist()
        outline = [[x, y, x + width, y, x + width, y + height, x + width / 3, y + height]]
        return {"image_id": image, "category_id": int(label), "bbox": box, "segmentation": outline}

    for image in ids[1:]:
        for label in random.integers(1, 4, random.integers(1, 6)):
            box = np.r_[random.uniform(0, 80, 2), random.uniform(8, 120, 2)]
            more = {"id": len(truths) + 1, "iscrowd": int(random.random() < 0.15), "area": box[2] * box[3] * 0.8}
            truths.append(record(image, label, box) | more)
            for _ in range(random.integers(4)):
                guess = record(image, label if random.random() < 0.8 else 4, box + random.normal(0, 4, 4))
                found.append(guess | {"score": round(random.random(), 1)})
    found.append(record(ids[0], 1, np.array([5.0, 5, 30, 30])) | {"score": 0.9})
    listed = [{"id": each, "file_name": f"p{at}.jpg", "height": 200, "width": 210} for at, each in enumerate(ids)]
    categories = [{"id": at, "name": name} for at, name in enumerate(("cat", "dog", "eel", "fox"), 1)]
    return {"images": listed, "annotations": truths, "categories": categories}, found


def run_lengths(polygons):
    runs = masks.merge(masks.frPyObjects(polygons, 200, 210))
    return {"size": runs["size"], "counts": runs["counts"].decode()}


def scored(folder, gt, pred, protocol="coco", **options):
    paths = []
    for name, content in (("gt", gt), ("pred", pred)):
        paths.append(folder / f"{name}.{'csv' if isinstance(content, str) else 'json'}")
        paths[-1].write_text(content if isinstance(content, str) else json.dumps(content))
    return explorer.evaluate(paths[0], {"A": paths[1]}, protocol, **{"cache": False, "jobs": 1} | options)


def cocoeval(gt, found, kind):
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = copy.deepcopy(gt) | {"info": {}}
        truth.createIndex()
        run = COCOeval(truth, truth.loadRes(copy.deepcopy(found)), kind)
        run.evaluate(), run.accumulate(), run.summarize()
    return run


@pytest.mark.parametrize("kind", ["bbox", "segm"])
def test_files_score_as_in_cocoeval(tmp_path, kind):
    gt, found = coco_files()
    for each in found if kind == "segm" else ():
        each["segmentation"] = run_lengths(each["segmentation"])
        del each["bbox"]
    theirs, localisation = cocoeval(gt, found, kind), {"bbox": "box", "segm": "mask"}[kind]
    ours = scored(tmp_path, gt, found, localisation=localisation)
    assert ours.summary.loc[0, ["box_ap", "box_ap50", "box_ap75"]].tolist() == pytest.approx(
        theirs.stats[:3], abs=1e-12
    )
    classes = ours.per_class.set_index("label")["box_ap"]
    assert classes[["cat", "dog", "eel"]].tolist() == pytest.approx(
        theirs.eval["precision"][:, :, :3, 0, 2].mean((0, 1))
    )
    assert np.isnan(classes["fox"])
    for area, expected in zip(("small", "medium", "large"), theirs.stats[3:6], strict=True):
        ap = scored(tmp_path, gt, found, localisation=localisation, area=area).summary.loc[0, "box_ap"]
        assert ap == pytest.approx(np.nan if expected < 0 else expected, abs=1e-12, nan_ok=True)


def test_a_detected_mask_is_sized_by_its_pixels_though_it_has_a_box(tmp_path):
    gt, found = coco_files()
    for each in found:
        each["segmentation"] = run_lengths(each["segmentation"])
    by_box = cocoeval(gt, found, "segm").stats[4]
    by_mask = cocoeval(gt, [{k: v for k, v in each.items() if k != "bbox"} for each in found], "segm").stats[4]
    assert abs(by_box - by_mask) > 1e-3
    ours = scored(tmp_path, gt, found, localisation="mask", area="medium")
    assert ours.summary.loc[0, "box_ap"] == pytest.approx(by_mask, abs=1e-12)


def test_every_form_of_the_same_detections_scores_alike(tmp_path):
    gt, found = coco_files(1)
    names = {each["id"]: each["file_name"] for each in gt["images"]}
    classes = {each["id"]: each["name"] for each in gt["categories"]}
    rows = [(each["image_id"], each["category_id"], *each["bbox"], each["score"]) for each in found]
    forms = [
        "image_id,category_id,x,y,w,h,score\n" + "".join(",".join(map(str, row)) + "\n" for row in rows),
        "Detections\nFile name;Class;xmin;ymin;xmax;ymax;Confidence\n"
        + "".join(
            f"val/{names[i]};{classes[c].upper()};" + f"{x};{y};{x + w:.1f};{y + h:.1f};{s}\n".replace(".", ",")
            for i, c, x, y, w, h, s in rows
        ),
        [each | {"image_id": names[each["image_id"]][:-4]} for each in found],
        {
            "images": [{"id": 41 - key, "file_name": name} for key, name in names.items()],
            "categories": [{"id": 5 - key, "name": name} for key, name in classes.items()],
            "annotations": [e | {"image_id": 41 - e["image_id"], "category_id": 5 - e["category_id"]} for e in found],
        },
    ]
    expected = cocoeval(gt, found, "bbox").stats[0]
    results = [scored(tmp_path, gt, form) for form in forms]
    assert [each.summary.loc[0, "box_ap"] for each in results] == pytest.approx([expected] * 4, abs=1e-12)
    assert sum("joined by" in notice.text for notice in results[-1].notices) == 2


def test_ids_and_numeric_names_are_never_mixed(tmp_path):
    images = [{"id": at, "file_name": f"{at + 1}.jpg"} for at in range(3)]
    gt = {"images": images, "annotations": [{"image_id": at, "bbox": [20 * at, 0, 9, 9]} for at in range(3)]}
    found = [each | {"score": 0.5} for each in gt["annotations"][1:]]
    for pred in (found, "image,x,y,w,h\n2,20,0,9,9\n3,40,0,9,9\n"):
        result = scored(tmp_path, gt, pred, measures="object_recall,object_precision")
        assert result.per_image["object_recall"].tolist() == [0, 1, 1]
        assert result.summary.loc[0, "object_precision"] == 1


def test_kvasirs_own_file_of_boxes(tmp_path):
    box = {"label": "polyp", "xmin": 0, "ymin": 0, "xmax": 1, "ymax": 9}
    truth = {name: {"height": 20, "width": 20, "bbox": boxes} for name, boxes in (("a", [box]), ("b", []))}
    found = "image,x1,y1,x2,y2,score\na.jpg,0,0,3,9,0.5\nb.jpg,0,0,3,9,0.9\n"  # IoU 0.5 with inclusive corners.
    assert scored(tmp_path, truth, found, "kvasir-detection").summary.loc[0, "box_ap"] == pytest.approx(0.5 * 6 / 11)
    truth["b"]["bbox"] = [box | {"xmax": None}]
    with pytest.raises(InputError, match="image 'b': its xmax is None"):
        scored(tmp_path, truth, found, "kvasir-detection")


def test_a_table_beside_masks_is_read_only_if_it_holds_boxes(tmp_path):
    for side in ("gt", "pred/A"):
        save(tmp_path / side / "a.png", np.pad(np.ones((9, 9), bool), 4))
    (table := tmp_path / "pred/A/scores.csv").write_text("image,id,score\na,1,0.9\n")
    done = cli("score", tmp_path, "--protocol", "coco")
    assert "1.0000" in done.stdout and "scores.csv holds no boxes" in done.stderr
    save(tmp_path / "pred/A/a.png", np.pad(np.full((9, 9), 7, np.uint8), 4))
    assert "instance ids" in cli("score", tmp_path, "--protocol", "coco").stderr
    table.write_text("image,x1,y1,x2,y2\na,9,9,1,1\n")
    assert "line 2: the box has a negative width" in cli("score", tmp_path, "--protocol", "coco").stderr


@pytest.mark.parametrize(
    ("true_heading", "heading", "warning"),
    [
        ("kind", "score", "nothing was read under kind"),
        ("class", "certainty", "nothing was read under certainty"),
        ("score", "class", "may be swapped"),
        ("class", "score", ""),
    ],
)
def test_columns_that_would_be_lost_are_named(tmp_path, true_heading, heading, warning):
    result = scored(tmp_path, *(f"image,x1,y1,x2,y2,{each}\na,0,0,9,9,1\n" for each in (true_heading, heading)))
    assert [warning in str(each) for each in result.notices if each.warning] == [True] * bool(warning)


def test_mappings_of_boxes_score_as_rows_do():
    pred = {"boxes": np.array([[0, 0, 9, 9], [20, 0, 29, 9]]), "scores": [0.5, 0.9], "labels": np.array([1.0, 2.0])}
    gt = {"boxes": [[0, 0, 9, 9], [20, 0, 29, 9]], "labels": [1, 3]}
    assert explorer.score(pred, gt, "coco")["box_ap"] == 0.5
    with pytest.raises(InputError, match="prediction first"):
        explorer.score([[0, 0, 9, 9, 1]], [[0, 0, 9, 9, 0.5, 1]], "coco")


def test_kvasir_counts_corners_inclusively_and_never_falls_back():
    def ap(pred, gt, protocol="kvasir-detection"):
        return explorer.score(pred, gt, protocol, measures="box_ap50,box_ap")

    # 2×2 in 2×4 pixels is IoU 0.5, which passes 6 of 11 thresholds. Exclusive corners make it 1/3.
    assert dict(ap([[0, 0, 1, 1, 0.9]], [[0, 0, 1, 3]])) == {"box_ap50": 1, "box_ap": pytest.approx(6 / 11)}
    assert ap([[0, 0, 1, 1, 0.9]], [[0, 0, 1, 3]], "coco")["box_ap50"] == 0
    twins, both_on_first = [[0, 0, 20, 20], [2, 0, 22, 20]], [[0, 0, 20, 20, 0.9], [0, 0, 20, 20, 0.8]]
    assert (ap(both_on_first, twins)["box_ap50"], ap(both_on_first, twins, "coco")["box_ap50"]) == (0.5, 1)


def centre(box):
    return (box[:2] + box[2:4]) / 2


def shared(a, b):
    return np.prod((np.minimum(a[2:4], b[2:4]) - np.maximum(a[:2], b[:2])).clip(0))


HITS = {
    "box": lambda a, b: shared(a, b) / (shared(a, a) + shared(b, b) - shared(a, b)) >= 0.3,
    "ior": lambda a, b: shared(a, b) / shared(b, b) >= 0.3,
    "centre": lambda a, b: np.linalg.norm(centre(a) - centre(b)) <= 6,
    "point-in-box": lambda a, b: (b[:2] <= centre(a)).all() and (centre(a) <= b[2:]).all(),
}


@pytest.mark.parametrize("localisation", HITS)
def test_hungarian_finds_as_many_matches_as_brute_force(localisation):
    random, counts = np.random.default_rng(2), set()
    for _ in range(25):
        pred, gt = (np.tile(random.uniform(0, 18, (4, 2)), 2) + np.r_[0, 0, random.uniform(9, 16, 2)] for _ in range(2))
        pred = np.column_stack([pred, random.random(4)])
        hits = np.array([[HITS[localisation](a, b) and a[4] >= 0.2 for b in gt] for a in pred])
        best = max(hits[range(4), order].sum() for order in permutations(range(4)))
        options = {"localisation": localisation, "overlap": 0.3, "distance": 6, "min_score": 0.2, "beta": 2}
        found = {
            matching: explorer.score(pred, gt, "coco", matching=matching, measures="object_recall,object_f", **options)
            for matching in ("hungarian", "greedy", "overlap", "voc")
        }
        assert found["hungarian"]["object_recall"] == best / 4
        assert found["hungarian"]["object_f"] == pytest.approx(5 * best / (16 + (pred[:, 4] >= 0.2).sum()))
        assert all((best > 0) / 4 <= each["object_recall"] <= best / 4 for each in found.values())
        counts.add(best)
    assert len(counts) > 2


def test_masks_become_boxes_and_a_point_must_lie_on_the_mask(tmp_path):
    gt, pred = np.zeros((2, 40, 50), np.uint8)
    gt[5:25, 5:25], gt[9:21, 9:21], gt[30:36, 30:44] = 255, 0, 255
    pred[5:25, 5:25], pred[30:36, 30:44], pred[0:3, 40:48] = 200, 150, 250
    save(tmp_path / "gt" / "a_mask.png", gt)
    save(tmp_path / "pred" / "map" / "a.png", pred)
    for method, name, head, start in (("table", "all.csv", "image,", "a.jpg,"), ("each", "a.csv", "", "")):
        (tmp_path / "pred" / method).mkdir()
        rows = [
            head + "xmin,ymin,xmax,ymax,score",
            *(start + row for row in ("5,5,24,24,.8", "30,30,43,35,.6", "40,0,47,2,1")),
        ]
        (tmp_path / "pred" / method / name).write_text("\n".join(rows))
    summary = explorer.evaluate(tmp_path, protocol="kvasir-detection").summary
    assert summary["box_ap"].tolist() == pytest.approx([2 / 3] * 3)
    for localisation, recall in {"point-in-box": 1, "point-in-mask": 0.5, "mask": 0.5}.items():
        options = {"localisation": localisation, "overlap": 0.7, "measures": "object_recall"}
        for matching in ("greedy", "hungarian"):
            assert explorer.score(pred, gt, "coco", matching=matching, **options)["object_recall"] == recall


@pytest.mark.parametrize("masks_are", ["gt", "pred"])
def test_a_false_detection_on_an_empty_image_counts_when_only_one_side_has_classes(tmp_path, masks_are):
    rows = {"gt": {"a": "polyp,2,2,9,9,1", "b": ""}, "pred": {"a": "polyp,2,2,9,9,.6", "b": "polyp,2,2,9,9,.9"}}
    for side, files in rows.items():
        (tmp_path / side).mkdir()
        for name, row in files.items():
            if side == masks_are:
                level = round(255 * float(row.split(",")[-1] or 0))
                save(tmp_path / side / f"{name}.png", np.pad(np.full((8, 8), level, np.uint8), 2))
            else:
                (tmp_path / side / f"{name}.csv").write_text(f"class_name,xmin,ymin,xmax,ymax,score\n{row}")
    assert explorer.evaluate(tmp_path, protocol="kvasir-detection").summary.loc[0, "box_ap"] == 0.5


def test_a_table_without_sizes_has_empty_images_and_froc_counts_them(tmp_path):
    gt = "image,x1,y1,x2,y2\na,0,0,9,9\na,20,0,29,9\nb,,,,\n"
    pred = "image,x1,y1,x2,y2,score\na,0,0,9,9,.9\nb,0,0,9,9,.8\nb,0,0,9,9,.7\na,20,0,29,9,.6\nc,0,0,9,9,1\n"
    result = scored(tmp_path, gt, pred, measures="froc")
    # The second object is found at one false detection an image.
    assert result.summary.loc[0, "froc"] == pytest.approx((3 * 0.5 + 4) / 7)
    assert result.curves()["false_per_image"].tolist() == [0, 0.5, 1, 1]
    assert result.by_size()["size"].tolist() == ["empty", "unknown"]
    assert any(notice.warning and "the GT lacks" in notice.text for notice in result.notices)
    for nothing in ([], "image,x1,y1,x2,y2\n"):
        assert scored(tmp_path, gt, nothing).summary.loc[0, "box_ap"] == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bbox": [1, 2, 3]}, r"record 3 \(image_id \d+\): its bbox is \[1, 2, 3\]"),
        ({"bbox": [1, 2, -3, 4]}, "record 3 .* negative width"),
        ({"bbox": [1, 2, "3", 4]}, "record 3 .* four finite numbers"),
        ({"score": float("nan")}, "record 3 .* score is nan"),
        ({"image_id": None}, "record 3 .* image_id is None"),
        ({"bbox": None, "segmentation": {"size": [200, 210], "counts": [5]}}, "record 3 .* do not fill"),
    ],
)
def test_a_malformed_record_is_named(tmp_path, change, message):
    gt, found = coco_files()
    found[2] |= change
    with pytest.raises(InputError, match=f"pred.json, {message}"):
        scored(tmp_path, gt, found)


@pytest.mark.parametrize(
    ("pred", "options", "message"),
    [
        ("image,x1,y1,x2,y2\np1,9,9,3,3\n", {}, "line 2: the box has a negative"),
        ("image,x1,y1,x2,y2\nq,1,1,3,3\n", {}, "none of its images is in the GT"),
        ("image,x1,y1,x2,y2\np1,1,1,3,3\n", {}, "no class.*--classes ignore"),
        ("image,class,x1,y1,x2,y2\np1,owl,1,1,3,3\n", {}, "none of its classes"),
        ([], {"measures": "accuracy"}, "no true negatives"),
        ([], {"measures": "auc"}, "froc takes its place"),
        ([], {"localisation": "centre"}, "distance=10"),
        ([], {"localisation": "point-in-box"}, "box_ap50 is AP at an overlap"),
    ],
)
def test_refusals_say_why(tmp_path, pred, options, message):
    with pytest.raises(InputError, match=message):
        scored(tmp_path, coco_files()[0], pred, **options)


def test_damaged_files_are_scored_or_refused(tmp_path):
    random, outcomes = np.random.default_rng(0), set()
    junk = [
        None,
        True,
        -1,
        0,
        1e308,
        10**400,
        0.5,
        "",
        "x",
        "\ud800",
        [],
        [[]],
        [[1, 2]],
        {},
        {"size": 1},
        [1, 2, 3, 4],
    ]
    table = "image,class,x1,y1,x2,y2,score,crowd\np1,cat,1,2,30,40,0.5,0\np0,dog,5,6,70,80,0.9,\n"
    for turn in range(450):
        sides = list(coco_files(images=2))
        if turn % 3:
            holder, key = sides, random.integers(2)
            while isinstance(inner := holder[key], list | dict) and inner and random.random() < 0.85:
                holder, key = (
                    inner,
                    list(inner if isinstance(inner, dict) else range(len(inner)))[random.integers(len(inner))],
                )
            holder[key] = copy.deepcopy(junk[random.integers(len(junk))])
            sides = [[each] if isinstance(each, str) else each for each in sides]
        else:
            at = random.integers(len(table))
            sides[turn % 2] = (
                table[:at] + random.choice([*',;"\n-e/', "\0", "1e9", ""]) + table[at + random.integers(4) :]
            )
        try:
            localisation = random.choice(["box", "box", "mask", "point-in-mask"]).item()
            _ = scored(tmp_path, *sides, localisation=localisation, measures="box_ap,froc,object_f").summary
            outcomes.add("scored")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"scored", "refused"}


def test_a_file_is_parsed_once_and_the_cache_follows_it(tmp_path, monkeypatch):
    read, real = [], box_sources.read_box_json
    monkeypatch.setattr(box_sources, "read_box_json", lambda path, *more: read.append(path.name) or real(path, *more))
    gt, found = coco_files()
    first = scored(tmp_path, gt, found, cache=True, jobs=2)
    again = explorer.evaluate(tmp_path / "gt.json", {"A": tmp_path / "pred.json"}, "coco")
    assert read == ["gt.json", "pred.json"]
    pd.testing.assert_frame_equal(first.per_image, again.per_image)
    fewer = scored(tmp_path, gt, found[::2], cache=True).summary.loc[0, "box_ap"]
    assert fewer == pytest.approx(cocoeval(gt, found[::2], "bbox").stats[0])


def test_real_annotations(real_data):
    row = cli_table("score", real_data / "coco_val100", "--protocol", "coco").iloc[0]
    assert row[["box_ap", "box_ap50", "box_ap75"]].tolist() == pytest.approx([0.503647, 0.696973, 0.571667], abs=5e-7)
    gt, found = (
        json.loads(next((real_data / "coco_voc100" / side).rglob("*.json")).read_text()) for side in ("gt", "pred")
    )
    for part, name, key in (("images", "file_name", "image_id"), ("categories", "name", "category_id")):
        ids = {each[name]: each["id"] for each in gt[part]}
        theirs = {each["id"]: ids[each[name]] for each in found[part]}
        found["annotations"] = [each | {key: theirs[each[key]]} for each in found["annotations"]]
    done = cli("score", real_data / "coco_voc100", "--protocol", "coco", "--format", "csv")
    assert "joined by file name" in done.stderr
    expected = cocoeval(gt, found["annotations"], "bbox").stats[0]
    assert pd.read_csv(io.StringIO(done.stdout))["box_ap"][0] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("classes", "options", "warns"),
    [
        ("aaaa", {"max_detections": 3}, True),
        ("aaaa", {"max_detections": 3, "matching": "hungarian"}, True),
        ("aabb", {"max_detections": 3, "classes": "ignore"}, True),
        ("aabb", {"max_detections": 3}, False),
        ("aaaa", {"max_detections": 4}, False),
        ("aaaa", {"max_detections": "none"}, False),
    ],
)
def test_detections_that_the_cap_drops_are_warned_of(classes, options, warns):
    gt = {"boxes": [[20 * at, 0, 20 * at + 10, 10] for at in range(4)], "labels": list(classes)}
    pred = gt | {"scores": [0.9, 0.8, 0.7, 0.6]}
    running = explorer.Accumulator("coco", **options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        running.update(pred, gt)
        for scores in (running.compute(), explorer.score(pred, gt, "coco", **options)):
            assert (scores["box_ap"] < 0.8) == warns
    assert sum("max_detections=none" in str(each.message) for each in caught) == 2 * warns
