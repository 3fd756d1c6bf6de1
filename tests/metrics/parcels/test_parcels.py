import csv
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from sklearn.metrics import average_precision_score

from explorer.errors import InputError
from explorer.metrics.core.overlaps import find_objects, overlaps
from explorer.metrics.parcels import boundaries as edge
from explorer.metrics.parcels.objects import goc, gtc, guc, missed_share, parcel_evidence

CASES = Path(__file__).parents[2] / "cases" / "parcels"
EMPTY = np.zeros((6, 6), bool)
SQUARE = np.pad(np.ones((2, 2), bool), 2)


def blobs(seed, shape=(30, 41)):
    rng = np.random.default_rng(seed)
    return [ndimage.gaussian_filter(rng.normal(size=shape), rng.uniform(0.3, 2)) > 0.08 for _ in range(2)]


def released_scores(objects, outlines):
    errors = {each.__name__: each(objects, form="released") for each in (goc, guc, gtc)}
    return errors | {
        "ods": edge.boundary_ods(outlines, form="released"),
        "ois": edge.boundary_ois(outlines, form="released"),
    }


def test_the_authors_script_is_reproduced():
    rows = list(csv.DictReader((CASES / "per_image.csv").read_text().splitlines()))
    (summary,) = csv.DictReader((CASES / "summary.csv").read_text().splitlines())
    tiles = [[tifffile.imread(CASES / side / f"{row['image']}.tif") for side in ("pred", "gt")] for row in rows]
    objects = np.array([parcel_evidence(*tile).vector for tile in tiles])
    outlines = np.array([edge.boundary_evidence(*tile).vector for tile in tiles])
    for name, values in released_scores(objects, outlines).items():
        assert values == pytest.approx([float(row[name]) for row in rows], abs=1e-7)
    for pool in (np.sum, np.mean):
        for name, value in released_scores(pool(objects, axis=0), pool(outlines, axis=0)).items():
            assert value == pytest.approx(float(summary[name]), abs=1e-7)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (7, 9), (4, 5, 6)])
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, ">u2"])
def test_overlaps_equal_the_dense_table(shape, dtype):
    pred, gt = np.random.default_rng(0).choice([0, 3, 9, 200], (2, *shape)).astype(dtype)
    found, true = find_objects(pred, objects="ids"), find_objects(gt, objects="ids")
    table = overlaps(found, true)
    assert found.ids.tolist() == [value for value in dict.fromkeys(pred.ravel().tolist()) if value]
    for row, left in enumerate(found.ids):
        where = np.argwhere(pred == left)
        assert table.pred_areas[row] == len(where)
        assert found.centres[row] == pytest.approx(where.mean(axis=0))
        assert np.array_equal(found.boxes[row].T, [where.min(axis=0), where.max(axis=0) + 1])
        for column, right in enumerate(true.ids):
            shared = table.look_up(table.shared, np.array([row]), np.array([column]))
            assert shared == ((pred == left) & (gt == right)).sum()


@pytest.mark.parametrize("shape", [(9, 8), (700, 600), (9, 10, 11)])
def test_components_join_at_corners_and_come_in_raster_order(shape):
    mask = np.random.default_rng(0).random(shape).transpose() < (0.3 if len(shape) == 2 else 0.06)
    assert np.array_equal(find_objects(mask).labels, ndimage.label(mask, np.ones((3,) * len(shape)))[0])


@pytest.mark.parametrize("seed", range(20))
def test_errors_follow_their_definition(seed):
    pred, gt = blobs(seed)
    (found, count), (true, _) = (ndimage.label(mask, np.ones((3, 3))) for mask in (pred, gt))
    errors, areas = [], []
    for parcel in (found == label for label in range(1, count + 1)):
        oc = uc = 1
        if gt[parcel].any():
            partner = true == np.bincount(true[parcel & gt]).argmax()
            oc, uc = (1 - (parcel & partner).sum() / each.sum() for each in (partner, parcel))
        errors.append((oc, uc, np.sqrt((oc**2 + uc**2) / 2)))
        areas.append(parcel.sum())
    evidence = parcel_evidence(pred, gt)
    assert np.column_stack([evidence.oc, evidence.uc, evidence.tc]) == pytest.approx(np.array(errors), abs=1e-12)
    expected = np.average(errors, axis=0, weights=areas)
    assert [each(evidence.vector) for each in (goc, guc, gtc)] == pytest.approx(expected, abs=1e-12)
    assert gtc(evidence.vector, total="sum") == pytest.approx(expected[0] + expected[1], abs=1e-12)


def test_a_tie_goes_to_the_first_parcel_in_raster_order_whatever_its_id():
    evidence = parcel_evidence([[0, 0, 1, 1, 0]], [[9, 9, 9, 2, 2]])
    assert evidence.gt.ids[evidence.partner] == 9
    assert evidence.oc == pytest.approx([2 / 3])


@pytest.mark.parametrize(
    ("pred", "gt", "safe", "released", "missed"),
    [(EMPTY, SQUARE, 1, 0, 1), (SQUARE, EMPTY, 1, 1, np.nan), (EMPTY, EMPTY, 0, 0, np.nan), (SQUARE, SQUARE, 0, 0, 0)],
)
def test_empty_tiles(pred, gt, safe, released, missed):
    evidence = parcel_evidence(pred, gt)
    for error in (goc, guc, gtc):
        assert (error(evidence.vector), error(evidence.vector, form="released")) == (safe, released)
    assert missed_share(evidence.vector) == pytest.approx(missed, nan_ok=True)
    assert len(evidence.faults()) == safe
    outlines = edge.boundary_evidence(pred, gt)
    assert edge.boundary_ods(outlines.vector) == edge.boundary_ois(outlines.vector) == 1 - safe
    assert edge.boundary_ods(outlines.vector, form="released") == (pred & gt).any()
    assert outlines.at(2).matched_pred.any() == (pred & gt).any()


def test_each_kind_of_fault_is_listed_with_its_box():
    gt = np.array([[1, 1, 1, 0, 1, 1, 1, 0, 1, 1, 1, 1, 1, 0, 1, 1, 0, 0, 0, 1]] * 2)
    pred = np.array([[1, 1, 1, 1, 1, 1, 0, 0, 1, 1, 0, 1, 1, 0, 0, 0, 0, 1, 0, 1]] * 2)
    evidence = parcel_evidence(pred, gt)
    assert [(each.kind, each.pred, each.gt, each.box, each.area) for each in evidence.faults()] == [
        ("merged", (1,), (1, 2), (0, 0, 2, 7), 12),
        ("split", (2, 3), (3,), (0, 8, 2, 13), 10),
        ("missed", (), (4,), (0, 14, 2, 16), 4),
        ("invented", (4,), (), (0, 17, 2, 18), 2),
    ]
    assert missed_share(evidence.vector) == 1 / 5
    assert evidence.pred.paint(evidence.uc)[0, [0, 6, 17]] == pytest.approx([0.5, np.nan, 1], nan_ok=True)


def test_touching_ids_are_separate_parcels():
    pred, gt = np.ones((2, 4), bool), np.array([[4, 4, 7, 7]] * 2)
    assert guc(parcel_evidence(pred, gt).vector) == 0.5
    assert guc(parcel_evidence(pred, gt, objects="components").vector) == 0
    assert edge.boundary_mask(gt)[0].tolist() == [False, True, True, False]
    assert not edge.boundary_mask(gt, objects="components").any()


@pytest.mark.parametrize("nodata", [-9999, np.nan, 255])
def test_a_nodata_margin_scores_as_if_it_were_cropped(nodata):
    masks = blobs(1)
    padded = [np.pad(mask.astype(float), 3, constant_values=nodata) for mask in masks]
    ignore = np.pad(np.zeros_like(masks[0]), 3, constant_values=True)
    for gather in (parcel_evidence, edge.boundary_evidence):
        assert np.array_equal(gather(*padded, ignore=ignore).vector, gather(*masks).vector)
    derived = edge.boundary_mask(padded[0], width=3, ignore=ignore)
    assert np.array_equal(derived, np.pad(edge.boundary_mask(masks[0], width=3), 3))


def test_fifty_thousand_parcels_need_no_dense_table():
    gt = np.tile(np.pad(np.ones((3, 3), bool), (0, 1)), (200, 250))
    parcel_evidence(SQUARE, SQUARE)
    tracemalloc.start()
    evidence = parcel_evidence(np.roll(gt, 1, axis=0), gt)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert evidence.gt.count == len(evidence.overlaps.shared) == 50_000
    assert goc(evidence.vector) == pytest.approx(1 / 3)
    assert peak < 100e6


@pytest.mark.parametrize("seed", range(8))
def test_boundary_counts_follow_the_distance_transform(seed):
    masks = blobs(seed)
    masks[0][:, :15] = False
    pred, gt = (mask & ~ndimage.binary_erosion(mask, border_value=1) for mask in masks)
    to_pred, to_gt = ndimage.distance_transform_edt(~pred), ndimage.distance_transform_edt(~gt)
    evidence = edge.boundary_evidence(*masks)
    for index, tolerance in enumerate(edge.TOLERANCES):
        expected = (to_gt[pred] <= tolerance).sum(), (to_gt[pred] > tolerance).sum(), (to_pred[gt] > tolerance).sum()
        assert (evidence.tp[index], evidence.fp[index], evidence.fn[index]) == expected
    for tolerance in (0, 1.5, 3, 9):
        drawn = evidence.at(tolerance)
        assert np.array_equal(drawn.matched_pred, pred & (to_gt <= tolerance))
        assert np.array_equal(drawn.unmatched_gt, gt & (to_pred > tolerance))


@pytest.mark.parametrize("width", range(1, 6))
def test_a_derived_boundary_is_what_erosion_removes(width):
    mask = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(60, 60)), 5) > 0
    core = ndimage.binary_erosion(mask, iterations=width, border_value=1)
    assert np.array_equal(edge.boundary_mask(mask, width=width), mask & ~core)


def test_pixel_for_pixel_scores_follow_their_definition():
    rng = np.random.default_rng(0)
    truths = rng.random((3, 20, 20)) < 0.3
    maps = (rng.integers(0, 180, truths.shape) + truths * rng.integers(0, 70, (3, 1, 1))).astype(np.uint8)
    steps = np.minimum(maps.astype(int) * 100 // 255, 99)

    def best_f1(step, truth):
        return max(2 * ((step >= k) & truth).sum() / ((step >= k).sum() + truth.sum()) for k in range(100))

    vector = np.mean([edge.pixel_edge_evidence(*pair).vector for pair in zip(maps, truths, strict=True)], axis=0)
    assert edge.pixel_edge_ods(vector) == pytest.approx(best_f1(steps, truths), abs=1e-12)
    assert edge.pixel_edge_ois(vector) == pytest.approx(np.mean(list(map(best_f1, steps, truths))), abs=1e-12)
    assert edge.pixel_edge_ap(vector) == pytest.approx(average_precision_score(truths.ravel(), steps.ravel()))


def test_pixel_for_pixel_extremes():
    vectors = np.array([edge.pixel_edge_evidence(1.0 * SQUARE, gt).vector for gt in (SQUARE, EMPTY)])
    for score in (edge.pixel_edge_ods, edge.pixel_edge_ois, edge.pixel_edge_ap):
        assert score(vectors).tolist() == [1, 0]


@pytest.mark.parametrize("gather", [parcel_evidence, edge.boundary_evidence])
@pytest.mark.parametrize(
    ("pred", "options", "cause"),
    [
        (SQUARE * 0.5, {}, "fractions"),
        (SQUARE * -1, {}, "negative id"),
        (SQUARE[1:], {}, "shape"),
        (SQUARE, {"objects": "blobs"}, "Use one of"),
        (SQUARE, {"ignore": SQUARE[1:]}, "ignored pixels"),
    ],
)
def test_refusals_name_the_cause(gather, pred, options, cause):
    with pytest.raises(InputError, match=cause):
        gather(pred, SQUARE, **options)
