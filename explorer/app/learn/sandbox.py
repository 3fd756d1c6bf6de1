"""The sandbox."""

from typing import Any

import numpy as np
import param

from explorer.app import ui
from explorer.app.components import Markup, Pad
from explorer.app.learn import figures
from explorer.app.learn.drawing import CHALLENGES, PERTURBATIONS, SHAPES, Drawing, as_zip
from explorer.app.learn.scene import Scene, Scores, entries, large, scored
from explorer.app.workspace import Workspace
from explorer.data.datasets.bundled import samples
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.masks.resize import resize_nearest
from explorer.errors import ExplorerError, InputError
from explorer.evaluation.pairs import CaseReader, mask_check
from explorer.plots.pictures.thumbnails import grey
from explorer.protocols.signature import get_protocol
from explorer.report import html

MEASURES = ("s_measure", "weighted_f", "e_measure", "dice", "mae", "auc", "iou", "f_beta", "pixel_ap")
_PLOTTED, _AUDITED = MEASURES[:6], "The pair in Audit"
_LONGEST_SIDE = 400


class Sandbox(Scene):
    title = "Sandbox"
    question = "Paint, erase and spoil a prediction. Can you fool a measure?"
    takeaway = "Each measure can be kept high by a map that is plainly bad. That is why papers report several."
    start = param.String("Horse")
    side = param.Selector(objects=["Prediction", "GT"])
    tool = param.Selector(objects=["Paint", "Erase"])
    brush = param.Selector(objects=["Hard", "Soft"])
    radius = param.Integer(6, bounds=(1, 60))
    shift = param.Integer(0, bounds=(0, 32))
    dilate = param.Integer(0, bounds=(0, 8))
    erode = param.Integer(0, bounds=(0, 8))
    holes = param.Integer(0, bounds=(0, 200))
    blur = param.Number(0, bounds=(0, 16), step=0.25)
    noise = param.Number(0, bounds=(0, 0.8), step=0.01)

    def __init__(self, workspace: Workspace | None = None, **params: Any) -> None:
        super().__init__(workspace, **params)
        self._plotted, self._is_painting, self._remark = "shift", False, ""
        self._response: tuple = ()
        self.param.watch(self._moved, list(PERTURBATIONS))
        self._load()

    @property
    def amounts(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in PERTURBATIONS}

    def pair(self) -> tuple[np.ndarray, np.ndarray]:
        """In 8 bits, as it downloads."""
        return grey(self.drawing.perturbed(self.amounts)), self.drawing.gt

    def scores(self) -> Scores:
        return self._scored(*self.pair())

    def solved(self, scores: Scores) -> bool:
        """Whether the challenge in hand is met, with the GT as it was given."""
        challenge = next((each for each in CHALLENGES if each.text == self.start), None)
        return bool(challenge and challenge.is_met(scores) and np.array_equal(self.drawing.gt, self.drawing.start[1]))

    def drag(self, phase: str, points: list[list[float]]) -> None:
        self._is_painting = phase != "end"
        if phase == "start":
            self.drawing.begin(self.amounts)
        how = {"on_gt": self.side == "GT", "erase": self.tool == "Erase", "soft": self.brush == "Soft"}
        self.drawing.stroke(points, self.radius, **how)
        self._changed()

    def controls(self) -> list[Any]:
        starts = {f"Shape: {name}": name for name in SHAPES}
        starts |= {f"Challenge {number}: {each.text}": each.text for number, each in enumerate(CHALLENGES, 1)}
        starts |= {_AUDITED: _AUDITED} if self.workspace else {}
        starts |= {f"Sample: {file.stem}": file.stem for file in sorted((samples() / "gt").glob("*.png"))}
        return [
            ui.select(self, "start", starts, width=170, css_classes=["start"]),
            *(ui.segments(self, name) for name in ("side", "tool", "brush")),
            ui.slider(self, "radius", "Brush"),
            ui.button("Undo", self._undo),
            ui.button("Reset", self._reset),
            ui.download("Download", "sandbox.zip", lambda: as_zip(*self.pair()), self.workspace),
        ]

    def parts(self) -> list[Any]:
        self._pad, self._goal = Pad(self.drag, title="Paint here", css_classes=["drawing"]), Markup()
        self._lines = figures.Lines([entry.label for entry in entries(_PLOTTED)], "", "Score", height=215)
        sliders = [ui.slider(self, name, name.capitalize()) for name in PERTURBATIONS]
        spoil = ui.box("stack", ui.box("row", *sliders[:3]), ui.box("row", *sliders[3:]), self._lines.layout)
        return [self._goal, ui.box("halves tall", ui.box("", self._pad, large(figures.OUTCOMES)), spoil), self.view]

    def render(self) -> html.Html:
        pred, gt = self.pair()
        scores = self._scored(pred, gt)
        self._pad.param.update(
            src=figures.source(figures.outcomes(pred / 255, gt)), shape=list(gt.shape), radius=self.radius
        )
        if not self._is_painting:
            self._plot_response()
        remark = html.hint(self._remark) if self._remark else ""
        if any(each.text == self.start for each in CHALLENGES):
            solved, rule = html.b("✓ Solved.", class_="good"), html.span("Leave the GT as it is.", class_="muted")
            remark = html.p(f"{self.start}. ", solved if self.solved(scores) else rule, role="status")
        self._goal.show(large(remark) if remark else "")
        return figures.tiles(scores)

    def _scored(self, pred: np.ndarray, gt: np.ndarray) -> Scores:
        # A map that peaks at level 1 is meant to be that faint.
        return scored(pred / 255 if pred.max() == 1 else pred, gt, MEASURES)

    def _plot_response(self) -> None:
        name, amounts = self._plotted, self.amounts
        state = id(self.drawing.pred), id(self.drawing.gt), name, amounts | {name: 0}
        if state != self._response[:4]:
            self._response = (*state, self.drawing.pred, self.drawing.gt)  # Held, so that their ids stay theirs.
            steps = np.linspace(0, self.param[name].bounds[1], 9)
            each = [scored(self.drawing.perturbed(amounts | {name: step}), self.drawing.gt, _PLOTTED) for step in steps]
            self._lines.show(steps, [[scores[measure] for scores in each] for measure in _PLOTTED], 0)
            self._lines.plot.xaxis.axis_label = name.capitalize()
        self._lines.cursor.location = amounts[name]

    def _moved(self, *events: param.parameterized.Event) -> None:
        self._plotted = next((event.name for event in events if event.new), self._plotted)

    @param.depends("start", watch=True)
    def _load(self) -> None:
        shape = next((each.shape for each in CHALLENGES if each.text == self.start), self.start)
        try:
            self._remark = ""
            self.drawing = Drawing(*[SHAPES[shape]()] * 2) if shape in SHAPES else Drawing(*self._read())
        except ExplorerError as error:
            self._remark = str(error)
        self.param.update(dict.fromkeys(PERTURBATIONS, 0))

    def _read(self) -> tuple[np.ndarray, np.ndarray]:
        if self.start == _AUDITED and self.workspace:
            case, method, protocol = self.workspace.case, self.workspace.method, self.workspace.protocol
            holds_masks = mask_check(self.workspace.current, method, protocol)
        else:
            method, protocol, file = "simulated-soft", get_protocol(), f"{self.start}.png"
            case = Case(self.start, samples() / "gt" / file, {method: samples() / "pred" / method / file})
            holds_masks = mask_check(Dataset("", (method,), (case,)), method, protocol)
        if not protocol._family.scores_grey_maps:
            raise InputError(f"The sandbox takes grey maps, and Audit has {protocol.name} open. Choose another start.")
        reader = CaseReader(case, protocol)
        pred, gt = reader.pair(method, holds_masks).pair.values(), reader.reference.truth.mask
        if max(gt.shape) <= _LONGEST_SIDE:
            return pred, gt
        self._remark = f"Shrunk to {_LONGEST_SIDE} pixels a side, so the scores differ a little from Audit's."
        shape = tuple(max(side * _LONGEST_SIDE // max(gt.shape), 1) for side in gt.shape)
        return resize_nearest(pred, shape), resize_nearest(gt, shape)

    def _undo(self) -> None:
        if not any(self.amounts.values()):
            self.drawing.undo()
        self._changed()

    def _reset(self) -> None:
        self.drawing.reset()
        self._changed()

    def _changed(self) -> None:
        if any(self.amounts.values()):
            self.param.update(dict.fromkeys(PERTURBATIONS, 0))
        elif hasattr(self, "layout"):
            self.refresh()


SCENES = (Sandbox,)
