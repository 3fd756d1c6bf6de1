"""Input past a stated limit is refused by name, and before it has cost much."""

import io
import json
import struct
import tracemalloc
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest

import explorer
from explorer import InputError, metrics
from explorer.data.datasets.flags import read_flags
from explorer.evaluation.results.storage import is_saved_study
from explorer.metrics.measure import FEW_VALUES, evidence_for
from explorer.metrics.objects.localisation import _meeting
from tests.support import CASES

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
STORED = CASES / "stored"
MASK = np.eye(4, dtype=bool)


@contextmanager
def within(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def altered(name, target, members=(), edit=None, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(STORED / name) as old, zipfile.ZipFile(target, "w", method) as new:
        manifest = json.loads(old.read("manifest.json"))
        if edit:
            edit(manifest)
        content = {each: old.read(each) for each in old.namelist()} | {"manifest.json": json.dumps(manifest)}
        for member, data in (content | dict(members)).items():
            new.writestr(member, data)
    return target


@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [
        ("result-1.zip", (12, 200_000), "f8"),
        ("result-1.zip", (2_000_000, 1), "f8"),
        ("result-1.zip", (12, 1, 200_000), "f8"),
        ("result-1.zip", (12, 1), "u1"),
        ("result-1-labels.zip", (12, 200_000), "f8"),
        ("result-1-boxes.zip", (134, 20_000), "f8"),
        ("result-1-classes.zip", (90, 30_000), "f8"),
    ],
)
def test_a_result_s_array_must_fit_its_measures(name, shape, dtype, tmp_path):
    def edit(manifest):
        manifest["runs"][0]["evidence"][0][1] = shape

    path = altered(name, tmp_path / "big.zip", {"runs/0/0.npy": npy(np.zeros(shape, dtype))}, edit)
    explorer.load_result(STORED / name)  # Imports what it needs.
    with within(5), pytest.raises(InputError, match=r"big\.zip.*where its measures need"):
        explorer.load_result(path)


@pytest.mark.parametrize("value", [6e7, -1, np.nan])
@pytest.mark.parametrize(("name", "column"), [("classes", 0), ("classes", 1), ("boxes", 0)])
def test_a_result_s_rows_must_name_its_classes(name, column, value, tmp_path):
    """A kernel would write outside its array."""
    rows = np.load(STORED / f"result-1-{name}.zip")["runs/0/0"]
    rows[0, column] = value
    path = altered(f"result-1-{name}.zip", tmp_path / "r.zip", {"runs/0/0.npy": npy(rows)})
    with pytest.raises(InputError, match=r"r\.zip.*names a class"):
        explorer.load_result(path)


def test_an_array_that_no_measure_needs_is_not_read(tmp_path):
    path = altered("result-1.zip", tmp_path / "r.zip", edit=lambda it: it["runs"][0]["evidence"].append(["x", [1]]))
    with pytest.raises(InputError, match="none of its measures needs the array x"):
        explorer.load_result(path)


@pytest.mark.parametrize("thresholds", [2, 300])
def test_every_sweep_states_its_width(thresholds, tmp_path):
    swept = [each.name for each in metrics.measures() if each.kind in ("map", "mask")]
    swept = [name for name in swept if "thresholds" in metrics.get_measure(name)._evidence.reads]
    result = explorer.evaluate([MASK], {"A": [MASK]}, measures=swept, thresholds=thresholds, progress=False)
    assert explorer.load_result(result.save(tmp_path / "r.zip")).summary.equals(result.summary)
    wide = [each for each in evidence_for(result._runs[0].entries) if each.width]
    assert thresholds < FEW_VALUES or len(wide) > 1


@pytest.mark.parametrize(
    ("name", "load"), [("result-1.zip", explorer.load_result), ("study-1-meta.zip", explorer.load_study)]
)
def test_what_a_saved_file_unpacks_to_is_bounded(name, load, tmp_path, monkeypatch):
    load(altered(name, tmp_path / "same.zip"))
    with pytest.raises(InputError, match="another method than deflate"):
        load(altered(name, tmp_path / "bz.zip", method=zipfile.ZIP_BZIP2))
    padded = altered(name, tmp_path / "padded.zip", edit=lambda it: it.update(more=[[]] * 1_000_000))
    with within(5), pytest.raises(InputError, match="manifest unpacks to over 300 times"):
        load(padded)
    monkeypatch.setenv("EXPLORER_MAX_ZIP_MB", "0.001")
    with pytest.raises(InputError, match=r"same\.zip: its arrays unpack to .*EXPLORER_MAX_ZIP_MB"):
        load(tmp_path / "same.zip")
    monkeypatch.setenv("EXPLORER_MAX_TEXT_MB", "0.001")
    with pytest.raises(InputError, match=r"same\.zip: manifest\.json: .*EXPLORER_MAX_TEXT_MB"):
        load(tmp_path / "same.zip")


def test_telling_a_study_from_a_result_unpacks_little(tmp_path):
    with zipfile.ZipFile(tmp_path / "s.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("manifest.json", b" " * 20_000_000)
    with within(5):
        assert not is_saved_study(tmp_path / "s.zip")


def test_a_study_reads_each_array_once(tmp_path):
    path = altered("study-1-meta.zip", tmp_path / "s.zip", edit=lambda it: it["findings"].extend(it["findings"]))
    with pytest.raises(InputError, match="one array twice"):
        explorer.load_study(path)


def test_an_npz_is_not_unpacked_beyond_its_array(tmp_path):
    long_header = b"\x93NUMPY\x02\x00" + struct.pack("<I", 20_000_000) + b" " * 20_000_000
    for method, content in ((zipfile.ZIP_DEFLATED, long_header), (zipfile.ZIP_BZIP2, npy(MASK))):
        with zipfile.ZipFile(tmp_path / "a.npz", "w", method) as archive:
            archive.writestr("map.npy", content)
        explorer.score(MASK, MASK, measures="mae")
        with within(5), pytest.raises(InputError, match=r"a\.npz: it cannot be decoded"):
            explorer.score(tmp_path / "a.npz", MASK, measures="mae")


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("a.nrrd", "NRRD0004\ntype: uchar\ndimension: 2\nsizes: -4 4\nencoding: bzip2\n\n"),
        ("a.mha", "DimSize = 1 1\nElementNumberOfChannels = -1\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n"),
    ],
)
def test_a_negative_size_does_not_lift_the_limit(name, header, tmp_path):
    (tmp_path / name).write_text(header)
    with pytest.raises(InputError, match="its header gives the size"):
        explorer.score(tmp_path / name, MASK, protocol="medical")


@pytest.mark.parametrize(("name", "read"), [("votes-1.csv", explorer.vote_summary), ("flags-1.csv", read_flags)])
def test_votes_and_flags_keep_to_the_limit_on_text(name, read, monkeypatch):
    assert len(read(STORED / name))
    monkeypatch.setenv("EXPLORER_MAX_TEXT_MB", "0.0001")
    with pytest.raises(InputError, match=f"{name}: it is over the limit"):
        read(STORED / name)


@pytest.mark.parametrize("value", ["lots", "nan", "-1"])
def test_a_limit_that_is_no_number_is_named(value, monkeypatch):
    monkeypatch.setenv("EXPLORER_MAX_TEXT_MB", value)
    with pytest.raises(InputError, match="EXPLORER_MAX_TEXT_MB is not a number"):
        explorer.vote_summary(STORED / "votes-1.csv")


def test_arrays_keep_to_the_limits_on_classes():
    ids = np.arange(5000)
    for call, limit in (
        (lambda: explorer.evaluate(ids[:2001], {"A": ids[:2001]}, protocol="classification"), "2,000"),
        (lambda: explorer.Accumulator("classification").update(ids[:2001], ids[:2001]), "2,000"),
        (lambda: metrics.balanced_accuracy(ids, ids), "4,096"),
        (lambda: metrics.expected_cost(ids, ids), "4,096"),
        (lambda: metrics.weighted_kappa(ids, ids), "4,096"),
        (lambda: metrics.confusion_matrix(MASK, MASK, labels=ids), "4096"),
        (lambda: explorer.score(ids.reshape(50, 100), ids.reshape(50, 100), protocol="semantic"), "4096"),
    ):
        with pytest.raises(InputError, match=limit):
            call()


def test_run_lengths_that_are_too_large_are_refused_for_that():
    with pytest.raises(InputError, match="70000×70000 pixels, over the limit"):
        explorer.score({"size": [70_000, 70_000], "counts": [70_000**2]}, MASK)


def test_intervals_take_little_memory_however_wide_a_curve():
    gts = np.random.default_rng(0).random((6, 8, 8))
    result = explorer.evaluate(list(gts > 0.5), {"A": list(gts**2)}, measures="max_f", thresholds=8192, progress=False)
    with within(100):  # All resamples at once are 260 MB.
        assert result.intervals()["low"].notna().all()


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("count", [0, 1, 5, 64, 201])
def test_boxes_that_meet_are_found_and_no_others(ndim, count):
    random = np.random.default_rng(count)
    left, right = (np.sort(random.integers(30, size=(size, ndim, 2))) + np.array([0, 1]) for size in (40, count))
    meet = ((left[:, None, :, 0] < right[:, :, 1]) & (right[:, :, 0] < left[:, None, :, 1])).all(axis=-1)
    assert np.array_equal(_meeting(left, right), np.nonzero(meet))


@pytest.mark.parametrize("threshold", [0, 0.5, "adaptive", "mean+sd"])
@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_si_f_of_boxes_equals_f_of_whole_images_zeroed_outside(threshold, dtype):
    gt, boxes = np.zeros((30, 30), bool), (np.s_[:22, :20], np.s_[23:, 15:])
    for box in boxes:
        gt[box] = True
    gt[5:15, 5:15] = False
    pred = np.random.default_rng(0).integers(256, size=gt.shape).astype(np.uint8)
    pred = pred if dtype == np.uint8 else pred / 255
    options, scores = {"threshold": threshold, "compare": ">"}, []
    for box in boxes:
        (inside := np.zeros_like(gt))[box] = True
        scores.append(metrics.get_measure("f_beta")(np.where(inside, pred, 0), gt & inside, **options))
    assert metrics.get_measure("si_f")(pred, gt, **options) == pytest.approx(np.mean(scores), abs=1e-12)
