import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import explorer
from explorer import InputError
from explorer.app.start import Start
from explorer.evaluation.inputs import open_truths
from explorer.evaluation.opening import open_pair
from explorer.evaluation.pairs import CaseReader
from explorer.evaluation.running.freshness import drift
from explorer.metrics import catalogue
from tests.support import blobs, cli_table, make_root

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
GTS = [blobs(index)[1] for index in range(6)]
PREDS = {name: [blobs(index, noise=noise)[0] for index in range(6)] for name, noise in (("good", 0.3), ("poor", 1.2))}
FORMS = {
    "lists": list,
    "stacks": np.stack,
    "batches": lambda arrays: np.stack(arrays)[:, None],
    "generators": iter,
    "names": lambda arrays: {f"{index}.png": each for index, each in reversed(list(enumerate(arrays)))},
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_root(tmp_path_factory.mktemp("set") / "Arrays", 6, name=str)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_arrays_score_as_their_files_do(root, form):
    result = explorer.evaluate(form(GTS), {name: form(each) for name, each in PREDS.items()})
    expected = explorer.evaluate(root)
    assert_frame_equal(result.per_image, expected.per_image)
    assert_frame_equal(result.compare(), expected.compare())


def test_files_and_arrays_mix_and_one_method_needs_no_name(root):
    expected = explorer.evaluate(root, measures="mae").summary["mae"][0]
    by_name = dict(enumerate(PREDS["good"]))
    for gt, preds in (
        (root / "gt", {"A": by_name}),
        (dict(enumerate(GTS)), {"A": root / "pred" / "good"}),
        (dict(enumerate(GTS)), by_name),
        (sorted((root / "gt").iterdir()), PREDS["good"]),
        ({"one": GTS, "two": GTS[:2]}, {"A": {"one": PREDS["good"], "two": PREDS["poor"][:2]}}),
    ):
        with ThreadPoolExecutor(1) as pool:
            assert explorer.evaluate(gt, preds, measures="mae", executor=pool).summary["mae"][0] == expected


def test_every_table_and_export_works(root, tmp_path):
    groups = list("aabbcc")
    result = explorer.evaluate(GTS, PREDS, groups=groups, images=[np.dstack([each] * 3) for each in PREDS["good"]])
    expected = explorer.evaluate(root, groups=dict(enumerate(groups)))
    for table in ("intervals", "by_group", "by_error_kind", "curves"):
        assert_frame_equal(getattr(result, table)(), getattr(expected, table)())
    assert_frame_equal(pickle.loads(pickle.dumps(result)).summary, result.summary)
    assert "data:image" in explorer.export(result, tmp_path / "report.html").read_text("utf-8")


def test_a_saved_result_holds_its_arrays_unless_told_not_to(tmp_path):
    result = explorer.evaluate(GTS, PREDS, measures="mae")
    path = explorer.load_result(result.save(tmp_path / "first.zip")).save(tmp_path / "second.zip")
    (tmp_path / "first.zip").unlink()
    start = Start.from_result(explorer.load_result(path))
    pair = CaseReader(start.datasets[0].cases[4], start.protocol).pair("poor").pair
    assert np.array_equal(pair.levels, PREDS["poor"][4])
    assert drift(start.result) == drift(result) == ([], [])
    bare = result.save(tmp_path / "bare.zip", arrays=False)
    assert bare.stat().st_size < path.stat().st_size / 5
    assert cli_table("score", bare)["mae"].tolist() == pytest.approx(result.summary["mae"].tolist())


def test_a_study_of_arrays_is_that_of_their_files(root):
    tests = ["mm2", "mm3", "mm4", "noise"]
    study = explorer.meta_study(GTS, ["s_measure", "hd95"], tests, preds=PREDS)
    assert_frame_equal(study.trials, explorer.meta_study(root, ["s_measure", "hd95"], tests).trials)
    assert np.array_equal(study.evidence(study.trials.iloc[0]).truths["GT"], GTS[0])
    assert explorer.advise(GTS, PREDS).protocol.measures == explorer.advise(root).protocol.measures


@pytest.mark.parametrize("form", ["lists", "stacks", "names"])
def test_audit_steps_through_many_arrays(form):
    given = FORMS[form]
    (dataset,) = open_pair(
        {name: given(each) for name, each in PREDS.items()}, given(GTS), None, explorer.get_protocol()
    )
    assert (len(dataset.cases), dataset.methods) == (6, ("good", "poor"))
    assert explorer.audit(given(PREDS["good"]), given(GTS)).__panel__().objects


def test_other_kinds_of_data():
    volumes = [np.stack(GTS[:3]) * 2, np.stack(GTS[3:]) * 1]
    table = explorer.evaluate(volumes, {"A": volumes, "B": volumes[::-1]}, "medical", spacing=(3, 1, 1)).summary
    assert table["dice"].tolist() == [1, 0]
    true, found = [[[0, 0, 4, 4]], [[2, 2, 9, 9]]], [[[0, 0, 4, 4, 0.9]], []]
    assert explorer.evaluate(true, {"A": found}, "coco").summary["box_ap50"][0] == pytest.approx(51 / 101)
    classes = pd.Series([0, 1, 0, 1])
    chances = {"A": [0.1, 0.8, 0.2, 0.7], "B": [0.9, 0.8, 0.2, 0.7]}
    assert explorer.evaluate(classes, chances, "classification", measures="auroc").summary["auroc"].tolist() == [1, 0.5]


def test_a_versioned_measure_is_cached_by_the_arrays_content(monkeypatch):
    monkeypatch.setattr(catalogue, "_OWN", {})
    calls = []
    explorer.register_measure("level", lambda pred, gt: calls.append(gt.shape) or pred.mean(), version="in memory")
    preds = [each.copy() for each in PREDS["good"]]
    first = explorer.evaluate(GTS, preds, measures="level").per_image["level"]
    preds[2][:] = 0
    second = explorer.evaluate(GTS, preds, measures="level").per_image["level"]
    assert ((first != second).sum(), calls.count(GTS[0].shape)) == (1, 7)


def test_a_missing_prediction_follows_the_usual_rule():
    preds = PREDS | {"poor": [None, *PREDS["poor"][1:]]}
    assert explorer.evaluate(GTS, preds, missing="skip").summary["n"].tolist() == [5, 5]
    with pytest.raises(InputError, match=r"poor .* has no prediction for 0"):
        explorer.evaluate(GTS, preds)


@pytest.mark.parametrize(
    ("gt", "preds", "message"),
    [
        (GTS, {"A": PREDS["good"][:5]}, "A has 5 predictions, and there are 6 GTs"),
        (GTS, {"A": dict(enumerate(PREDS["good"]))}, "cannot be paired"),
        (dict(zip("abcdef", GTS, strict=True)), {"A": dict(enumerate(PREDS["good"]))}, "no name matches"),
        (GTS, {"A": [*PREDS["good"][:5], np.full((40, 56), np.nan)]}, "A, image 5: "),
        ([*GTS[:5], None], PREDS, "The GT of 5 is None"),
        (GTS, None, "need predictions"),
        ([], {"A": []}, "There is no GT"),
        (GTS, {}, "No predictions"),
    ],
)
def test_what_cannot_be_paired_is_refused(gt, preds, message):
    with pytest.raises(InputError, match=message):
        explorer.evaluate(gt, preds)


def test_ground_truths_open_alone(root):
    for given in (root, root / "gt", GTS, np.stack(GTS), sorted((root / "gt").iterdir())):
        (dataset,) = open_truths(given)
        assert ([case.name for case in dataset.cases], dataset.methods) == (list("012345"), ())
    assert open_truths(explorer.samples())[0].cases[0].image.is_file()
