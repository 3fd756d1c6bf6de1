import numpy as np
import pytest

from explorer import metrics
from explorer.metrics import ErrorKind
from explorer.metrics.maps.pair import MapPair, Truth
from tests import definitions
from tests.support import blobs


@pytest.mark.parametrize("seed", range(5))
def test_kinds_and_gains_match_their_definition(seed):
    levels, gt = blobs(seed, noise=1.3)
    p = levels / 255
    breakdown = metrics.error_breakdown(levels if seed % 2 else p, gt, threshold=0.6)
    kinds = definitions.error_kinds(p, gt, 0.6)
    np.testing.assert_array_equal(breakdown.kinds, kinds)
    for fix in (*breakdown.by_kind, *breakdown.regions):
        where = np.zeros(gt.shape, bool)
        where[fix.box[0] : fix.box[1], fix.box[2] : fix.box[3]] = fix.mask
        assert (kinds[where] == fix.kind).all()
        for name in ("s_measure", "weighted_f"):
            measure = getattr(definitions, name)
            assert fix.gains[name] == pytest.approx(measure(np.where(where, gt, p), gt) - measure(p, gt), abs=1e-10)
    assert [fix.pixels for fix in breakdown.by_kind] == [(kinds == kind).sum() for kind in ErrorKind]
    sizes = [fix.pixels for fix in breakdown.regions]
    assert sizes == sorted(sizes, reverse=True)


def test_each_kind_on_a_drawn_scene():
    gt, pred = np.zeros((40, 60), bool), np.zeros((40, 60))
    gt[5:25, 5:25] = gt[30:35, 50:55] = True
    pred[5:15, 5:35] = pred[2:5, 50:55] = 1
    pred[38, 0] = 0.2
    kinds = metrics.error_breakdown(pred, gt).kinds
    places = [(32, 52), (3, 52), (10, 25), (18, 15), (10, 32), (38, 0), (10, 10)]
    assert [kinds[place] for place in places] == [*ErrorKind, 0]


def test_a_fix_holds_the_stretch():
    levels, gt = np.array([[60, 100, 140]], np.uint8), np.array([[True, False, False]])
    pair = MapPair.from_levels(levels, Truth(gt), stretch=True)
    assert pair.corrected(np.array([[True, False, True]])).values().tolist() == [[1, 0.5, 0]]


@pytest.mark.parametrize("fill", [False, True])
def test_a_truth_of_one_class(fill):
    pred, gt = blobs(0)
    gt[:] = fill
    np.testing.assert_array_equal(metrics.error_breakdown(pred, gt).kinds, definitions.error_kinds(pred / 255, gt, 0.5))
