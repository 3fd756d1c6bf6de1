import gc
import shutil

import numpy as np
import pytest

import explorer
from explorer.app.data.drops import uploads_folder
from tests.app.data.driving import make_volumes
from tests.app.data.test_own_settings import scores
from tests.support import CASES, make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


@pytest.fixture
def root(tmp_path):
    return make_root(tmp_path / "set", 3)


@pytest.fixture(autouse=True)
def _nothing_of_the_server_s_is_shown(tab):
    yield
    assert str(uploads_folder()) not in tab.html
    assert " --" not in tab.text


def zipped(folder, tmp_path):
    return type(folder)(shutil.make_archive(tmp_path / "zips" / folder.name, "zip", folder.parent, folder.name))


@pytest.mark.parametrize(
    "drops",
    [
        "gt:.",
        "gt:. pred:.",
        "pred:gt+pred",
        "images:.zip",
        "gt:gt pred:pred",
        "pred:pred.zip gt:gt.zip",
        "gt:gt pred:pred/good+pred/poor",
        "pred:pred/good gt:gt/00.png+gt/01.png+gt/02.png pred:pred/poor.zip",
    ],
)
def test_every_way_to_drop_one_data_set(tab, root, tmp_path, drops):
    for zone, _, names in (each.partition(":") for each in drops.split()):
        paths = [(root / name.removesuffix(".zip"), name.endswith(".zip")) for name in names.split("+")]
        tab.drop(zone, *(zipped(path, tmp_path) if is_zip else path for path, is_zip in paths))
    assert (tab.workspace.problem, len(tab.workspace.datasets)) == ("", 1)
    assert tab.scores == scores(root)


def test_the_gt_is_not_scored_against_itself(tab, root):
    tab.drop("gt", root / "gt")
    tab.drop("pred", root / "gt")
    assert "against themselves" in tab.workspace.problem
    assert "Now drop its predictions" in tab.text
    assert "dropped" not in tab.query


def test_a_bad_drop_is_named_and_breaks_no_later_one(tab, root, tmp_path):
    stray = make_root(tmp_path / "stray", 2, {"odd": 1}, name="x{}y".format)
    tab.drop("gt", root)
    tab.drop("pred", stray / "pred/odd")
    assert tab.workspace.problem
    assert "odd" in tab.text.partition("Left out.")[2]
    tab.drop("pred", shutil.copytree(root / "pred/good", tmp_path / "third"))
    assert (tab.workspace.problem, tab.workspace.method) == ("", "third")
    assert list(tab.scores) == ["good", "poor", "third"]
    tab.drop("gt", stray / "gt")
    assert len(tab.workspace.datasets) == 2
    assert tab.scores == scores(stray)


def test_a_second_data_set_is_shown_at_once_with_its_own_protocol(tab, root, tmp_path):
    volumes = make_volumes(tmp_path / "scans", (1, 1, 3))
    for each in (root, volumes):
        tab.drop("gt", each / "gt")
        tab.drop("pred", each / "pred/good" if each == root else each / "pred")
    assert tab.scores == scores(volumes, protocol="medical")
    tab.choose("Dropped files")
    tab.apply(measures="mae")
    tab.drop("gt", make_root(tmp_path / "third", 2))
    assert tab.scores == scores(tmp_path / "third")
    assert tab.workspace.protocols["Dropped files"].measures == ("mae",)


def test_a_dropped_set_and_method_get_names_and_keep_their_protocol(tab, root):
    def rename(old, new):
        tab.press(f"Rename {old}")
        tab.chooser.drops._name.value = new

    tab.drop("gt", root / "gt")
    tab.drop("pred", *(root / "pred/good").iterdir())
    tab.apply(measures="mae")
    rename("Dropped files", " <Our>  set ")
    rename("Drop 1", "Ours")
    tab.drop("pred", root / "pred")
    tab.reload()
    assert tab.text.count("In tables") == 2  # The last drop holds two methods.
    expected = scores(root, measures="mae")
    assert (tab.workspace.result.datasets, tab.scores) == (("<Our> set",), {"Ours": expected["good"]} | expected)


def test_one_file_is_removed_replaced_or_made_up_for(tab, root):
    tab.drop("gt", root / "gt")
    tab.drop("pred", root / "pred/good")
    tab.apply(measures="mae")
    whole, before = tab.query, tab.scores
    tab.press("<b>Predictions")
    tab.press("Remove good/01.png")
    assert "good (good) has no prediction for 01" in tab.text
    assert (tab.query, tab.scores) == (whole, before)
    tab.drop("pred", root / "pred/good/01.png")
    assert (tab.workspace.problem, tab.scores) == ("", before)

    tab.press("Replace good/02.png")
    tab.drop("pred", shutil.copy(root / "pred/poor/02.png", root / "retrained.png"))
    shutil.copy(root / "retrained.png", root / "pred/good/02.png")
    assert tab.scores == {"good": scores(root, measures="mae")["good"]} != before
    tab.back(whole)
    assert tab.scores == before

    tab.press("Remove good/00.png")
    tab.press("Set Missing to skip")
    assert [case.name for case in tab.workspace.current.cases] == ["01", "02"]
    tab.press("Remove good")
    assert "dropped" not in tab.query


@pytest.mark.parametrize("together", [True, False])
def test_a_metaimage_comes_with_its_voxels(tab, tmp_path, together):
    gt = np.zeros((6, 9, 10), np.uint8)
    gt[1:4, 2:6, 2:7] = 1
    header = "NDims = 3\nDimSize = 10 9 6\nElementSpacing = 1 1 3\nElementType = MET_UCHAR\nElementDataFile = {}.raw\n"
    for zone, name, labels in (("gt", "truth", gt), ("pred", "unet", np.roll(gt, 1, 0))):
        files = tmp_path / f"{name}.mhd", tmp_path / f"{name}.raw"
        files[0].write_text(header.format(name))
        files[1].write_bytes(labels.tobytes())
        for some in [files] if together else zip(files):
            tab.drop(zone, *some)
    assert tab.scores == scores(tmp_path / "truth.mhd", {"unet": tmp_path / "unet.mhd"}, "medical")


def test_side_files(tab, tmp_path):
    volumes = make_volumes(tmp_path / "scans", (1, 1, 3))
    tab.drop("gt", volumes)
    tab.apply(measures="dice")
    (tmp_path / "classes.csv").write_text("id,name\n1,liver\n2,spleen\n")
    (tmp_path / "groups.csv").write_text("image,group\n0,Ann\n1,Bo\n")
    tab.drop("gt", tmp_path / "classes.csv", tmp_path / "groups.csv")
    assert set(tab.workspace.result.per_class["name"]) == {"liver", "spleen"}
    assert [case.group for case in tab.workspace.current.cases] == ["Ann", "Bo"]


@pytest.mark.parametrize("together", [True, False])
def test_panoptic_pictures_come_with_their_json(tab, together):
    case = CASES / "traps/panoptic_classes"
    for zone, side in (("gt", case / "gt"), ("pred", next((case / "pred").iterdir()))):
        pictures, tables = sorted(side.glob("*.png")), sorted(side.glob("*.json"))
        assert pictures and tables
        for some in [pictures + tables] if together else [pictures, tables]:
            tab.drop(zone, *some)
    # The segments agree, and only the JSON files tell that their classes do not.
    assert [each["pq"] for each in tab.scores.values()] == [0]
    tab.apply(segments="ignore")
    assert [each["pq"] for each in tab.scores.values()] == [1]


@pytest.mark.parametrize("name", ["boxes", "classes"])
def test_tables(tab, name):
    root = explorer.samples(name)
    tab.drop("gt", *(root / "gt").iterdir())
    tab.drop("pred", root / "pred")
    assert tab.workspace.result.summary.iloc[:, 1:].equals(
        explorer.evaluate(root, protocol=tab.workspace.protocol, progress=False).summary.iloc[:, 1:]
    )


def test_a_saved_result_and_a_damaged_file(tab, root, tmp_path):
    tab.drop("pred", explorer.evaluate(root, measures="mae", progress=False).save(tmp_path / "saved.zip"))
    assert tab.scores == scores(root, measures="mae")
    (root / "pred/good/01.png").write_bytes(b"no picture")
    save(root / "pred/poor/01.png", np.zeros((5, 5), np.uint8))
    tab.drop("gt", root)
    assert "Not scored: set/pred/good/01.png" in tab.text


def test_a_file_that_cannot_be_taken_spoils_its_whole_drop_and_nothing_stays_on_disk(tab, root):
    receive = tab.chooser.drops.zones["gt"]._on_message
    for name, size, cause in (("../a.png", 1, "cannot be used"), ("b.png", 10**9, "over the limit of 200 MB")):
        assert receive({"pieces": [{"name": "a.png", "offset": 0, "size": 1, "data": "AA=="}]})
        assert not receive({"pieces": [{"name": name, "offset": 0, "size": size, "data": "AA=="}]})
        receive({"done": True})
        assert cause in tab.workspace.problem
        assert tab.chooser.drops.uploads.drop.items == ()
    tab.drop("gt", root / "gt")
    path = tab.chooser.drops.uploads.drop.items[0].path
    tab.chooser.drops._clear()
    gc.collect()
    assert not path.exists()
