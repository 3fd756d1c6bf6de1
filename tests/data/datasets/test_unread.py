"""Files of types that are not read are named, and never drop out."""

import pickle

import pytest

import explorer
from tests.support import blobs, cli, cli_table, make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
DICOM = bytes(128) + b"DICM"


def replaced(path, suffix, content=b"\0\1\2"):
    path.unlink()
    path.with_suffix(suffix).write_bytes(content)


def said(done):
    return " ".join(done.stderr.split())


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("a.dcm", DICOM, "DICOM"),
        ("IM0001", DICOM, "DICOM"),
        ("a.h5", b"\x89HDF\r\n\x1a\n", "h5py"),
        ("a.pt", b"PK\3\4", "torch.load"),
        ("a.npy", pickle.dumps([1]), "pickle"),
        ("a.png", b"\0\0\0\x1cftypavif", "AVIF"),
        ("a.nii.gz", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.shp", b"\0\0'\n", "ogr2ogr"),
        ("a.xyz", b"Points", r"not read \(\.xyz\)"),
        ("a.json", b'{"objects": []}', "export the masks as PNG"),
    ],
)
def test_a_foreign_file_is_named_with_a_way_to_convert_it(tmp_path, name, content, says):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(explorer.UnreadableFileError, match=f"{name}: .*{says}") as raised:
        explorer.score(tmp_path / name, blobs(0)[1])
    assert "damaged" not in str(raised.value)


@pytest.mark.parametrize(
    ("sides", "suffix"), [(["gt"], ".dcm"), (["gt"], ".xyz"), (["pred/A"], ".h5"), (["gt", "pred/A"], ".dcm")]
)
def test_an_unread_file_stays_in_the_run_and_in_check(tmp_path, sides, suffix):
    make_root(tmp_path, 3, {"A": 0.3})
    for file in list((tmp_path / "gt").iterdir()):
        file.rename(file.with_stem(f"{file.stem}_mask"))
    for side in sides:
        replaced(next((tmp_path / side).glob("01*")), suffix)
    done = cli("score", tmp_path, "--measures", "mae")
    assert done.exit_code == 1 and f"{suffix}: it is" in said(done)
    assert cli_table("check", tmp_path, status=1).status.tolist() == ["ok", "unreadable", "ok"]


def test_side_files_are_passed_over_and_stray_data_is_warned_of(tmp_path):
    make_root(tmp_path, 2, {"A": 0.3})
    for name in ("gt/README.txt", "pred/A/README.txt", "gt/dataset.json", "pred/A/dataset.json", "pred/A/00.pkl"):
        (tmp_path / name).write_text("{}")
    assert not explorer.evaluate(tmp_path, measures="mae").notices
    (tmp_path / "gt/extra.dcm").write_bytes(DICOM)
    done = cli("score", tmp_path, "--measures", "mae")
    assert done.exit_code == 0 and "not scored (extra.dcm). It is DICOM" in said(done)


def test_a_photo_beside_unread_polygons_is_warned_of(tmp_path):
    make_root(tmp_path, 1, {"A": 0.3})
    replaced(tmp_path / "gt/00.png", ".json", b'{"regions": []}')
    save(tmp_path / "gt/00.jpg", blobs(0)[0])
    assert "the JPEG beside it was scored" in said(cli("check", tmp_path))


def test_a_folder_of_nothing_else_names_the_format(tmp_path):
    make_root(tmp_path, 1)
    replaced(tmp_path / "pred/poor/00.png", ".h5")
    assert "pred/poor. 00.h5 is HDF5" in said(cli("check", tmp_path))
    replaced(tmp_path / "gt/00.png", ".dcm")
    assert "00.dcm is DICOM" in said(cli("score", tmp_path))


@pytest.mark.parametrize(("name", "says"), [("A.rar", "Unpack it"), ("A.v2.tar.gz", "Unpack it"), ("A.h5", "HDF5")])
def test_one_file_in_place_of_a_folder_is_named_for_what_it_is(tmp_path, name, says):
    make_root(tmp_path, 2)
    (tmp_path / name).write_bytes(b"content")
    for gt, pred in (("gt", name), (name, "pred/good")):
        assert says in said(cli("score", "--gt", tmp_path / gt, "--pred", tmp_path / pred))
