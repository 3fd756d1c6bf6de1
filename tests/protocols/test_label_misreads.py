"""Label files that could be taken for something else: each is read rightly, warned of or refused."""

import nibabel
import numpy as np
import pytest

import explorer
from explorer import ExplorerWarning, InputError
from tests.protocols.test_labels import nifti, paletted, write
from tests.support import cli, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
BLANK = np.zeros((40, 50), np.uint8)
TWO = BLANK.copy()
TWO[5:20, 5:20], TWO[22:35, 10:40] = 1, 2
MASK, SWAPPED = TWO.clip(0, 1), np.uint8([0, 2, 1])[TWO]
STACK = np.stack([MASK] * 5)


def notices(result):
    return " ".join(each.text for each in result.notices)


@pytest.mark.parametrize(
    ("protocol", "pair", "dice"), [("surgical", (SWAPPED * 85, TWO * 85), 0.5), ("medical", (MASK, MASK * 255), 1)]
)
def test_empty_files_do_not_decide_the_task(tmp_path, protocol, pair, dice):
    write(tmp_path, [(BLANK, BLANK), pair] * 8)
    assert explorer.evaluate(tmp_path, protocol=protocol).summary["dice"][0] == dice


def test_labels_with_a_void_are_no_grey_map():
    scattered = np.random.default_rng(0).choice(np.uint8([0, 1, 2, 255]), (30, 30))
    assert explorer.score(scattered % 255, scattered, "medical", classes="1", measures="dice")["dice"] == 1
    assert explorer.score(np.where(TWO == 2, 255, TWO), TWO == 1, "medical", ignore=255)["dice"] == 1
    assert explorer.score(TWO, TWO == 1, "surgical")["dice"] == 1


def test_a_faint_fringe_is_no_class():
    fringed = MASK * 255
    fringed[4, 5:20] = 11
    assert explorer.score(MASK, fringed, "medical")["dice"] == 1


def test_a_mask_is_a_mask_however_it_is_stored(tmp_path):
    indexed, logits = save(tmp_path / "gt.png", paletted(MASK)), MASK * 8.0 - 4
    for pred, gt in ((MASK * 255.0, MASK * 255.0), (MASK, MASK * np.uint16(65535)), (MASK * 255, indexed)):
        assert explorer.score(pred, gt, "semantic")["miou"] == 1
    assert explorer.score(logits, MASK, "medical", logits=True)["dice"] == 1
    assert explorer.score(STACK, STACK * 255, "medical", task="binary")["dice"] == 1
    other_colour = save(tmp_path / "pred.png", paletted(MASK * 2).convert("RGB"))
    assert explorer.score(other_colour, indexed, "medical")["dice"] == 0


@pytest.mark.parametrize(
    ("pred", "gt", "options", "says"),
    [
        (MASK * 255, TWO, {"protocol": "surgical", "task": "binary"}, "merged into one"),
        (TWO, MASK * 255, {}, "faint greys"),
        (TWO, TWO + 1, {}, r"--relabel-pred \+1"),
        (TWO, TWO * 50, {}, "shares no label"),
        (STACK, STACK * 255, {}, "task=binary"),
        (TWO, np.uint8([0, 1, 3])[TWO], {"classes": "brats", "measures": "dice"}, "check the numbers"),
        (TWO, np.uint8([0, 1, 255])[TWO], {"classes": "voc"}, "--ignore any void"),
        (TWO, TWO, {"protocol": "transunet"}, "--classes synapse"),
    ],
)
def test_a_likely_misreading_gets_a_warning(pred, gt, options, says):
    with pytest.warns(ExplorerWarning, match=says):
        explorer.score(pred, gt, **{"protocol": "semantic"} | options)


@pytest.mark.parametrize("task", ["auto", "binary"])
def test_a_volume_of_probabilities_is_refused(task):
    levels = STACK * 130 + np.random.default_rng(0).integers(0, 120, STACK.shape, np.uint8)
    with pytest.raises(InputError, match="Save"):
        explorer.score(levels, STACK, "medical", task=task)


@pytest.mark.parametrize("step", [255, 85])
def test_a_surgical_prediction_is_cropped_if_it_shows_the_whole_frame(tmp_path, step):
    frame = np.zeros((1080, 1920), np.uint8)
    frame[100:300, 400:600] = step
    half = frame[::2, ::2]
    for pred, gt in ((save(tmp_path / "a.png", frame), frame[28:1052, 320:1600]), (half, frame), (frame, half)):
        assert explorer.score(pred, gt, "surgical")["iou"] == 1


def test_an_ignored_label_is_no_class_even_if_named():
    pred = np.where(np.arange(50) < 10, 0, TWO)
    named = explorer.score(pred, TWO, "semantic", classes={0: "unlabelled", 1: "wall", 2: "sky"}, ignore=0)
    assert named["miou"] == pytest.approx((2 / 3 + 1) / 2)
    assert "background:no" in named.signature
    assert explorer.score(pred, TWO, named.signature) == named
    with pytest.raises(InputError, match="Every class"):
        explorer.score(pred, TWO, "medical", classes="0")


def test_the_files_beside_the_gt_are_named_whether_used_or_not(tmp_path):
    write(tmp_path, [(STACK, STACK)] * 2)
    (tmp_path / "dataset.json").write_text('{"labels": null}')
    (tmp_path / "splits_final.json").write_text('[{"val": ["c0"]}]')
    assert "folds were not used" in notices(explorer.evaluate(tmp_path, protocol="nnunet"))
    (tmp_path / "dataset.json").write_text('{"labels": {"0": "background", "1": "liver"}}')
    result = explorer.evaluate(tmp_path, protocol="medical")
    assert "dataset.json" in notices(result)
    assert result.per_class["name"].tolist() == ["liver"]


def test_a_header_with_two_spacings_gets_a_warning(tmp_path):
    path = nifti(tmp_path / "a.nii", STACK)
    assert "pixdim" not in notices(explorer.score(path, path, "medical"))
    image = nibabel.Nifti1Image(STACK, np.diag([2, 2, 5, 1]))
    image.header["pixdim"][1:4] = 1
    image.to_filename(path)
    with pytest.warns(ExplorerWarning, match="pixdim"):
        explorer.score(path, path, "medical")


def test_instance_ids_scored_as_classes_get_a_warning():
    for name, expected in {"instances": True, "labels": False}.items():
        said = cli("score", explorer.samples(name), "--protocol", "semantic").stderr
        assert ("for instance ids, use --protocol panoptic" in said) == expected
