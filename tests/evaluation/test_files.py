import pytest

import explorer
from tests.support import blobs, make_root, save


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
def test_a_result_lists_the_files_that_were_paired(tmp_path):
    root = make_root(tmp_path / "set", count=2)
    photo = save(root / "images/01.jpg", blobs(1)[0])
    (root / "pred/poor/00.png").unlink()
    result = explorer.evaluate(root, measures="mae", missing="empty")
    expected = [
        ["set", "good", "00", root / "pred/good/00.png", root / "gt/00.png", None],
        ["set", "good", "01", root / "pred/good/01.png", root / "gt/01.png", photo],
        ["set", "poor", "00", None, root / "gt/00.png", None],
        ["set", "poor", "01", root / "pred/poor/01.png", root / "gt/01.png", photo],
    ]
    assert result.files.to_numpy().tolist() == expected
    assert explorer.load_result(result.save(tmp_path / "result.zip")).files.to_numpy().tolist() == expected


def test_arrays_are_no_files(tmp_path):
    pred, gt = blobs(0)
    result = explorer.evaluate([gt], {"mine": [pred]}, measures="mae")
    for each in (result, explorer.load_result(result.save(tmp_path / "result.zip", arrays=False))):
        assert each.files[["pred", "gt", "photo"]].to_numpy().tolist() == [[None] * 3]
