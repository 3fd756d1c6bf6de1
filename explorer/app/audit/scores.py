"""The scores on one image: tiles for the method in view, a table for all, and what to know in reading them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from explorer.app import messages
from explorer.app.audit.subject import Subject
from explorer.data.notes import Notice
from explorer.metrics.measure import Measure
from explorer.report import html
from explorer.report.table import show

Scores = Mapping[str, Mapping[str, float]]
STEPPING = "← → steps through images, Shift ← → through methods."
_CHOOSING = "Click a score for its loss map, and Shift-click a second to set it beside. "
_HINT = f"Drag to pan, Ctrl+scroll to zoom, double-click to fit. {STEPPING}"


def tiles(measures: Sequence[Measure], scores: Scores, methods: Sequence[str], chosen: Sequence[str]) -> html.Html:
    """The first method's scores. Under each is the second method's, or else the rank among all.

    With some measures `chosen`, a click on any tile chooses its own.
    """
    parts = []
    for measure in measures:
        value = scores[methods[0]][measure.name]
        if len(methods) > 1:
            under = f"{show(scores[methods[1]][measure.name])} {methods[1]}"
        elif len(scores) == 1 or math.isnan(value):
            under = ""
        else:
            under = f"rank {_rank(measure, scores, value)} of {len(scores)}"
        classes = {"chosen": measure.name in chosen[:1], "beside": measure.name in chosen[1:]}
        keys = _keys(measure) if chosen else {}
        parts.append(html.tile(html.measure_label(measure), show(value), under, classes, title=under or None, **keys))
    return html.div(parts, class_="tiles")


def _keys(measure: Measure) -> dict[str, Any]:
    return {"key": f"measure {measure.name}", "data_shift_key": f"beside {measure.name}", "role": "button"}


def warnings(subject: Subject, found: Sequence[Notice]) -> html.Html:
    unscored = [Notice(f"{method} is not scored. {text}", True) for method, text in subject.problems.items()]
    return messages.notices([notice for notice in (*subject.notices, *found, *unscored) if notice.warning])


def remarks(subject: Subject, found: Sequence[Notice], more: str = "", *, explains: bool = False) -> html.Html:
    """What the reader did, then how to move about."""
    found = [*subject.notices, *found]
    done = " ".join(notice.text for notice in found if not notice.warning) or "The files were read as they are."
    flat = len(subject.shape) == 2
    size = " × ".join(f"{side:,}" for side in (subject.shape[::-1] if flat else subject.shape))
    extent = f"{size} {'pixels' if flat else 'voxels'}. " if size else ""
    return html.div(html.hint(extent, done, more), html.hint(_CHOOSING if explains else None, _HINT), class_="notices")


def table(subject: Subject, chosen: Sequence[str], explained: Sequence[str]) -> html.Html:
    measures, scores = subject.all_measures, subject.scores
    methods = [*scores, *subject.problems]

    def cell(measure: Measure, method: str) -> html.Cell:
        value = scores[method][measure.name] if method in scores else math.nan
        best = len(scores) > 1 and not math.isnan(value) and _rank(measure, scores, value) == 1
        return html.cell(show(value), class_={"chosen": method in chosen, "best": best})

    def label(measure: Measure) -> html.Cell:
        keys = _keys(measure) if explained else {}
        return html.cell(html.measure_label(measure), class_={"chosen": measure.name in explained}, **keys)

    head = [html.cell(method, class_={"chosen": method in chosen}, key=f"method {method}") for method in methods]
    rows = (
        [label(each), *(cell(each, method) for method in methods), html.cell(each.meaning, class_="wrap aside")]
        for each in measures
    )
    listed = html.table(["Measure", *head, "What it tells"], rows, text_columns=(0, -1))
    return listed + html.signature(subject.protocol.signature)


def _rank(measure: Measure, scores: Scores, value: float) -> int:
    sign = 1 if measure.higher_is_better else -1
    return 1 + sum(sign * round(other[measure.name], 4) > sign * round(value, 4) for other in scores.values())
