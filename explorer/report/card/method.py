"""The card's last part: what each measure, test, error and property is, so that a reviewer needs no manual."""

from explorer.metrics.measure import Measure
from explorer.report.card.contents import Contents
from explorer.studies.lab.errors import meaning_of
from explorer.studies.meta.recipes import recipe
from explorer.studies.meta.settings import TESTS

TITLE = "What was run"


def definitions(card: Contents) -> dict[str, dict[str, str]]:
    """By heading, each term's definition."""
    meta, properties = card.meta, card.studies["properties"].summary
    found = {"Measures": {entry.label: _of_measure(entry) for entry in card.measures.values()}}
    if meta is not None:
        found["Tests"] = {
            TESTS[test].label: f"{TESTS[test].meaning} {recipe(test, meta.settings, meta.protocol)}".strip()
            for test in meta.tests
        }
    found["Errors"] = {name: meaning_of(name) for name in card.studies["response"].summary["error"].unique()}
    found["Properties"] = {row.property: f"The score should {row.meaning}." for row in properties.itertuples()}
    return found


def _of_measure(entry: Measure) -> str:
    text = f"{entry.meaning.rstrip('.')}. {'Higher' if entry.higher_is_better else 'Lower'} is better."
    version = getattr(entry._own, "version", None)
    return text if version is None else f"{text} Version {version}."
