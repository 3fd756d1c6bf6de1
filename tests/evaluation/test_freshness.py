import os
import shutil
import time

import pytest

import explorer
from explorer.data.datasets.bundled import SAMPLE_SETS
from explorer.evaluation.running.freshness import drift
from tests.support import make_root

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
