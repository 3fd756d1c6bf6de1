"""Saved studies. `python -m tests.studies.test_storage` wrote the fixtures of format 1, which never change."""

import io
import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.studies.storage import study_bytes
from tests.support import CASES, cli, make_root


def area_gap(pred, gt):
    return -abs(pred.mean() - gt.mean())


def shifted(pred, gt, rng):
    return pred, np.roll(pred, 5, axis=1)


def studies(root):
    measures, hard = ["s_measure", area_gap], {"application": lambda _, values: values > 0.5, "wrong_gts": 3}
    tests = ["mm1", "mm2", "mm3", "mm4", "noise", shifted]
    return {
        "meta": explorer.meta_study(root, measures, tests, generic=np.ones((4, 4)), good_fraction=1, **hard),
        "response": explorer.error_response(root, measures, errors=["dilate"], sample=2),
        "properties": explorer.check_properties(measures, properties="padding"),
        "agreement": explorer.measure_agreement(root, measures),
    }


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_root(tmp_path_factory.mktemp("set"), 6)


@pytest.fixture(scope="module")
def made(root):
    return studies(root)


@pytest.mark.parametrize("kind", ["response", "properties", "agreement"])
def test_a_lab_study_reopens_whole(made, kind, tmp_path):
    study = made[kind]
    again = explorer.load_study(study.save(tmp_path / "study.zip"))
    assert (type(again), repr(again), again.sentences()) == (type(study), repr(study), study.sentences())
    for name, table in study.tables.items():
        pd.testing.assert_frame_equal(again.tables[name], table)
    for theirs, ours in zip(again.examples, study.examples, strict=True):
        assert (theirs.text, theirs.protocol.signature) == (ours.text, ours.protocol.signature)
        assert all(np.array_equal(a.pred, b.pred) for a, b in zip(theirs.pairs, ours.pairs, strict=True))


def test_a_meta_study_reopens_whole_without_its_functions_and_saves_again(made, tmp_path, monkeypatch):
    study = made["meta"]
    study.save(path := tmp_path / "study.zip")
    monkeypatch.setattr("explorer.metrics.catalogue._OWN", {})
    again = explorer.load_study(explorer.load_study(path).save(path))
    for table in ("summary", "trials"):
        pd.testing.assert_frame_equal(getattr(again, table), getattr(study, table))
    pd.testing.assert_frame_equal(again.compare(), study.compare())
    for test in ("mm1", "mm2", "mm3", "mm4"):
        row = study.trials[study.trials["test"] == test].iloc[-1]
        assert again.evidence(row).text == study.evidence(row).text
        assert np.array_equal(*(next(iter(each.evidence(row).maps.values())) for each in (again, study)))
    with pytest.raises(explorer.InputError, match="does not hold your function shifted"):
        again.evidence(study.trials.iloc[-1])


def test_a_study_of_label_arrays_brings_them_along(tmp_path):
    gts = np.zeros((3, 12, 12), np.uint8)
    gts[0, 2:6, 2:6], gts[1, 4:9, 3:9], gts[2, 6:, 6:] = 1, 2, 1
    preds = {"A": list(np.roll(gts, 1, axis=1)), "B": list(gts)}
    study = explorer.meta_study(list(gts), ["dice", "hd95"], ["mm2", shifted], preds=preds, protocol="medical")
    again = explorer.load_study(study.save(tmp_path / "study.zip"))
    row = study.trials.iloc[0]
    assert np.array_equal(again.evidence(row).maps["atlas"], study.evidence(row).maps["atlas"])
    assert again.measures["hd95"].label == study.measures["hd95"].label


def test_its_tables_outlive_the_files(root, tmp_path):
    copy = shutil.copytree(root, tmp_path / "set")
    done = cli("meta", copy, "--tests", "mm2", "--save", tmp_path / "study.zip", "--format", "csv")
    shutil.rmtree(copy)
    assert cli("meta", tmp_path / "study.zip", "--format", "csv").stdout == done.stdout != ""
    assert "Drop" in cli("meta", tmp_path / "study.zip", "--tests", "mm3").stderr


def rewritten(study, path, change):
    with (
        zipfile.ZipFile(io.BytesIO(study_bytes(study))) as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        parts = {name: old.read(name) for name in old.namelist()}
        manifest = json.loads(parts["manifest.json"])
        change(manifest, parts)
        for name, content in (parts | {"manifest.json": json.dumps(manifest)}).items():
            new.writestr(name, content)
    return path


def as_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def first_trials(manifest):
    return manifest["findings"][0]["trials"][0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, _: manifest.update(version=2), "Upgrade"),
        (lambda manifest, _: manifest.update(kind="os.system"), "damaged"),
        (lambda manifest, _: manifest["datasets"][0].update(scored=["nowhere"]), "damaged"),
        (lambda manifest, parts: parts.update({first_trials(manifest)["image"]: as_npy(np.zeros(10**6))}), "larger"),
        (lambda manifest, parts: parts.update({first_trials(manifest)["image"]: as_npy(np.array([print]))}), "pickle"),
    ],
)
def test_a_damaged_study_is_refused_by_name(made, tmp_path, change, cause):
    with pytest.raises(explorer.InputError, match=rf"bad\.zip: .*{cause}"):
        explorer.load_study(rewritten(made["meta"], tmp_path / "bad.zip", change))


def test_a_result_and_a_study_each_point_to_their_own_loader(made, tmp_path):
    with pytest.raises(explorer.InputError, match="load_study"):
        explorer.load_result(made["meta"].save(tmp_path / "study.zip"))
    with pytest.raises(explorer.InputError, match="load_result"):
        explorer.load_study(CASES / "stored/result-1.zip")


@pytest.mark.parametrize("kind", ["meta", "response", "properties", "agreement"])
def test_format_1_always_opens(kind):
    path = CASES / f"stored/study-1-{kind}.zip"
    stored = (
        pd.read_csv(io.BytesIO(zipfile.Path(path, "summary.csv").read_bytes())).select_dtypes("number").dropna(axis=1)
    )
    assert stored.size
    pd.testing.assert_frame_equal(explorer.load_study(path).summary[stored.columns], stored, check_dtype=False)


if __name__ == "__main__":
    import tempfile
    from pathlib import Path

    with tempfile.TemporaryDirectory() as folder:
        for kind, study in studies(make_root(Path(folder) / "generated", 6)).items():
            saved = zipfile.ZipFile(io.BytesIO(study_bytes(study)))
            with zipfile.ZipFile(CASES / f"stored/study-1-{kind}.zip", "x", zipfile.ZIP_DEFLATED) as archive:
                for part in saved.namelist():
                    archive.writestr(part, saved.read(part).replace(f"{folder}/".encode(), b""))
