import io
import json
import logging
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import explorer
from explorer import InputError
from explorer.evaluation.running import runner
from explorer.evaluation.running.cache import code_digest
from explorer.evaluation.running.progress import Meter
from explorer.plots.pictures.thumbnails import pictures_of
from explorer.protocols.families import maps
from tests import definitions
from tests.support import CASES, NINE, blobs, cli, cli_table, make_root, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_CACHE_DIR", str(tmp_path / "cache"))
    return make_root(tmp_path / "set")


@pytest.fixture
def reads(monkeypatch):
    """The predictions that were read, as opposed to taken from the cache."""
    seen, prepare = [], maps.prepare
    monkeypatch.setattr(maps, "prepare", lambda path, *rest: (seen.append(path), prepare(path, *rest))[1])
    return seen


def test_averaging_orders_match_plain_loops(root):
    pairs = [(pred / 255, gt) for pred, gt in (blobs(index, noise=1.2) for index in range(12))]
    curves = np.array([definitions.swept(definitions.f_beta, *pair) for pair in pairs])
    pooled = definitions.swept(definitions.f_beta, *map(np.concatenate, zip(*pairs, strict=True)))
    by_group = (curves[:3].mean(axis=0) + curves[3:].mean(axis=0)) / 2
    expected = {
        "image": curves.mean(axis=0).max(),
        "score": curves.max(axis=1).mean(),
        "pooled": pooled.max(),
        "group": by_group.max(),
    }
    groups = {f"{index:02d}": index < 3 for index in range(12)}
    for average, value in expected.items():
        row = explorer.evaluate(root, average=average, groups=groups).summary.iloc[1]
        assert row["max_f"] == pytest.approx(value)
        assert f"mean:{average}" in row["signature"]
        accumulator = explorer.Accumulator(average=average)
        for index, pair in enumerate(pairs):
            accumulator.update(*pair, group=str(index < 3))
        assert accumulator.compute() == pytest.approx(row[NINE].to_dict())


def test_accumulators_take_batches_and_merge_after_pickling():
    preds, truths = map(np.stack, zip(*(blobs(index) for index in range(6)), strict=True))
    whole = explorer.Accumulator().update(list(preds), list(truths))
    first, second = (explorer.Accumulator().update(preds[part, None], truths[part]) for part in (np.s_[:2], np.s_[2:]))
    assert first.merge(pickle.loads(pickle.dumps(second))).compute() == pytest.approx(whole.compute())
    with pytest.raises(InputError, match="NaN"):
        first.update([preds[0], preds[1] * np.nan], truths[:2])
    assert first.n == 6
    with pytest.raises(InputError, match="cannot be merged"):
        first.merge(explorer.Accumulator("d3net"))


def test_an_unreadable_file_is_named_and_the_run_goes_on(root):
    (root / "pred/good/03.png").write_bytes(b"")
    assert cli_table("score", root, status=1)[["n", "failed"]].to_numpy().tolist() == [[11, 1], [12, 0]]
    done = cli("score", root)
    assert "03.png" in done.stderr
    assert "good*" in done.stdout
    assert cli("check", root).exit_code == 1
    assert cli_table("compare", root, "--measure", "mae", status=1)["n"].tolist() == [11]


def test_undefined_scores_are_left_out_and_counted(root):
    save(root / "gt/00.png", np.zeros((40, 56), bool))
    result = explorer.evaluate(root, measures="auc")
    assert result.summary["auc"][0] == pytest.approx(result.per_image["auc"][1:12].mean())
    assert result.intervals()["n"].tolist() == [11, 11]
    assert any("1 image: auc undefined" in notice.text for notice in result.notices)


def test_zero_one_files_are_masks_only_if_the_whole_method_is(root):
    gt = blobs(0)[1]
    for index in range(12):
        save(root / f"pred/masks/{index:02d}.png", blobs(index)[1].astype(np.uint8))
    save(root / "pred/good/00.png", gt.astype(np.uint8))
    errors = explorer.evaluate(root, stretch=False).per_image.set_index(["method", "image"])["mae"]
    assert errors["masks"].max() == 0
    assert errors["good", "00"] == pytest.approx(gt.mean() * 254 / 255)


def test_the_cache_scores_only_what_changed(root, reads):
    first = explorer.evaluate(root)
    reads.clear()
    assert_frame_equal(explorer.evaluate(root).per_image, first.per_image, check_exact=True)
    assert reads == []
    make_root(root / "new", methods={"third": 0.7}).joinpath("pred/third").rename(root / "pred/third")
    changed, before = root / "pred/good/05.png", (root / "pred/good/05.png").stat()
    save(changed, blobs(99)[0])
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    explorer.evaluate(root)
    assert sorted(reads) == [changed, *sorted((root / "pred/third").iterdir())]
    reads.clear()
    explorer.evaluate(root, stretch=False)
    assert len(reads) == 36


@pytest.mark.parametrize("file", ["metrics/mae.py", "metrics/maps/mae.py", "metrics/labels/surface/areas.py"])
def test_a_corrected_formula_does_not_meet_its_old_results(root, reads, tmp_path, monkeypatch, file):
    for release, formula in enumerate(["wrong", "wrong", "right"]):
        (package := tmp_path / str(release)).joinpath(file).parent.mkdir(parents=True)
        (package / file).write_text(formula)
        monkeypatch.setattr(runner, "code_digest", partial(code_digest, package))
        reads.clear()
        explorer.evaluate(root)
        assert bool(reads) == (release != 1)


def test_a_cancelled_run_resumes(root, reads):
    cancel = threading.Event()
    with pytest.raises(explorer.CancelledError):
        explorer.evaluate(root, jobs=1, cancel=cancel, progress=lambda done, _: done >= 8 and cancel.set())
    reads.clear()
    assert explorer.evaluate(root).summary["n"].tolist() == [12, 12]
    assert 0 < len(reads) <= 16


@pytest.mark.parametrize("damage", ["garbage", "flipped bytes", "not a folder"])
def test_a_broken_cache_changes_nothing(damage, root, tmp_path, monkeypatch):
    expected = explorer.evaluate(root).summary
    (file,) = (tmp_path / "cache").glob("*.sqlite")
    data = np.frombuffer(file.read_bytes(), np.uint8).copy()
    data[9000::701] ^= 1
    file.write_bytes(b"garbage" * 999 if damage == "garbage" else data.tobytes())
    if damage == "not a folder":
        monkeypatch.setenv("EXPLORER_CACHE_DIR", str(file))
    assert_frame_equal(explorer.evaluate(root).summary, expected, check_exact=True)


def test_two_runs_share_a_cache(root):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: explorer.evaluate(root), range(2))
    assert_frame_equal(first.summary, second.summary, check_exact=True)


def test_processes_and_a_dask_cluster_give_the_local_result(root):
    from distributed import LocalCluster

    local = explorer.evaluate(root, cache=False, jobs=1)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_frame_equal(
            explorer.evaluate(root, cache=False, executor=pool).per_image, local.per_image, check_exact=True
        )
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        remote = cli("score", root, "--no-cache", "--format", "csv", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 12
    assert remote.stdout == cli("score", root, "--no-cache", "--format", "csv").stdout


@pytest.mark.parametrize("dies", ["worker", "scheduler"])
def test_a_cluster_that_dies_stops_the_run_and_finished_work_is_kept(dies, tmp_path, monkeypatch, caplog):
    import dask
    from distributed import LocalCluster
    from distributed.client import FutureCancelledError

    monkeypatch.setenv("EXPLORER_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("EXPLORER_WORKER_WAIT_S", "2.5")
    root, gate, passed = make_root(tmp_path / "set", count=4), threading.Event(), iter(range(99))
    prepare = maps.prepare

    def stalling(*arguments, **options):
        if next(passed) >= 2:  # One image's two predictions get through.
            gate.wait(20)
        return prepare(*arguments, **options)

    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    monkeypatch.setattr(maps, "prepare", stalling)
    quick = dask.config.set({"distributed.comm.timeouts.connect": "2s"})
    with quick, LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        alive = [cluster.workers[0] if dies == "worker" else cluster.scheduler]

        def kill(done, _):
            if done and alive:
                cluster.sync(alive.pop().close, **({"executor_wait": False} if dies == "worker" else {}))

        try:
            with pytest.raises(explorer.ExplorerError, match=r"Dask.*finished is cached"):
                explorer.evaluate(root, scheduler=cluster.scheduler_address, progress=kill)
        finally:
            gate.set()
    assert dies == "scheduler" or "The last Dask worker is gone. Waiting up to 2.5 s" in caplog.text
    # Dask logs the first only for tasks that it was fetching when the worker died, which a test cannot time.
    for error in (FutureCancelledError("task", "unknown"), KeyError("another fault")):
        logging.getLogger("tornado.application").error("Exception in callback", exc_info=error)
    assert "FutureCancelledError" not in caplog.text
    assert "another fault" in caplog.text
    assert "holds 2 results" in cli("cache").stdout


def toolkit_files(folder):
    one, two = make_root(folder / "one", name="p_{:02d}".format), make_root(folder / "two", 6)
    (folder / "index.txt").write_text("00\r\n01\r\n\r\n05\r\n")
    datasets = {
        "One": {
            "root": "unused",
            "mask": {"path": str(one / "gt"), "prefix": "p_", "suffix": ".png"},
            "index_file": "index.txt",
        },
        "Two": {"mask": {"path": "two/gt", "suffix": ".png"}, "image": {"path": "gone", "suffix": ".jpg"}},
    }
    methods = {
        "A": {"One": {"path": str(one / "pred/good"), "prefix": "p_", "suffix": ".png"}, "Two": None},
        "B": {"Two": {"path": str(two / "pred/poor"), "suffix": ".png"}},
    }
    for name, content in (("datasets", datasets), ("methods", methods)):
        (folder / f"{name}.json").write_text(json.dumps(content), encoding="utf-8-sig")
    return ["--datasets", folder / "datasets.json", "--methods", folder / "methods.json"]


def test_toolkit_files_and_an_absent_method(tmp_path):
    arguments = toolkit_files(tmp_path)
    table = cli_table("score", *arguments)
    assert table[["dataset", "method", "n"]].to_numpy().tolist() == [
        ["One", "A", 3],
        ["One", "B", 0],
        ["Two", "A", 0],
        ["Two", "B", 6],
    ]
    assert table["mae"].isna().tolist() == [False, True, True, False]
    assert [line.split()[:2] for line in cli("score", *arguments).stdout.splitlines()[1:4]] == [
        ["One", "A"],
        ["Two", "B"],
        [],
    ]
    (tmp_path / "methods.json").write_text('{"A": {"One": {"path": 3}}}')
    assert "A → One needs text" in cli("score", *arguments).stderr


def test_sinet_reports_each_super_class(tmp_path):
    make_root(
        tmp_path, 5, name=lambda index: f"COD10K-CAM-{index % 2}-{['Aquatic', 'Flying'][index % 2]}-7-Fish-{index}"
    )
    table = cli_table("score", tmp_path, "--protocol", "sinet", "--by", "group")
    assert table[["group", "n"]].to_numpy().tolist() == [["Aquatic", 3], ["Flying", 2]] * 2
    assert "Aquatic" in cli("score", tmp_path, "--protocol", "sinet").stdout


def test_breakdowns_over_the_set(root):
    result = explorer.evaluate(root, measures="s_measure,mae")
    kinds = result.by_error_kind().query("method == 'poor'")
    each = [explorer.metrics.error_breakdown(*blobs(index, noise=1.2)).by_kind for index in range(12)]
    np.testing.assert_allclose(
        kinds["s_measure"], np.mean([[fix.gains["s_measure"] for fix in fixes] for fixes in each], axis=0), atol=1e-12
    )
    assert kinds["mae"].sum() == pytest.approx(-result.summary["mae"][1])
    sizes = result.by_size().query("method == 'poor'")
    assert np.average(sizes["mae"], weights=sizes["n"]) == pytest.approx(result.summary["mae"][1])
    assert result.worst("mae", count=1)["mae"][0] == result.per_image["mae"].max()


def test_a_saved_result_reopens_without_its_files_or_functions(root, tmp_path):
    explorer.register_measure("saved_gap", lambda pred, gt: abs(pred.mean() - gt.mean()), higher_is_better=False)
    result = explorer.evaluate(root, measures=["max_f", "saved_gap"])
    path = result.save(tmp_path / "r.zip")
    root.rename(tmp_path / "moved")
    assert_frame_equal(explorer.load_result(path).compare("saved_gap"), result.compare("saved_gap"))
    fresh = subprocess.run(
        [sys.executable, "-m", "explorer", "score", path], capture_output=True, text=True, check=True
    )
    assert "saved_gap ↓" in fresh.stdout
    assert len(pd.read_csv(io.BytesIO(zipfile.Path(path, "per_image.csv").read_bytes()))) == 24


def test_version_1_of_the_saved_result_always_opens():
    result = explorer.load_result(CASES / "stored/result-1.zip")
    stored = pd.read_csv(io.BytesIO(zipfile.Path(CASES / "stored/result-1.zip", "summary.csv").read_bytes()))
    np.testing.assert_allclose(result.summary[NINE], stored[NINE])
    assert result.compare()["verdict"].tolist() == ["good is better"]


def test_a_damaged_saved_result_gives_our_own_error(tmp_path):
    data, random = (CASES / "stored/result-1.zip").read_bytes(), np.random.default_rng(0)
    for end in random.integers(len(data), size=25):
        (tmp_path / "r.zip").write_bytes(data[:end])
        with pytest.raises(InputError, match=r"r\.zip"):
            explorer.load_result(tmp_path / "r.zip")


def test_different_signatures_never_share_a_column_silently(root, tmp_path):
    paths = [
        explorer.evaluate(root / "gt", {method: root / "pred" / method}, stretch=method == "good").save(
            tmp_path / f"{method}.zip"
        )
        for method in ("good", "poor")
    ]
    done = cli("score", *paths, "--format", "markdown")
    assert "different signatures" in done.stdout
    assert "different signatures" in done.stderr


def test_nothing_given_is_dropped_silently(root):
    with pytest.raises(InputError, match="images/"):
        explorer.evaluate(root, images=root / "gt")
    (root / "dataset.json").write_text('{"name": "another tool\'s"}')
    assert explorer.evaluate(root, protocol="semantic").summary["n"][0] == 12
    (root / "dataset.json").write_text('{"labels": {"liver": "one"}}')
    with pytest.raises(InputError, match=r"dataset\.json"):
        explorer.evaluate(root, protocol="semantic")


def test_check_and_thumbnails_read_files_as_the_run_does(root):
    assert cli("check", root, "--protocol", "semantic", "--ignore", "255").exit_code == 2
    save(root / "pred/good/00.png", blobs(0)[1].astype(np.uint8))
    result = explorer.evaluate(root, stretch=False)
    assert pictures_of(result._datasets[root.name], "00", "good", result._runs[0].protocol).pred.max() == 1


def test_results_and_measures_can_go_to_another_process(root):
    result, (pred, gt) = explorer.evaluate(root), blobs(0)
    assert_frame_equal(pickle.loads(pickle.dumps(result)).compare("max_f"), result.compare("max_f"))
    assert pickle.loads(pickle.dumps(explorer.metrics.max_f))(pred, gt) == explorer.metrics.max_f(pred, gt)


@pytest.mark.parametrize("call", [explorer.score, explorer.metrics.mae, explorer.metrics.miou])
def test_a_masked_array_is_not_scored_as_if_it_had_no_mask(call):
    gt = blobs(0)[1]
    assert call(gt, np.ma.masked_array(gt)) == call(gt, gt)
    with pytest.raises(InputError, match="masked array"):
        call(gt, np.ma.masked_array(gt, gt))


def test_the_time_left_follows_the_recent_pace():
    meter = Meter("Scoring")
    meter.html(900, 1000, 0.5)  # From the cache.
    said = [meter.html(900 + second, 1000, 0.5 + second) for second in range(1, 21)]
    assert "about 80 s left" in said[-1]
    assert "min left" in meter.html(920, 1000, 60)


def test_a_measure_of_ones_own_that_points_the_wrong_way_is_named(tmp_path):
    root, random = make_root(tmp_path, 3), np.random.default_rng(0)
    functions = {
        "error": (lambda pred, gt: np.abs(pred - gt).mean(), True),
        "declared": (lambda pred, gt: np.abs(pred - gt).mean(), False),
        "upside_down": (lambda pred, gt: (pred * gt).sum(), False),
        "overlap": (lambda pred, gt: (pred * gt).sum(), True),
        "constant": (lambda pred, gt: 1.0, True),
        "chance": (lambda pred, gt: random.random(), True),
        "one_size": (lambda pred, gt: (pred * np.ones((40, 56))).sum(), True),
    }
    for name, (function, higher) in functions.items():
        explorer.register_measure(name, function, higher_is_better=higher)
    for run in (partial(explorer.evaluate, root), partial(explorer.meta_study, root, tests="mm2")):
        with pytest.warns(UserWarning, match="error counts as higher-is-better.*higher_is_better=False"):
            notices = run(measures=list(functions)).notices
        assert [each.text.split()[0] for each in notices if "inverted map to" in each.text] == ["error", "upside_down"]
