"""Stored data keeps opening. No file in cases/stored may ever change.

A saved result holds each measure's evidence, so every built-in measure is in one of them.
`python -m tests.test_stored NAME` adds files for the measures that are in none yet.
"""

import io
import json
import sys
import zipfile
from dataclasses import replace

import pandas as pd
import pytest

import explorer
from explorer.data.datasets.bundled import SAMPLE_SETS
from explorer.evaluation.evaluate import evaluate_datasets
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.results.result import to_bytes
from explorer.evaluation.running.workers import Workers
from tests.support import CASES

STORED = CASES / "stored"
RESULTS = sorted(STORED.glob("result-*.zip"))


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
@pytest.mark.parametrize("table", ["summary", "per_image"])
def test_a_saved_result_always_gives_the_scores_that_it_was_saved_with(path, table):
    stored, result = (
        pd.read_csv(io.BytesIO(zipfile.Path(path, f"{table}.csv").read_bytes())),
        explorer.load_result(path),
    )
    columns = ["method", *result.measures, "signature", *["n"] * (table == "summary")]
    pd.testing.assert_frame_equal(getattr(result, table)[columns], stored[columns], check_dtype=False)


def unstored(protocol):
    results = (explorer.load_result(path) for path in RESULTS)
    alike = (each for each in results if explorer.get_protocol(each.signatures[0]).family == protocol.family)
    stored = {name for result in alike for name in result.measures}
    return [
        each.name for each in explorer.metrics.measures(protocol.family) if each.builtin and each.name not in stored
    ]


@pytest.mark.parametrize("samples", SAMPLE_SETS.values(), ids=SAMPLE_SETS)
def test_every_measure_is_in_a_saved_result(samples):
    assert unstored(explorer.get_protocol(samples.protocol)) == []


def test_version_1_of_the_other_formats_always_opens():
    protocol = explorer.get_protocol(STORED / "protocol-1.json")
    assert protocol == explorer.get_protocol("medical", classes="kits", tolerance=3)
    assert "cldice" in explorer.advise(answers=STORED / "answers-1.json").protocol.measures
    assert len(explorer.vote_summary(STORED / "votes-1.csv")) == 1  # Generated rows that only fix the format.


def add_results(suffix):
    for name, samples in SAMPLE_SETS.items():
        if not (measures := unstored(explorer.get_protocol(samples.protocol))):
            continue
        protocol = explorer.get_protocol(samples.protocol, measures=measures)
        dataset = open_inputs(explorer.samples(name), protocol=protocol)[0]
        if protocol.family not in ("boxes", "classes"):  # Those are small whole.
            dataset = replace(dataset, cases=dataset.cases[:2])
        saved = zipfile.ZipFile(io.BytesIO(to_bytes(evaluate_datasets([dataset], protocol, Workers(cache=False)))))
        folder = json.dumps(str(explorer.samples()))[1:-1].encode()
        RESULTS.append(STORED / f"result-1-{name}-{suffix}.zip")
        with zipfile.ZipFile(RESULTS[-1], "x", zipfile.ZIP_DEFLATED) as archive:
            for part in saved.namelist():
                archive.writestr(part, saved.read(part).replace(folder, b"samples"))


if __name__ == "__main__":
    add_results(sys.argv[1])
