"""Build the S-measure."""

from typing import Any

import numpy as np
import param
from skimage.metrics import structural_similarity

from explorer import synthetic
from explorer.app import ui
from explorer.app.components import Markup
from explorer.app.learn import figures
from explorer.app.learn.scene import Scene, Scores
from explorer.metrics import StructureEvidence, s_measure, s_measure_evidence
from explorer.plots import colours
from explorer.report import html
from explorer.report.table import show

_STEPS = {
    "1 Centroid": "Find the centre of mass of the GT's object. The prediction has no say in it.",
    "2 Blocks": "Cut both pictures there into four blocks. Each counts by its share of the image's area.",
    "3 Factors": html.Html(
        "In each block, ask three things of the map and the GT. <b>Luminance:</b> are their means alike? "
        "<b>Contrast:</b> do they vary as much? <b>Structure:</b> do they vary together? Multiply the answers."
    ),
    "4 Object": "Now forget the blocks. Take the map on the object, and 1 − the map on the background. "
    "Each scores well if its mean is near 1 and its spread is small.",
    "5 Sum": "Weigh the blocks, weigh the two classes, and take half of each.",
}


def _table(head: list[str], rows: list[tuple[Any, ...]]) -> html.Html:
    lines = ([name.capitalize(), *(show(value, decimals=3) for value in values)] for name, *values in rows)
    return html.table(["", *head], lines)


def _blocks(evidence: StructureEvidence, labels: list[str], *, split: bool = True) -> html.Html:
    """SVG marks: the centroid, the split, and a label in each block."""
    (row, column), (down, across), last = evidence.centroid, evidence.split, evidence.blocks[-1]
    side, size = last.columns.stop, last.columns.stop / 17
    lines = f"M0 {down}H{side}M{across} 0V{last.rows.stop}"
    marks = [html.tag("path", d=lines, stroke="white", stroke_width=side / 200)] if split else []
    paint = {"fill": colours.HIGHLIGHT, "stroke": "black"}
    marks.append(html.tag("circle", cx=column + 0.5, cy=row + 0.5, r=side / 60, **paint))
    font: dict[str, Any] = {"font_size": size, "font_weight": 700, "text_anchor": "middle", "paint_order": "stroke"}
    for block, label in zip(evidence.blocks, labels, strict=False):
        x, y = ((each.start + each.stop) / 2 for each in (block.columns, block.rows))
        marks.append(html.tag("text", label, x=x, y=y + size / 3, stroke_width=size / 4, **paint, **font))
    return html.join(marks)


class Steps(Scene):
    title = "Step by step"
    question = "How does the S-measure get from two pictures to one number?"
    takeaway = (
        "S is half a region term, the likeness of four blocks that meet at the GT's centroid, "
        "and half an object term, which asks that the map be high and even on the object, and low and even off it."
    )
    step = param.Selector(objects=list(_STEPS))
    legs = param.Integer(6000, bounds=(0, 20000), step=100, label="Pixels cut off")
    blur = param.Number(4, bounds=(0, 15), step=0.5, label="Blur")
    noise = param.Number(0.05, bounds=(0, 0.5), step=0.01, label="Noise")

    def pair(self) -> tuple[np.ndarray, np.ndarray]:
        gt = synthetic.horse()
        return synthetic.add_noise(synthetic.blur(synthetic.remove_bottom(gt, self.legs), self.blur), self.noise), gt

    def parts(self) -> list[Any]:
        self._picture = Markup()
        return [ui.box("halves tall", self._picture, self.view)]

    def render(self) -> html.Html:
        pred, gt = self.pair()
        evidence, step = s_measure_evidence(pred, gt), list(_STEPS).index(self.step)
        labels = [f"{block.weight:.0%}" if step == 1 else f"{block.score:z.3f}" for block in evidence.blocks]
        marks = "" if step == 3 else _blocks(evidence, labels if step > 0 else [], split=step > 0)
        self._picture.show(figures.plate(figures.outcomes(pred, gt), marks) + figures.OUTCOMES)
        return html.p(_STEPS[self.step]) + html.div(self._workings(evidence)[step], class_="spaced")

    def _workings(self, found: StructureEvidence) -> list[html.Html]:
        blocks, terms = found.blocks, {"object": found.foreground, "background": found.background}
        region = " + ".join(f"{block.weight:.2f} × {block.score:z.3f}" for block in blocks)
        objects = " + ".join(f"{term.weight:.2f} × {term.score:.3f}" for term in terms.values())
        row, column = (html.b(f"{each:.1f}") for each in found.centroid)
        sizes = [(block.name, len(block.rows), len(block.columns), block.weight) for block in blocks]
        factors = [(block.name, block.luminance, block.contrast, block.structure, block.score) for block in blocks]
        classes = [(name, term.mean, term.sd, term.score, term.weight) for name, term in terms.items()]
        sums = {
            f"Region = {region} = ": found.region_score,
            f"Object = {objects} = ": found.object_score,
            f"S = ½ × {found.region_score:.3f} + ½ × {found.object_score:.3f} = ": found.score,
        }
        return [
            html.formula("Row ", row, ", column ", column),
            _table(["Rows", "Columns", "Weight"], sizes),
            _table(["Luminance", "× Contrast", "× Structure", "= Score"], factors),
            _table(["Mean", "Spread", "Score", "Weight"], classes),
            html.join(html.formula(working, html.b(f"{value:.3f}")) for working, value in sums.items()),
        ]


class Weights(Scene):
    title = "Paper against code"
    question = "The paper weighs blocks by their share of the object, the authors' code by area. Does it matter?"
    takeaway = (
        "Not for a centred object. Towards a corner, one block takes most of the area, and a false alarm there decides "
        "the code's score. Published numbers follow the code, and so do we unless you ask."
    )
    offset = param.Number(0.3, bounds=(0, 0.35), step=0.01, label="Distance from the centre")

    def pair(self) -> tuple[np.ndarray, np.ndarray]:
        gt = synthetic.blob(radius=0.12, centre=(0.497 - self.offset, 0.497 - self.offset))
        return gt | synthetic.blob(radius=0.08, centre=(0.8, 0.8)), gt

    def evidence(self) -> dict[str, StructureEvidence]:
        pred, gt = self.pair()
        by_area, by_object = (s_measure_evidence(pred, gt, weighting=way) for way in ("area", "foreground"))  # type: ignore[arg-type]
        return {"By area (code)": by_area, "By foreground (paper)": by_object}

    def render(self) -> html.Html:
        picture, found = figures.outcomes(*self.pair()), self.evidence()
        pictures = {
            title: figures.plate(picture, _blocks(each, [f"{block.weight:.0%}" for block in each.blocks]))
            for title, each in found.items()
        }
        rows = [
            {"region": each.region_score, "object": each.object_score, "s_measure": each.score}
            for each in found.values()
        ]
        labels = {"region": "Region term ↑", "object": "Object term ↑"}
        return figures.compared(pictures, rows, labels) + figures.OUTCOMES


class Ssim(Scene):
    title = "Not SSIM"
    question = "A block's score is SSIM's formula. So why not call a library's SSIM?"
    takeaway = (
        "A library averages SSIM over small windows, most of which see only flat background and score 1. "
        "It rates an empty map highly, and above a good map with a faint haze. The S-measure does neither."
    )
    radius = param.Number(0.15, bounds=(0.05, 0.4), step=0.01, label="Size of the object")

    def maps(self) -> dict[str, np.ndarray]:
        gt = synthetic.blob(radius=self.radius)
        return {"Nothing found": 0.0 * gt, "Found, with haze": np.maximum(gt, 0.1)}

    def scores(self) -> list[Scores]:
        gt = synthetic.blob(radius=self.radius)
        return [
            {"ssim": structural_similarity(pred, 1.0 * gt, data_range=1), "s_measure": s_measure(pred, gt)}
            for pred in self.maps().values()
        ]

    def render(self) -> html.Html:
        pictures = {title: figures.plate(pred) for title, pred in self.maps().items()}
        return figures.compared(pictures, self.scores(), {"ssim": "scikit-image's SSIM ↑"})


SCENES = (Steps, Weights, Ssim)
