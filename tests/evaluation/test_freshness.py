import os
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import explorer
from explorer.data.datasets.bundled import SAMPLE_SETS
from explorer.evaluation.running.freshness import drift
from tests.support import make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", SAMPLE_SETS)
def test_a_fresh_result_has_not_drifted(name):
    assert drift(explorer.evaluate(explorer.samples(name), protocol=SAMPLE_SETS[name].protocol)) == ([], [])


def test_a_saved_result_knows_which_files_were_written_or_went_since(tmp_path):
    root = make_root(tmp_path / "set", 3)
    saved = explorer.evaluate(root).save(tmp_path / "result.zip")
    time.sleep(0.05)  # Files are stamped by a coarse clock.
    copied = shutil.copy(root / "pred/poor/01.png", root / "pred/good/01.png")
    os.utime(copied, (0, 0))  # As rsync and unzip leave it.
    (root / "gt/02.png").unlink()
    assert drift(explorer.load_result(saved)) == ([copied], [root / "gt/02.png"])


@pytest.mark.parametrize("linked", ["file", "folder", "root", "renamed"])
def test_other_files_of_the_same_size_and_times_are_not_taken_for_the_cached_ones(tmp_path, monkeypatch, linked):
    gt = np.arange(64).reshape(8, 8) < 32
    for name, pred in (("right", gt), ("wrong", ~gt)):
        save(tmp_path / name / "gt/a.npy", gt)
        save(tmp_path / name / "pred/m/a.npy", pred)
    stat = Path.stat

    def coarse_stat(path, **options):  # Files that were written in one tick of the clock.
        status = stat(path, **options)
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        return SimpleNamespace(**fields | {"st_mtime_ns": 0, "st_ctime_ns": 0})

    monkeypatch.setattr(Path, "stat", coarse_stat)
    part = {"file": "pred/m/a.npy", "root": ""}.get(linked, "pred/m")
    link, results = tmp_path / "latest" / part, []
    link.parent.mkdir(parents=True, exist_ok=True)
    for name in ("right", "wrong"):
        time.sleep(0.02)
        if os.path.lexists(link):
            link.rename(tmp_path / "earlier")
        (tmp_path / name / part).rename(link) if linked == "renamed" else link.symlink_to(tmp_path / name / part)
        results.append(explorer.evaluate(tmp_path / "right/gt", tmp_path / "latest/pred/m", measures=["mae"]))
    assert [result.summary["mae"].item() for result in results] == [0, 1]
    assert linked == "renamed" or drift(results[0]).written == [tmp_path / "latest/pred/m/a.npy"]
