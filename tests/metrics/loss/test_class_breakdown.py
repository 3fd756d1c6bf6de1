import numpy as np
import pytest
from scipy import ndimage

import explorer
from explorer import metrics
from explorer.errors import InputError
from explorer.metrics.labels.options import LabelConventions
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.loss.class_errors import class_errors
from explorer.metrics.loss.labels import LabelErrors
from tests import definitions

PER_CLASS = [each for each in metrics.measures("labels") if each.per_class and each.builtin]


def scene(seed, shape=(24, 30)):
    """Three classes of a few objects each, and a noisy prediction of them."""
    random = np.random.default_rng(seed)
    field, noise = (ndimage.gaussian_filter(random.standard_normal((4, *shape)), (0, *[2] * len(shape))) for _ in "ab")
    return (field + 0.9 * noise).argmax(axis=0).astype(np.uint8), field.argmax(axis=0).astype(np.uint8)


@pytest.mark.parametrize("seed", range(4))
def test_a_class_has_the_kinds_of_a_mask(seed):
    pred, gt = scene(seed)
    for label in (1, 2, 3):
        errors, kinds = class_errors(LabelPair(pred, gt), str(label)), np.zeros(gt.shape, int)
        kinds[tuple(errors.points.T)] = errors.kinds
        np.testing.assert_array_equal(kinds, definitions.error_kinds(1.0 * (pred == label), gt == label, 0.5))


def test_the_band_of_a_volume_is_measured_in_millimetres():
    gt = np.zeros((9, 20, 20), np.uint8)
    gt[3:6, 5:10, 5:10] = 1
    pred = gt.copy()
    pred[3:8, 5:10, 5:10] = pred[4, 7, 5:16] = 1
    errors = class_errors(LabelPair(pred, gt, (3.0, 1.0, 1.0)), "1")
    distance = ndimage.distance_transform_edt(gt == 0, sampling=(3, 1, 1))[tuple(errors.points.T)]
    np.testing.assert_array_equal(errors.kinds, np.where(distance <= 3, 3, 5))
    assert np.bincount(errors.regions).tolist() == [0, 25, 25, 3, 3]


def test_a_mean_over_classes_is_the_mean_of_their_masks_maps():
    pred, gt = scene(0)
    each = [metrics.loss_map(pred == label, gt == label, "iou") for label in range(4)]
    np.testing.assert_allclose(metrics.loss_map(pred, gt, "iou", label=2), each[2])
    np.testing.assert_allclose(metrics.loss_map(pred, gt, "iou"), np.mean(each[1:], axis=0))
    np.testing.assert_allclose(metrics.loss_map(pred, gt, "miou"), np.mean(each, axis=0))
    assert metrics.loss_map(pred, gt, "miou", ignore=3).sum() == pytest.approx(1 - metrics.miou(pred, gt, ignore=3))


@pytest.mark.filterwarnings("ignore::explorer.errors.ExplorerWarning")
@pytest.mark.parametrize("shape", [(24, 30), (6, 12, 14)])
def test_every_measure_sums_to_its_points_lost(shape):
    pred, gt = scene(1, shape)
    pred[pred == 3], pred[(0,) * len(shape)] = 0, 7  # One class is missed, and one invented.
    names, spacing = [each.name for each in PER_CLASS], (2.0, 1.0, 0.5)[: len(shape)]
    scores, best = (explorer.score(each, gt, "medical", measures=names, spacing=spacing) for each in (pred, gt))
    for measure in PER_CLASS:
        loss = metrics.loss_map(pred, gt, measure, spacing=spacing, background=False)
        assert loss.sum() == pytest.approx(abs(best[measure.name] - scores[measure.name]), abs=1e-9), measure.name
        assert not loss[pred == gt].any()


@pytest.mark.parametrize("empty", ["skip", "one", "zero", "transunet", "surgical"])
@pytest.mark.parametrize("chosen", [None, {"1": (1,), "1+2": (1, 2), "5": (5,), "6": (6,)}])
@pytest.mark.parametrize("bare", [False, True])
def test_the_sums_under_each_rule_for_absent_classes(empty, chosen, bare):
    pred, gt = scene(2)
    pred[:2, :2] = 5
    errors = LabelErrors(
        LabelPair(pred, np.zeros_like(gt) if bare else gt, chosen=chosen), LabelConventions(empty=empty)
    )
    for name in ("dice", "precision"):
        loss = errors.loss(metrics.get_measure(name, "labels"))
        assert loss.values.sum() == pytest.approx(loss.lost, abs=1e-12)


def test_a_section_is_a_slice_of_the_map():
    pair = LabelPair(*scene(3, (6, 12, 14)))
    loss = LabelErrors(pair, LabelConventions()).loss(metrics.get_measure("dice", "labels"))
    for axis in range(3):
        np.testing.assert_array_equal(loss.section(axis, 4), loss.values.take(4, axis))


def test_the_tables_add_up_and_name_the_other_class():
    pred, gt = scene(0)
    breakdown = metrics.class_breakdown(pred, gt, measures=["dice", "masd"])
    table, confusions = breakdown.to_frame(), breakdown.confusions()
    for rows in (table.query("region == 0"), confusions):
        assert rows.query("measure == 'masd'").lost_overall.sum() == pytest.approx(breakdown.scores["masd"])
        assert rows.query("measure == 'dice'").lost_overall.sum() == pytest.approx(1 - breakdown.scores["dice"])
        lost = rows.query("measure == 'dice' and label == '2'").lost.sum()
        assert lost == pytest.approx(1 - metrics.dice(pred == 2, gt == 2))
    matrix = metrics.confusion_matrix(pred, gt).matrix
    for row in confusions.itertuples():
        own = int(row.label)
        assert (row.missed, row.false) == (matrix[own, row.confused_with], matrix[row.confused_with, own])
    boundary = definitions.error_kinds(1.0 * (pred == 2), gt == 2, 0.5) == 3
    fixed = np.where(boundary, gt, pred)
    gains = table.query("label == '2' and kind == 'Boundary' and region == 0").set_index("measure").gain
    for name in ("dice", "masd"):
        measure = getattr(metrics, name)
        assert gains[name] == pytest.approx(measure(fixed == 2, gt == 2) - measure(pred == 2, gt == 2))


def test_a_perfect_map_and_refusals():
    pred, gt = scene(0)
    assert not metrics.class_breakdown(gt, gt, measures=["dice", "hd", "mcc"]).to_frame().lost.any()
    with pytest.raises(InputError, match="classes are 1, 2, 3"):
        metrics.loss_map(pred, gt, "dice", label=9)
    with pytest.raises(InputError, match="set of images"):
        metrics.loss_map(pred, gt, "dice_sd")
    with pytest.raises(InputError, match="does not score label maps"):
        metrics.loss_map(pred, gt, "box_ap")
    with pytest.raises(InputError, match="Use class_breakdown"):
        metrics.error_breakdown(pred, gt)


def test_a_users_own_measure_of_each_class_or_of_the_whole_map(monkeypatch):
    monkeypatch.setattr("explorer.metrics.catalogue._OWN", {})

    def agreement(pred, gt):
        return (pred == gt).mean()

    pred, gt = scene(0)
    pred[0, 0] = 7
    each = np.mean([((pred == label) != (gt == label)) / gt.size for label in (1, 2, 3, 7)], axis=0)
    np.testing.assert_allclose(metrics.loss_map(pred, gt, agreement), each, atol=1e-12)
    whole = metrics.register_measure("whole_agreement", agreement, takes="labels")
    np.testing.assert_allclose(metrics.loss_map(pred, gt, whole), (pred != gt) / gt.size, atol=1e-12)
