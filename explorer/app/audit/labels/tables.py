"""One pair's classes as a table, and its confusion matrix. Rows and cells carry keys."""

from collections.abc import Callable, Collection, Mapping

from explorer.app import ui
from explorer.app.audit.subject import Subject
from explorer.app.components import Markup, PanelHeader
from explorer.evaluation.results.slices import class_column
from explorer.metrics.catalogue import get_measure
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.measure import Measure
from explorer.plots import colours
from explorer.plots.layers import classes
from explorer.report import html
from explorer.report.table import show

_MOST_IN_MATRIX = 16


def name_of(subject: Subject, label: object) -> str:
    return classes.class_title(subject.protocol, label)


class ClassTables:
    """The table of classes above the confusion matrix. A cell's key is its true and its predicted label."""

    def __init__(
        self, unit: str, on_click: str, on_class: Callable[[str], None], on_cell: Callable[[str], None]
    ) -> None:
        self._table, self._matrix = Markup(on_key=on_class), Markup(on_key=on_cell, css_classes=["matrix"])
        self._headers = PanelHeader("classes", "Classes"), PanelHeader("confusion", "Confusion matrix")
        self._tips = f"sizes in {unit}; click one to {on_click}", f"click a cell to find its {unit}"
        cards = zip(self._headers, (self._table, self._matrix), strict=True)
        self.layout = ui.box("stack filled", *(ui.box("card", *parts) for parts in cards))

    def show(self, subject: Subject, method: str, tints: Mapping[int, str], name: str, cell: str) -> None:
        for header, tip in zip(self._headers, self._tips, strict=True):
            header.label(f"{method}; {tip}")
        self._table.show(_class_table(subject, method, tints, name))
        self._matrix.show(_confusion_table(subject, subject.read(method).pair, tints, cell))


def class_measure(measure: Measure) -> Measure:
    """The measure that names one class's score: a class has an IoU, and no mean IoU."""
    return measure if class_column(measure) == measure.name else get_measure(class_column(measure), "labels")


def cell_legend(subject: Subject, cell: str) -> list[tuple[str, str]]:
    true, predicted = (name_of(subject, label) for label in cell.split())
    return [(colours.HIGHLIGHT, f"{true} predicted as {predicted}")]


def _class_table(subject: Subject, method: str, tints: Mapping[int, str], chosen: str) -> html.Html:
    pair, run = subject.read(method).pair, subject.runs[method]
    entries = [entry for entry in subject.measures if entry.per_class]
    values = [dict(zip(run.classes, run.class_values(entry)[0], strict=True)) for entry in entries]
    head = ["Class", "GT", "Predicted", *(html.measure_label(class_measure(each)) for each in entries)]
    counts, shown, rows = pair.counts, classes.present(pair), []
    for name, true, predicted in zip(pair.classes, counts.tp + counts.fn, counts.tp + counts.fp, strict=True):
        if name in shown:
            colour = next(tints[label] for label in pair.regions[name] if label in tints)
            verdict = html.small("missed" if true else "invented", class_="bad")
            title = html.swatch(colour), name_of(subject, name), None if true and predicted else (" ", verdict)
            rows.append(
                html.row(title, f"{true:,}", f"{predicted:,}", *(show(each[name]) for each in values), key=name)
            )
    return html.table(head, rows, "dense", chosen=chosen) if rows else html.hint("Both maps hold only background.")


def _confusion_table(subject: Subject, pair: LabelPair, tints: Mapping[int, str], chosen: str) -> html.Html:
    labels, matrix = pair.confusion.labels, pair.confusion.matrix
    kept = classes.most_confused(matrix, _MOST_IN_MATRIX)
    names = {place: name_of(subject, labels[place]) for place in kept}
    swatches, brief = {place: html.swatch(tints[labels[place]]) for place in kept}, len(kept) > 6

    def cell(row: int, column: int) -> html.Cell:
        count, key = matrix[row, column], f"{labels[row]} {labels[column]}"
        if not count:
            return html.cell()
        share, hue = count / matrix[row].sum(), "--good" if row == column else "--bad"
        shade = f"background:color-mix(in srgb, var({hue}) {6 + 40 * share**0.5:.0f}%, transparent)"
        title = f"{names[row]} predicted as {names[column]}: {count:,}, {share:.1%} of it"
        text = classes.brief(count) if brief else f"{count:,}"
        return html.cell(text, class_={"picked": key == chosen}, style=shade, title=title, key=key)

    head = [
        html.cell(html.span(swatches[place], name, class_={"upright": brief}), title=name)
        for place, name in names.items()
    ]
    rows = ([(swatches[row], names[row]), *(cell(row, each) for each in kept)] for row in kept if matrix[row].any())
    table = html.table(["GT ↓ predicted →", *head], rows, {"dense": brief, "confusions": True})
    cut = html.hint(f"The {len(kept)} of {len(labels)} labels with the most errors.")
    return table + cut if len(kept) < len(labels) else table


def toggles(subject: Subject, tints: Mapping[int, str], hidden: Collection[int]) -> html.Html:
    def toggle(label: int) -> html.Html:
        content, pressed = (html.swatch(tints[label]), name_of(subject, label)), "false" if label in hidden else "true"
        return html.span(content, role="button", aria_pressed=pressed, key=label)

    return html.div(map(toggle, sorted(tints)[:100]), class_="legend")
