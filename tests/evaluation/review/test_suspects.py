import numpy as np
import pytest
from PIL import Image

import explorer
from explorer.errors import ExplorerWarning, InputError
from tests.support import blobs, cli, cli_table, make_root, save

FAULTS = {
    "00": ("inverted", lambda gt: ~gt),
    "01": ("mirrored left to right", np.fliplr),
    "02": ("mirrored top to bottom", np.flipud),
    "03": ("turned by 180°", lambda gt: gt[::-1, ::-1]),
    "04": ("shifted", lambda gt: np.roll(gt, (6, -8), (0, 1))),
    "05": ("a duplicate of the GT of 11", lambda _: blobs(11)[1]),
    "06": ("empty", np.zeros_like),
    "07": ("the methods agree with each other, not with it", lambda _: np.indices((40, 56)).sum(axis=0) < 20),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = make_root(tmp_path_factory.mktemp("planted"), 14, {"a": 0.2, "b": 0.4})
    for name, (_, fault) in FAULTS.items():
        save(root / "gt" / f"{name}.png", fault(blobs(int(name))[1]))
    return root


def test_planted_faults_come_first_and_are_named(root):
    table = cli_table("check", root, "--suspects")
    assert list(table)[:3] == ["image", "reason", "suspicion"]
    assert table["suspicion"].is_monotonic_decreasing
    assert table.head(8).set_index("image")["reason"].str.replace(r" by about \d+ px", "", regex=True).to_dict() == {
        name: reason for name, (reason, _) in FAULTS.items()
    }
    assert set(table["reason"][8:]) == {"no clear sign"}
    shown = cli("check", root, "--suspects")
    assert len(shown.stdout.splitlines()) == 9
    assert "8 of 14 images" in shown.stderr


def test_one_method_finds_the_faults_that_have_a_name(root):
    table = explorer.find_suspects(root / "gt", root / "pred" / "a", exclude=["00"])
    assert set(table["image"][:6]) == set(FAULTS) - {"00", "07"}


def test_label_maps_and_volumes():
    gt = np.zeros((8, 24, 24), np.uint8)
    gt[1:4, 3:9, 2:9], gt[2:7, 12:21, 15:20] = 1, 2
    truths = {"right": gt, "mirrored": np.roll(gt, 1, 1)[:, :, ::-1], "turned": np.rot90(gt, 1, (1, 2))}
    preds = {"a": dict.fromkeys(truths, gt), "b": dict.fromkeys(truths, np.roll(gt, 1, 1))}
    reasons = explorer.find_suspects(truths, preds, "medical").set_index("image")["reason"].to_dict()
    assert reasons == {"right": "no clear sign", "mirrored": "mirrored along axis 2", "turned": "turned by 90°"}


def test_a_damaged_file_does_not_stop_the_search(tmp_path):
    root = make_root(tmp_path, 3)
    for file in ("gt/01.png", "pred/good/02.png"):
        (root / file).write_bytes((root / file).read_bytes()[:60])
    with pytest.warns(ExplorerWarning, match="Not read"):
        table = explorer.find_suspects(root)
    assert table.loc[0, ["image", "reason"]].tolist() == ["01", "unreadable"]
    assert len(table) == 3


def test_other_families_are_refused():
    with pytest.raises(InputError, match="does not score"):
        explorer.find_suspects(explorer.samples("boxes"), protocol="coco")


def test_faults_planted_in_sod300_come_to_the_top(real_data, tmp_path):
    source, faults = (
        real_data / "sod300",
        [np.invert, np.fliplr, lambda gt: gt[::-1, ::-1], lambda gt: np.roll(gt, 60, 1)],
    )
    planted = set()
    for index, file in enumerate(sorted((source / "gt").iterdir())[::3]):
        gt = np.asarray(Image.open(file).convert("L")) > 128
        if index % 12 == 5:
            gt = faults[len(planted) % 4](gt)
            planted.add(file.stem)
        save(tmp_path / file.name, gt)
    table = explorer.find_suspects(tmp_path, {each.name: each for each in (source / "pred").iterdir()})
    assert planted <= set(table["image"][:15])
