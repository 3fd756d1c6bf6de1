"""From a training loop to a result, runs of one method, and the gate."""

import io
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import explorer
from tests.support import blobs, cli

PAIRS = {f"case {index}": blobs(index) for index in range(12)}


def accumulated(names, protocol="saliency", **options):
    running = explorer.Accumulator(protocol, **options)
    for batch in np.array_split(list(names), 3):
        preds, gts = zip(*(PAIRS[name] for name in batch), strict=True)
        running.update(np.stack(preds), np.stack(gts), names=batch)
    return running


def test_named_pairs_give_the_result_of_evaluate(tmp_path):
    preds, gts = ({name: pair[side] for name, pair in PAIRS.items()} for side in (0, 1))
    expected, running = explorer.evaluate({"set": gts}, {"net": {"set": preds}}), accumulated(PAIRS)
    result = explorer.load_result(pickle.loads(pickle.dumps(running)).result("net", "set").save(tmp_path / "r.zip"))
    pd.testing.assert_frame_equal(result.per_image, expected.per_image)
    pd.testing.assert_frame_equal(result.intervals(), expected.intervals())
    assert running.compute() == pytest.approx(expected.summary.iloc[0][list(expected.measures)].to_dict())


def test_labels_need_no_names_for_their_classes():
    gt = np.arange(48).reshape(3, 4, 4) % 3
    result = explorer.Accumulator("semantic").update(np.minimum(gt, 1), gt).result()
    assert result.per_image["image"].tolist() == ["0", "1", "2"]
    assert result.per_class.set_index("label")["iou"].to_dict() == pytest.approx({"0": 1, "1": 0.5, "2": 0})


def test_an_image_that_a_sampler_gave_to_two_processes_counts_once():
    names = list(PAIRS)
    merged = accumulated(names[:7]).merge(accumulated([*names[7:], names[0]]))
    assert (merged.n, merged.compute()) == (12, pytest.approx(accumulated(names).compute()))


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["a"], "2 pairs and 1 name"), (["a", "a"], "twice"), (["a", "case 0"], "reset"), (None, "every update")],
)
def test_wrong_names_are_refused_and_change_nothing(names, cause):
    running, (pred, gt) = accumulated(PAIRS), PAIRS["case 0"]
    with pytest.raises(explorer.InputError, match=cause):
        running.update([pred, pred], [gt, gt], names=names)
    assert running.n == len(running.result().per_image) == 12


def test_grey_maps_without_names_say_what_a_result_needs():
    with pytest.raises(explorer.InputError, match="names="):
        explorer.Accumulator().update(*PAIRS["case 0"]).result()


def with_errors(errors):
    """A result in which each method's MAE on each image is as given."""
    gt = np.eye(2, dtype=bool)
    preds = {name: [np.abs(gt - each) for each in values] for name, values in errors.items()}
    return explorer.evaluate([gt] * len(next(iter(errors.values()))), preds, measures="mae", stretch=False)


def trained(random, lead=0.0, luck=0.02):
    hardness = random.uniform(0.15, 0.3, 12)
    return {
        f"{name}_seed{seed}": hardness + offset + random.normal(0, luck) + random.normal(0, 0.005, 12)
        for name, offset in (("A", -lead), ("B", 0))
        for seed in range(3)
    }


def test_runs_give_mean_and_sd_in_every_format(tmp_path):
    errors = trained(np.random.default_rng(0)) | {"C": np.full(12, 0.2)}
    result, means = with_errors(errors), [errors[f"A_seed{seed}"].mean() for seed in range(3)]
    table = result.over_runs()
    assert table[["method", "runs"]].to_numpy().tolist() == [["A", 3], ["B", 3], ["C", 1]]
    assert table.iloc[0][["mae", "mae_runs_sd"]].tolist() == pytest.approx([np.mean(means), np.std(means, ddof=1)])
    saved = result.save(tmp_path / "r.zip")
    assert f"{np.mean(means):.4f} ± {np.std(means, ddof=1):.4f}" in cli("score", saved, "--runs").stdout
    assert r"$\pm$" in cli("score", saved, "--runs", "--format", "latex").stdout
    assert "--runs" in cli("score", saved).stderr
    assert result.compare(runs=True)["caution"].tolist() == ["few images", "one run", "one run"]


def test_where_images_add_no_noise_it_is_welch_s_test():
    runs = {"A": [0.20, 0.22, 0.21], "B": [0.24, 0.29, 0.25, 0.27]}
    errors = {f"{name}-run{run}": np.full(12, value) for name in runs for run, value in enumerate(runs[name])}
    row, welch = with_errors(errors).compare(runs=True).iloc[0], stats.ttest_ind(*runs.values(), equal_var=False)
    assert row[["p", "low", "high"]].tolist() == pytest.approx([welch.pvalue, *welch.confidence_interval()])


def test_a_lucky_seed_wins_alone_but_not_over_runs():
    random = np.random.default_rng(0)
    results = [with_errors(trained(random)) for _ in range(20)]
    alone = [each.compare(baseline="B_seed0")["verdict"][0] for each in results]
    together = [each.compare(runs=True)["verdict"][0] for each in results]
    assert sum(each.endswith("better") for each in alone) > 10
    assert sum(each.endswith("better") for each in together) <= 1
    assert with_errors(trained(random, 0.1, 0.01)).compare(runs=True)["verdict"][0] == "A is better"


@pytest.mark.parametrize(
    ("names", "cause"),
    [("x", "several methods"), ({"Z": "x"}, "no method 'Z'"), ({"A": "B"}, "one name"), ({"A": " "}, "some text")],
)
def test_a_wrong_renaming_is_refused(names, cause):
    with pytest.raises(explorer.InputError, match=cause):
        with_errors({"A": [0.1], "B": [0.2]}).rename(names)


@pytest.mark.parametrize(
    ("new", "margin", "status"),
    [([0.23] * 12, 0.02, 3), ([0.23] * 12, 0.03, 0), ([0.1] * 12, 0, 0), ([0.1] * 11, 0, 3)],
)
def test_the_gate(tmp_path, new, margin, status):
    old = with_errors({"net": [0.2] * 12}).save(tmp_path / "old.zip")
    run = with_errors({"net": new}).save(tmp_path / "new.zip")
    done = cli("compare", old, run, "--baseline", "old", "--fail-below", margin, "--format", "csv")
    row = pd.read_csv(io.StringIO(done.stdout)).iloc[0]
    assert (done.exit_code, row["a"], row["b"], row["difference"]) == (
        status,
        "new",
        "old",
        pytest.approx(new[0] - 0.2),
    )
    assert ("failed:" in done.stderr) == bool(status)


def test_the_gate_knows_a_measure_s_direction_and_named_results_of_renamed_folders(tmp_path):
    good = accumulated(PAIRS, measures="dice").result(dataset="val").save(tmp_path / "a.zip")
    poor = explorer.Accumulator(measures="dice")
    for name, (pred, gt) in PAIRS.items():
        poor.update(np.roll(pred, 9, axis=1), gt, names=name)
    inputs = f"good={good}", f"poor={poor.result(dataset='val 2').save(tmp_path / 'b.zip')}", "--fail-below", "0.01"
    assert [cli("compare", *inputs, "--baseline", name).exit_code for name in ("good", "poor", "typo")] == [3, 0, 2]
    assert "--baseline" in cli("compare", *inputs).stderr


@pytest.mark.parametrize("command", [["measures"], ["protocols", "--format", "json"]])
def test_a_closed_pipe_ends_a_command_quietly(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "explorer", *command], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_runs_on_different_images_are_averaged_on_those_in_common():
    first, second = with_errors({"A_seed0": [0.1] * 6 + [0.4] * 6}), with_errors({"A_seed1": [0.2] * 6})
    both = first.combine(second)
    assert both.over_runs().iloc[0][["n", "mae"]].tolist() == [6, pytest.approx(0.15)]
    assert any(each.warning and "different images" in each.text for each in both.notices)
    assert "2 training runs of A" in both.methods_text() and "training run" not in first.methods_text()
    assert "Welch" in with_errors(trained(np.random.default_rng(0))).methods_text()
    assert "Welch" not in with_errors({"A_seed0": [0.1] * 12, "A_seed1": [0.2] * 12}).methods_text()


def test_a_result_that_holds_its_arrays_is_saved_over_itself(tmp_path):
    path = with_errors({"A": [0.1]}).save(tmp_path / "all.zip")
    explorer.load_result(path).combine(with_errors({"B": [0.2]})).save(path)
    assert explorer.load_result(path).methods == ("A", "B")


def test_the_gate_fails_results_of_different_truths_under_one_file_name(tmp_path):
    old = with_errors({"net": [0.2] * 12})
    other = explorer.evaluate([np.ones((2, 2), bool)] * 12, {"net": [np.ones((2, 2))] * 12}, old.signatures[0])
    files = old.save(tmp_path / "old/result.zip"), other.save(tmp_path / "new/result.zip")
    done = cli("compare", *files, "--baseline", "old", "--fail-below", 0.01)
    assert (done.exit_code, "failed: old and new were scored against different GTs" in done.stderr) == (3, True)
