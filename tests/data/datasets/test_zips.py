import os
import pickle
import shutil
import zipfile
from pathlib import Path

import pytest

import explorer
from explorer._files import user_path, write_atomically
from explorer.data.datasets.bundled import SAMPLE_SETS
from explorer.errors import InputError
from explorer.evaluation.running.freshness import drift
from explorer.evaluation.suggest import suggest_protocol
from tests.support import CASES, cli, cli_table, make_root

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def pack(folder, target, prefix="", extras=(), remove=False, **options):
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", **options) as archive:
        for file in sorted(each for each in folder.rglob("*") if each.is_file()):
            name = file.relative_to(folder).as_posix()
            archive.writestr(prefix + (name.replace("/", "\\") if "\\" in prefix else name), file.read_bytes())
        for name in extras:
            archive.writestr(name, "not a map")
    if remove:
        shutil.rmtree(folder)
    return target


def maes(*arguments):
    return cli_table("score", *arguments, "--measures", "mae").set_index("method")["mae"].to_dict()


@pytest.fixture
def root(tmp_path):
    return make_root(tmp_path / "set", 3)


@pytest.mark.parametrize("prefix", ["", "set/", "home/me/set/", "set\\", "/set/", "./"])
def test_a_zipped_root_scores_as_its_folder(root, prefix):
    extras = ["README.txt", "__MACOSX/set/gt/._00.png", ".DS_Store"]
    packed = pack(root, root.parent / "Set.ZIP", prefix, extras, compression=zipfile.ZIP_DEFLATED)
    assert maes(packed) == maes(root)


@pytest.mark.parametrize(
    ("folder", "target", "prefix"),
    [
        ("pred/good", "pred/good.zip", ""),
        ("pred/good", "pred/good.zip", "out/maps/"),
        ("pred/good", "pred/good/download.zip", "结果/"),
        ("pred", "pred.zip", ""),
        ("pred", "pred.zip", "pred/"),
        ("gt", "gt.zip", "masks/"),
    ],
)
def test_any_folder_of_a_root_may_be_a_zip(root, folder, target, prefix):
    expected = maes(root)
    packed = pack(root / folder, root.parent / "packed.zip", prefix, remove=True)
    (root / target).parent.mkdir(exist_ok=True)
    packed.rename(root / target)
    assert maes(root) == expected
    assert maes(pack(root, root.parent / "nested.zip", "set/")) == expected


def test_zips_and_paths_into_them_as_gt_and_pred(root):
    expected, whole = maes(root), pack(root, root.parent / "all.zip", "set/")
    gt, good = pack(root / "gt", root.parent / "gt.zip"), pack(root / "pred/good", root.parent / "good.zip", "x/")
    assert maes("--gt", gt, "--pred", good, "--pred", whole / "set/pred/poor") == expected
    assert maes("--gt", whole / "set/gt/*.png", "--pred", f"good={good}/x/*.png") == {"good": expected["good"]}
    assert explorer.score(good / "x/00.png", gt / "00.png") == explorer.score(root / "pred/good/00.png", gt / "00.png")


def test_zips_that_lie_about_are_left_alone(root):
    expected = maes(root)
    explorer.evaluate(root, measures=["mae"]).save(root / "pred/result.zip")
    for name in ("pred/good.zip", "pred/good/backup.zip", "gt/backup.zip", "other.zip"):
        (root / name).write_text("never opened")
    assert maes(root) == expected


@pytest.mark.parametrize("name", [name for name in SAMPLE_SETS if name != "maps"])
def test_every_kind_of_data_is_read_from_a_zip(name, tmp_path):
    folder, protocol = explorer.samples(name), SAMPLE_SETS[name].protocol
    packed = pack(folder, tmp_path / "download.zip", f"{name}/")
    plain, zipped = (explorer.evaluate(each, protocol=protocol) for each in (folder, packed))
    assert zipped.summary.equals(plain.summary)
    assert suggest_protocol(packed).name == suggest_protocol(folder).name


def test_a_damaged_member_is_named_by_its_path_and_the_run_goes_on(root):
    content = (root / "pred/good/01.png").read_bytes()
    packed = pack(root / "pred/good", root / "pred/good.zip", "good/", remove=True)
    packed.write_bytes(packed.read_bytes().replace(content, content[:-1] + b"?"))
    done = cli("score", root)
    assert done.exit_code == 1
    assert f"{packed / 'good/01.png'}: it cannot be decoded" in done.stderr
    assert "seg-explorer-zip" not in done.stderr


@pytest.mark.parametrize(
    ("extras", "options", "message"),
    [
        (["../00.png"], {}, "points outside"),
        (["00.png"], {}, "twice"),
        ([], {"compression": zipfile.ZIP_BZIP2}, "bzip2"),
    ],
)
def test_refusals_name_the_zip(root, extras, options, message):
    with pytest.raises(InputError, match=rf"bad\.zip: .*{message}"):
        explorer.evaluate(root / "gt", pack(root / "pred/good", root / "bad.zip", extras=extras, **options))


def test_a_zip_that_is_cut_short_is_refused_by_name(root):
    packed = pack(root / "pred/good", root / "pred/cut.zip")
    packed.write_bytes(packed.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"cut\.zip: it cannot be opened as a zip"):
        explorer.evaluate(root)


def test_sizes_are_checked_before_anything_is_read(root, monkeypatch):
    (root / "pred/good/zeros.bin").write_bytes(bytes(700_000))
    for name in ("a", "b"):
        pack(root / "pred/good", root / f"two/{name}.zip", compression=zipfile.ZIP_DEFLATED)
    both = pack(root / "two", root / "both.zip")
    monkeypatch.setenv("EXPLORER_MAX_ZIP_MB", "1")
    with pytest.raises(InputError, match=r"b\.zip: .*EXPLORER_MAX_ZIP_MB"):  # Zips in a zip share its limit.
        explorer.evaluate(root / "gt", [both / "a.zip", both / "b.zip"])
    monkeypatch.setattr(zipfile.ZipFile, "open", None)
    monkeypatch.setenv("EXPLORER_MAX_ZIP_MB", "0.5")
    with pytest.raises(InputError, match="over the limit"):
        explorer.evaluate(root / "gt", root / "two/a.zip")


def test_a_replaced_zip_is_read_afresh(root):
    expected = maes(root)
    for method in ("good", "poor"):
        packed = pack(root / "pred" / method, root.parent / "m.zip")
        assert maes("--gt", root / "gt", "--pred", packed) == {"m": expected[method]}


def test_a_saved_result_and_a_pickle_keep_the_path_into_the_zip(root):
    packed = pack(root, root.parent / "all.zip")
    result = explorer.load_result(explorer.evaluate(packed, measures=["mae"]).save(root / "saved.zip"))
    gt = pickle.loads(pickle.dumps(result._datasets["all"].cases[0].gt))
    assert str(gt) == str(packed / "gt/00.png")
    assert gt.read_bytes() == (root / "gt/00.png").read_bytes()
    assert drift(result) == ([], [])


def test_nothing_is_written_into_a_zip(root):
    inside = user_path(pack(root, root.parent / "all.zip") / "scores.csv")
    with pytest.raises(InputError, match="cannot be written"):
        write_atomically(inside, "text")
    with pytest.raises(OSError, match="never written"):
        inside.open("a")
    assert not Path(os.fspath(inside)).exists()


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("panoptic_classes", "--protocol panoptic --ignore 0"),
        ("organ_files", "--protocol medical --measures dice --class-files"),
        ("mixed_formats", "--protocol medical --measures dice"),
        ("padded_geotiff", "--protocol semantic"),
        ("polygons", "--measures dice"),
    ],
)
def test_headers_and_the_files_beside_a_mask_are_found_in_a_zip(case, options, tmp_path):
    folder = CASES / "traps" / case
    packed = pack(folder, tmp_path / "download.zip", f"{case}/")
    assert cli_table("score", packed, *options.split()).equals(cli_table("score", folder, *options.split()))


def test_a_result_is_never_saved_over_the_zip_of_its_maps(root, tmp_path):
    maps = pack(root / "pred", tmp_path / "Net.zip")
    before, method = maps.read_bytes(), min((root / "pred").iterdir()).name
    done = cli("score", "--gt", root / "gt", "--pred", maps / method, "--save", maps)
    assert (done.exit_code, "another --save" in done.stderr) == (2, True)
    result = explorer.evaluate(root / "gt", maps / method)
    with pytest.raises(InputError, match="part of the input"):
        result.save(maps)
    assert maps.read_bytes() == before
    assert cli("score", saved := result.save(tmp_path / "result.zip"), "--save", saved).exit_code == 0
