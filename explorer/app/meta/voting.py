"""MM5's tab: a blind ballot, and the analysis of every vote so far."""

import time
from functools import partial

import pandas as pd
import param

from explorer.app import messages, ui
from explorer.app.meta import results
from explorer.app.meta.design import map_measures
from explorer.app.meta.pictures import Picture, explained, markup, strip, tall
from explorer.app.task import Task
from explorer.app.workspace import Workspace
from explorer.data.notes import Notice, listed, plural
from explorer.errors import ExplorerError
from explorer.evaluation.results.intervals import FEWEST_FOR_INTERVAL
from explorer.report import html
from explorer.report.sections import caution_notes, marked
from explorer.report.table import Table, show
from explorer.studies.meta.ballot import Poll, Question, choose_pairs, voter_name
from explorer.studies.meta.paper import PAPER_PREFERENCES
from explorer.studies.meta.votes import answered, read_votes, record_vote, summarise_votes, votes_file

_ANSWERS = {"left": "The left one", "same": "Can’t tell", "right": "The right one"}
# A vote this soon after a pair is shown is the second half of a double click.
_QUICKEST_SECONDS = 0.3
_HOW = (
    "You will see up to 50 pairs of maps, in your own order and on random sides, without names or scores. "
    "Each vote is saved at once. Give the same name to carry on later."
)


class Voting(param.Parameterized):
    voter = param.String()
    first = param.String("s_measure")
    second = param.String("weighted_f")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._path = workspace, votes_file()
        self._poll: Poll | None = None
        self._questions: list[Question] = []
        self._voter, self._at, self._asked = "", 0, 0.0
        self._task, self._message = Task(self._begin), markup()
        self._analysis, self._ballot = markup(), markup(on_key=self._pressed, css_classes=["ballot"])
        options = {label: name for name, label in map_measures().items()}
        form = ui.box(
            "row fields",
            ui.select(self, "first", options, "One measure", width=150),
            ui.select(self, "second", options, "Against", width=150),
            ui.field(self, "voter", "Your name or initials", width=170),
            ui.button("Start voting", self._begin, primary=True),
        )
        self._files = ui.box(
            "row",
            ui.download("Every vote, CSV", "votes.csv", self._path.read_bytes, workspace),
            results.download(workspace, "This table, CSV", "mm5.csv", lambda: Table(self._summary()[0])),
        )
        vote = ui.card("Vote", "blind; several people can at once", html.p(_HOW), form, self._message, kind="double")
        self._overview = ui.box(
            "stack",
            ui.box("thirds", explained("mm5"), tall(vote)),
            self._task.layout,
            ui.card("The votes so far", "on every data set", self._analysis, self._files),
            ui.card("The paper’s figures", "not from your data", _paper_html()),
        )
        self._voting = ui.box("card", self._ballot, visible=False)
        self.layout = ui.box("stack", self._overview, self._voting)
        workspace.param.watch(lambda *_: self._stop(), ["datasets", "dataset", "protocol"])

    def analyse(self) -> None:
        try:
            summary, damaged = self._summary() if self._path.exists() else (pd.DataFrame(), [])
        except ExplorerError as error:
            self._analysis.show(messages.error(error))
            self._files.visible = False
            return
        warnings = [Notice(f"Damaged lines of the file were left out: {listed(damaged)}.", True)] if damaged else []
        nothing = html.empty("No votes yet", "Preference rates appear here as people vote.")
        place = html.p(f"Kept in {self._path}", class_="signature")
        self._analysis.show(messages.notices(warnings) + (_summary_html(summary) if len(summary) else nothing) + place)
        self._files.visible = bool(len(summary))

    def _summary(self) -> tuple[pd.DataFrame, list[int]]:
        votes = read_votes(self._path)
        return summarise_votes(votes), votes.attrs["damaged"]

    def _begin(self) -> None:
        try:
            voter = voter_name(self.voter)
        except ExplorerError as error:
            self._message.show(messages.error(error))
            return
        self._message.show("")
        choose = partial(choose_pairs, self._workspace.current, self._workspace.protocol, (self.first, self.second))
        self._task.start(
            "Choosing the pairs",
            lambda workers: (choose(workers), answered(self._path, voter)),
            lambda done: self._open(voter, *done),
        )

    def _open(self, voter: str, poll: Poll, done: set) -> None:
        self._poll, self._voter, self._at = poll, voter, 0
        self._questions = poll.ballot(voter, answered=done)
        if poll.pairs:
            self._ask()
        else:
            found = f"on {plural(poll.disagreements, 'image')}, but never visibly" if poll.disagreements else "nowhere"
            self._stop(f"These measures choose different best maps {found}. Try two others, or more methods.")

    def _ask(self, problem: object = "") -> None:
        assert self._poll is not None
        total, at = len(self._poll.pairs), self._at
        if at == len(self._questions):
            self._stop(f"Thank you, {self._voter}. You have voted on every pair: {total:,} of {total:,}.")
            return
        try:
            view = self._poll.view(self._questions[at])
        except ExplorerError as error:
            self._stop()
            self._message.show(messages.error(error))
            return
        # A key holds the question's number, so that a late click cannot answer the next one unseen.
        left, right = (Picture(getattr(view, side), side.title(), key=f"{side} {at}") for side in ("left", "right"))
        number = total - len(self._questions) + at + 1
        back = html.a("‹ Change the last vote", key=f"back {at}") if at > 0 else None
        stop = html.a("Stop for now", key=f"stop {at}")
        self._ballot.show(
            messages.error(problem)
            + html.lead("Which map is closer to the ground truth?")
            + strip([left, Picture(view.gt, "Ground truth"), right], side=720)
            + html.div((html.chip(word, key=f"{key} {at}") for key, word in _ANSWERS.items()), class_="answers")
            + html.tag("progress", value=number - 1, max=total)
            + html.hint(html.join(back, f"Pair {number} of {total}", stop, between=html.GAP), spaced=True)
        )
        self._overview.visible, self._voting.visible = False, True
        self._asked = time.monotonic()

    def _pressed(self, key: str) -> None:
        action, _, number = key.partition(" ")
        if not self._voting.visible or number != str(self._at) or time.monotonic() - self._asked < _QUICKEST_SECONDS:
            return
        if action == "stop":
            self._stop("Your votes are saved. Start again with the same name to carry on.")
            return
        try:
            if action != "back":
                record_vote(self._path, self._voter, self._questions[self._at], action)
        except ExplorerError as error:
            self._ask(error)
            return
        self._at = max(0, self._at + (-1 if action == "back" else 1))
        self._ask()

    def _stop(self, message: str = "") -> None:
        self._task.drop()
        self._message.show(html.info(message))
        self._overview.visible, self._voting.visible = True, False
        self.analyse()


def _summary_html(summary: pd.DataFrame) -> html.Html:
    labels, lines = map_measures(), []
    for row in summary.itertuples():
        a, b = (labels.get(name, name) for name in (row.measure, row.against))
        if pd.isna(row.low):
            span, verdict = "–", f"no verdict below {FEWEST_FOR_INTERVAL} voters"
        else:
            span = f"{row.low:.1f}–{row.high:.1f}%{marked(row.caution)}"
            verdict = (
                "too close to call" if row.low <= 50 <= row.high else f"people side with {a if row.low > 50 else b}"
            )
        numbers = f"{show(row.value, decimals=1)}%", span, *(f"{n:,}" for n in (row.n, row.votes, row.pairs, row.ties))
        signature = html.small(row.signature, class_="signature")
        measures = html.cell(html.b(a), f" against {b}", html.BR, signature, class_="wrap plain")
        lines.append([row.dataset, measures, *numbers, html.cell(verdict, class_="wrap plain")])
    head = "Data set", "Measures", "For the first", "95% interval", "Voters", "Votes", "Pairs", "Can’t tell", "Verdict"
    note = "Voters weigh alike, and the interval resamples them. “Can’t tell” counts half. A voter’s last vote counts."
    notes = html.hint(note, spaced=True) + caution_notes(summary["caution"], keyed=True)
    return html.table(head, lines, text_columns=(0, 1, -1)) + notes


def _paper_html() -> html.Html:
    labels = map_measures()
    shares = ", ".join(f"{share}% against {labels[name]}" for name, share in PAPER_PREFERENCES.items())
    return html.p(f"In the S-measure paper (IJCV 2021), 45 viewers chose S-measure’s map at a rate of {shares}.")
