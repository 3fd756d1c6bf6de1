"""The less common grey-map measures, against their definitions and against PySODMetrics."""

import gc
import json
import math
import pickle
import subprocess
import sys
import weakref
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.morphology import skeletonize
from sklearn import metrics as sk

from benchmarks.extras import GROUPS, TOLERANCES, our_scorer
from explorer.errors import InputError
from explorer.metrics import adaptive_si_f, mae, max_si_f, mean_si_f, si_auc, si_f
from explorer.metrics.maps.context import camouflage_context_measure, context_measure
from explorer.metrics.maps.effort import Effort, correction_effort, hce
from explorer.metrics.maps.entries import MEASURES, agreement, objects, shape
from explorer.metrics.maps.multiscale import msiou, multiscale_curve
from explorer.metrics.maps.options import DEFAULTS, Conventions
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.maps.size_invariant import object_sweep, si_mae
from explorer.metrics.measure import evidence_for, gather, reduce_each, score_pair
from tests.metrics.golden import write_extras

EXTRA_MEASURES = (*objects.MEASURES, *agreement.MEASURES, *shape.MEASURES)
ENTRIES = {entry.name: entry for entry in EXTRA_MEASURES}
FUNCTIONS = (msiou, si_mae, hce, context_measure)
GOLDEN = json.loads(write_extras.PATH.read_text())
SWEEP = np.arange(256) / 255


def close(value):
    return pytest.approx(value, rel=0, abs=1e-12, nan_ok=True)


def blobs(seed):
    """An 8-bit map and a GT of several objects, of any small shape."""
    random = np.random.default_rng(seed)
    shape = random.integers(12, 48, 2)
    field = ndimage.gaussian_filter(random.normal(size=shape), 2)
    field /= field.std()
    pred = np.clip(100 + 70 * field + random.normal(0, 35, shape), 0, 255).astype(np.uint8)
    return pred, field > np.quantile(field, 0.65)


def boxes(*slices, shape=(60, 60)):
    mask = np.zeros(shape, bool)
    for box in slices:
        mask[box] = True
    return mask


def scores_of(pair, options=DEFAULTS):
    return score_pair(pair, list(EXTRA_MEASURES), options)


@pytest.mark.parametrize("case", GOLDEN["cases"], ids=lambda case: str(case["seed"]))
def test_agrees_with_pysodmetrics(case):
    arrays = write_extras.generated(case["seed"])
    assert (GOLDEN["format"], case["crc32"]) == (write_extras.FORMAT, write_extras.checksum(arrays))
    expected = case["released"] | case["mended"]
    for group, names in GROUPS.items():
        wanted = [expected[name] for name in names]
        assert our_scorer(group)(*arrays) == pytest.approx(wanted, rel=0, abs=TOLERANCES.get(group, 1e-12)), group


def plain_msiou(mask, gt):
    def cells(image, size):
        image = image.astype(float)
        edges = np.hypot(*(ndimage.sobel(image, axis, mode="constant") for axis in (0, 1))) > 0
        return set(map(tuple, (np.argwhere(edges[::-1, ::-1]) // size).tolist()))

    sizes = [2**power for power in range(10)]
    ratios = [(len(cells(mask, size) & cells(gt, size)) + 1) / (len(cells(gt, size)) + 1) for size in sizes]
    return np.trapezoid(ratios, dx=1 / 9)


@pytest.mark.parametrize("seed", range(6))
def test_msiou_follows_its_definition(seed):
    pred, gt = blobs(seed)
    assert msiou(pred, gt) == close(plain_msiou(pred / 255 > 0.5, gt))
    assert msiou(pred, gt, threshold="adaptive") == close(plain_msiou(pred >= min(2 * pred.mean(), 255), gt))


def test_msiou_counts_many_edge_cells_exactly():
    mask, gt = np.random.default_rng(0).random((2, 75, 70)) < np.reshape([0.05, 0.5], (2, 1, 1))
    assert msiou(mask, gt) == close(plain_msiou(mask, gt))


@pytest.mark.parametrize(("count", "compare"), [(256, ">="), (256, ">"), (70, ">="), (2, ">")])
def test_msiou_curve_scores_each_threshold(count, compare):
    pair, options = MapPair.of(*blobs(count)), Conventions(thresholds=count, compare=compare)
    masks = [pair.predicted(cut, strict=compare == ">") for cut in options.sweep]
    assert multiscale_curve(pair, options) == close([msiou(mask, pair.truth.mask) for mask in masks])


def test_a_level_exactly_on_the_cut_is_background():
    gt = boxes(np.s_[10:40, 10:40])
    for measure in (msiou, hce, si_f):
        assert measure(gt * 0.5, gt) == measure(gt * 0.0, gt) != measure(gt * 0.51, gt)


def plain_boxes(gt):
    labels, count = ndimage.label(gt)
    parts = [np.argwhere(labels == label) for label in range(1, count + 1)]
    largest = max(map(len, parts))
    for part in [part for part in parts if len(part) >= 50] or [part for part in parts if len(part) == largest]:
        (top, left), (bottom, right) = part.min(axis=0), part.max(axis=0)
        yield boxes(np.s_[top : bottom + 1, left : right + 1], shape=gt.shape)


def plain_f(mask, gt):
    return 1.3 * (mask & gt).sum() / (0.3 * gt.sum() + mask.sum())


@pytest.mark.parametrize("seed", range(8))
def test_size_invariant_measures_follow_their_definitions(seed):
    pred, gt = blobs(seed)
    values, frames = pred / 255, list(plain_boxes(gt))
    error, outside = np.abs(values - gt), ~np.any(frames, axis=0)
    weight = outside.sum() / (~outside).sum()
    total = sum(error[frame].mean() for frame in frames) + (weight and weight * error[outside].mean())
    assert si_mae(pred, gt) == close(total / (len(frames) + weight))

    alone = [(values * frame, gt & frame) for frame in frames]
    curves = np.array([[plain_f(p >= cut, g) for cut in SWEEP] for p, g in alone])
    assert max_si_f(pred, gt) == close(curves.max(axis=1).mean())
    assert mean_si_f(pred, gt) == close(curves.mean())
    assert si_f(pred, gt) == close(np.mean([plain_f(p > 0.5, g) for p, g in alone]))
    assert adaptive_si_f(pred, gt) == close(np.mean([plain_f(p >= min(2 * p.mean(), 1), g) for p, g in alone]))
    assert si_auc(pred, gt) == close(np.mean([sk.roc_auc_score(g.ravel(), p.ravel()) for p, g in alone]))


def test_a_missed_small_object_costs_as_much_as_a_large_one():
    large, small = boxes(np.s_[:40, :40]), boxes(np.s_[50:58, 50:58])
    assert si_f(large, large | small) == si_f(small, large | small) == 0.5
    assert si_mae(large, large | small) == close(si_mae(small, large | small))


def test_si_mae_of_one_object_is_the_mae_even_if_its_box_is_the_image():
    pred = np.random.default_rng(0).random((60, 60))
    for gt in (boxes(np.s_[5:20, 9:30]), boxes(np.s_[30], np.s_[:, 30]), boxes(np.s_[:]), boxes()):
        assert si_mae(pred, gt) == close(mae(pred, gt))


def test_a_hundred_equal_specks_are_a_hundred_objects():
    gt = boxes(np.s_[::6, ::6])
    assert object_sweep(MapPair.of(gt, gt), DEFAULTS).tp.shape == (100, 256)
    assert si_f(gt & boxes(np.s_[:18]), gt) == close(0.3)


@pytest.mark.parametrize(
    ("pred", "gt", "expected"),
    [
        pytest.param([np.s_[9:31, 9:31]], [np.s_[10:30, 10:30]], Effort(0, 0, 0, 0), id="thin rim is forgiven"),
        pytest.param([np.s_[5:25, 5:25], np.s_[35:55, 35:55]], [np.s_[5:25, 5:25]], Effort(0, 1, 0, 0), id="island"),
        pytest.param([np.s_[5:25, 5:25], np.s_[40:44, 40:44]], [np.s_[5:25, 5:25]], Effort(0, 0, 0, 0), id="speck"),
        pytest.param([np.s_[10:40, 5:55]], [np.s_[10:40, 5:30]], Effort(2, 0, 0, 0), id="one straight cut"),
        pytest.param(
            [np.s_[5:20, 5:55], np.s_[30:55, 5:55], np.s_[5:55, 5:20], np.s_[5:55, 30:55]],
            [np.s_[5:55, 5:55]],
            Effort(0, 0, 0, 1),
            id="hole",
        ),
        pytest.param([], [np.s_[30, 5:55]], Effort(0, 0, 2, 0), id="missed line is not forgiven"),
    ],
)
def test_effort_on_plain_shapes(pred, gt, expected):
    assert correction_effort(MapPair.of(boxes(*pred), boxes(*gt)), DEFAULTS) == expected


def plain_clicks(errors, neighbours):
    touching, seen, clicks = ndimage.binary_dilation(neighbours), np.zeros_like(errors), 0
    for contour in cv2.findContours(errors.astype(np.uint8), cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE)[0]:
        runs = [[]]
        for x, y in contour[:, 0]:
            if touching[y, x] and not seen[y, x]:
                seen[y, x] = True
                runs[-1].append((x, y))
            else:
                runs.append([])
        runs = [run for run in runs if run]
        if len(runs) > 1 and math.dist(runs[0][0], runs[-1][-1]) < 1.5:
            runs = [*runs[1:-1], runs[-1] + runs[0][::-1]]
        clicks += sum(len(cv2.approxPolyDP(np.array(run), 2, False)) for run in runs)
    labels, count = ndimage.label(errors, np.ones((3, 3)))
    return clicks + count - len(set(labels[seen]))


@pytest.mark.parametrize("seed", range(10))
def test_hce_follows_its_definition(seed):
    fields = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(2, 70, 80)), (0, 2 + seed, 2 + seed))
    mask, gt = np.pad(fields > 0, ((0, 0), (0, 7), (seed % 2 * 9, 0)))
    core = ndimage.binary_erosion(mask | gt, iterations=5, border_value=1)
    fp = mask & ~gt & ndimage.binary_dilation(core & ~gt, iterations=5, mask=~gt)
    fn = gt & ~mask & (ndimage.binary_dilation(core & ~mask, iterations=5, mask=~mask) | skeletonize(gt))
    assert hce(mask, gt) == plain_clicks(fp, mask & gt | fn) + plain_clicks(fn, ~(mask & gt | fp | fn))


def plain_context(values, gt, beta_squared=1.0):
    covariance = np.cov(np.argwhere(gt).T)
    covariance *= 36 / np.trace(covariance)
    down, across = (round(3 * math.sqrt(variance)) for variance in np.diag(covariance))
    padded = np.pad([values, gt], ((0, 0), (down, down), (across, across)), "reflect")
    filtered, total, inverse = np.zeros((2, *gt.shape)), 0, np.linalg.inv(covariance)
    for row, column in np.ndindex(2 * down + 1, 2 * across + 1):
        offset = np.array([row - down, column - across])
        weight = math.exp(-offset @ inverse @ offset / 2)
        filtered += weight * padded[:, row : row + gt.shape[0], column : column + gt.shape[1]]
        total += weight
    forward = (values * filtered[1] / total).sum() / values.sum()
    reverse = math.e / (math.e - 1) * (1 - np.exp(-filtered[0] / total))[gt].mean()
    return (1 + beta_squared) * forward * reverse / (beta_squared * forward + reverse)


@pytest.mark.parametrize("margin", [0, (0, 30), 30])
@pytest.mark.parametrize("seed", range(3))
def test_context_measure_follows_its_definition(seed, margin):
    pred, gt = blobs(seed)
    pred, gt = np.pad(pred, margin, constant_values=40), np.pad(gt, margin)
    assert context_measure(pred, gt, beta_squared=2) == close(plain_context(pred / 255, gt, 2))


def test_context_kernel_of_a_line_lies_along_it():
    for line in (np.eye(60, dtype=bool), boxes(np.s_[30])):
        assert context_measure(line, line) > 0.8
        assert context_measure(np.roll(line, 5, axis=0) & boxes(np.s_[20:40, 20:40]), line) == close(0)


def test_context_kernel_of_one_pixel_is_three_by_three():
    dot = boxes(np.s_[30, 30])
    forward = 1 / (1 + 2 * math.exp(-2)) ** 2
    reverse = math.expm1(-forward) / math.expm1(-1)
    assert context_measure(dot, dot) == close(2 * forward * reverse / (forward + reverse))


def test_camouflage_favours_finding_the_hidden_half():
    hidden, plain = boxes(np.s_[15:45, 12:30]), boxes(np.s_[15:45, 30:48])
    photo = np.full((60, 60, 3), 90, np.uint8)
    photo[plain] = 255, 0, 0
    gt = hidden | plain
    assert context_measure(hidden, gt) == close(context_measure(plain, gt))
    assert camouflage_context_measure(hidden, gt, photo) > camouflage_context_measure(plain, gt, photo) + 0.1


@pytest.mark.parametrize("gt", [boxes(), boxes(np.s_[:]), boxes(np.s_[20:24]), np.eye(4, dtype=bool)])
def test_camouflage_without_patches_weights_all_pixels_alike(gt):
    pred, photo = np.full(gt.shape, 0.7), np.zeros((*gt.shape, 3), np.uint8)
    assert camouflage_context_measure(pred, gt, photo) == close(context_measure(pred, gt, beta_squared=1.2))


@pytest.mark.parametrize("image", [np.zeros((60, 60), np.uint8), np.zeros((60, 60, 3)), np.zeros((9, 9, 3), np.uint8)])
def test_camouflage_refuses_other_images(image):
    with pytest.raises(InputError, match="uint8 RGB"):
        camouflage_context_measure(boxes(), boxes(), image)


def test_count_measures_agree_with_scikit_learn():
    pred, gt = blobs(1)
    true, masks = gt.ravel(), [pred.ravel() / 255 >= cut for cut in np.arange(9) / 8]
    curves = {
        "accuracy": [sk.accuracy_score(true, mask) for mask in masks],
        "kappa": [sk.cohen_kappa_score(true, mask) for mask in masks],
        "ber": [1 - sk.balanced_accuracy_score(true, mask) for mask in masks],
        "fpr": [mask[~true].mean() for mask in masks],
    }
    for name, curve in curves.items():
        best = min if name in ("ber", "fpr") else max
        assert ENTRIES[f"{best.__name__}_{name}"](pred, gt, thresholds=9) == close(best(curve))
        assert ENTRIES[f"mean_{name}"](pred, gt, thresholds=9) == close(np.mean(curve))
    assert ENTRIES["fpr"](pred, gt, threshold=0.5) == close(curves["fpr"][4])


@pytest.mark.parametrize(
    ("predicted", "true", "expected"),
    [
        (False, False, [1, 0, 0, math.nan, 0, 0]),
        (True, False, [1, 1, 0, math.nan, 1, 0]),
        (True, True, [1, 0, 1, math.nan, 0, 1]),
        (False, True, [plain_msiou(boxes(), boxes(np.s_[:])), 1, 0, math.nan, 1, 0]),
    ],
)
def test_empty_and_full_masks(predicted, true, expected):
    scores = scores_of(MapPair.of(np.full((60, 60), predicted), np.full((60, 60), true)))
    assert [scores[name] for name in ("msiou", "si_mae", "si_f", "si_auc", "hce", "context_measure")] == close(expected)
    assert scores["max_kappa"] == 0
    assert math.isnan(scores["mean_fpr"]) == true


@pytest.mark.parametrize(("rule", "expected"), [("zero", 0), ("one", 1), ("skip", math.nan)])
def test_si_f_follows_the_empty_rule(rule, expected):
    assert ENTRIES["si_f"](boxes(), boxes(), empty=rule) == close(expected)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (8, 31)])
def test_scores_of_tiny_maps_stay_in_range(shape):
    for seed in range(5):
        pred, noise = np.random.default_rng(seed).random((2, *shape))
        gt = noise > 0.5
        for name, value in scores_of(MapPair.of(pred, gt)).items():
            low, high = ENTRIES[name].range
            assert low <= value <= high or (math.isnan(value) and gt.all() == gt.any()), name


@pytest.mark.parametrize("seed", range(3))
def test_functions_entries_and_pixel_types_agree(seed):
    pred, gt = blobs(seed)
    pred = pred // 2 + 60
    pred.flags.writeable = gt.flags.writeable = False
    scores = scores_of(MapPair.of(pred, gt))
    for function in FUNCTIONS:
        assert function(pred, gt) == close(scores[function.__name__])
    assert scores_of(MapPair.of(pred / 255, gt)) == close(scores)
    assert scores_of(MapPair.of(np.asfortranarray(pred * np.uint16(257)), np.asfortranarray(gt))) == close(scores)
    stretched = scores_of(MapPair.from_levels(pred, Truth(gt), stretch=True))
    assert stretched == close(scores_of(MapPair.of((pred - pred.min()) / np.ptp(pred), gt)))
    assert stretched["si_mae"] != close(scores["si_mae"])


def test_what_is_predicted_on_ignored_pixels_changes_nothing():
    pred, gt = blobs(2)
    ignored = boxes(np.s_[4:9], shape=gt.shape)
    first, second = (np.where(ignored, np.uint8(level), pred) for level in (0, 255))
    truth = Truth(gt, ignored)
    assert scores_of(MapPair.from_levels(first, truth)) == scores_of(MapPair.from_levels(second, truth))


def test_a_shared_truth_gives_the_same_scores_and_is_released():
    pred, gt = blobs(3)
    truth = Truth(gt)
    scores_of(MapPair.from_levels(255 - pred, truth))
    assert scores_of(MapPair.from_levels(pred, truth)) == scores_of(MapPair.of(pred, gt))
    alive = weakref.ref(truth)
    del truth
    gc.collect()
    assert alive() is None


def test_evidence_pickles_and_reduces_as_a_stack():
    evidence = pickle.loads(pickle.dumps(evidence_for(EXTRA_MEASURES)))
    pairs = [MapPair.of(*blobs(seed)) for seed in range(2)]
    rows = [gather(pair, evidence, DEFAULTS) for pair in pairs]
    stacked = reduce_each({key: np.stack([row[key] for row in rows]) for key in rows[0]}, EXTRA_MEASURES, DEFAULTS)
    for index, pair in enumerate(pairs):
        assert {name: values[index] for name, values in stacked.items()} == close(scores_of(pair))


def test_names_are_new_and_entries_are_described():
    assert len({entry.name for entry in MEASURES}) == len(MEASURES)
    assert all(entry.source and entry.empty_case and entry.pitfalls for entry in EXTRA_MEASURES)


def test_importing_loads_no_heavy_library():
    code = "import sys, explorer.metrics.maps.entries, explorer.metrics.classes.calibration; print(*sys.modules)"
    root = Path(__file__).parents[2]
    loaded = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True, check=True)
    assert not {"cv2", "skimage", "sklearn", "scipy.ndimage", "scipy.spatial"} & set(loaded.stdout.split())
