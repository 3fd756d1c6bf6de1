"""Files of kinds that users report, each with its right score or the warning that it must get."""

import csv
import io

import pandas as pd
import pytest

from tests.support import CASES, cli

with (CASES / "traps" / "expected.csv").open(encoding="utf-8") as table:
    ROWS = {f"{row['case']}-{row['measure'] or 'warns'}": row for row in csv.DictReader(table)}


@pytest.mark.parametrize("name", ROWS)
def test_trap(name, monkeypatch):
    row = ROWS[name]
    monkeypatch.chdir(CASES / "traps" / row["case"])
    done = cli("score", *row["arguments"].split(), "--format", "csv")
    assert done.exit_code == 0, done.stderr
    if row["measure"]:
        scores = pd.read_csv(io.StringIO(done.stdout))[row["measure"]]
        assert scores.tolist() == pytest.approx([float(row["value"])], abs=1e-4)
    if row["warning_mentions"]:
        warnings = [line for line in done.stderr.casefold().splitlines() if line.startswith("warning")]
        assert row["warning_mentions"].casefold() in " ".join(warnings), done.stderr
