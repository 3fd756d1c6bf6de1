import shutil

import numpy as np
import pytest
import tifffile

import explorer
from explorer.data.datasets.bundled import SAMPLE_SETS
from explorer.evaluation.suggest import suggest_protocol
from tests.support import cli


@pytest.mark.parametrize("name", SAMPLE_SETS)
def test_each_set_of_samples_gets_its_protocol(name, tmp_path):
    root = explorer.samples(name)
    if name not in ("maps", "parcels", "ridges"):  # Only the path tells the last two from ordinary masks.
        root = shutil.copytree(root, tmp_path / "a/b/data")
    assert suggest_protocol(root).name == SAMPLE_SETS[name].protocol


def test_public_data_sets_get_theirs(real_data):
    expected = {"sod300": "saliency", "clinicdb62": "saliency", "voc10": "semantic", "hntsmrg15": "medical"}
    expected |= {"spine_mri/semantic": "medical", "spine_mri/unmatched_instance": "panoptic"}
    expected |= {"bsds_bench5": "edges", "coco_val100": "coco"}
    assert {name: suggest_protocol(real_data / name).name for name in expected} == expected
    assert suggest_protocol(real_data / "ftw_mask/pred/ftw", "any").name == "parcels"


def test_what_cannot_be_judged_is_left_to_the_reader(tmp_path):
    assert suggest_protocol(tmp_path / "nothing").name == "saliency"


def test_numbered_fields_with_nodata_are_parcels_and_other_protocols_point_there(tmp_path):
    ids = (np.arange(60)[:, None] // 10 * 6 + np.arange(60) // 10 + 1).astype(np.int32)
    ids[0, 0] = -9999
    grey = np.full(ids.shape, 0.9, np.float32)
    for folder, pixels in {"gt": ids, "a/pred/m": grey, "b/pred/m": grey}.items():
        (tmp_path / folder).mkdir(parents=True)
        tifffile.imwrite(tmp_path / folder / "tile.tif", pixels, extratags=[(42113, "s", 0, "-9999", True)])
    assert suggest_protocol(tmp_path).name == "parcels"
    assert cli("check", tmp_path).stderr.count("panoptic or parcels") == 1
    assert "or parcels" in cli("score", tmp_path, "--protocol", "panoptic").stderr
