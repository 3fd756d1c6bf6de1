"""Whatever the package returns is exported, or says what it can be exported as."""

import re

import numpy as np
import pandas as pd
import pytest

import explorer
from tests.support import blobs, make_root

EXTENSIONS = (".csv", ".tex", ".json", ".zip", ".svg", ".html", ".foo", "")


@pytest.fixture(scope="module")
def returned(tmp_path_factory):
    root, (pred, gt) = make_root(tmp_path_factory.mktemp("set"), 6), blobs(0)
    study, accumulator = explorer.meta_study(root, ["mae", "dice"], "mm2"), explorer.Accumulator(measures="mae")
    accumulator.update(pred, gt)
    properties = explorer.check_properties("mae", properties="padding")
    return {
        "scores": explorer.score(pred, gt),
        "accumulator": accumulator,
        "breakdown": explorer.metrics.error_breakdown(pred, gt),
        "protocol": explorer.get_protocol(),
        "series": study.summary["value"],
        "figure": study.figure(),
        "drawing": explorer.figures.split(pred, gt),
        "meta": study,
        "evidence": study.evidence(study.trials.iloc[0]),
        "study": properties,
        "example": properties.examples[0],
        "advice": explorer.advise(root),
    }


@pytest.mark.parametrize(
    "name",
    [
        "scores",
        "accumulator",
        "breakdown",
        "protocol",
        "series",
        "figure",
        "drawing",
        "meta",
        "evidence",
        "study",
        "example",
        "advice",
    ],
)
def test_it_is_written_in_just_the_forms_that_its_refusal_lists(returned, name, tmp_path):
    with pytest.raises(explorer.InputError, match=r"out\.foo: this \w+ cannot be exported as \.foo\. Use") as refusal:
        explorer.export(returned[name], tmp_path / "out.foo")
    offered = re.findall(r"\.\w+", str(refusal.value).partition("Use")[2])
    for extension in EXTENSIONS:
        if extension in offered:
            assert explorer.export(returned[name], tmp_path / f"out{extension}").stat().st_size > 20
        else:
            with pytest.raises(explorer.InputError, match="Use"):
                explorer.export(returned[name], tmp_path / f"out{extension}")


def test_scores_keep_their_numbers_and_signature(returned, tmp_path):
    row = pd.read_csv(explorer.export(returned["scores"], tmp_path / "scores.csv")).iloc[0]
    assert row.drop("signature").to_dict() == pytest.approx(dict(returned["scores"]))
    assert row["signature"] == returned["scores"].signature


@pytest.mark.parametrize("thing", [np.zeros((2, 2)), 0.5, explorer.metrics.get_measure("mae"), None])
def test_anything_else_is_told_what_exports(thing, tmp_path):
    with pytest.raises(explorer.InputError, match="Export takes scores, results"):
        explorer.export(thing, tmp_path / "out.csv")


def test_an_unknown_format_for_a_figure_is_refused(tmp_path):
    result = explorer.evaluate(make_root(tmp_path / "set", 2))
    with pytest.raises(explorer.InputError, match=r"no format 'gird'.*grid"):
        explorer.export(result, tmp_path / "out.pdf", format="gird")
    assert not (tmp_path / "out.pdf").exists()
