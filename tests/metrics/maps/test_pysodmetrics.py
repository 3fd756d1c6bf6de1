"""Agreement with the scores that PySODMetrics gave on generated maps."""

import json

import pytest

from benchmarks.extras import GROUPS, TOLERANCES, our_scorer
from tests.metrics.maps.golden import write_pysodmetrics

GOLDEN = json.loads(write_pysodmetrics.PATH.read_text())


@pytest.mark.parametrize("case", GOLDEN["cases"], ids=lambda case: str(case["seed"]))
def test_agrees_with_pysodmetrics(case):
    arrays = write_pysodmetrics.generated(case["seed"])
    assert (GOLDEN["format"], case["crc32"]) == (write_pysodmetrics.FORMAT, write_pysodmetrics.checksum(arrays))
    expected = case["released"] | case["mended"]
    for group, names in GROUPS.items():
        wanted = [expected[name] for name in names]
        assert our_scorer(group)(*arrays) == pytest.approx(wanted, rel=0, abs=TOLERANCES.get(group, 1e-12)), group
