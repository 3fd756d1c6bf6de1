"""What each protocol's authors' code gave on generated inputs. `index.csv` names the code and our arguments."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import explorer
from explorer.metrics.catalogue import measures
from tests.support import CASES, blobs, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
AUTHORS = CASES / "authors"
INDEX = pd.read_csv(AUTHORS / "index.csv", index_col="case", keep_default_na=False)


def theirs(case):
    return pd.read_csv(AUTHORS / case / "expected.csv").set_index(["image", "measure"])["value"]


def ours(root, case, images):
    arguments = [root, *INDEX.at[case, "arguments"].split()]
    tables = [cli_table("score", *arguments).assign(image="ALL")]
    tables += [cli_table("score", *arguments, "--per-image")] if set(images) != {"ALL"} else []
    return pd.concat(tables).set_index("image")


@pytest.mark.parametrize("case", INDEX.index)
def test_authors_values(case):
    expected = theirs(case).drop(INDEX.at[case, "differs_by_design"].split(), level="image")
    found = ours(AUTHORS / case, case, expected.index.get_level_values("image"))
    assert len(expected)
    assert {key: found.at[key] for key in expected.index} == pytest.approx(
        expected.to_dict(), abs=INDEX.at[case, "tolerance"]
    )


@pytest.mark.parametrize("case", ["anet", "anet-fixed"])
def test_anet_s_mae_differs_only_by_cutting_the_gt_at_its_mean(case, tmp_path):
    root = shutil.copytree(AUTHORS / case, tmp_path / case)
    for file in (root / "gt").iterdir():
        greys = np.asarray(Image.open(file))
        save(file, greys > greys.mean())
    expected = theirs(case).xs("mae", level="measure")
    assert ours(root, case, expected.index)["mae"].to_dict() == pytest.approx(expected.to_dict(), abs=1e-9)


def test_salmetric_s_mae_is_against_the_greys():
    gt, pred = (
        np.asarray(Image.open(next((AUTHORS / "egnet").glob(f"{each}/**/soft_gt.png")))) for each in ("gt", "pred")
    )
    assert theirs("egnet")["soft_gt", "mae"] == pytest.approx(np.abs(pred / 255 - gt / 255).mean(), abs=1e-5)


_OVERLAPS = {"f", "f1", "f2", "f_beta", "f_of_means", "dice", "iou", "precision", "recall"}
_SHAPES = {"cldice", "boundary_iou", "si_f", "hd", "hd95", "assd", "masd", "nsd"}  # For two empty masks.
_FOR_RULE = {
    "anet": _OVERLAPS,
    "one": _OVERLAPS | _SHAPES,
    "skip": _OVERLAPS | _SHAPES,
    "pranet": {"specificity"},
    "salmetric": {"precision", "recall", "f_of_means"},
    "kvasir": {"precision", "f2", "f_of_means"},
}


@pytest.mark.parametrize("rule", _FOR_RULE)
def test_an_empty_case_rule_touches_only_its_own_measures(rule):
    pred, gt = blobs(0)
    names = [each.name for each in measures("map") if each.builtin and "empty" in each._evidence.reads]
    touched = set()
    for pair in ((pred * 0, gt), (pred, gt & False), (pred * 0, gt & False), (pred // 4, gt)):
        plain, ruled = (explorer.score(*pair, "anet-fixed", measures=names, empty=each) for each in ("zero", rule))
        touched |= {name for name in names if ruled[name] != pytest.approx(plain[name], nan_ok=True)}
    bases = {"_".join(word for word in name.split("_") if word not in ("max", "mean", "adaptive")) for name in touched}
    assert set() < bases <= _FOR_RULE[rule]
