"""Every entry point reads a pair in one way, and so refuses the same input in the same words."""

import ast
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.errors import ExplorerWarning, InputError
from explorer.evaluation.inputs import open_inputs
from explorer.plots.pictures.thumbnails import pictures_of
from tests.support import blobs, cli, save

PRED, MASK = blobs(0)
GT = MASK * np.uint8(255)
NO_FOREGROUND = "no GT holds a --foreground value (7)"


def write(root, pred, gt):
    return save(root / "pred" / "a" / "0.png", pred), save(root / "gt" / "0.png", gt)


def refusal(call):
    with pytest.raises(InputError) as caught:
        call()
    return str(caught.value)


def by_command(command):
    def run(root, _, protocol, options):
        flags = [part for name, value in options.items() for part in (f"--{name}", value)]
        done = cli(command, root, "--protocol", protocol, *flags)
        assert done.exit_code != 0
        return " ".join(done.stderr.split())

    return run


ENTRY_POINTS = {
    "evaluate": lambda root, _, protocol, options: refusal(lambda: explorer.evaluate(root, None, protocol, **options)),
    "Accumulator": lambda _, files, protocol, options: refusal(
        lambda: explorer.Accumulator(protocol, **options).update(*files).compute()
    ),
    "check": by_command("check"),
    "score": lambda _, files, protocol, options: refusal(lambda: explorer.score(*files, protocol, **options)),
}
GUARDS = {
    "ignored object": (PRED, GT, {"ignore": 255}, "--ignore 255 removes all foreground"),
    "all ignored": (PRED, np.full_like(GT, 255), {"ignore": 255}, "--ignore 255 removes all foreground"),
    "label map": (PRED, (np.arange(GT.size) % 3).astype(np.uint8).reshape(GT.shape), {}, "looks like a label map"),
}


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
@pytest.mark.parametrize("guard", GUARDS)
def test_all_refuse_alike(tmp_path, entry_point, guard):
    pred, gt, options, words = GUARDS[guard]
    assert words in ENTRY_POINTS[entry_point](tmp_path, write(tmp_path, pred, gt), "saliency", options)


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_all_refuse_a_gt_of_nothing_but_nodata(tmp_path, entry_point):
    import tifffile

    pred, gt = write(tmp_path, PRED, GT)
    gt.unlink()
    tifffile.imwrite(gt := gt.with_suffix(".tif"), np.full_like(GT, 9), extratags=[(42113, "s", 0, "9")])
    assert "every pixel is nodata" in ENTRY_POINTS[entry_point](tmp_path, (pred, gt), "saliency", {})


@pytest.mark.parametrize("entry_point", ["evaluate", "Accumulator", "check"])
@pytest.mark.parametrize("protocol", ["saliency", "parcels", "edges", "referring"])
def test_a_data_set_needs_its_foreground_value(tmp_path, entry_point, protocol):
    assert NO_FOREGROUND in ENTRY_POINTS[entry_point](tmp_path, write(tmp_path, GT, GT), protocol, {"foreground": 7})


def test_one_image_may_lack_the_foreground_value(tmp_path):
    files = write(tmp_path, PRED, GT)
    with pytest.warns(ExplorerWarning) as caught:
        scores = explorer.score(*files, foreground=7, measures="mae")
    assert any("no --foreground value" in str(each.message) for each in caught)
    assert scores["mae"] == pytest.approx(PRED.mean() / 255)
    save(tmp_path / "pred" / "a" / "1.png", PRED)
    save(tmp_path / "gt" / "1.png", MASK * np.uint8(7))
    assert cli("check", tmp_path, "--foreground", 7).exit_code == 0


@pytest.mark.parametrize("entry_point", ["evaluate", "Accumulator", "check"])
def test_averaging_by_group_needs_groups(tmp_path, entry_point):
    files = write(tmp_path, PRED, GT)
    assert "by group needs" in ENTRY_POINTS[entry_point](tmp_path, files, "saliency", {"average": "group"})


def test_a_faint_map_is_drawn_as_it_is_scored(tmp_path):
    write(tmp_path, MASK.astype(np.uint8), GT)
    save(tmp_path / "pred" / "a" / "1.png", PRED)
    save(tmp_path / "gt" / "1.png", GT)
    protocol = explorer.get_protocol("saliency", stretch=False)
    assert pictures_of(open_inputs(tmp_path)[0], "0", "a", protocol).pred.max() == 1


def test_only_the_one_path_asks_a_family_to_read():
    package = Path(explorer.__file__).parent
    callers = {
        file.relative_to(package).as_posix()
        for file in package.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in ("read_truth", "read_pair")
    }
    assert callers == {"evaluation/pairs.py"}
