"""The study's settings, and the card that edits them."""

from collections.abc import Sequence
from typing import Any

import panel as pn
import param

from explorer.app import ui
from explorer.app.meta.pictures import markup
from explorer.app.workspace import Workspace
from explorer.errors import InputError
from explorer.metrics.catalogue import get_measure, measures
from explorer.protocols.protocol import Protocol, named
from explorer.report import html
from explorer.studies.meta.paper import PAPER_MEASURES
from explorer.studies.meta.settings import StudySettings, known_tests, usual_generic

_USUAL = StudySettings()
_FOLDED, _MORE = 11, ":more"
_GENERICS = {"Gaussian": "gaussian", "Disc": "disc", "Mean of other GTs": "mean-gt", "A file of yours": "own"}
_GOOD = {"Top fraction": "good_fraction", "Fixed score": "good_score"}


def testable(protocol: Protocol) -> dict[str, str]:
    """Name to label. The usual measures come first, then the user's own."""
    entries = measures(protocol.family)
    labels = {entry.name: entry.label for entry in entries if not entry.name.endswith("_sd")}  # Not one image's.
    first = (*usual_measures(protocol), *(entry.name for entry in entries if not entry.builtin))
    return {name: get_measure(name, protocol.family).label for name in first} | labels


def usual_measures(protocol: Protocol) -> tuple[str, ...]:
    """Those that the user chose for the protocol, or else the paper's on grey maps."""
    if protocol._family.scores_grey_maps and protocol.measures == named(protocol.name).measures:
        return PAPER_MEASURES
    return tuple(name for name in protocol.measures if not name.endswith("_sd")) or protocol.measures


def map_measures() -> dict[str, str]:
    """Name to label, for the measures that a study can test. The paper's come first."""
    labels = {entry.name: entry.label for entry in measures("map")}
    return {name: labels[name] for name in (*PAPER_MEASURES, *labels)}


class Design(param.Parameterized):
    """`StudySettings` checks the values, so that the page refuses what the library does, in its words."""

    measures = param.Parameter(PAPER_MEASURES)
    tests = param.Parameter(_USUAL.tests)
    ranking = param.String()
    generic = param.String("gaussian")
    own_map = param.String()
    size = param.Parameter(_USUAL.size)
    wrong_gts = param.Parameter(_USUAL.wrong_gts)
    good = param.String("good_fraction")
    good_fraction = param.Parameter(_USUAL.good_fraction)
    good_score = param.Parameter(0.5)
    radius = param.Parameter(_USUAL.radius)
    seed = param.Parameter(_USUAL.seed)
    excluded = param.Parameter((), doc="Each data set's excluded images, as the workspace has them.")
    _unfolded = param.Boolean()
    _protocol = param.Parameter()

    def suit(self, protocol: Protocol) -> None:
        """Keep what the user has picked, unless the kind of data or the protocol's measures have changed."""
        before, fresh = self._protocol, dict[str, Any]()
        if before is None or (before.family, usual_measures(before)) != (protocol.family, usual_measures(protocol)):
            fresh["measures"] = usual_measures(protocol)
        if before is None or usual_generic(before) != usual_generic(protocol):
            fresh["generic"] = usual_generic(protocol)
        self.param.update(_protocol=protocol, **fresh)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.param if name != "name" and not name.startswith("_")}

    def settings(self, workspace: Workspace) -> StudySettings:
        if self.generic == "own" and not self.own_map:
            raise InputError("MM2 is set to use a map of yours, but none is named. Give its file under Settings.")
        if getattr(self, self.good) is None:
            raise InputError("MM3 has no cut for a good map. Give one under Settings.")
        return StudySettings(
            generic=workspace.allowed(self.own_map) if self.generic == "own" else self.generic,
            ranking=workspace.allowed(self.ranking) if self.ranking else None,
            **{name: getattr(self, name) for name in ("tests", "size", "wrong_gts", self.good, "radius", "seed")},
        )

    def card(self, exclusion: Sequence[Any]) -> pn.Column:
        """`exclusion` holds the controls that leave images out."""

        def number(name: str, label: str, step: float) -> Any:
            kind = pn.widgets.IntInput if step >= 1 else pn.widgets.FloatInput
            return ui.widget(kind, self, name, label, step=step, width=115)

        fields = {
            "ranking": ui.field(self, "ranking", "MM1: ranking table", "None: run SalCut", width=170),
            "generic": ui.select(self, "generic", _GENERICS, "MM2: generic map", width=160),
            "own_map": ui.field(self, "own_map", "Its file", "/path/to/map.png", width=170),
            "size": number("size", "σ or radius, of side", 0.05),
            "wrong_gts": number("wrong_gts", "MM3: wrong GTs", 10),
            "good": ui.select(self, "good", _GOOD, "Good maps", width=125),
            "good_fraction": number("good_fraction", "Fraction", 0.05),
            "good_score": number("good_score", "Score", 0.05),
            "radius": number("radius", "MM4: radius, px", 1),
            "seed": number("seed", "Seed", 1),
        }
        picks = markup(on_key=self._toggle)

        def show(*_: Any) -> None:
            tests = {name: test.label for name, test in known_tests().items()}
            labels, of_labels = testable(self._protocol), self._protocol._family.scores_label_maps
            fields["ranking"].placeholder = "None: volumetry" if of_labels else "None: run SalCut"
            if not self._unfolded:
                shown = {*list(labels)[:_FOLDED], *self.measures}
                labels = {name: label for name, label in labels.items() if name in shown} | {_MORE: "More…"}
            picks.show(self._picks("measures", labels) + self._picks("tests", tests))
            fields["own_map"].visible = self.generic == "own"
            fields["size"].visible = self.generic in ("gaussian", "disc")
            for name in _GOOD.values():
                fields[name].visible = self.good == name

        self.param.watch(show, ["measures", "tests", "generic", "good", "_unfolded", "_protocol"])
        show()
        aside = "the paper leaves the sizes, the radius and the draws unstated, so those defaults are ours"
        return ui.card("Settings", aside, picks, ui.box("row fields", *fields.values(), *exclusion))

    def _picks(self, what: str, labels: dict[str, str]) -> html.Html:
        chosen = getattr(self, what)
        chips = (html.chip(label, key=f"{what} {name}", pressed=name in chosen) for name, label in labels.items())
        return html.hint(what.capitalize(), spaced=True) + html.div(chips, class_="picks")

    def _toggle(self, key: str) -> None:
        what, _, name = key.partition(" ")
        if name == _MORE:
            self._unfolded = True
        elif what in ("measures", "tests"):
            chosen = getattr(self, what)
            setattr(self, what, tuple(each for each in chosen if each != name) if name in chosen else (*chosen, name))
