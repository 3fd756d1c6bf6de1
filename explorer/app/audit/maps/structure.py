"""The S-measure's split on the image, and the sum that leads to its score."""

from bokeh import models
from bokeh.plotting import figure

from explorer.app.components import Markup, PanelHeader
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.maps.structure import Block, ObjectTerm, StructureEvidence, structure_evidence
from explorer.plots import colours
from explorer.report import html
from explorer.report.table import show


class StructurePanel:
    STOPS = colours.BLOCKS

    def __init__(self, plot: figure) -> None:
        self.header = PanelHeader("arithmetic", "How the S-measure adds up")
        self.markup = Markup(css_classes=["structure"])
        self._blocks = models.ColumnDataSource(
            {name: [] for name in ("left", "right", "top", "bottom", "x", "y", "corner", "score", "label")}
        )
        self._centroid = models.ColumnDataSource({"x": [], "y": []})
        shade = {"field": "score", "transform": models.LinearColorMapper(colours.ramp(*self.STOPS), low=0, high=1)}
        self.marks = {
            "blocks": plot.quad(
                "left",
                "right",
                "top",
                "bottom",
                source=self._blocks,
                fill_color=shade,
                fill_alpha=0.42,
                line_color="white",
            ),
            "centroid": plot.scatter(source=self._centroid, size=10, fill_color=colours.HIGHLIGHT, line_color="black"),
            "labels": plot.text(
                text="label",
                source=self._blocks,
                anchor={"field": "corner"},
                text_align="center",
                text_color="white",
                text_font={"value": "system-ui"},
                text_font_size="11px",
                background_fill_color="#10131acc",
                padding=3,
                border_radius=4,
            ),
        }

    def show(self, pair: MapPair, protocol: Conventions, options: Conventions) -> None:
        """`options` are the protocol's, with whatever the user has changed here."""
        self.evidence = evidence = structure_evidence(pair, options)
        blocks = [block for block in evidence.blocks if block.rows and block.columns and not evidence.one_class]
        self._blocks.data = {
            "left": [block.columns.start for block in blocks],
            "right": [block.columns.stop for block in blocks],
            "top": [block.rows.start for block in blocks],
            "bottom": [block.rows.stop for block in blocks],
            # In the image's corners, labels stay apart and whole however small a block is.
            "x": [block.columns.stop if block.columns.start else 0 for block in blocks],
            "y": [block.rows.stop if block.rows.start else 0 for block in blocks],
            "corner": [_corner(block) for block in blocks],
            "score": [block.score for block in blocks],
            "label": [f"{block.score:z.3f}\nweight {block.weight:.2f}" for block in blocks],
        }
        row, column = evidence.centroid
        self._centroid.data = {"x": [column + 0.5], "y": [row + 0.5]} if blocks else {"x": [], "y": []}
        aside = f"centroid at row {row:.1f}, column {column:.1f}" if blocks else ""
        caveat = html.hint("These settings differ from the protocol's, which the other scores keep.")
        self.header.label(aside)
        self.markup.show(html.join(arithmetic(evidence), None if options == protocol else caveat))


def _corner(block: Block) -> str:
    return f"{'bottom' if block.rows.start else 'top'}_{'right' if block.columns.start else 'left'}"


def arithmetic(evidence: StructureEvidence) -> html.Html:
    score = html.b(f"{evidence.score:.4f}")
    if evidence.one_class:
        rule = "full, so S = mean(prediction)" if evidence.foreground.weight else "empty, so S = 1 − mean(prediction)"
        return html.p(f"The GT is {rule} = ", score, class_="formula")
    head = ["Part", "From", "Score", f"×{html.NBSP}Weight", f"={html.NBSP}Share"]
    rows = [_row(f"{block.name.capitalize()} block", _block_reason(block), block) for block in evidence.blocks]
    rows.append(_total("Region term", evidence.region_score))
    for name, of, term in (
        ("Object", "the map", evidence.foreground),
        ("Background", "1 − the map", evidence.background),
    ):
        rows.append(_row(name, f"{of} has mean {term.mean:.3f} and spread {term.sd:.3f}", term))
    rows.append(_total("Object term", evidence.object_score))
    total = (
        f"{evidence.alpha:.2f} × {evidence.object_score:.4f} + {1 - evidence.alpha:.2f} × {evidence.region_score:.4f}"
    )
    total = f"max(0, {total})" if evidence.score == 0 else total
    formula = html.p(f"S = α × object + (1 − α) × region = {total} = ", score, class_="formula")
    return html.table(head, rows, "dense", text_columns=(0, 1)) + formula


def _block_reason(block: Block) -> str:
    if not (block.rows and block.columns):
        return "no pixels"
    if block.gt_flat:
        return f"the GT is flat here, and {'so is the map' if block.pred_flat else 'the map is not'}"
    if block.pred_flat:
        return "the map is flat here, and the GT is not"
    return f"luminance {block.luminance:.2f} × contrast {block.contrast:.2f} × structure {block.structure:z.2f}"


def _row(name: str, reason: str, part: Block | ObjectTerm) -> html.Row:
    numbers = map(show, (part.score, part.weight, part.score * part.weight))
    return html.row(name, html.cell(reason, class_="wrap"), *numbers)


def _total(name: str, value: float) -> html.Row:
    return html.row(html.cell(name, colspan=4), show(value), class_="total")
