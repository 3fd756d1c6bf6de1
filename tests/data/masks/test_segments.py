"""COCO's panoptic format, against a plain transcription of panoptic quality."""

import json
import shutil
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image

import explorer
from explorer import InputError
from explorer.evaluation.suggest import suggest_protocol
from tests.support import cli, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
CATEGORIES = [
    {"id": at, "name": name, "isthing": int(at < 3)} for at, name in enumerate(["cat", "dog", "sky", "sea"], 1)
]
MEASURES = ("--protocol", "panoptic", "--measures", "pq,pq_things,pq_stuff")


def scene(seed, wrong=0.25):
    """Each side's ids and segments_info. The ids include a grey, and 0 for void."""
    random = np.random.default_rng(seed)
    cells = np.kron(np.arange(12).reshape(3, 4), np.ones((10, 10), int))
    categories, sides = random.integers(1, 5, 12), []
    for is_gt in (False, True):
        ids = np.r_[0, 0x404040, random.choice(2**24 - 1, 10, replace=False) + 1]
        own = categories if is_gt else np.where(random.random(12) < wrong, random.integers(1, 5, 12), categories)
        infos = [
            {"id": int(ids[at]), "category_id": int(own[at]), "iscrowd": int(is_gt and at == 5)} for at in range(1, 12)
        ]
        sides.append((ids[cells if is_gt else np.roll(cells, 1 + seed, axis=1)], infos))
    return sides


def by_definition(pairs, categories=CATEGORIES):
    sums = defaultdict(lambda: np.zeros(2))  # The matches' IoU, and TP + FP/2 + FN/2.
    for (pred, found), (gt, true) in pairs:
        for each in found:
            mask, kind = pred == each["id"], each["category_id"]
            alike = [other for other in true if other["category_id"] == kind]
            masks = [gt == other["id"] for other in alike if not other["iscrowd"]]
            iou = max([(mask & other).sum() / ((mask & (gt != 0)) | other).sum() for other in masks], default=0)
            excused = np.isin(gt, [0, *(other["id"] for other in alike if other["iscrowd"])])
            if iou > 0.5 or (mask & excused).sum() <= mask.sum() / 2:
                sums[kind] += iou * (iou > 0.5), 0.5
        for each in true:
            sums[each["category_id"]] += 0, 0.5 * (not each["iscrowd"])
    pq = {kind: iou / count for kind, (iou, count) in sums.items() if count}
    things = {each["id"] for each in categories if each["isthing"]}
    return [np.mean([pq[kind] for kind in kinds]) for kinds in (pq, pq.keys() & things, pq.keys() - things)]


def write_side(folder, table, sides, categories=CATEGORIES):
    for index, (ids, _) in enumerate(sides):
        save(folder / f"{index}.png", np.dstack([ids % 256, ids // 256 % 256, ids // 65536]).astype(np.uint8))
    annotations = [{"file_name": f"{at}.png", "segments_info": infos} for at, (_, infos) in enumerate(sides)]
    table.write_text(json.dumps({"annotations": annotations} | ({"categories": categories} if categories else {})))


PAIRS = [scene(seed) for seed in range(4)]
PREDS, TRUTHS = zip(*PAIRS, strict=True)


def write(root, preds=PREDS, truths=TRUTHS):
    write_side(root / "gt", root / "gt/panoptic.json", truths)
    write_side(root / "pred/m", root / "pred/m/results.json", preds, None)
    return root


@pytest.mark.parametrize(
    ("folder", "table", "given"),
    [
        ("a", "a/x.json", "a"),
        ("a", "a.json", "a"),
        ("a", "a.json", "a.json"),
        ("a/png", "a/x.json", "a"),
        ("a", "a/x.json", "a/x.json"),
    ],
)
def test_classes_crowds_and_void_wherever_the_file_lies(tmp_path, folder, table, given):
    write_side(tmp_path / "gt" / folder, tmp_path / "gt" / table, TRUTHS)
    write_side(tmp_path / "pred" / folder, tmp_path / "pred" / table, PREDS, None)
    scores = cli_table("score", "--gt", tmp_path / "gt" / given, "--pred", tmp_path / "pred" / given, *MEASURES)
    assert scores[["pq", "pq_things", "pq_stuff"]].to_numpy()[0] == pytest.approx(by_definition(PAIRS))
    assert "segments:json" in scores["signature"][0]
    assert suggest_protocol(tmp_path / "gt" / given, "any").name == "panoptic"


def test_pairs_in_python_names_and_a_changed_file(tmp_path):
    write(tmp_path)
    running = explorer.Accumulator("panoptic")
    running.update(sorted(tmp_path.glob("pred/m/*.png")), sorted(tmp_path.glob("gt/*.png")))
    assert running.compute()["pq"] == pytest.approx(by_definition(PAIRS)[0])
    assert sorted(explorer.evaluate(tmp_path, protocol="panoptic").per_class["label"]) == ["cat", "dog", "sea", "sky"]
    table = tmp_path / "pred/m/results.json"
    assert (
        explorer.evaluate(tmp_path / "gt/panoptic.json", table, "panoptic").summary["pq"][0] == running.compute()["pq"]
    )
    table.write_text(table.read_text().replace('"category_id": ', '"category_id": 9'))
    assert explorer.evaluate(tmp_path, protocol="panoptic").summary["pq"][0] == 0
    assert explorer.evaluate(tmp_path, protocol="panoptic", segments="ignore").summary["pq"][0] > 0.3


def test_categories_off_by_one(tmp_path):
    lower = [(ids, [each | {"category_id": each["category_id"] - 1} for each in infos]) for ids, infos in PREDS]
    assert "--relabel-pred +1" in cli("score", write(tmp_path, lower), *MEASURES).stderr
    for rule in (("--relabel-pred", "+1"), ("--relabel-gt", "-1")):
        scores = cli_table("score", tmp_path, *MEASURES, *rule)
        assert scores[["pq", "pq_things", "pq_stuff"]].to_numpy()[0] == pytest.approx(by_definition(PAIRS))


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"segments_info"', '"segments"', r"\.png: no JSON file with segments_info.*segments=ignore"),
        ('"1.png"', '"7.png"', r"1\.png: no annotation"),
        ('"1.png"', '"0.png"', "annotation 2 .*twice"),
        (f'"id": {0x404040}', '"id": 5', r"results\.json does not list its segment 4210752"),
        ('"category_id"', '"class"', r"results\.json: annotation 1 .*'category_id' is missing"),
        ('"category_id": 1', '"category_id": 1.5', "not a whole number"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(tmp_path, old, new, says):
    table = write(tmp_path) / "pred/m/results.json"
    table.write_text(table.read_text().replace(old, new))
    with pytest.raises(InputError, match=says):
        explorer.evaluate(tmp_path, protocol="panoptic")


def test_a_file_that_was_not_used_is_warned_of(tmp_path):
    (write(tmp_path) / "gt/panoptic.json").rename(tmp_path / "panoptic_val.json")
    (tmp_path / "pred/m/results.json").unlink()
    assert "warning: GT, 4 files: all instances were scored as one class" in cli("score", tmp_path, *MEASURES).stderr


def test_cocos_own_examples(real_data, tmp_path):
    root = real_data / "coco_panoptic"
    content = json.loads((root / "panoptic_examples.json").read_text())
    shutil.copytree(root / "panoptic_examples", tmp_path / "pred")
    pairs = []
    for annotation in content["annotations"]:
        path, true = tmp_path / "pred" / annotation["file_name"], annotation["segments_info"]
        colours = np.asarray(Image.open(path))
        path.unlink()
        save(path, np.roll(colours, 6, axis=1))
        ids = colours.astype(int) @ [1, 256, 65536]
        annotation["segments_info"] = [
            each | {"category_id": 2} if at % 4 == 0 else each for at, each in enumerate(true)
        ]
        pairs.append(((np.roll(ids, 6, axis=1), annotation["segments_info"]), (ids, true)))
    (tmp_path / "pred.json").write_text(json.dumps(content))
    scores = cli_table("score", "--gt", root / "panoptic_examples", "--pred", tmp_path / "pred", *MEASURES)
    expected = by_definition(pairs, content["categories"])
    assert scores[["pq", "pq_things", "pq_stuff"]].to_numpy()[0] == pytest.approx(expected)
