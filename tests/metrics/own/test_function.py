import pickle
from functools import partial

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image

import explorer
from explorer import InputError, metrics, register_measure
from explorer.metrics import catalogue
from tests.support import CASES, blobs, make_root

GREY, GT = blobs(0, (40, 56))


def near(pred, gt, within=0.5):
    return (abs(pred - gt) <= within).mean()


def overlap(pred, gt):
    return 2 * (pred & gt).sum() / (pred.sum() + gt.sum())


@pytest.fixture
def root(tmp_path):
    return make_root(tmp_path, 3)


CALLS = {
    "score": lambda root, chosen: list(explorer.score(GREY, GT, measures=chosen)),
    "evaluate": lambda root, chosen: list(explorer.evaluate(root, measures=chosen).measures),
    "accumulator": lambda root, chosen: list(explorer.Accumulator(measures=chosen).update(GREY, GT).compute()),
    "study": lambda root, chosen: list(explorer.meta_study(root, chosen, "mm2").measures),
    "breakdown": lambda root, chosen: list(metrics.error_breakdown(GREY, GT, measures=chosen).scores),
    "labels": lambda root, chosen: list(explorer.score(GREY > 127, GT, "medical", measures=chosen)),
}


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_every_call_takes_measures_in_the_same_forms(root, call):
    grid = [partial(near, within=value) for value in (0.1, 0.25)]
    chosen = ["iou,hd95", metrics.dice, metrics.get_measure("nsd"), near, *grid, {"mine": near}, lambda p, g: 1]
    names = ["iou", "hd95", "dice", "nsd", "near", "near_within=0.1", "near_within=0.25", "mine", "lambda_1"]
    assert call(root, chosen) == names
    assert [call(root, each) for each in (near, {"mine": near}, metrics.dice)] == [["near"], ["mine"], ["dice"]]


def test_a_grid_is_named_by_its_values_and_its_name_stands_for_all():
    def wide(pred, gt, within, times):
        return times * near(pred, gt, within)

    entries = register_measure("wide", wide, parameters={"within": [0.1, 0.3], "times": 2})
    assert [each.label for each in entries] == ["wide (within=0.1)", "wide (within=0.3)"]
    for chosen in ("wide", wide, entries):
        scores = explorer.score(GREY, GT, measures=chosen, stretch=False)
        assert scores == {f"wide_within={value}": 2 * near(GREY / 255, GT, value) for value in (0.1, 0.3)}
    assert explorer.score(GREY, GT, scores.signature) == scores


def test_a_partial_of_a_built_in_function_keeps_its_direction_and_input():
    chosen = [partial(metrics.hd95, convention="pooled"), partial(metrics.s_measure, alpha=0.2)]
    protocol = explorer.get_protocol(measures=[*chosen, partial(metrics.dice, threshold=0.2)], stretch=False)
    assert [entry.higher_is_better for entry in protocol._entries()] == [False, True, True]
    assert explorer.score(GREY, GT, protocol) == pytest.approx(
        {
            "hd95_convention=pooled": chosen[0](GREY > 127, GT),
            "s_measure_alpha=0.2": chosen[1](GREY, GT),
            "dice_threshold=0.2": metrics.dice(GREY, GT, threshold=0.2),
        }
    )


def test_two_accumulators_keep_their_own_lambdas():
    first, second = (explorer.Accumulator(measures=lambda p, g, k=k: k) for k in (1, 2))
    assert [each.update(GREY, GT).compute()["lambda_1"] for each in (first, second)] == [1, 2]


def test_a_mask_measure_has_the_forms_of_a_built_in_one_also_once_saved(root, monkeypatch):
    register_measure("overlap", overlap, takes="mask")
    forms = ["", "max_", "mean_", "adaptive_"]
    result = explorer.evaluate(root, measures=[form + name for name in ("overlap", "dice") for form in forms])
    for table in (result.summary, result.per_image):
        np.testing.assert_allclose(table[list(result.measures[:4])], table[list(result.measures[4:])])
    alone = explorer.evaluate(root, measures="max_overlap,overlap", threshold=0.3)
    assert {"sweep:256", "cut:0.3"} <= set(alone.signatures[0].split("|"))
    monkeypatch.setattr(catalogue, "_OWN", {})
    assert_frame_equal(pickle.loads(pickle.dumps(alone)).intervals(), alone.intervals())


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
def test_own_measures_score_volumes_with_their_spacing_also_once_saved(monkeypatch):
    register_measure("overlap", overlap, takes="mask")
    register_measure("far", lambda p, g, spacing: metrics.masd(p, g, spacing=spacing), takes="mask")
    register_measure("right", lambda p, g: (p == g).mean(), takes="labels")
    root = explorer.samples("volumes")
    chosen = "right,overlap,far,accuracy,dice,masd"
    result = explorer.evaluate(root / "gt", min((root / "pred").iterdir()), "medical", measures=chosen)
    table = result.per_image_and_class.query("dice > 0")
    np.testing.assert_allclose(table[["overlap", "far"]], table[["dice", "masd"]])
    np.testing.assert_allclose(result.per_image["right"], result.per_image["accuracy"])
    monkeypatch.setattr(catalogue, "_OWN", {})
    assert_frame_equal(pickle.loads(pickle.dumps(result)).per_class, result.per_class)


def test_a_version_caches_values_until_it_or_a_parameter_or_the_photo_changes(root):
    calls = []

    def brightness(pred, gt, photo, times):
        calls.append(1)
        return times * photo.mean()

    def run(level=None, times=1, **version):
        for file in (root / "gt").iterdir() if level else ():
            (root / "images").mkdir(exist_ok=True)
            Image.new("RGB", (56, 40), (level,) * 3).save(root / "images" / file.name)
        calls.clear()
        register_measure("brightness", brightness, parameters={"times": times}, **version)
        return explorer.evaluate(root, measures="mae,brightness").summary["brightness"][0], len(calls)

    assert [run(10), run(), run(version=1), run(version=1)] == [(10, 6), (10, 6), (10, 6), (10, 0)]
    assert [run(version=2), run(times=2, version=2), run(30, version=2)] == [(10, 6), (20, 6), (30, 6)]


def test_a_photo_or_spacing_that_the_data_lacks():
    assert explorer.score(GREY, GT, measures={"own": lambda p, g, spacing=(3, 3), photo=None: spacing[0]})["own"] == 3
    assert explorer.score(GREY, GT, measures={"own": lambda p, g, spacing: sum(spacing)})["own"] == 2
    assert explorer.score(GREY, GT, measures={"own": lambda p, g, photo: photo.ndim}, image=GREY)["own"] == 3
    with pytest.raises(InputError, match="takes the photo, and there is none"):
        explorer.score(GREY, GT, measures=lambda p, g, photo: 1)


def test_a_result_finds_a_measure_in_the_form_in_which_it_was_chosen(root):
    chosen = [metrics.mae, near, partial(near, within=0.1), metrics.get_measure("iou")]
    result = explorer.evaluate(root, measures=chosen)
    assert tuple(result.compare(each)["measure"][0] for each in chosen) == result.measures


def test_a_saved_result_of_own_measures_and_arrays_always_opens():
    result = explorer.load_result(CASES / "stored" / "own-result-1.zip")
    assert result.summary.loc[0, ["max_overlap", "area_mm"]].tolist() == pytest.approx([2 / 3, 8])
    assert {"sweep:4", "spacing:1,2"} <= set(result.signatures[0].split("|"))
    assert np.array_equal(np.load(result._datasets["Arrays"].cases[0].gt), np.eye(4, dtype=bool))


def test_a_released_program_may_have_named_its_measure_boundary_f():
    register_measure("boundary_f", lambda pred, gt: 7)
    assert explorer.score(GREY, GT, measures="boundary_f")["boundary_f"] == 7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: register_measure("f", overlap, takes="mask"), "_f' is taken"),
        (lambda: register_measure("mine", near, takes="volume"), "Use one of: map, mask, labels"),
        (lambda: register_measure("mine", lambda p, g, sigma: 1), "needs sigma"),
        (lambda: register_measure("mine", near, parameters={"sigma": [1]}), "unexpected keyword argument 'sigma'"),
        (lambda: register_measure("mine", near, parameters={"within": []}), "at least one value"),
        (lambda: register_measure("mine", lambda pred: 1), r"cannot be called as function\(pred, gt\)"),
        (lambda: explorer.get_protocol(measures=register_measure("mine", near, takes="labels")), "of label maps"),
        (lambda: explorer.get_protocol("coco", measures=near), "cannot score detections"),
        (lambda: explorer.get_protocol(measures={"mine": "dice"}), "A dict holds functions"),
        (lambda: explorer.get_protocol(spacing=(1, 1, 3)), "height and width"),
        (lambda: explorer.get_protocol(measures=[3]), "3 is no measure"),
    ],
)
def test_mistakes_are_named_before_any_image_is_scored(call, message):
    with pytest.raises(InputError, match=message):
        call()
