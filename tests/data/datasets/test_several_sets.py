"""TestDataset/<set>/masks with results/<method>/<set>."""

import shutil
from unittest.mock import MagicMock

import numpy as np
import pytest
import typer

import explorer
from explorer.cli import main
from explorer.errors import InputError
from tests.support import blobs, cli, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SETS, METHODS = ("North", "South [2]"), ("A", "B")


def lay_out(root, gt="TestDataset/{set}/masks", pred="results/{method}/{set}", sets=SETS):
    """Both sets use the same file names. Returns each row's MAE."""
    expected = {}
    for seed, name in enumerate(sets):
        for noise, method in enumerate(METHODS, 1):
            pairs = [blobs(10 * seed + index, noise=noise / 2) for index in range(2)]
            for index, (levels, mask) in enumerate(pairs):
                save(root / gt.format(set=name) / f"{index}.png", mask)
                save((root / gt.format(set=name)).with_name("images") / f"{index}.png", levels)
                save(root / pred.format(set=name, method=method) / f"{index}.png", levels)
            expected[name, method] = np.mean([np.abs(levels / 255 - mask).mean() for levels, mask in pairs])
    return pytest.approx(expected)


def rows(*arguments):
    return cli_table("score", *arguments, "--measures", "mae").set_index(["dataset", "method"])["mae"].to_dict()


@pytest.fixture(autouse=True)
def _work_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("gt", "pred"),
    [
        ("TestDataset/{set}/masks", "results/{method}/{set}"),
        ("data/TestDataset/{set}/masks", "results/{method}/{set}"),
        ("Dataset/TestDataset/{set}/GT", "Result/{method}/{set}"),
        ("{set}/gt", "preds/{method}/{set}"),
        ("TestDataset/{set}/masks", "results/{set}/{method}"),
    ],
)
def test_a_root_gives_a_row_for_each_set_and_method(tmp_path, gt, pred):
    expected = lay_out(tmp_path / "repo", gt, pred)
    lay_out(tmp_path / "repo", "TrainDataset/{set}/masks", "unused/{set}", sets=["Other"])
    assert rows("repo") == expected
    assert rows(shutil.make_archive("download", "zip", ".", "repo")) == expected
    assert all(case.image for each in explorer.evaluate("repo")._datasets.values() for case in each.cases)


@pytest.mark.parametrize(
    "gt", ["TestDataset", "TestDataset/*/masks", "TestDataset/*/masks/*.png", "TestDataset/**/masks/*"]
)
@pytest.mark.parametrize("pred", ["results/{}", "results/{}/*", "results/{}/*/*.png", "results/{}/**/*.png"])
def test_a_glob_does_not_merge_the_sets(tmp_path, gt, pred):
    expected = lay_out(tmp_path)
    assert rows("--gt", gt, "--pred", pred.format("A"), "--pred", pred.format("B")) == expected


def test_known_names_mark_sets_wherever_they_lie(tmp_path):
    expected = lay_out(tmp_path, "polyps/{set}/masks", sets=["Kvasir", "Ours"])
    assert rows("--gt", "polyps/*/masks/*.png", "--pred", "results") == expected


def test_zips_of_a_method_or_of_a_set(tmp_path):
    expected = lay_out(tmp_path)
    for folder in ("results/A", "results/B/North", "TestDataset/North"):
        shutil.make_archive(folder, "zip", (tmp_path / folder).parent, (tmp_path / folder).name)
        shutil.rmtree(folder)
    assert rows(".") == expected


def test_one_set_finds_its_folder_among_a_methods(tmp_path):
    lay_out(tmp_path)
    assert rows("--gt", "TestDataset/North/masks", "--pred", "results/A") == {("North", "A"): rows(".")["North", "A"]}


def test_a_set_that_a_method_lacks_is_named_and_has_no_score(tmp_path):
    lay_out(tmp_path)
    (tmp_path / "results/B/North").rename("results/B/Nrth")
    (tmp_path / "results/A/North").rename("results/A/north")
    assert {row for row, mae in rows(".").items() if not np.isnan(mae)} == {
        ("North", "A"),
        ("South [2]", "A"),
        ("South [2]", "B"),
    }
    assert "warning: North: There is no folder named North for B" in cli("score", ".").stderr


def test_two_candidate_folders_of_sets_are_refused(tmp_path):
    for split in ("val", "train"):
        lay_out(tmp_path, split + "/{set}/masks")
    with pytest.raises(InputError, match="Choose with --gt"):
        explorer.evaluate(".")


@pytest.mark.parametrize(("names", "kind"), [(["swan", "car"], "warning"), (["v1", "v2"], "note")])
def test_videos_stay_groups_and_the_other_reading_is_offered(tmp_path, names, kind):
    lay_out(tmp_path, "videos/{set}/masks", sets=names)
    given = ["--gt", "videos/*/masks/*.png", "--pred", "results/A"]
    assert cli_table("score", *given)["n"].tolist() == [4]
    assert f"{kind}: 2 folders" in cli("score", *given).stderr
    assert "--gt videos" not in cli("score", *given, "--average", "group").stderr
    assert len(rows("--gt", "videos", "--pred", "results/A")) == 2


def test_globs_reach_us_unexpanded_on_windows(monkeypatch):
    calls = []
    monkeypatch.setattr(typer.Typer, "__call__", lambda _, **options: calls.append(options))
    for name in ("gc", "atexit", "sys", "os", "logging"):
        monkeypatch.setattr(f"explorer.cli.{name}", MagicMock())
    main()
    assert calls[0]["windows_expand_args"] is False


def test_a_pattern_of_roots_is_expanded_where_the_shell_does_not(tmp_path):
    expected = lay_out(tmp_path, "sets/{set}/gt", "sets/{set}/pred/{method}")
    assert rows("sets/*") == expected
