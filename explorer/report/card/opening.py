"""The card's opening: what was studied and what was found, in sentences that are computed from the results."""

from collections.abc import Mapping, Sequence

from explorer.data.datasets.dataset import Dataset
from explorer.data.notes import in_words, plural
from explorer.studies.lab.meta_findings import LOSES, TIES, WINS, MetaFindings
from explorer.studies.lab.study import Study

_HEADINGS = {
    "meta": "Beware",
    "properties": "Properties",
    "response": "Response",
    "agreement": "What is new",
    "cost": "Cost",
}
_FEW_IMAGES = 30


def scope(datasets: Sequence[Dataset], labels: Sequence[str]) -> str:
    sets = (f"{each.name} ({_images(each)}, {plural(len(each.methods), 'method')})" for each in datasets)
    text = f"{labels[0]} is set beside {in_words(labels[1:])}, on {in_words(sets)}."
    if max(len(each.cases) for each in datasets) < _FEW_IMAGES:
        text += " With so few images, only a large lead can be significant."
    return text


def _images(dataset: Dataset) -> str:
    gone = len(dataset.excluded)
    after = f" after {gone:,} {'was' if gone == 1 else 'were'} excluded" if gone else ""
    return plural(len(dataset.cases), "image") + after


def headline(studies: Mapping[str, Study], measure: str) -> str:
    """The tally of its paired tests and of its properties."""
    properties, meta = studies["properties"].summary.query("measure == @measure"), studies.get("meta")
    broken = f"{int((properties['failures'] > 0).sum())} of the {len(properties)} properties tried"
    label = studies["properties"].measures[measure].label
    if not isinstance(meta, MetaFindings):
        return f"{label} has counterexamples to {broken}."
    outcomes = meta._against(measure)["outcome"]
    wins, ties, losses = (int((outcomes == each).sum()) for each in (WINS, TIES, LOSES))
    tests = plural(wins + ties + losses, "paired test")
    text = f"{label} wins {wins}, ties {ties} and loses {losses} of {tests}, and has counterexamples to {broken}."
    if idle := meta.idle_ties(measure):
        text += f" {plural(idle, 'tie')} {'is in a test' if idle == 1 else 'are in tests'} that no measure fails."
    return text


def findings(studies: Mapping[str, Study], measure: str) -> dict[str, list[str]]:
    """Sentences by heading."""
    meta, found = studies.get("meta"), {}
    if isinstance(meta, MetaFindings):
        none = {
            WINS: "It has no significant lead in any test.",
            LOSES: "No measure is significantly better in any test.",
        }
        verdicts = meta.verdicts(measure).items()
        found = {outcome: texts or [none[outcome]] for outcome, texts in verdicts if texts or outcome in none}
    found |= {heading: studies[kind].sentences(measure) for kind, heading in _HEADINGS.items() if kind in studies}
    return {heading: texts for heading, texts in found.items() if texts}
