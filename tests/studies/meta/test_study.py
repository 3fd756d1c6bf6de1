"""Each test against a plain loop, and measures whose verdict is known."""

import threading

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage, stats

from explorer import CancelledError, ExplorerWarning, InputError, register_measure, score
from explorer.metrics import catalogue
from explorer.studies.meta.paper import paper_table
from explorer.studies.meta.study import joined, meta_study
from explorer.synthetic.generic import disc, gaussian, noise
from tests.support import blobs, make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.errors.ExplorerWarning")

METHODS = {"a": 0.5, "b": 0.7, "c": 0.9, "d": 9.0}
SHAPES = [(40, 56), (40, 56), (56, 40), (31, 77), (40, 56), (90, 23)]
NAMES = ["s_measure", "weighted_f", "mae", "auc", "pixel_ap", "mean_e", "adaptive_f", "iou"]


@pytest.fixture(autouse=True)
def _own_catalogue(monkeypatch):
    monkeypatch.setattr(catalogue, "_OWN", dict(catalogue._OWN))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Mixed shapes; method b is stored as floats, which take another path through MM3."""
    root = tmp_path_factory.mktemp("study")
    for index, shape in enumerate(SHAPES):
        for shift, (method, level) in enumerate(METHODS.items()):
            pred, gt = blobs(index, shape, level)
            pred = np.roll(pred, (index + shift) % 3, axis=1) // 2 + 9
            save(
                root / "pred" / method / f"{index}.{'npy' if method == 'b' else 'png'}",
                pred / 255 if method == "b" else pred,
            )
        save(root / "gt" / f"{index}.png", gt)
        speckle = np.random.default_rng(index).integers(0, 120, (*shape, 3))
        save(root / "images" / f"{index}.png", (speckle + gt[..., None] * [70, 30, 0]).astype(np.uint8))
    return root


def load(root, image):
    files = {method: next((root / "pred" / method).glob(f"{image}.*")) for method in METHODS}
    maps = {
        name: np.load(file) if file.suffix == ".npy" else np.array(Image.open(file)) for name, file in files.items()
    }
    return maps, np.array(Image.open(root / "gt" / f"{image}.png"))


def merit(pred, gt, name, **options):
    return score(pred, gt, measures=[name], **options)[name] * (-1 if name == "mae" else 1)


def value(study, measure, test, column="value"):
    return study.summary.set_index(["measure", "test"]).loc[(measure, test), column]


def nearest(mask, shape):
    rows, columns = (
        [(2 * i + 1) * old // (2 * new) for i in range(new)] for old, new in zip(mask.shape, shape, strict=True)
    )
    return mask[np.ix_(rows, columns)]


def test_generic_maps_follow_their_definitions():
    assert gaussian((5, 9))[0, 1] == pytest.approx(np.exp(-0.5 * ((2 / 1.25) ** 2 + (3 / 2.25) ** 2)), abs=1e-15)
    assert disc((5, 9), radius=0.2).nonzero()[1].tolist() == [4, 3, 4, 5, 4]
    assert np.array_equal(noise((9, 9), seed=1), np.random.default_rng(1).normal(0.5, 0.25, (9, 9)).clip(0, 1))
    with pytest.raises(InputError, match="width"):
        gaussian((5, 5), width=0)


@pytest.mark.parametrize("name", ["s_measure", "mae"])
def test_mm1_matches_a_loop(root, name):
    study = meta_study(root, [name], ["mm1"], application=lambda photo, values: values > 0.7)
    expected = []
    for image in range(len(SHAPES)):
        maps, gt = load(root, image)
        closeness = [merit(pred, gt, "iou", threshold=0.7, compare=">") for pred in maps.values()]
        expected.append(1 - stats.spearmanr([merit(pred, gt, name) for pred in maps.values()], closeness)[0])
    assert study.trials["value"].tolist() == pytest.approx(expected, abs=1e-12)
    assert value(study, name, "mm1") == pytest.approx(np.mean(expected), abs=1e-12)


def test_mm1_follows_a_table_and_counts_what_it_leaves_out(root):
    rows = []
    for image, direction in ((0, 1), (1, -1), (2, 0)):
        maps, gt = load(root, image)
        rows += [(f"{image}.png", method, -direction * merit(maps[method], gt, "mae")) for method in METHODS]
    study = meta_study(root, ["mae"], ["mm1"], ranking=pd.DataFrame(rows, columns=["image", "method", "rank"]))
    assert study.trials["value"][:2].tolist() == [0, 2]
    assert study.summary[["value", "n", "ties", "undefined", "skipped"]].iloc[0].tolist() == [1, 2, 1, 3, 4]


@pytest.mark.parametrize(("generic", "make"), [("gaussian", gaussian), ("disc", disc)])
def test_mm2_matches_a_loop(root, generic, make):
    study = meta_study(root, NAMES, ["mm2"], generic=generic)
    for name, trials in study.trials.groupby("measure"):
        margins = []
        for image in range(len(SHAPES)):
            maps, gt = load(root, image)
            margins.append(merit(make(gt.shape), gt, name) - np.mean([merit(each, gt, name) for each in maps.values()]))
        assert trials["margin"].tolist() == pytest.approx(margins, abs=1e-12)
        assert value(study, name, "mm2") == pytest.approx(100 * np.mean(np.array(margins) > 0), abs=1e-12)


def test_mean_gt_leaves_the_image_out_and_an_own_map_can_win(tmp_path):
    root = make_root(tmp_path, 4)
    truths = [blobs(index)[1] for index in range(4)]
    study = meta_study(root, ["mae"], ["mm2"], generic="mean-gt", stretch=False)
    expected = [np.abs(np.mean(truths[:i] + truths[i + 1 :], axis=0) - truths[i]).mean() for i in range(4)]
    assert study.trials["rival"].tolist() == pytest.approx(expected, abs=1e-12)
    for own in (truths[2], root / "gt" / "02.png"):
        assert meta_study(root, ["mae"], ["mm2"], generic=own).counterexamples("mm2")["image"].tolist() == ["02"]


def test_noise_is_binary_and_scored_like_any_map(root):
    study = meta_study(root, ["mae"], ["noise"])
    for row in study.trials.itertuples():
        evidence = study.evidence(row)
        assert np.unique(evidence.maps["noise"]).tolist() == [0, 1]
        assert row.rival == pytest.approx(np.mean(evidence.maps["noise"] != evidence.truths["GT"]), abs=1e-12)


@pytest.mark.parametrize("options", [{}, {"rounding": "half-even", "compare": ">", "thresholds": 11, "stretch": False}])
def test_mm3_matches_a_loop(root, options):
    study = meta_study(root, NAMES, ["mm3"], good_fraction=0.9, **options)
    data = [load(root, image) for image in range(len(SHAPES))]
    for name, trials in study.trials.groupby("measure"):
        own = {(i, m): merit(maps[m], gt, name, **options) for i, (maps, gt) in enumerate(data) for m in METHODS}
        margins = {
            (str(i), m, str(j)): merit(data[i][0][m], nearest(gt, SHAPES[i]), name, **options) - own[i, m]
            for i, m in own
            if own[i, m] >= sorted(own.values())[-22]
            for j, (_, gt) in enumerate(data)
            if j != i
        }
        found = trials.set_index(["image", "method", "against"])["margin"].to_dict()
        assert found == pytest.approx(margins, abs=1e-12)
        assert value(study, name, "mm3") == pytest.approx(100 * np.mean([m > 0 for m in margins.values()]), abs=1e-12)


def test_mm3_with_empty_full_and_repeated_gts_and_flat_maps(tmp_path):
    pred, gt = blobs(0)
    truths = [gt, gt, gt & False, gt | True]
    maps = [pred, gt * np.uint8(255), np.full_like(pred, 77), pred]
    for index in range(4):
        save(tmp_path / "gt" / f"{index}.png", truths[index])
        save(tmp_path / "pred" / "a" / f"{index}.png", maps[index])
    trials = meta_study(tmp_path, NAMES, ["mm3"], good_fraction=1).trials
    expected = [
        score(maps[int(t.image)], truths[int(t.against)], measures=NAMES)[t.measure] for t in trials.itertuples()
    ]
    assert trials["rival"].tolist() == pytest.approx(expected, abs=1e-12, nan_ok=True)
    assert set(trials.query("image == '0' and against == '1'")["outcome"]) == {"tie"}
    assert set(trials.query("measure == 'auc' and against == '2'")["outcome"]) == {"undefined"}


def test_ignored_pixels_stay_ignored_against_a_wrong_gt(tmp_path):
    maps, truths = zip(*map(blobs, range(2)), strict=True)
    void = np.zeros(maps[0].shape, bool)
    void[: len(void) // 2, ::3] = True
    for index, stored in enumerate([np.where(void, 100, 255 * truths[0]), 255 * truths[1]]):
        save(tmp_path / "gt" / f"{index}.png", stored.astype(np.uint8))
        save(tmp_path / "pred" / "a" / f"{index}.png", maps[index])
    trials = meta_study(tmp_path, NAMES, ["mm3"], good_fraction=1, ignore=100).trials.query("image == '0'")
    expected = score(maps[0], np.where(void, 100, 255 * truths[1]).astype(np.uint8), measures=NAMES, ignore=100)
    assert trials.set_index("measure")["rival"].to_dict() == pytest.approx(expected, abs=1e-12)


def test_every_measure_in_the_catalogue_meets_wrong_gts(tmp_path):
    names = [entry.name for entry in catalogue.measures("map") if entry.builtin]
    trials = meta_study(make_root(tmp_path, 2, {"a": 0.5}), names, ["mm3"], good_fraction=1).trials
    for image, rows in trials.groupby("image"):
        expected = score(blobs(int(image), noise=0.5)[0], blobs(1 - int(image))[1], measures=names)
        assert rows["rival"].tolist() == pytest.approx([expected[name] for name in names], abs=1e-12)


def test_other_kinds_of_data_are_refused(root):
    with pytest.raises(InputError, match="meta-measures need grey maps, masks, label maps or volumes"):
        meta_study(root, protocol="coco")


def test_a_fixed_score_is_a_ceiling_where_lower_is_better(root):
    trials = meta_study(root, ["mae"], ["mm3"], good_score=0.3, wrong_gts=2).trials
    data = [load(root, image) for image in range(len(SHAPES))]
    good = {(str(i), m) for i, (maps, gt) in enumerate(data) for m in METHODS if merit(maps[m], gt, "mae") >= -0.3}
    assert 0 < len(good) < 24
    assert trials.groupby(["image", "method"])["against"].nunique().to_dict() == dict.fromkeys(good, 2)


@pytest.mark.parametrize("name", ["s_measure", "mae"])
def test_mm4_matches_a_loop(root, name):
    element, expected = np.hypot(*np.mgrid[-2:3, -2:3]) <= 2, []
    for image in range(len(SHAPES)):
        maps, gt = load(root, image)
        for edit in (ndimage.binary_erosion(gt, element, border_value=1), ndimage.binary_dilation(gt, element)):
            orders = ([merit(pred, truth, name) for pred in maps.values()] for truth in (gt, edit))
            expected.append(1 - stats.spearmanr(*orders)[0])
    study = meta_study(root, [name], ["mm4"])
    assert study.trials["value"].tolist() == pytest.approx(expected, abs=1e-12)
    assert value(study, name, "mm4") == pytest.approx(np.mean(expected), abs=1e-12)
    assert max(expected) > 0.1


def test_bad_measures_come_out_badly(tmp_path):
    random = np.random.default_rng(0)
    bad = {
        "constant": lambda pred, gt: 0.1,
        "random": lambda pred, gt: random.random(),
        "centre": lambda pred, gt: np.corrcoef(pred.ravel(), gaussian(gt.shape).ravel())[0, 1],
    }
    root = make_root(tmp_path, 160, {"a": 0.3, "b": 0.8, "c": 1.5})
    study = meta_study(
        root, ["s_measure", bad], good_fraction=1, wrong_gts=5, application=lambda _, values: values > 0.5, jobs=1
    )
    assert [value(study, "constant", "mm2", column) for column in ("value", "ties")] == [0, 160]
    assert value(study, "constant", "mm3", "ties") == 160 * 3 * 5
    assert [value(study, "constant", "mm1", column) for column in ("n", "ties", "skipped")] == [0, 160, 160]
    assert any("MM1 has no value for constant" in notice.text for notice in study.notices)
    # Chance, and one image's standard deviation about it: ρ of three random ranks has variance 1/2.
    nulls = {"mm1": (1, 0.5**0.5), "mm2": (50, 50), "mm3": (50, 100 * (7 / 180) ** 0.5), "mm4": (1, 0.5)}
    for test, (chance, spread) in nulls.items():
        assert abs(value(study, "random", test) - chance) < 3 * spread / 160**0.5
        assert value(study, "s_measure", test) < value(study, "random", test, "low")
    assert value(study, "centre", "mm2") == 100


def test_direction_is_respected_for_a_users_measure(root):
    register_measure("error", lambda pred, gt: np.abs(pred - gt).mean(), higher_is_better=False)
    table = meta_study(root, ["mae", "error", lambda pred, gt: -np.abs(pred - gt).mean()], good_fraction=0.95).table()
    assert table["measure"].tolist() == ["mae", "error", "lambda_1"]
    assert len(table.drop(columns="measure").drop_duplicates()) == 1


def test_functions_that_share_a_name_stay_apart(root):
    def cut_at(level):
        def agreement(pred, gt):
            return ((pred > level) == gt).mean()

        return agreement

    both = meta_study(root, [cut_at(0.1), cut_at(0.6)], ["mm2"]).trials.groupby("measure")["rival"].mean()
    alone = [meta_study(root, cut_at(level), ["mm2"]).trials["rival"].mean() for level in (0.1, 0.6)]
    assert both.to_dict() == pytest.approx(dict(zip(["agreement_1", "agreement_2"], alone, strict=True)))


def test_the_seed_decides_the_result_and_jobs_do_not(root):
    one, four = (meta_study(root, seed=3, jobs=jobs, cache=False, wrong_gts=3) for jobs in (1, 4))
    pd.testing.assert_frame_equal(one.trials, four.trials, check_exact=True)
    pd.testing.assert_frame_equal(one.summary, four.summary, check_exact=True)
    other = meta_study(root, tests="mm3", seed=4, wrong_gts=3).trials
    assert other["against"].tolist() != one.trials.query("test == 'mm3'")["against"].tolist()


def test_salcut_is_cached_across_measures(root, monkeypatch):
    first = meta_study(root, ["auc"], ["mm1"])
    monkeypatch.setattr("explorer.studies.salcut.method.cut_out", lambda *_, **__: pytest.fail("SalCut ran again"))
    again = meta_study(root, ["mae", "auc"], ["mm1"])
    assert value(again, "auc", "mm1") == value(first, "auc", "mm1")


def test_evidence_reproduces_each_counterexample(root):
    study = meta_study(root, ["mean_recall", "mae"], good_fraction=1, size=1)
    for test in ("mm1", "mm2", "mm3", "mm4"):
        worst = study.counterexamples(test, count=3)
        assert worst["margin"][0] == study.trials.query("test == @test and measure == 'mean_recall'")["margin"].max()
        assert worst["margin"].is_monotonic_decreasing
        evidence = study.evidence(worst.iloc[0])
        for row in evidence.scores.itertuples():
            found = merit(evidence.maps[row.map], evidence.truths[row.truth], "mean_recall", stretch=False)
            assert found == pytest.approx(row.score, abs=1e-12)
        if evidence.rankings is not None:
            rho = evidence.rankings["rank"].corr(evidence.rankings["rival_rank"])
            assert 1 - rho == pytest.approx(worst["value"][0], abs=1e-12)
        assert list(evidence.outputs) == (["GT", *METHODS] if test == "mm1" else [])
    assert study.counterexamples("noise", "mae").empty


@pytest.mark.parametrize(("test", "option"), [("mm2", "size"), ("mm3", "good_fraction")])
def test_sensitivity_equals_separate_studies(root, test, option):
    names = ["mean_recall", "mae"]
    for setting, rows in meta_study(root, names, [test]).sensitivity(test, [0.2, 1.0]).groupby("setting"):
        summary = meta_study(root, names, [test], **{option: setting}).summary
        np.testing.assert_array_equal(rows[["value", "low", "n"]], summary[["value", "low", "n"]])


def test_tests_that_cannot_run_say_why_and_the_rest_run(tmp_path):
    with pytest.warns(ExplorerWarning, match="MM1 runs SalCut on the photos"):
        assert meta_study(make_root(tmp_path / "bare", 3)).tests == ("mm2", "mm3", "mm4", "noise")
    single = make_root(tmp_path / "single", 1, {"a": 0.3})
    for test, message in {"mm3": "at least 2 images", "mm4": "at least 2 methods", "mm9": "no test named"}.items():
        with pytest.raises(InputError, match=message):
            meta_study(single, tests=[test])
    both = meta_study([tmp_path / "bare", single], ["mae"], ["mm2", "mm3"]).table(wide=True)
    assert both.columns[both.isna().iloc[0]].tolist() == ["single mm3"]


def test_an_unreadable_file_skips_its_image_and_progress_ends_at_the_total(tmp_path):
    root, calls = make_root(tmp_path, 5), []
    (root / "pred" / "poor" / "01.png").write_bytes(b"\x89PNG")
    study = meta_study(root, ["mae"], good_fraction=1, progress=lambda *call: calls.append(call))
    assert study.failed
    assert study.summary[["n", "skipped"]].drop_duplicates().to_numpy().tolist() == [[4, 1]]
    assert calls[-1] == (60, 60)


def test_studies_run_in_stages_join_to_the_whole(root):
    stages = [meta_study(root, ["mae", "auc"], tests) for tests in ("mm2,mm3,mm4,noise", "mm1")]
    pd.testing.assert_frame_equal(joined(stages).summary, meta_study(root, ["mae", "auc"]).summary, check_exact=True)


def test_cancel_stops_a_study(root):
    cancel = threading.Event()
    with pytest.raises(CancelledError):
        meta_study(root, cancel=cancel, progress=lambda done, _: done > 30 and cancel.set())


def test_the_papers_figures_are_labelled():
    table = paper_table().set_index(["dataset", "measure"])
    assert table.loc[("SOD (paper)", "weighted_f"), ["mm1", "mm2", "mm3"]].tolist() == [0.384, 16.3, 0.73]


def test_mm2_on_sod300(real_data):
    summary = meta_study(real_data / "sod300", tests=["mm2"]).summary.set_index("measure")
    assert summary["failures"].to_dict() == {"s_measure": 22, "weighted_f": 21, "pixel_ap": 28, "auc": 40}
