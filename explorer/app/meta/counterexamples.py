"""Failed trials as pictures, and one of them under audit."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.app import ui
from explorer.app.audit.page import Page as AuditPage
from explorer.app.meta.pictures import Picture, markup, strip
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.notes import plural
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.evaluation.running.workers import Workers
from explorer.plots.pictures.trials import drawable
from explorer.report import html, sections
from explorer.report.table import show
from explorer.studies.meta.findings import GT, TrialEvidence
from explorer.studies.meta.result import MetaStudy

_MOST_MAPS = 8


def gallery(study: MetaStudy, rows: pd.DataFrame, workers: Workers) -> html.Html:
    """Each row of `counterexamples` as a figure, whose key is "open" and its index."""
    figures, across = [], 3
    for index, row in rows.iterrows():
        workers.advance(0)
        try:
            strips = _STRIPS.get(row["test"], _own)(drawable(study.evidence(row)), row)
        except InputError as error:
            body = sections.unreadable(error)
        else:
            across = max(across, *map(len, strips))
            body = html.join(strip(pictures, across) for pictures in strips)
        figures.append(html.figure(html.figcaption(html.b(row["image"]), _caption(row)), body, key=f"open {index}"))
    return html.div(figures, class_="trials", style=f"--across:{across}")


def _caption(row: pd.Series) -> str:
    if row["test"] in ("mm1", "mm4"):
        other = f"with the {row['against']}" if row["test"] == "mm4" else f"by {row['against']}"
        return f"1 − ρ is {row['value']:.2f}. Best first; second row {other}."
    if row["test"] == "mm3":
        return f"The GT of {row['against']} wins by {show(row['margin'])}; {plural(row['failures'], 'trial')} failed."
    return row["text"]


def _photo(evidence: TrialEvidence) -> list[Picture]:
    return [] if evidence.photo is None else [Picture(evidence.photo, "Photo")]


def _generic(evidence: TrialEvidence, _: pd.Series) -> list[list[Picture]]:
    maps = [
        Picture(evidence.maps[row.map], row.map, show(row.score, decimals=3), failing=row.Index == 0)
        for row in evidence.scores.head(1 + _MOST_MAPS).itertuples()
    ]
    return [[*_photo(evidence), Picture(evidence.truths[GT], GT), *maps]]


def _own(evidence: TrialEvidence, _: pd.Series) -> list[list[Picture]]:
    made = [
        Picture(evidence.maps[row.map], row.map.capitalize(), show(row.score, decimals=3), failing=row.Index == 1)
        for row in evidence.scores.itertuples()
    ]
    return [[*_photo(evidence), Picture(evidence.truths[GT], GT), *made]]


def _switched(evidence: TrialEvidence, row: pd.Series) -> list[list[Picture]]:
    truths = [
        Picture(evidence.truths[each.truth], name, show(each.score, decimals=3), failing=each.truth != GT)
        for name, each in zip(("Own GT", "Wrong"), evidence.scores.itertuples(), strict=True)
    ]
    return [[*_photo(evidence), Picture(evidence.maps[row["method"]], row["method"]), *truths]]


def _moved(evidence: TrialEvidence) -> pd.DataFrame:
    """The rankings, with the maps that moved furthest first."""
    table = evidence.rankings
    assert table is not None
    return table.assign(moved=(table["rank"] - table["rival_rank"]).abs()).sort_values("moved", ascending=False)


def _ranked(evidence: TrialEvidence, row: pd.Series) -> list[list[Picture]]:
    table = _moved(evidence).head(_MOST_MAPS)

    def order(rank: str, score: str, maps: Any) -> list[Picture]:
        return [
            Picture(maps[each["method"]], each["method"], show(each[score], decimals=3), failing=each["moved"] == most)
            for each in table.sort_values(rank).to_dict("records")
        ]

    most, below = table["moved"].max(), evidence.maps
    reference = Picture(list(evidence.truths.values())[-1], list(evidence.truths)[-1])
    if evidence.outputs and evidence.photo is not None:
        kept, dropped = evidence.photo // 3 * 2 + 85, evidence.photo // 6  # Lifted, so that a dark object shows too.
        cuts = [np.where(each[..., None], kept, dropped) for each in evidence.outputs.values()]
        reference, below = Picture(cuts[0], "GT’s cut"), dict(zip(evidence.maps, cuts[1:], strict=True))
    return [
        [Picture(evidence.truths[GT], GT), *order("rank", "score", evidence.maps)],
        [reference, *order("rival_rank", "rival", below)],
    ]


_STRIPS = {"mm1": _ranked, "mm2": _generic, "mm3": _switched, "mm4": _ranked, "noise": _generic}


def audited(study: MetaStudy, row: pd.Series, workspace: Workspace, back: Callable[[], None]) -> list[Any]:
    """The Audit view of the trial itself. Its generic map or wrong GT is in no file, so it has its own workspace."""
    evidence = study.evidence(row)
    methods = list(evidence.maps if evidence.rankings is None else _moved(evidence)["method"])
    if row["test"] in ("mm2", "noise"):  # Beside the generic map stands the weakest method's.
        rising = study.measures[row["measure"]].higher_is_better
        methods[1:] = evidence.scores[1:].sort_values("score", ascending=rising)["map"]
    truths, reading = dict(evidence.truths), Reading()
    protocol = study.protocol
    if evidence.holds_labels:
        reading = Reading(spacing=evidence.spacing, class_axis="none")
        protocol = protocol if protocol.conventions.task == "binary" else protocol.override(task="labels")
        protocol = protocol.override(class_files=False)
        if evidence.ignored is not None:
            void = max(255, *(int(each.max()) + 1 for each in (*truths.values(), *evidence.maps.values())))
            truths = {name: np.where(evidence.ignored, np.int32(void), labels) for name, labels in truths.items()}
            reading = replace(reading, ignore=(void,))
    elif evidence.ignored is not None:
        truths = {name: np.where(evidence.ignored, 2, mask).astype(np.uint8) for name, mask in truths.items()}
        reading = Reading(foreground=(1,), ignore=(2,))
    cases: Any = [Case(name, mask, evidence.maps, evidence.photo) for name, mask in truths.items()]  # type: ignore[arg-type]
    # The maps are already read, resized and stretched.
    protocol = replace(protocol, reading=reading, stretch=False)
    own = Workspace(Start(protocol, (Dataset(row["dataset"], tuple(evidence.maps), tuple(cases)),)))
    own.open({}, image=cases[-1].name, method=methods[0], versus=[*methods, ""][1])

    def leave() -> None:
        method = row["method"] or next(each for each in methods if each in study.datasets[row["dataset"]].methods)
        workspace.go(page="audit", dataset=row["dataset"], image=row["image"], method=method, versus="")

    is_open = any(each.name == row["dataset"] for each in workspace.datasets)  # That of a saved study may not be.
    return under_audit(own, row["image"], evidence.text, ("‹ Counterexamples", back), leave if is_open else None)


def under_audit(
    own: Workspace, title: str, text: str, back: tuple[str, Callable[[], None]], leave: Callable[[], Any] | None
) -> list[Any]:
    """A workspace's Audit view under a bar that tells its story. `leave` opens the image among the user's data."""
    story = markup(html.p(html.b(title), f": {text}"), css_classes=["grow"])
    onward = [ui.button("Open the image in Audit", leave)] if leave else []
    audit = AuditPage(own).layout
    audit.styles = {"padding": "0"}
    return [ui.box("card", ui.box("row", ui.button(*back), story, *onward)), audit]
