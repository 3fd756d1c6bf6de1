import shutil

import numpy as np
import pytest
from PIL import Image

import explorer
from explorer.errors import InputError
from explorer.metrics.labels import shape
from explorer.metrics.labels.surface import distances as surface
from tests.support import cli_table

ROOT = explorer.samples("instances")


def plain_matches(pred, gt):
    both = ((pred == a, gt == b) for a in np.unique(pred[pred > 0]) for b in np.unique(gt[(pred == a) & (gt > 0)]))
    return [(a, b) for a, b in both if 2 * (a & b).sum() > (a | b).sum()]


def test_pooled_scores_equal_a_plain_loop_over_whole_masks():
    formulas = {
        "iou": lambda a, b: (a & b).sum() / (a | b).sum(),
        "dice": lambda a, b: 2 * (a & b).sum() / (a.sum() + b.sum()),
        "f_beta": lambda a, b: 5 * (a & b).sum() / (5 * (a & b).sum() + 4 * (~a & b).sum() + (a & ~b).sum()),
        "hd95": lambda a, b: surface.hd95(a, b, spacing=(2, 0.5)),
        "masd": lambda a, b: surface.masd(a, b, spacing=(2, 0.5)),
        "nsd": lambda a, b: surface.nsd(a, b, spacing=(2, 0.5), tolerance=1.5),
        "cldice": shape.cldice,
        "boundary_iou": shape.boundary_iou,
    }
    matches, found, true = [], 0, 0
    for file in sorted((ROOT / "gt").iterdir()):
        pred, gt = (np.asarray(Image.open(each)) for each in (ROOT / "pred" / "threshold" / file.name, file))
        matches += plain_matches(pred, gt)
        found, true = found + len(np.unique(pred)) - 1, true + len(np.unique(gt)) - 1
    expected = {name: np.nanmean([formula(*each) for each in matches]) for name, formula in formulas.items()}
    tp, rq = len(matches), 2 * len(matches) / (found + true)
    expected |= {"sq": expected["iou"], "rq": rq, "pq": rq * expected["iou"], "object_f": 5 * tp / (4 * true + found)}
    expected |= {"object_precision": tp / found, "object_recall": tp / true}
    options = {"measures": list(expected), "beta": 2, "tolerance": 1.5, "spacing": (2, 0.5)}
    result = explorer.evaluate(ROOT / "gt", ROOT / "pred" / "threshold", "panoptic", **options)
    assert result.summary.loc[0, list(expected)].to_dict() == pytest.approx(expected)
    assert "unit:mm" in result.signatures[0]


def test_classes_match_only_their_own_and_void_excuses():
    gt, pred = np.zeros((2, 10, 40), np.uint16)
    gt[:, :10], gt[:, 10:20], gt[:, 20:30], gt[:, 30:] = 1001, 1002, 2001, 255
    pred[:, :8], pred[:, 10:20], pred[:, 20:30], pred[:, 30:] = 1007, 2001, 2002, 3001
    scores = explorer.score(pred, gt, "panoptic", divisor=1000, ignore=255)
    assert scores["pq"] == pytest.approx((0.8 / 1.5 + 1 / 1.5) / 2)
    assert explorer.score(pred, gt, "panoptic", ignore=255)["pq"] == pytest.approx(2.8 / 3)


def test_a_grey_map_is_flagged_though_it_stops_short_of_white():
    radius = np.hypot(*np.indices((96, 96)) - 48)
    with pytest.warns(explorer.errors.ExplorerWarning, match="look like grey levels"):
        explorer.score((254.9 / (1 + np.exp(radius - 35))).astype(np.uint8), radius < 35, "panoptic")


def test_a_crowd_is_never_missed_and_excuses_only_its_own_class():
    gt, pred = np.zeros((2, 10, 40), np.uint16)
    gt[:, :10], gt[:, 10:20], gt[:, 20:] = 1001, 2001, 1
    pred[:, :10], pred[:, 10:20], pred[:, 20:32], pred[:, 32:] = 1001, 2001, 1002, 2002
    confidences = {1001: 0.5, 2001: 0.5, 1002: 0.9, 2002: 0.9}
    scores = explorer.score(pred, gt, "panoptic", measures="pq,box_ap", divisor=1000, crowd=1, scores=confidences)
    assert scores == pytest.approx({"pq": (1 + 1 / 1.5) / 2, "box_ap": (1 + 0.5) / 2})


def test_what_panopticapi_reads_differently_is_said(tmp_path):
    ids = np.repeat([[0, 7, 26001, 26002]], 8, axis=0).repeat(4, axis=1)
    for ignore, is_said in (((), True), (0, False)):
        notices = explorer.score(ids, ids, "panoptic", divisor=1000, ignore=ignore).notices
        assert any("--ignore 0" in str(each) for each in notices) == is_said
    Image.fromarray(np.dstack([ids % 256, ids // 256, 0 * ids]).astype(np.uint8)).save(path := tmp_path / "a.png")
    assert explorer.score(path, path, "panoptic")["pq"] == 1
    with pytest.raises(InputError, match=r"a\.png: it holds colours"):
        explorer.score(path, path, "panoptic", divisor=1000)


@pytest.mark.parametrize("ndim", [2, 3])
def test_localisations_differ_on_a_ring(ndim):
    gt, disc, large = np.zeros((3, 21, 21), np.uint8)
    gt[4:17, 4:17], gt[6:15, 6:15], disc[9:12, 9:12], large[1:20, 1:20] = 1, 0, 1, 1

    def hit(pred, localisation, **options):
        sides = [np.stack([each] * 2) if ndim == 3 else each for each in (pred, gt)]
        return explorer.score(*sides, "panoptic", localisation=localisation, measures="rq", **options)["rq"]

    assert [hit(disc, "point-in-box"), hit(disc, "point-in-mask"), hit(np.roll(disc, 5, 1), "point-in-mask")] == [
        1,
        0,
        1,
    ]
    assert hit(np.roll(disc, 7, 1), "point-in-box") == 0
    assert [hit(np.roll(disc, 3, 0), "centre", distance=each) for each in (2.9, 3)] == [0, 1]
    assert [hit(large, "ior"), hit(large, "mask"), hit(large, "box", overlap=0.45)] == [1, 0, 1]


def test_a_binary_mask_is_one_instance_unless_asked_otherwise():
    gt = np.zeros((6, 12), bool)
    gt[1:5, 1:5] = gt[1:5, 7:10] = True
    pred = gt & (np.arange(12) < 6)
    with pytest.warns(explorer.ExplorerWarning, match="objects=components"):
        assert explorer.score(pred, gt, "panoptic")["pq"] == pytest.approx(4 / 7)
    assert explorer.score(pred, gt, "panoptic", objects="components")["pq"] == pytest.approx(2 / 3)


def test_scores_rank_instances_and_settle_rivals():
    gt, pred = np.zeros((2, 8, 30), np.uint8)
    gt[:, :10], gt[:, 20:] = 1, 2
    pred[:, :6], pred[:, 6:10], pred[:, 12:18], pred[:, 20:] = 1, 2, 3, 4
    options = {
        "scores": {1: 0.5, 2: 0.9, 3: 0.8, 4: 0.7},
        "overlap": 0.3,
        "measures": "sq,box_ap,box_ap50,object_precision",
    }
    greedy = explorer.score(pred, gt, "panoptic", matching="greedy", **options)
    assert list(greedy.values()) == pytest.approx([0.7, (1 + 2 / 3) / 2, 0.5, 0.5])
    assert explorer.score(pred, gt, "panoptic", **options)["sq"] == pytest.approx(0.8)
    assert explorer.score(pred, gt, "panoptic", min_score=0.6, **options)["object_precision"] == pytest.approx(2 / 3)
    with pytest.raises(InputError, match=r"Pass scores="):
        explorer.score(pred, gt, "panoptic", measures="froc")


def test_the_table_of_scores_is_followed_and_checked(tmp_path):
    folder = shutil.copytree(ROOT / "pred" / "threshold", tmp_path / "method")
    table, lines = folder / "scores.csv", (folder / "scores.csv").read_text().splitlines()

    def ap():
        return explorer.evaluate(ROOT / "gt", folder, "panoptic", measures="box_ap").summary.loc[0, "box_ap"]

    before = ap()
    table.write_text("\n".join(lines).replace(",0.", ",-0."))
    assert ap() < before - 0.05
    for kept, message in ((lines[:-1], "of field_10 has no score"), ([*lines, lines[1]], "has a score already")):
        table.write_text("\n".join(kept))
        with pytest.raises(InputError, match=message):
            ap()
    table.unlink()
    with pytest.raises(InputError, match=r"Put scores\.csv"):
        ap()


def test_a_real_volume(real_data):
    import nibabel

    root = real_data / "spine_mri" / "unmatched_instance"
    pred, gt = (np.asarray(nibabel.load(next((root / side).rglob("*.gz"))).dataobj) for side in ("pred", "gt"))
    ious = [(a & b).sum() / (a | b).sum() for a, b in plain_matches(pred, gt)]
    row = cli_table("score", root, "--protocol", "panoptic", "--measures", "pq,hd95").iloc[0]
    assert row["pq"] == pytest.approx(2 * sum(ious) / (len(np.unique(pred)) + len(np.unique(gt)) - 2))
    assert "unit:mm" in row["signature"]
