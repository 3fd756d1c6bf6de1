import pytest

import explorer
from explorer.app.start import Start
from explorer.evaluation.opening import open_pair
from tests.app.data.driving import Tab, run_tasks_at_once
from tests.support import blobs


@pytest.fixture
def tab(monkeypatch):
    """On Benchmark, with a small data set that no test is about."""
    run_tasks_at_once(monkeypatch)
    protocol = explorer.get_protocol()
    return Tab(Start(protocol, tuple(open_pair(*blobs(0), None, protocol))), "page=benchmark")
