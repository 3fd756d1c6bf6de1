"""Pages and tabs draw on threads, often at the same moment."""

import json
import re
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from types import SimpleNamespace

import matplotlib as mpl
import pandas as pd
import panel as pn
import pytest
from bokeh.embed import json_item

from explorer.app.task import Task
from explorer.figures.results import suitability_figure
from explorer.plots.charts.studies import bars_chart, sensitivity_chart

ROWS = pd.DataFrame({"measure": ["a", "b"], "value": [1.0, 2], "low": [0.5, 1], "high": [2.0, 3], "setting": 0.5})
LABELS = {"a": "A", "b": "B"}
RATIOS = pd.DataFrame({"dataset": "set", "left_out": ["", "$a$"], "ratio": [2.0, 1], "sd": "folds"})


def without_ids(plot):
    return re.sub(r'"(p\d+|[0-9a-f-]{36})"', "", json.dumps(json_item(plot), sort_keys=True))


DRAWINGS = {
    "bars": lambda: without_ids(bars_chart(ROWS, LABELS, "x")),
    "lines": lambda: without_ids(sensitivity_chart(ROWS, LABELS, ("x", "y"), 0.5)),
    "paper": lambda: suitability_figure(RATIOS, "png"),
}


def test_a_task_never_sees_the_tab_that_the_server_is_answering(monkeypatch):
    other_tab, seen = SimpleNamespace(session_context=object()), Future()
    task = Task(lambda: None)
    monkeypatch.setattr(type(pn.state), "add_periodic_callback", lambda *_: None)
    monkeypatch.setattr(sys.modules["panel.io.state"], "curdoc_locked", lambda: other_tab)
    assert pn.state.curdoc is other_tab
    task.start("", lambda _: seen.set_result(pn.state.curdoc), print)
    assert seen.result(60).session_context is None


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_chart_is_the_same_when_others_are_drawn_beside_it(name):
    alone, size, interval = DRAWINGS[name](), mpl.rcParams["font.size"], sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(4) as pool:
            together = set(pool.map(lambda _: DRAWINGS[name](), range(16)))
    finally:
        sys.setswitchinterval(interval)
    assert len(together - {alone}) == 0
    assert mpl.rcParams["font.size"] == size
