"""Two sides that number their labels differently: the rules, and the advice that names one."""

import json
import re
import shlex

import numpy as np
import pytest
from PIL import Image

import explorer
from explorer import InputError
from explorer.data.masks.relabelling import Rule
from explorer.evaluation.suggest import suggest_protocol
from tests.support import cli, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
NAMES = ["background", "traffic light", "road", "tree"]
COLOURS = np.uint8([[0, 0, 0], [250, 50, 83], [128, 128, 128], [61, 245, 20]])
CITYSCAPES = np.uint8([7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33])


def scene(seed, classes=4, wrong=0.15):
    """A prediction and its GT, in blocks."""
    random = np.random.default_rng(seed)
    gt = random.integers(0, classes, (12, 16), np.uint8)
    pred = np.where(random.random(gt.shape) < wrong, random.integers(0, classes, gt.shape, np.uint8), gt)
    return [np.kron(side, np.ones((5, 5), np.uint8)) for side in (pred, gt)]


def write(root, pairs):
    for index, (pred, gt) in enumerate(pairs):
        save(root / f"pred/m/{index}.png", pred), save(root / f"gt/{index}.png", gt)
    return root


def paletted(labels, colours=COLOURS):
    image = Image.fromarray(labels)
    image.putpalette(colours.ravel().tolist() + [9] * 756)
    return image


def advice_in(text):
    found = re.search(r"pass (--relabel-\w+ (?:'.*?'|\S+?))(?:[.,](?: |$))", text, re.MULTILINE)
    return shlex.split(found[1]) if found else []


PRED, GT = scene(0)
RIGHT = explorer.score(PRED, GT, "semantic")


@pytest.mark.parametrize(
    ("pred", "gt", "options"),
    [
        (PRED + 1, GT, {"relabel_pred": "-1"}),
        (PRED, GT + 1, {"relabel_gt": -1}),
        (PRED, GT + 1, {"relabel_pred": "+1"}),
        (PRED.astype(int) + 70000, GT, {"relabel_pred": -70000}),
        (PRED * 80, GT, {"relabel_pred": "80=1, 160=2, *=3, 0=0"}),
        (PRED, np.uint8([9, 3, 1, 2])[GT], {"relabel_gt": {9: 0, 3: 1, 1: 2, 2: 3}}),
        (PRED, np.where(GT[::-1] == 1, GT + 10, GT), {"relabel_gt": "0+10=0,11=1,12=2,13=3"}),
        (PRED, CITYSCAPES[GT], {"relabel_gt": "Cityscapes"}),
    ],
)
def test_a_rule_gives_the_clean_score_and_its_signature_does_too(pred, gt, options):
    scores = explorer.score(pred, gt, "semantic", **options)
    assert scores == RIGHT
    assert f"|{min(options)}:" in scores.signature
    assert explorer.Accumulator(scores.signature).update(pred, gt).compute() == RIGHT


def test_void_leaves_the_gt_and_is_a_miss_in_a_prediction(tmp_path):
    void = np.where(GT == 3, 255, GT).astype(np.uint8)
    expected = explorer.score(PRED, void, "semantic", ignore=255)
    assert explorer.score(PRED, GT, "semantic", relabel_gt="3=void") == expected
    assert explorer.score(PRED, (GT + 1) % 4, "semantic", relabel_gt=-1) == expected
    marked = np.where(GT == 3, 255, GT + 1).astype(np.uint8)
    assert explorer.score(PRED, marked, "semantic", relabel_gt=-1, ignore=255) == expected
    assert explorer.score(PRED, save(tmp_path / "a.png", paletted(marked)), "semantic", relabel_gt=-1) == expected
    missed = explorer.score(GT, GT, "semantic", relabel_pred={3: None})
    assert (missed["miou"], missed["accuracy"]) == pytest.approx((0.75, np.mean(GT != 3)))
    with pytest.warns(explorer.ExplorerWarning, match="--ignore goes by the labels after"):
        explorer.score(PRED, GT + 1, "semantic", relabel_gt=-1, ignore=0)


def lines(form, head="", separator="\n"):
    rows = [
        form.format(n=name, i=at, r=r, g=g, b=b)
        for at, (name, (r, g, b)) in enumerate(zip(NAMES, COLOURS.tolist(), strict=True))
    ]
    return head + separator.join(rows) + separator


CLASS_FILES = {
    "labelmap.txt": lines("{n}:{r},{g},{b}::", "# label:color_rgb:parts:actions\n"),
    "label_colors.txt": lines("{r} {g} {b}\t\t{n}", separator="\r\n"),
    "class_dict.csv": lines("{n}, {r}, {g}, {b}", "name, r, g, b\n"),
    "excel.csv": lines("{i};{n};#{r:02X}{g:02X}{b:02X}", "\ufeffMy classes;;\nID;Class Name;Color\n"),
    "tuples.csv": lines('{n},"({r}, {g}, {b})"', "label,rgb\n"),
    "bare.csv": lines("{n},{r},{g},{b}"),
    "numbered.csv": "\n".join(reversed(lines("{i},{n},{r},{g},{b}").splitlines())),
    "snap.label": lines('  {i}  {r} {g} {b}  1  1  1  "{n}"', "# IDX -R- -G- -B- -A-- VIS MSH LABEL\n"),
    "slicer.ctbl": lines("{i} {n} {r} {g} {b} 255"),
}


@pytest.mark.parametrize("name", CLASS_FILES)
def test_a_class_file_turns_colours_into_numbers_and_names_them(tmp_path, name):
    (tmp_path / name).write_bytes(CLASS_FILES[name].encode())
    write(tmp_path, [(PRED, COLOURS[GT]), (PRED, paletted(3 - GT, COLOURS[::-1]))])
    for more in ({}, {"classes": tmp_path / name}, {"relabel_pred": tmp_path / name}):
        result = explorer.evaluate(tmp_path, protocol="semantic", relabel_gt=tmp_path / name, **more)
        assert result.summary["miou"][0] == pytest.approx(RIGHT["miou"])
        assert sorted(result.per_class["name"]) == sorted(NAMES)
    assert "relabel_gt:0=0,128=2,#3df514=3,#fa3253=1|" in result.summary["signature"][0]


@pytest.mark.parametrize(
    "text",
    [
        lines("{n}", "__ignore__\n"),
        lines("{i}: {n}"),
        lines("{n}={i}"),
        lines("{n} {i}"),
        lines("{n}\t{i}", "name\tindex\n"),
    ],
)
def test_a_list_without_colours_names_classes_and_is_no_rule(tmp_path, text):
    (tmp_path / "classes.txt").write_text(text)
    classes = explorer.get_protocol("semantic", classes=tmp_path / "classes.txt").option("classes")
    assert (classes.regions, list(classes.names)) == (((0,), (1,), (2,), (3,)), NAMES)
    with pytest.raises(InputError, match=r"classes\.txt.*--classes"):
        explorer.get_protocol("semantic", relabel_gt=tmp_path / "classes.txt")


def test_a_table_of_old_and_new_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("name,id,trainId\nego,1,255\nroad,7,0\nplate,-1,-1\n")
    (tmp_path / "b.csv").write_text("from;to\n1;void\n7;0\n-1;void\n")
    assert {str(Rule().read(tmp_path / name)) for name in ("a.csv", "b.csv")} == {"-1=void,1=void,7=0"}


def test_colours_that_the_file_lacks_are_warned_of_or_void(tmp_path):
    (tmp_path / "a.txt").write_text(CLASS_FILES["labelmap.txt"].rpartition("tree")[0])
    gt = save(tmp_path / "gt.png", COLOURS[GT])
    with pytest.warns(explorer.ExplorerWarning, match=r",\*=void"):
        explorer.score(PRED, gt, "semantic", relabel_gt=tmp_path / "a.txt")
    expected = explorer.score(PRED, GT, "semantic", relabel_gt="3=void")
    assert explorer.score(PRED, gt, "semantic", relabel_gt=f"{tmp_path / 'a.txt'},*=void") == expected


@pytest.mark.parametrize(
    ("rule", "text", "says"),
    [
        ("1", "", "a shift such as"),
        ("1=2=3", "", "pairs such as"),
        ("1=2,1=3", "", "1 two different"),
        ("missing.txt", "", "missing.txt"),
        ("a.txt", "\n# Nothing\n", "lists no classes"),
        ("a.txt", "0 0 0 sky\n300 0 0 road\n", "line 2.*no colour"),
        ("a.txt", "0 0 0 sky\n9 9 8 car\n1 2 road\n", "line 3"),
        ("a.txt", "1 2 3 sky\n1 2 3 road\n", "#010203 two different"),
    ],
)
def test_a_wrong_rule_is_refused(tmp_path, monkeypatch, rule, text, says):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=says):
        explorer.get_protocol("semantic", relabel_gt=rule)


def swapped(labels, first, second):
    return np.where(labels == first, second, np.where(labels == second, first, labels)).astype(np.uint8)


MISMATCHES = {
    "+1": (4, lambda pred, gt: (pred, gt + 1)),
    "-1": (4, lambda pred, gt: (pred + 1, gt)),
    "cityscapes": (19, lambda pred, gt: (pred, CITYSCAPES[gt])),
    "cityscapes ": (19, lambda pred, gt: (CITYSCAPES[pred], gt)),
    "bgr": (4, lambda pred, gt: (COLOURS[pred, ::-1], COLOURS[gt])),
    "2=3,3=2": (14, lambda pred, gt: (swapped(pred, 2, 3), gt)),
    "3=4": (4, lambda pred, gt: (pred, swapped(gt, 3, 4))),
    "128=2,#3df514=3,#fa3253=1": (4, lambda pred, gt: (pred, COLOURS[gt])),
    "0=1,1=0": (2, lambda pred, gt: (1 - pred, gt)),
    "1=5,2=1,3=2,4=3,5=4": (6, lambda pred, gt: (np.uint8([0, 2, 3, 4, 5, 1])[pred], gt)),
}


@pytest.mark.parametrize("rule", MISMATCHES)
def test_the_advised_rule_mends_the_score_and_is_never_applied(tmp_path, rule):
    classes, spoil = MISMATCHES[rule]
    pairs = [scene(seed, classes) for seed in range(3)]
    right = explorer.Accumulator("semantic").update(*map(list, zip(*pairs, strict=True))).compute()
    assert not right.notices
    arguments = (write(tmp_path, [spoil(*pair) for pair in pairs]), "--protocol", "semantic")
    said = cli("score", *arguments).stderr
    assert advice_in(said)[1] == rule.strip()
    assert "panoptic" not in said
    assert advice_in(cli("score", *arguments).stderr) == advice_in(cli("check", *arguments).stderr) == advice_in(said)
    assert cli_table("score", *arguments)["miou"][0] < 0.9 * right["miou"]
    assert cli_table("score", *arguments, *advice_in(said))["miou"][0] == pytest.approx(right["miou"])
    assert "warning" not in cli("score", *arguments, *advice_in(said)).stderr


def test_arrays_get_the_advice_too_and_a_weak_model_none():
    with pytest.warns(explorer.ExplorerWarning, match="--relabel-pred 1=2,2=1"):
        explorer.Accumulator("semantic").update(swapped(PRED, 1, 2), GT).compute()
    weak = scene(1, 10, wrong=0.65)
    with pytest.warns(explorer.ExplorerWarning, match=r"--relabel-pred \+1"):
        explorer.score(weak[0], weak[1] + 1, "semantic")
    honest = [scene(seed, classes, wrong) for seed, classes in enumerate([2, 3, 5, 20] * 3) for wrong in (0.6, 1)]
    honest += [(0 * GT, GT), (np.where(GT == 1, 2, GT), GT), (np.where(GT == 1, 7, GT), GT)]
    for pair in honest:
        assert not any("numbering" in each.text for each in explorer.score(*pair, "semantic").notices)


def test_no_shift_is_advised_that_would_lose_the_background():
    pred, gt = scene(2, 20, wrong=0)
    rule = advice_in(" ".join(map(str, explorer.score(pred + (pred > 0), gt, "semantic").notices)))[1]
    assert explorer.score(pred + (pred > 0), gt, "semantic", relabel_pred=rule)["miou"] == 1


def test_a_scene_with_every_class_is_not_taken_for_instances(tmp_path):
    pred, gt = scene(0, 19)
    assert suggest_protocol(write(tmp_path / "a", [(pred, gt)])).name == "semantic"
    stripes = np.uint16([1000, 2000, 65535]).repeat(4)[:, None].repeat(16, axis=1)
    assert suggest_protocol(write(tmp_path / "b", [(PRED, stripes * (stripes < 9999))])).name == "panoptic"


def coco(root, true, predicted, names=None):
    """One image with a row of boxes."""
    boxes = [{"image_id": 1, "bbox": [30 * at, 5, 20, 20]} for at in range(len(true))]
    content = {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "categories": [{"id": each, "name": f"class {each}"} for each in names or sorted(set(true))],
        "annotations": [box | {"category_id": each} for box, each in zip(boxes, true, strict=True)],
    }
    (root / "gt.json").write_text(json.dumps(content))
    found = [box | {"category_id": each, "score": 0.9} for box, each in zip(boxes, predicted, strict=True)]
    (root / "pred.json").write_text(json.dumps(found))
    return "score", "--gt", root / "gt.json", "--pred", root / "pred.json", "--protocol", "coco"


@pytest.mark.parametrize(
    ("true", "predicted", "rule"),
    [
        ([1, 2, 3], [0, 1, 2], "+1"),
        ([0, 1, 2], [1, 2, 3], "-1"),
        ([1, 13, 90], [0, 11, 79], "coco80"),
        ([1, 2, 3], [2, 1, 3], "1=2,2=1"),
    ],
)
def test_categories_of_boxes(tmp_path, true, predicted, rule):
    arguments = coco(tmp_path, true, predicted, range(91))
    assert advice_in(cli(*arguments).stderr) == ["--relabel-pred", rule]
    assert cli_table(*arguments, "--relabel-pred", rule)["box_ap"][0] == pytest.approx(1)
    rows = np.array([[30 * at, 5, 30 * at + 20, 25] for at in range(3)])
    sides = np.column_stack([rows, np.ones(3), predicted]), np.column_stack([rows, true])
    assert advice_in(" ".join(map(str, explorer.score(*sides, "coco").notices))) == ["--relabel-pred", rule]
    assert explorer.score(*sides, "coco", relabel_pred=rule)["box_ap"] == pytest.approx(1)


def test_the_categories_of_true_boxes_keep_their_names(tmp_path):
    arguments = coco(tmp_path, [1, 2, 3], [0, 1, 7])
    table = cli_table(*arguments, "--relabel-gt", "1=0,2=1,*=void", "--per-class").dropna(subset="box_ap")
    assert dict(zip(table["label"], table["box_ap"], strict=True)) == pytest.approx({"class 1": 1, "class 2": 1})
    assert "--relabel-pred +1" in cli(*coco(tmp_path, [1], [0])).stderr


def test_categories_of_instances():
    ids = np.arange(1, 7).repeat(4)[None].repeat(4, axis=0)
    gt, pred = (ids % 3 + 2) * 1000 + ids, (ids % 3 + 1) * 1000 + 7 - ids
    with pytest.warns(explorer.ExplorerWarning, match=r"--relabel-pred \+1"):
        assert explorer.score(pred, gt, "panoptic", divisor=1000)["pq"] == 0
    for options in ({"relabel_pred": 1}, {"relabel_gt": -1}, {"relabel_gt": "2=1,3=2,4=void"}):
        assert explorer.score(pred, gt, "panoptic", divisor=1000, **options)["pq"] == 1
    assert explorer.score(pred, gt, "panoptic", divisor=1000, relabel_pred="1=2,2=3,3=void")["pq"] == pytest.approx(
        2 / 3
    )


def test_each_preset_says_what_it_assumes(tmp_path):
    write(tmp_path, [(np.where(GT == 1, 2, GT).astype(np.uint8), GT)])
    core = {}
    for preset in ("brats2023", "brats-nnunet"):
        result = explorer.evaluate(tmp_path, protocol="medical", measures="dice", classes=preset)
        assert any(f"{preset} assume" in each.text and "oedema" in each.text for each in result.notices)
        core[preset] = result.per_class.set_index("name")["dice"]["tumour core"]
    enhancing, necrosis = np.sum(GT == 3), np.sum(GT == 1)
    assert core["brats2023"] == pytest.approx(2 * enhancing / (2 * enhancing + necrosis))


@pytest.mark.parametrize("way", ["bilinear", "bicubic", "smaller", "volume", "in the GT"])
def test_classes_that_interpolation_invented_are_warned_of(way):
    from scipy.ndimage import zoom

    gt = np.zeros((96, 128), np.uint8)
    gt[16:48, 16:56], gt[56:88, 64:112] = 5, 12
    resized = {
        "bilinear": Image.fromarray(gt[::4, ::4]).resize((128, 96), Image.Resampling.BILINEAR),
        "bicubic": Image.fromarray(gt[::2, ::2]).resize((128, 96), Image.Resampling.BICUBIC),
        "smaller": Image.fromarray(gt.repeat(3, 0).repeat(3, 1)).resize((128, 96), Image.Resampling.BILINEAR),
    }
    pred = np.asarray(resized.get(way, resized["bilinear"]))
    if way == "volume":
        gt = np.stack([gt] * 6)
        pred = zoom(gt[:, ::2, ::2], (1, 2, 2), order=1)
    with pytest.warns(explorer.ExplorerWarning, match="interpolated"):
        explorer.score(*((gt, pred) if way == "in the GT" else (pred, gt)), "semantic")


def test_true_thin_layers_and_noise_are_not_taken_for_interpolation():
    rings = np.digitize(np.hypot(*np.mgrid[-40:40, -40:40]), [30, 28, 26]).astype(np.uint8)
    noise = np.random.default_rng(0).integers(0, 20, GT.shape)
    for pair in ((np.roll(rings, 1, axis=1), rings), (noise, GT), (PRED, GT)):
        assert not any("interpolated" in each.text for each in explorer.score(*pair, "semantic").notices)


def test_a_shift_is_found_although_the_model_fills_the_unlabelled_pixels_with_its_first_class(tmp_path):
    truths = [scene(seed, 8)[1] for seed in range(4)]
    root = write(tmp_path, [(gt.clip(1) - 1, gt * (np.arange(80) > 30).astype("u1")) for gt in truths])
    for file in root.glob("pred/m/*.png"):
        save(file, np.asarray(Image.open(file)) * (np.arange(80) > 30).astype("u1"))
    advice = advice_in(cli("score", root, "--protocol", "semantic").stderr)
    assert advice == ["--relabel-gt", "-1"]
    assert cli_table("score", root, "--protocol", "semantic", *advice).miou[0] == 1


def test_a_rule_leaves_the_account_of_a_palette_s_void_true(tmp_path):
    root = write(tmp_path, [(PRED, paletted(np.where(np.eye(*GT.shape), np.uint8(255), GT)))])
    result = explorer.evaluate(root, protocol="semantic", relabel_gt="9=11")
    assert "void index 255" in result.methods_text()
    assert not any("--relabel-gt" in each.text for each in result.notices)


def test_a_rule_that_leaves_no_pixel_is_named():
    with pytest.raises(explorer.InputError, match="no pixel is left after --relabel-gt"):
        explorer.score(PRED, GT + 100, "semantic", relabel_gt="cityscapes")


@pytest.mark.parametrize(("classes", "is_told"), [("a=1,b=2", True), ("none=0,a=1", False)])
def test_classes_without_the_background_say_so(tmp_path, classes, is_told):
    result = explorer.evaluate(write(tmp_path, [(PRED, GT)]), protocol="semantic", classes=classes)
    assert any("background is not scored" in each.text for each in result.notices) == is_told
