"""What the catalogue's grey-map entries have in common."""

import gc
import math
import pickle
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics as sk

from explorer import InputError, metrics
from explorer.metrics import si_f
from explorer.metrics.maps.context import context_measure
from explorer.metrics.maps.effort import hce
from explorer.metrics.maps.entries import MEASURES, agreement, objects, shape
from explorer.metrics.maps.multiscale import msiou
from explorer.metrics.maps.options import DEFAULTS
from explorer.metrics.maps.pair import MapPair, Truth
from explorer.metrics.maps.size_invariant import si_mae
from explorer.metrics.measure import evidence_for, gather, reduce_each, score_pair
from tests.metrics.maps.cases import boxes, close, plain_msiou, several_objects

BEYOND_SALIENCY = (*objects.MEASURES, *agreement.MEASURES, *shape.MEASURES)
ENTRIES = {entry.name: entry for entry in BEYOND_SALIENCY}
FUNCTIONS = (msiou, si_mae, hce, context_measure)


def scores_of(pair, options=DEFAULTS):
    return score_pair(pair, list(BEYOND_SALIENCY), options)


def test_every_catalogue_entry_is_described():
    for measure in metrics.measures():
        assert not measure.builtin or all([measure.meaning, measure.source, measure.empty_case, measure.pitfalls])
    with pytest.raises(InputError, match="pixel_ap"):
        metrics.get_measure("ap")


def test_a_level_exactly_on_the_cut_is_background():
    gt = boxes(np.s_[10:40, 10:40])
    for measure in (msiou, hce, si_f):
        assert measure(gt * 0.5, gt) == measure(gt * 0.0, gt) != measure(gt * 0.51, gt)


def test_count_measures_agree_with_scikit_learn():
    pred, gt = several_objects(1)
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
    pred, gt = several_objects(seed)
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
    pred, gt = several_objects(2)
    ignored = boxes(np.s_[4:9], shape=gt.shape)
    first, second = (np.where(ignored, np.uint8(level), pred) for level in (0, 255))
    truth = Truth(gt, ignored)
    assert scores_of(MapPair.from_levels(first, truth)) == scores_of(MapPair.from_levels(second, truth))


def test_a_shared_truth_gives_the_same_scores_and_is_released():
    pred, gt = several_objects(3)
    truth = Truth(gt)
    scores_of(MapPair.from_levels(255 - pred, truth))
    assert scores_of(MapPair.from_levels(pred, truth)) == scores_of(MapPair.of(pred, gt))
    alive = weakref.ref(truth)
    del truth
    gc.collect()
    assert alive() is None


def test_evidence_pickles_and_reduces_as_a_stack():
    evidence = pickle.loads(pickle.dumps(evidence_for(BEYOND_SALIENCY)))
    pairs = [MapPair.of(*several_objects(seed)) for seed in range(2)]
    rows = [gather(pair, evidence, DEFAULTS) for pair in pairs]
    stacked = reduce_each({key: np.stack([row[key] for row in rows]) for key in rows[0]}, BEYOND_SALIENCY, DEFAULTS)
    for index, pair in enumerate(pairs):
        assert {name: values[index] for name, values in stacked.items()} == close(scores_of(pair))


def test_names_are_new_and_entries_are_described():
    assert len({entry.name for entry in MEASURES}) == len(MEASURES)
    assert all(entry.source and entry.empty_case and entry.pitfalls for entry in BEYOND_SALIENCY)


def test_importing_loads_no_heavy_library():
    code = "import sys, explorer.metrics.maps.entries, explorer.metrics.classes.calibration; print(*sys.modules)"
    root = Path(__file__).parents[3]
    loaded = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True, check=True)
    assert not {"cv2", "skimage", "sklearn", "scipy.ndimage", "scipy.spatial"} & set(loaded.stdout.split())
