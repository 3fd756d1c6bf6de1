"""What a table is called in a paper, and the label that refers to it."""

import re
import zlib

from explorer.data.notes import in_words, plural
from explorer.evaluation.results.repeats import SD
from explorer.report.parts import datasets_in
from explorer.report.table import Table

# The first whose columns a table has: its kind, for the label, and its title.
_KINDS = (
    ({"a", "b", "runs_a"}, "pairs-over-runs", "Differences of means over runs (a − b) with 95% confidence intervals"),
    ({"a", "b", "difference"}, "pairs", "Paired differences (a − b) with 95% confidence intervals"),
    ({"method", "rank", "best_rank"}, "ranks", "Ranks and their stability under the bootstrap"),
    ({"method", "measure", "low", "high"}, "intervals", "Scores with 95% confidence intervals"),
    ({"method", "image", "label"}, "images-classes", "Scores per image and class"),
    ({"method", "image"}, "images", "Scores per image"),
    ({"method", "label"}, "classes", "Per-class results"),
    ({"method", "size"}, "sizes", "Results by object size (the ground truth's share of the image)"),
    ({"method", "group"}, "groups", "Results by group"),
    ({"method", "kind"}, "errors", "Change in each score if one kind of error were fixed"),
    ({"method", "runs"}, "runs", "Results over training runs"),
    ({"method", "n"}, "scores", "Results"),
)
_LONGEST_SLUG = 40


def _kind(table: Table) -> tuple[str, str]:
    found = ((kind, title) for columns, kind, title in _KINDS if columns <= set(table.frame))
    return next(found, ("meta", "Meta-measure results") if table.compared == "measure" else ("", ""))


def caption_of(table: Table) -> str:
    """Empty for a table of no known kind."""
    kind, title = _kind(table)
    if table.title or not title:
        return table.title
    names = datasets_in(table)
    if kind in ("scores", "runs") and names and (sizes := table.frame.groupby("dataset")["n"]).nunique().max() == 1:
        names = [f"{name} (n = {sizes.max()[name]:,})" for name in names]
    named = in_words(names) if len(names) in range(1, 7) else plural(len(names), "data set")
    sentences = [f"{title} on {named}." if names else f"{title}."]
    if kind == "classes":
        sentences.append("n counts the images on which a measure is defined for the class.")
    if any(str(name).endswith(SD) for name in table.frame):
        sentences.append("Values are mean ± SD.")
    if table.scales:
        arrows = {scale.higher_is_better for scale in table.scales.values()}
        ways = [words for way, words in ((True, "↑ higher is better"), (False, "↓ lower is better")) if way in arrows]
        sentences.append(f"{', '.join(ways)}.")
    return " ".join(sentences)


def label_of(table: Table) -> str:
    """From its kind, data sets and protocol, so that a paper's tables differ, and rescoring keeps it."""
    if table.label:
        return table.label
    if not (kind := _kind(table)[0]):
        return f"tab:{_digest(table.frame.to_csv() + ' '.join(table.footer))}"
    protocols = dict.fromkeys(each.partition("|")[0] for each in table.signatures)
    column = {"errors": "method", "pairs": "measure", "pairs-over-runs": "measure", "ranks": "measure"}.get(kind)
    about = table.frame[column].unique() if column in table.frame else ()  # A paper may have one for each.
    parts = (slug(" ".join(map(str, names))) for names in (about, datasets_in(table), protocols))
    return "tab:" + "-".join(filter(None, [kind, *parts]))


def slug(text: str) -> str:
    """Safe in a label and a file's name. Where that would lose what tells two names apart, it ends in a digest."""
    plain = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    if text.isascii() and len(plain) <= _LONGEST_SLUG:
        return plain
    return f"{plain[:_LONGEST_SLUG]}-{_digest(text)}".strip("-")


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
