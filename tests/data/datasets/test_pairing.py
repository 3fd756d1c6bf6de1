import unicodedata
from pathlib import Path

import pytest

import explorer
from explorer import InputError, get_protocol
from explorer.data.datasets.layout import name_methods
from explorer.evaluation.inputs import open_inputs


def touch(root, **folders):
    for folder, names in folders.items():
        for name in names.split():
            (root / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (root / folder / name).touch()
    return root


def pairs(root, preds=None, **options):
    (dataset,) = open_inputs(root, preds, protocol=get_protocol(**options))
    return {case.name: [path and path.name for path in case.preds.values()] for case in dataset.cases}


@pytest.mark.parametrize(
    ("gt", "pred", "expected"),
    [
        ("1.png 10.png 2.png", "10.JPG 1.bmp 2.npy", {"1": "1.bmp", "2": "2.npy", "10": "10.JPG"}),
        ("a_mask.png b_mask.png", "a_RC.png b_RC.png", {"a": "a_RC.png", "b": "b_RC.png"}),
        ("a_mask.png", "a_sal_fuse.png", {"a": "a_sal_fuse.png"}),
        ("gt1.png gt2.png", "out1.png out2.png", {"1": "out1.png", "2": "out2.png"}),
        (
            "8_mid_mask.nii.gz 9_mid_mask.nii.gz",
            "8_pre_mask_r.nii.gz 9_pre_mask_r.nii.gz",
            {"8": "8_pre_mask_r.nii.gz", "9": "9_pre_mask_r.nii.gz"},
        ),
        (
            "1.png 2.png 3.png",
            "1_u2.png 2_u2.png 3_u2.png curve.png",
            {"1": "1_u2.png", "2": "2_u2.png", "3": "3_u2.png"},
        ),
        ("a.png b.png", "a.png b.png a_edge.png b_edge.png", {"a": "a.png", "b": "b.png"}),
        ("v1/0.png v2/0.png", "v1/0.bmp v2/0.png", {"v1/0": "0.bmp", "v2/0": "0.png"}),
        ("x/a.png y/b.png", "a.png b.png", {"x/a": "a.png", "y/b": "b.png"}),
        ("a.png ._a.png __MACOSX/b.png .git/c.png notes.txt", "a.png", {"a": "a.png"}),
        (
            "café.png b.png",
            unicodedata.normalize("NFD", "b.png café.bmp"),
            {"b": "b.png", "café": unicodedata.normalize("NFD", "café.bmp")},
        ),
        ("ref.png", "output.png", {"ref": "output.png"}),
    ],
)
def test_pairing_by_stem(gt, pred, expected, tmp_path):
    assert pairs(touch(tmp_path, gt=gt, pred=pred)) == {name: [file] for name, file in expected.items()}


@pytest.mark.parametrize(
    ("gt", "pred", "message"),
    [
        ("img1.png img2.png", "img11.png img12.png", "no file name matches"),
        ("cat_1.png dog_1.png", "cat_2.png dog_2.png", "no file name matches"),
        ("a.png b.png", "a.png a.bmp b.png", "two candidates"),
        ("a.png b.png", "a_X.png a_Y.png b_X.png b_Y.png", r"2 candidates.*\*_X\.png"),
        ("a.png b.png", "a_X.png a_Y.png b_X.png", "2 candidates"),
        ("a.png b.png c.png", "a.png", "no prediction for b, c"),
        ("a.png", "readme.txt", "no image files"),
    ],
)
def test_refusals(gt, pred, message, tmp_path):
    with pytest.raises(InputError, match=message):
        open_inputs(touch(tmp_path, gt=gt, pred=pred))


def test_missing_predictions(tmp_path):
    touch(tmp_path, gt="a.png b.png", pred="A/a.png A/b.png B/a.png")
    assert pairs(tmp_path, missing="skip") == {"a": ["a.png", "a.png"]}
    assert pairs(tmp_path, missing="empty")["b"] == ["b.png", None]


@pytest.mark.parametrize("masks", ["1.png 2.png", "1_mask.png 2_mask.png"])
def test_photos_beside_masks(masks, tmp_path):
    (dataset,) = open_inputs(touch(tmp_path, gt=f"1.jpg 2.jpg {masks}", pred="1.png 2.png"))
    assert [(case.gt.suffix, case.image.name) for case in dataset.cases] == [(".png", "1.jpg"), (".png", "2.jpg")]
    assert "2 pictures (1, 2) taken for photos" in dataset.notices[-1].text


def test_a_method_without_a_readable_file_is_not_dropped_in_silence(tmp_path):
    (dataset,) = open_inputs(touch(tmp_path, gt="a.png", pred="A/a.png B/a.exr"))
    assert [notice.warning and "pred/B" in notice.text for notice in dataset.notices] == [True]


def test_sub_folders_are_groups_and_a_link_to_a_parent_ends(tmp_path):
    touch(tmp_path, GT="p1/a.png p2/a.png", pred="net/p1/a.png net/p2/a.png")
    (tmp_path / "GT/p1/up").symlink_to(tmp_path / "GT")
    (dataset,) = open_inputs(tmp_path)
    assert (dataset.methods, [case.group for case in dataset.cases]) == (("net",), ["p1", "p2"])


def test_brackets_in_a_folder_name_are_no_pattern(tmp_path):
    root = touch(tmp_path / "run [1]", gt="a.png b.png", pred="a_x.png b_x.png a_y.png b_y.png")
    assert pairs(root / "gt", preds=[root / "pred/*_y.png"]) == {"a": ["a_y.png"], "b": ["b_y.png"]}


def test_method_names(tmp_path):
    touch(tmp_path, **{"A/set": "a.png", "B/set": "a.png", "lr=0.1": "a.png"})
    specs = [f"{tmp_path}/A/set", f"{tmp_path}/B/set", f"{tmp_path}/lr=0.1", "maps/*_DCL.png", "=1+1=x", "UNet++=y"]
    methods = name_methods(specs)
    assert list(methods) == ["A/set", "B/set", "lr=0.1", "DCL", "=1+1", "UNet++"]
    assert methods["=1+1"] == Path("x")
    with pytest.raises(InputError, match="Two methods"):
        name_methods(["A=x", "A=y"])


@pytest.mark.parametrize(
    ("gt", "pattern", "pred", "expected"),
    [
        (
            "v1/masks/0.png v1/frames/0.png v2/masks/0.png",
            "*/masks/*.png",
            "v1/0.bmp v2/0.tif",
            {"v1/0": ["0.bmp"], "v2/0": ["0.tif"]},
        ),
        (
            "c.1/seg.nii.gz c.1/scan.nii.gz c.2/seg.nii.gz",
            "c*/seg.nii.gz",
            "c.1.nii.gz c.2.nii",
            {"c.1": ["c.1.nii.gz"], "c.2": ["c.2.nii"]},
        ),
    ],
)
def test_what_a_glob_spells_out_does_not_count_in_pairing(tmp_path, gt, pattern, pred, expected):
    touch(tmp_path, gt=gt, pred=pred)
    assert pairs(tmp_path / "gt" / pattern, {"A": tmp_path / "pred"}) == expected


def test_two_candidates_are_each_offered_as_a_glob(tmp_path):
    for name in ("a.nii.gz", "a.npz"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=r"\*\.nii\.gz' or .*\*\.npz'"):
        explorer.evaluate(tmp_path, {"A": tmp_path})
