"""Build the S-measure."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from explorer import synthetic
from explorer.data.notes import in_words
from explorer.lessons import pictures
from explorer.lessons.scores import TIE, Comparison, value
from explorer.lessons.screen import Conclusion, Control, Screen, steps
from explorer.metrics import StructureEvidence, s_measure, s_measure_evidence
from explorer.plots import colours
from explorer.report import html

_STEPS = {
    "1 Centroid": "Find the centre of mass of the GT's object. The prediction has no say in it. "
    "The next steps show where the four blocks' scores come from.",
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
    def cell(number: float) -> object:
        return number if isinstance(number, int) else value(number)

    return html.table(["", *head], ([name.capitalize(), *map(cell, numbers)] for name, *numbers in rows))


def _blocks(evidence: StructureEvidence, labels: list[str], *, are_scores: bool = False) -> html.Html:
    """SVG marks: the centroid, the split, and a label in each block."""
    (row, column), (down, across), last = evidence.centroid, evidence.split, evidence.blocks[-1]
    side, size = last.columns.stop, last.columns.stop / 17
    lines = f"M0 {down}H{side}M{across} 0V{last.rows.stop}"
    marks = [html.tag("path", d=lines, stroke="white", stroke_width=side / 200)]
    paint = {"fill": colours.HIGHLIGHT, "stroke": "black"}
    marks.append(html.tag("circle", cx=column + 0.5, cy=row + 0.5, r=side / 60, **paint))
    font: dict[str, Any] = {"font_size": size, "font_weight": 700, "text_anchor": "middle", "paint_order": "stroke"}
    font["class_"] = {"score": are_scores}
    for block, label in zip(evidence.blocks, labels, strict=True):
        x, y = ((each.start + each.stop) / 2 for each in (block.columns, block.rows))
        marks.append(html.tag("text", label, x=x, y=y + size / 3, stroke_width=size / 4, **paint, **font))
    return html.join(marks)


@lru_cache(1)  # The five steps show one pair.
def _spoiled_horse(legs: int, blur: int, noise: float) -> tuple[np.ndarray, StructureEvidence]:
    gt = synthetic.horse()[::2, ::2]
    pred = synthetic.add_noise(synthetic.blur(synthetic.remove_bottom(gt, legs), blur), noise)
    return pictures.outcomes(pred, gt), s_measure_evidence(pred, gt)


class Steps(Screen):
    title = "Step by step"
    question = "The S-measure scores four blocks that meet at the dot. Which will score lowest?"
    choices = ("Top left", "Top right", "Bottom left", "Bottom right", TIE)
    legs = Control("Pixels cut off", [0, 750, 1500, 3000, 5000], 1500)
    blur = Control("Blur", [0, 2, 6], 2)
    noise = Control("Noise", [0, 0.05, 0.3], 0.05)
    step = Control("Step", {name: number for number, name in enumerate(_STEPS, 1)}, 1, "buttons")

    def view(self) -> html.Html:
        (picture, evidence), step = _spoiled_horse(self.legs, self.blur, self.noise), self.step
        labels = [f"{block.weight:.0%}" if step == 2 else f"{block.score:z.3f}" for block in evidence.blocks]
        marks = "" if step == 4 else _blocks(evidence, labels, are_scores=step != 2)
        words = html.p(list(_STEPS.values())[step - 1]), html.div(self._workings(evidence)[step - 1], class_="spaced")
        return html.div(html.div(pictures.plate(picture, marks), pictures.OUTCOMES), html.div(words), class_="halves")

    def conclude(self) -> Conclusion:
        found = _spoiled_horse(self.legs, self.blur, self.noise)[1]
        scores = {block.name: round(block.score, 3) for block in found.blocks}
        low = min(scores.values())
        lowest = [name for name in scores if scores[name] == low]
        is_tied = len(lowest) == len(scores)
        text = "All four blocks score" if is_tied else f"The lowest score is in the {in_words(lowest)}:"
        text += (
            f" {low:z.3f}. S = {found.score:.3f} is half the blocks' weighted mean, {found.region_score:.3f}, and "
            f"half an object term, {found.object_score:.3f}, which asks that the map be high and even on the "
            "object, and low and even off it."
        )
        if low < 0:
            text += " A block scores below 0 when the map tends to be bright where the GT is dark."
        return Conclusion([TIE] if is_tied else [name.capitalize() for name in lowest], text)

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
            html.join(
                html.formula(html.span(working, html.b(f"{total:.3f}"), class_="score"))
                for working, total in sums.items()
            ),
        ]


class Weights(Screen):
    title = "Paper against code"
    question = "The S-measure's code weighs blocks by area; its paper, by share of the object. Which S is higher?"
    choices = ("By area (code)", "By foreground (paper)", "They are within 0.01")
    offset = Control("Distance from the centre", steps(0, 0.35, 0.025), 0.3)

    @cached_property
    def pair(self) -> tuple[np.ndarray, np.ndarray]:
        gt = synthetic.blob(radius=0.12, centre=(0.497 - self.offset, 0.497 - self.offset))
        return gt | synthetic.blob(radius=0.08, centre=(0.8, 0.8)), gt

    @cached_property
    def evidence(self) -> dict[str, StructureEvidence]:
        return {
            "By area (code)": s_measure_evidence(*self.pair, weighting="area"),
            "By foreground (paper)": s_measure_evidence(*self.pair, weighting="foreground"),
        }

    @cached_property
    def scores(self) -> Comparison:
        rows = {
            title: {"region": each.region_score, "object": each.object_score, "s_measure": each.score}
            for title, each in self.evidence.items()
        }
        return Comparison(rows, {"region": "Region term ↑", "object": "Object term ↑"})

    def view(self) -> html.Html:
        picture = pictures.outcomes(*self.pair)
        plates = {
            title: pictures.plate(picture, _blocks(each, [f"{block.weight:.0%}" for block in each.blocks]))
            for title, each in self.evidence.items()
        }
        return self.scores.table(plates) + pictures.OUTCOMES

    def conclude(self) -> Conclusion:
        gap = self.scores.spread("s_measure")
        by_area, by_object = (each.blocks[-1].weight for each in self.evidence.values())
        text = (
            f"The block with the false alarm counts {by_area:.0%} in the code and {by_object:.0%} in the paper, so S "
            f"differs by {'only ' if gap <= 0.01 else ''}{gap:.3f}. Published numbers follow the code, and so do we "
            "unless you ask."
        )
        return Conclusion(self.choices[2:] if gap <= 0.01 else self.scores.best("s_measure"), text, gap <= 0.01)


class Ssim(Screen):
    title = "Not SSIM"
    question = "S scores a block by SSIM's formula. Which map will a library's SSIM prefer?"
    choices = ("Nothing found", "Found, with haze", TIE)
    radius = Control("Size of the object", steps(0.05, 0.45, 0.025), 0.15)

    @cached_property
    def gt(self) -> np.ndarray:
        return synthetic.blob(radius=self.radius)

    @cached_property
    def preds(self) -> dict[str, np.ndarray]:
        return {"Nothing found": np.zeros(self.gt.shape), "Found, with haze": np.maximum(self.gt, 0.1)}

    @cached_property
    def scores(self) -> Comparison:
        from skimage.metrics import structural_similarity

        gt = self.gt.astype(float)
        rows = {
            title: {"ssim": structural_similarity(pred, gt, data_range=1), "s_measure": s_measure(pred, self.gt)}
            for title, pred in self.preds.items()
        }
        return Comparison(rows, {"ssim": "scikit-image's SSIM ↑"})

    def view(self) -> html.Html:
        return self.scores.table(pictures.grey_plates(self.preds), corner=pictures.truth(self.gt))

    def conclude(self) -> Conclusion:
        best = self.scores.best("ssim")
        is_fooled = best == ["Nothing found"]
        text = self.scores.preferences() + (
            "A library averages SSIM over small windows, and one on flat background scores 1 for black and near 0 for "
            f"haze. The background is {1 - self.gt.mean():.0%} of this image, "
        )
        return Conclusion(
            best or [TIE], text + ("so it decides." if is_fooled else "too little to decide."), not is_fooled
        )


SCREENS = (Steps, Weights, Ssim)
