"""A folder with a mask for each class scores as the label map does."""

import shutil
from itertools import product

import nibabel
import numpy as np
import pytest

import explorer
from explorer import InputError
from tests.support import cli, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
ORGANS = {"liver": 1, "spleen": 2, "kidney_left": 3}
CLASSES = "liver=1,spleen=2,Kidney left=3"
MEDICAL = ("--protocol", "medical", "--measures", "dice,hd95")


def volume(seed):
    labels = np.zeros((14, 12, 10), np.uint8)
    for label in ORGANS.values():
        labels[4 * label - 3 : 4 * label, 1 + seed : 6 + label + seed, 2:8] = label
    return labels


def nifti(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.Nifti1Image(values.astype(np.uint8), np.diag([1, 2, 3, 1])).to_filename(path)


LAYOUTS = {
    "maps": lambda folder, case, labels: nifti(folder / f"{case}.nii.gz", labels),
    "maps in folders": lambda folder, case, labels: nifti(folder / case / "seg.nii.gz", labels),
    "files": lambda folder, case, labels: [
        nifti(folder / case / f"{n}.nii.gz", labels == v) for n, v in ORGANS.items()
    ],
    "named after the case": lambda folder, case, labels: [
        nifti(folder / case / f"{case}_{n}.nii.gz", labels == v) for n, v in ORGANS.items()
    ],
    "numbers": lambda folder, case, labels: [nifti(folder / case / f"0{v}.nii", labels == v) for v in ORGANS.values()],
    "beside a scan": lambda folder, case, labels: [
        nifti(folder / case / "ct.nii.gz", labels * 40),
        save(folder / case / "segmentations/preview.png", labels[0]),
        *(nifti(folder / case / f"segmentations/{n.upper()}.nii", 255 * (labels == v)) for n, v in ORGANS.items()),
    ],
}


def write(root, gt="files", pred="files"):
    for case in (0, 1):
        LAYOUTS[gt](root / "gt", f"case{case}", volume(case))
        LAYOUTS[pred](root / "pred/m", f"case{case}", volume(2 * case + 1))
    return root


@pytest.mark.parametrize(
    ("gt", "pred", "named"),
    [
        ("files", "files", False),
        ("beside a scan", "files", False),
        ("named after the case", "files", False),
        ("numbers", "maps", False),
        ("maps", "files", True),
        ("files", "maps", True),
        ("maps in folders", "beside a scan", True),
        ("files", "numbers", True),
    ],
)
def test_either_side_or_both(tmp_path, gt, pred, named):
    expected = cli_table("score", write(tmp_path / "a", "maps", "maps"), *MEDICAL)
    root = write(tmp_path / "b", gt, pred)
    table = cli_table("score", root, *MEDICAL, "--class-files", *(["--classes", CLASSES] if named else []))
    again = cli_table("score", root, "--protocol", table["signature"][0])
    assert again.equals(table)
    assert table[["n", "dice", "hd95"]].to_numpy() == pytest.approx(expected[["n", "dice", "hd95"]].to_numpy())


def test_one_case_in_python_and_in_an_accumulator(tmp_path):
    write(tmp_path)
    expected = explorer.score(volume(1), volume(0), "medical", spacing=(1, 2, 3))
    pred, gt = tmp_path / "pred/m/case0", tmp_path / "gt/case0"
    assert explorer.score(pred, gt, "medical", class_files=True) == pytest.approx(expected)
    running = explorer.Accumulator("medical", class_files=True, classes=CLASSES)
    assert running.update(volume(1), gt).compute() == pytest.approx(expected)
    result = explorer.evaluate(gt, {"m": pred}, "medical", class_files=True)
    assert (result.summary["n"][0], sorted(result.per_class["name"])) == (1, sorted(ORGANS))
    with pytest.raises(InputError, match="--classes liver=1"):
        explorer.score(volume(1), gt, "medical", class_files=True)


def test_classes_may_overlap(tmp_path):
    masks = np.random.default_rng(0).random((2, 3, 20, 30)) < 0.5
    for side, own in zip(("pred/m", "gt"), masks, strict=True):
        for name, mask in zip("abc", own, strict=True):
            save(tmp_path / side / f"case/{name}.png", mask)
    table = explorer.evaluate(tmp_path, protocol="medical", measures="dice,hd95", class_files=True).per_class
    for row, (pred, gt) in enumerate(zip(*masks, strict=True)):
        assert table["dice"][row] == pytest.approx(2 * (pred & gt).sum() / (pred.sum() + gt.sum()))
        assert table["hd95"][row] == pytest.approx(explorer.score(pred, gt, "medical")["hd95"])
    joined = explorer.evaluate(tmp_path, protocol="medical", class_files=True, classes="a=1,b=2,either=1+2")
    pred, gt = masks[:, :2].any(axis=1)
    assert joined.per_class["dice"][2] == pytest.approx(2 * (pred & gt).sum() / (pred.sum() + gt.sum()))
    with pytest.raises(InputError, match="overlap"):
        explorer.evaluate(tmp_path, protocol="semantic", class_files=True)


def test_a_changed_missing_or_wrong_file(tmp_path):
    arguments = ("score", write(tmp_path), *MEDICAL, "--class-files")
    before, spleen = cli_table(*arguments)["dice"][0], tmp_path / "pred/m/case0/spleen.nii.gz"
    nifti(spleen, 0 * volume(0))
    emptied = cli_table(*arguments)["dice"][0]
    assert emptied < before
    spleen.unlink()
    assert cli_table(*arguments)["dice"][0] == emptied
    assert "warning: m, 1 prediction (case0): it has no file for spleen" in cli(*arguments).stderr
    nifti(spleen, volume(0))
    assert "spleen.nii.gz: it holds several values" in cli(*arguments).stderr
    shutil.rmtree(spleen.parent)
    assert "no prediction for case0" in cli(*arguments).stderr


@pytest.mark.parametrize("name", ["{case}/{case}_{organ}", "{case}-{organ}", "{organ}/{case}"])
def test_names_that_differ_only_in_an_organ_are_pointed_out(tmp_path, name):
    for side, case, organ in product(("gt", "pred/m"), ("s1", "s2"), ORGANS):
        nifti(tmp_path / side / f"{name.format(case=case, organ=organ)}.nii", volume(0) == ORGANS[organ])
    assert "--class-files" in cli("score", tmp_path, *MEDICAL).stderr


def test_numbers_in_names_are_not_taken_for_cases(tmp_path):
    for side, case, organ in product(("gt", "pred/m"), "12", ("liver", "spleen")):
        nifti(tmp_path / "pooled" / side / f"{organ}_00{case}.nii", volume(0) == 1)
        nifti(tmp_path / "folders" / side / case / f"{organ}_1.nii", volume(0) == ORGANS[organ])
    assert "--class-files" not in cli("score", tmp_path / "pooled", *MEDICAL).stderr
    table = cli_table("score", tmp_path / "folders", *MEDICAL, "--class-files", "--per-class")
    assert list(table["name"]) == ["liver_1", "spleen_1"]


def test_folders_that_look_like_it_are_pointed_out(tmp_path):
    write(tmp_path / "a"), write(tmp_path / "b", "maps")
    one_case = ("--gt", tmp_path / "a/gt/case0", "--pred", tmp_path / "a/pred/m/case0")
    for source in ([tmp_path / "a"], [tmp_path / "b"], one_case):
        assert "--class-files" in cli("score", *source, *MEDICAL).stderr
    for side in ("gt", "pred/m"):
        for name in ("cat/frame0", "cat/frame1", "dog/frame0", "dog/frame1", "dog/liver_1"):
            save(tmp_path / "c" / side / f"{name}.png", volume(0)[1])
    assert "--class-files" not in cli("score", tmp_path / "c", *MEDICAL).stderr


@pytest.mark.parametrize("pred", ["example_seg_fast.nii.gz", "example_seg_fast"])
def test_totalsegmentator(real_data, pred):
    root = real_data / "totalseg"
    options = {"measures": "dice", "classes": root / "label_numbers.json", "class_files": "." not in pred}
    result = explorer.evaluate(root / "example_seg.nii.gz", {"fast": root / pred}, "medical", **options)
    organs = result.per_class.set_index("name")["dice"].dropna()
    assert (len(organs), round(organs["liver"], 6), round(result.summary["dice"][0], 6)) == (41, 0.981355, 0.901996)


@pytest.mark.parametrize(
    ("gt", "pred", "cropped", "says"),
    [
        ("files", "files", "gt/*/*", "part of a prediction's grid"),
        ("files", "maps", "gt/*/*", "part of a prediction's grid"),
        ("maps", "files", "gt/*", "part of a prediction's grid"),
        ("files", "files", "gt/*/liver*", "differ in extent"),
        ("files", "files", "gt/*/kidney*", "differ in extent"),
        ("maps", "files", "pred/m/*/*", "part of the GT's grid"),
    ],
)
def test_cropped_masks_are_placed_by_their_headers(tmp_path, gt, pred, cropped, says):
    arguments = ("score", write(tmp_path, gt, pred), *MEDICAL, "--class-files", "--classes", CLASSES)
    expected = cli_table(*arguments)
    for file in tmp_path.glob(cropped):
        whole = nibabel.load(file)
        whole.slicer[tuple(slice(at.min(), at.max() + 1) for at in whole.get_fdata().nonzero())].to_filename(file)
    assert cli_table(*arguments).equals(expected)
    [warning] = (line for line in cli(*arguments).stderr.splitlines() if line.startswith("warning"))
    assert says in warning
