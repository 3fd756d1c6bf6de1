"""One pair's classes as a table, and its confusion matrix. Rows and cells carry keys."""

from collections.abc import Collection, Mapping

import numpy as np

from explorer.app.audit.subject import Subject
from explorer.evaluation.results.slices import class_column
from explorer.metrics.catalogue import get_measure
from explorer.metrics.labels.pair import LabelPair
from explorer.report import html
from explorer.report.table import show

_MOST_IN_MATRIX = 16


def present(pair: LabelPair) -> list[str]:
    counts = pair.counts
    return [name for name, size in zip(pair.classes, counts.tp + counts.fp + counts.fn, strict=True) if size]


def hardest(pair: LabelPair, *, with_surfaces: bool = False) -> str:
    """The class with the lowest Dice, or "" if there is none. One that a side lacks has no surfaces."""
    counts = pair.counts
    lacking = (counts.tp + counts.fp == 0) | (counts.tp + counts.fn == 0)
    dice = dict(zip(pair.classes, counts.dice() + 2 * lacking * with_surfaces, strict=True))
    return min(present(pair), key=dice.__getitem__, default="")


def name_of(subject: Subject, label: object) -> str:
    name = subject.protocol._family.class_name(str(label), subject.protocol)
    return "background" if name == "0" else f"class {name}" if name.isdecimal() else name


def class_table(subject: Subject, method: str, tints: Mapping[int, str], chosen: str) -> str:
    pair, run = subject.read(method).pair, subject.runs[method]
    entries = [entry for entry in subject.measures if entry.per_class]
    values = [dict(zip(run.classes, run.class_values(entry)[0], strict=True)) for entry in entries]
    titles = [
        entry if class_column(entry) == entry.name else get_measure(class_column(entry), "labels") for entry in entries
    ]
    head = "".join(
        f'<th class="number">{label}</th>' for label in ("GT", "Predicted", *map(html.measure_label, titles))
    )
    counts, shown, rows = pair.counts, present(pair), []
    for name, true, predicted in zip(pair.classes, counts.tp + counts.fn, counts.tp + counts.fp, strict=True):
        if name in shown:
            colour = next(tints[label] for label in pair.regions[name] if label in tints)
            verdict = "" if true and predicted else f' <small class="bad">{"missed" if true else "invented"}</small>'
            cells = (f"{true:,}", f"{predicted:,}", *(show(each[name]) for each in values))
            rows.append(
                f'<tr class="{"chosen" * (name == chosen)}" {html.key(name)}>'
                f"<td>{html.swatch(colour)}{html.text(name_of(subject, name))}{verdict}</td>"
                + "".join(f'<td class="number">{cell}</td>' for cell in cells)
                + "</tr>"
            )
    return html.table(f"<th>Class</th>{head}", rows, "dense") if rows else html.hint("Both maps hold only background.")


def confusion_table(subject: Subject, pair: LabelPair, tints: Mapping[int, str], chosen: str) -> str:
    """A cell's key is its true and its predicted label."""
    labels, matrix = pair.confusion.labels, pair.confusion.matrix
    wrong = matrix.sum(axis=0) + matrix.sum(axis=1) - 2 * matrix.diagonal()
    kept = np.sort(np.argsort(-wrong, kind="stable")[:_MOST_IN_MATRIX])
    names = {place: html.text(name_of(subject, labels[place])) for place in kept}
    brief = len(kept) > 6
    head = "".join(
        f'<th class="number" title="{name}">{html.swatch(tints[labels[place]])}{"" if brief else name}</th>'
        for place, name in names.items()
    )
    rows = []
    for row in kept[matrix[kept].any(axis=1)]:
        cells = []
        for column in kept:
            count, key = matrix[row, column], f"{labels[row]} {labels[column]}"
            share, hue = count / matrix[row].sum(), "--good" if row == column else "--bad"
            shade = f"background:color-mix(in srgb, var({hue}) {6 + 40 * share**0.5:.0f}%, transparent)"
            title = f"{names[row]} predicted as {names[column]}: {count:,}, {share:.1%} of it"
            cell = f'<td class="number{" picked" * (key == chosen)}" style="{shade}" title="{title}" {html.key(key)}>'
            cells.append(f"{cell}{_brief(count) if brief else f'{count:,}'}</td>" if count else "<td></td>")
        rows.append(f"<tr><td>{html.swatch(tints[labels[row]])}{names[row]}</td>{''.join(cells)}</tr>")
    cut = html.hint(f"The {len(kept)} of {len(labels)} labels with the most errors.") if len(kept) < len(labels) else ""
    return html.table(f"<th>GT ↓ predicted →</th>{head}", rows, "dense" * brief) + cut


def toggles(subject: Subject, tints: Mapping[int, str], hidden: Collection[int]) -> str:
    items = (
        f'<span role="button" aria-pressed="{str(label not in hidden).lower()}" {html.key(label)}>'
        f"{html.swatch(tints[label])}{html.text(name_of(subject, label))}</span>"
        for label in sorted(tints)[:100]
    )
    return f'<div class="legend">{"".join(items)}</div>'


def _brief(count: int) -> str:
    return f"{count / 1e6:.0f}M" if count >= 1e6 else f"{count / 1e3:.0f}k" if count >= 1e3 else str(count)
