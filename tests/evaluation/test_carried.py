import shutil

import numpy as np
import pytest
from PIL import Image

import explorer
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from tests.support import cli

CARRIED = explorer.get_protocol(measures="dice", stretch=False)


@pytest.fixture(params=["folder", "zip"])
def root(request, tmp_path):
    """Its map is too dim to pass the cut, unless it is stretched."""
    gt = np.pad(np.full((8, 8), 255, np.uint8), 4)
    for name, pixels in {"gt": gt, "pred/dim": gt // 4}.items():
        (tmp_path / "set" / name).mkdir(parents=True)
        Image.fromarray(pixels).save(tmp_path / "set" / name / "a.png")
    CARRIED.save(tmp_path / "set/default-protocol.json")
    return (
        tmp_path / "set" if request.param == "folder" else shutil.make_archive(tmp_path / "a", "zip", tmp_path / "set")
    )


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
def test_a_carried_protocol_applies_unless_another_is_named(root):
    assert explorer.evaluate(root).summary["dice"].tolist() == [0]
    assert explorer.evaluate(root, protocol="saliency", measures="dice").summary["dice"].tolist() == [1]
    done = cli("score", root, "--format", "csv")
    assert CARRIED.signature in done.stdout
    assert "default-protocol.json" in done.stderr
    assert "stretch:minmax" in cli("score", root, "--protocol", "saliency", "--format", "csv").stdout


def test_the_app_takes_it_for_that_data_alone_and_keeps_another_choice_in_the_address(root):
    workspace, source = Workspace(Start()), {"data": [str(root)]}
    workspace.restore(f"data={root}")
    assert workspace.protocol == CARRIED
    workspace.open({"data": ["samples"]})
    assert workspace.protocol == explorer.get_protocol()
    workspace.open(source, explorer.get_protocol())
    reloaded = Workspace(Start())
    reloaded.restore(workspace.query)
    assert reloaded.protocol == explorer.get_protocol()
