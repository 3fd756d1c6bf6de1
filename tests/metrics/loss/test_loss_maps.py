import itertools

import numpy as np
import pytest
from PIL import Image

from explorer import metrics
from explorer.errors import InputError
from explorer.metrics.loss.estimate import shapley_values
from explorer.metrics.loss.maps import UndefinedLossError, is_estimated, loss_of
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair, Truth
from tests import definitions
from tests.support import CASES, NINE, blobs

BUILT_IN = [each for each in metrics.measures("map") if each.builtin]
CLOSED = [each for each in BUILT_IN if not is_estimated(each)]


def read(path):
    return np.asarray(Image.open(path).convert("L"))


def assert_accounts_for_the_score(pred, gt, measure, **options):
    options = {"threshold": 0.5} | options
    score, best = measure(pred, gt, **options), measure(gt, gt, **options)
    if np.isnan(best - score):
        with pytest.raises(InputError, match="undefined"):
            metrics.loss_map(pred, gt, measure, **options)
        return
    loss = metrics.loss_map(pred, gt, measure, **options)
    assert (loss.dtype, loss.shape) == (np.float64, gt.shape)
    assert loss.sum() == pytest.approx(best - score if measure.higher_is_better else score - best, abs=1e-9), (
        measure.name
    )
    assert not loss[MapPair.of(pred, gt).values() == gt].any(), measure.name


def shared(weights, lost):
    return lost * weights / weights.sum() if weights.any() else 0.0 * weights


@pytest.mark.parametrize("name", sorted(path.name for path in (CASES / "maps/gt").iterdir()))
def test_the_sums_on_the_authors_cases(name):
    pred, gt = read(CASES / "maps/pred" / name), read(CASES / "maps/gt" / name) > 128
    for measure in (*CLOSED, metrics.get_measure("auc")):
        assert_accounts_for_the_score(pred / 255 if pred.max() == 1 else pred, gt, measure)


@pytest.mark.parametrize("measure", [each for each in BUILT_IN if is_estimated(each)], ids=lambda each: each.name)
def test_an_estimate_sums_exactly(measure):
    assert_accounts_for_the_score(*blobs(1, (24, 32), noise=1.0), measure)


@pytest.mark.parametrize("seed", range(24))
def test_the_sums_under_any_conventions(seed):
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(1, 9, 2))
    gt = random.random(shape) < random.choice([0, 0.2, 0.6, 1])
    pred = np.where(random.random(shape) < 0.4, gt, random.integers(0, 5, shape) / 4)
    pred = [pred, pred.astype(np.float32), (pred * 255).astype(np.uint8), (pred * 65535).astype(np.uint16)][seed % 4]
    choices = {
        "thresholds": [2, 5, 256],
        "threshold": [0.0, 0.25, 1.0, "adaptive", "mean+sd"],
        "compare": [">=", ">"],
        "empty": ["zero", "one", "skip", "pranet", "salmetric", "kvasir", "anet"],
        "alpha": [0.0, 0.3, 1.0],
        "weighting": ["area", "foreground"],
    }
    options = {name: values[random.integers(len(values))] for name, values in choices.items()}
    for measure in (*CLOSED, metrics.get_measure("pixel_ap"), metrics.get_measure("mcc")):
        assert_accounts_for_the_score(pred, gt, measure, **options)


@pytest.mark.parametrize("seed", range(3))
def test_the_s_measure_spreads_its_six_parts_by_squared_error(seed):
    levels, gt = blobs(seed)
    evidence, squared = metrics.s_measure_evidence(levels, gt, alpha=0.3), (levels / 255 - gt) ** 2
    expected = shared(squared * gt, 0.3 * gt.mean() * (1 - evidence.foreground.score))
    expected += shared(squared * ~gt, 0.3 * (~gt).mean() * (1 - evidence.background.score))
    for block in evidence.blocks:
        window = np.ix_(block.rows, block.columns)
        expected[window] += shared(squared[window], 0.7 * squared[window].size / gt.size * (1 - block.score))
    np.testing.assert_allclose(metrics.loss_map(levels, gt, alpha=0.3), expected, atol=1e-15)


def test_a_flat_block_cliff_lands_on_its_one_faint_pixel():
    pred, gt = (read(CASES / "maps" / side / "diagonal_objects_one_speck.png") for side in ("pred", "gt"))
    clean = read(CASES / "maps/pred/diagonal_objects_clean.png")
    [speck] = metrics.loss_map(pred, gt)[pred != clean]
    assert speck == pytest.approx(metrics.s_measure(clean, gt) - metrics.s_measure(pred, gt), abs=1e-3)
    assert speck > 0.1


@pytest.mark.parametrize("eight_bit", [True, False])
def test_the_other_closed_forms_match_their_definitions(eight_bit):
    levels, gt = blobs(2)
    p = levels / 255

    def f_at(b):
        return shared((b & ~gt) + 0.3 * (~b & gt), 1 - definitions.f_beta(b, gt))

    def e_at(b):
        u, v = b - b.mean(), gt - gt.mean()
        misaligned = 1 - (1 + 2 * u * v / (u**2 + v**2)) ** 2 / 4
        return shared(misaligned * (b != gt), definitions.e_measure(gt, gt) - definitions.e_measure(b, gt))

    expected = {
        "mae": np.abs(p - gt) / gt.size,
        "weighted_f": shared(definitions.weighted_error(p, gt), 1 - definitions.weighted_f(p, gt)),
        "iou": ((p >= 0.5) != gt) / ((p >= 0.5) | gt).sum(),
        "recall": ((p < 0.5) & gt) / gt.sum(),
        "precision": ((p >= 0.5) & ~gt) / (p >= 0.5).sum(),
        "adaptive_e": e_at(p >= 2 * p.mean()),
        "max_f": f_at(p >= definitions.swept(definitions.f_beta, p, gt).argmax() / 255),
        # At the cut 0 the GT itself selects every pixel, so nothing is lost there.
        "mean_f": sum(f_at(p >= k / 255) for k in range(1, 256)) / 256,
        "mean_e": sum(e_at(p >= k / 255) for k in range(1, 256)) / 256,
    }
    for name, loss in expected.items():
        found = metrics.loss_map(levels if eight_bit else p, gt, name, threshold=0.5)
        np.testing.assert_allclose(found, loss, rtol=1e-6, atol=1e-15, err_msg=name)


def test_the_stretch_is_held_and_ignored_pixels_lose_nothing():
    levels, gt = blobs(3)
    ignored = np.zeros(gt.shape, bool)
    ignored[10:20] = True
    pair = MapPair.from_levels(levels // 2 + 30, Truth(gt, ignored), stretch=True)
    for name in (*NINE, "auc"):
        loss = loss_of(pair, metrics.get_measure(name), Conventions())
        assert loss.values.sum() == pytest.approx(loss.lost, abs=1e-12)
        assert not loss.values[ignored | (pair.values() == gt)].any()


def test_an_estimate_of_an_additive_measure_is_its_closed_form():
    def fit(pred, gt):
        return -np.abs(pred - gt).mean()

    levels, gt = blobs(4, noise=1.3)
    np.testing.assert_allclose(metrics.loss_map(levels, gt, fit), metrics.loss_map(levels, gt, "mae"), atol=1e-15)


def test_a_users_own_map_is_scaled_to_the_points_lost(monkeypatch):
    monkeypatch.setattr("explorer.metrics.catalogue._OWN", {})

    def squared(pred, gt):
        return ((pred - gt) ** 2).mean()

    def registered(loss_map):
        return metrics.register_measure("own_mse", squared, higher_is_better=False, loss_map=loss_map)

    levels, gt = blobs(0)
    measure = registered(lambda pred, gt: (pred - gt) ** 2)
    np.testing.assert_allclose(metrics.loss_map(levels, gt, "own_mse"), (levels / 255 - gt) ** 2 / gt.size)
    assert not is_estimated(measure)
    faults = {
        "shape": lambda pred, gt: pred[1:],
        "not finite": lambda pred, gt: pred + np.inf,
        "sums to 0": lambda pred, gt: 0 * pred,
    }
    for message, loss_map in faults.items():
        with pytest.raises(InputError, match=message):
            metrics.loss_map(levels, gt, registered(loss_map))


def test_a_few_regions_get_their_exact_shapley_values():
    # The glove game: region 0 wins the point back together with either of the others.
    shares = shapley_values(3, lambda fixed: 0.0 if 0 in fixed and len(fixed) > 1 else 1.0, 4)
    np.testing.assert_allclose(shares, [2 / 3, 1 / 6, 1 / 6])


def test_a_score_that_is_undefined_on_the_way_gives_no_map():
    levels, gt = blobs(4, noise=1.3)

    def brittle(pred, gt):
        return 1.0 if (pred == gt).all() else 0.0 if (pred == levels / 255).all() else np.nan

    with pytest.raises(UndefinedLossError, match="partly fixed"):
        metrics.loss_map(levels, gt, brittle)
    assert metrics.error_breakdown(levels, gt, measures=[brittle]).to_frame().lost.isna().all()


def test_masks_of_any_dimension_and_refusals():
    levels, gt = blobs(0)
    volume = np.stack([gt, ~gt])
    assert metrics.loss_map(volume[::-1], volume, "dice").shape == volume.shape
    with pytest.raises(InputError, match="threshold"):
        metrics.loss_map(levels, gt, "dice")
    with pytest.raises(InputError, match="must be boolean"):
        metrics.loss_map(gt, levels, "dice")
    with pytest.raises(TypeError, match="no option 'treshold'"):
        metrics.loss_map(levels, gt, treshold=0.5)


def test_the_kinds_of_error_add_up_to_the_points_lost():
    levels, gt = blobs(1, noise=1.3)
    breakdown = metrics.error_breakdown(levels, gt, measures=["s_measure", "mae", "auc"])
    table = breakdown.to_frame()
    assert list(table) == ["kind", "region", "pixels", "measure", "lost", "gain"]
    lost = table.query("region == 0").groupby("measure").lost.sum()
    expected = {
        "s_measure": 1 - metrics.s_measure(levels, gt),
        "mae": metrics.mae(levels, gt),
        "auc": 1 - metrics.auc(levels, gt),
    }
    assert lost.to_dict() == pytest.approx(expected, abs=1e-12) == breakdown.lost
    additive = table.query("measure == 'mae'")
    np.testing.assert_allclose(additive.lost, -additive.gain, atol=1e-12)


def test_the_sums_on_sod300(real_data):
    dataset = real_data / "sod300"
    for method, truth in zip(
        itertools.cycle(sorted((dataset / "pred").iterdir())), sorted((dataset / "gt").iterdir())[::10]
    ):
        pred, gt = read(next(method.glob(f"{truth.stem}.*"))), read(truth) > 128
        for name in NINE:
            assert_accounts_for_the_score(pred, gt, metrics.get_measure(name))
