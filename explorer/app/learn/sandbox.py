"""The sandbox, which scores what the student paints."""

from collections.abc import Callable, Mapping

import numpy as np
import panel as pn
import param

from explorer._static import static
from explorer.app import ui
from explorer.app.components import Markup, Pad
from explorer.app.workspace import Workspace
from explorer.data.datasets.bundled import samples
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.masks.resize import resize_nearest
from explorer.errors import ExplorerError, InputError
from explorer.evaluation.pairs import CaseReader, mask_check
from explorer.lessons import pictures
from explorer.lessons.drawing import CHALLENGES, MEASURES, PERTURBATIONS, SHAPES, Drawing, as_zip, verdict
from explorer.lessons.scores import Scores, scored, surprises, tiles
from explorer.lessons.screen import written
from explorer.metrics.catalogue import get_measure
from explorer.plots.pictures.thumbnails import grey
from explorer.protocols.signature import get_protocol
from explorer.report import html

_PLOTTED, _AUDITED = MEASURES[:6], "audit"
_CHALLENGES = {f"challenge-{number}": each for number, each in enumerate(CHALLENGES, 1)}
_ADDRESSED = ("start", *PERTURBATIONS)
_LONGEST_SIDE = 400


def _pane(*classes: str) -> Markup:
    return Markup(stylesheets=[static("lesson.css")], css_classes=list(classes))


def _large(content: str) -> html.Html:
    return html.div(content, class_="lesson sandbox")


class LiveSandbox(param.Parameterized):
    """`on_move` gets the start and the sliders that are not as they began, as an address has them."""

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

    def __init__(self, workspace: Workspace, on_move: Callable[[dict[str, str]], None]) -> None:
        super().__init__()
        self.workspace, self._on_move = workspace, on_move
        self._plotted, self._is_painting, self._is_restoring, self._remark = "shift", False, True, ""
        self._response: tuple = ()
        self._starts = {f"Shape: {name}": name for name in SHAPES}
        self._starts |= {f"Challenge {key[-1]}: {each.text}": key for key, each in _CHALLENGES.items()}
        self._starts |= {"The pair in Audit": _AUDITED}
        self._starts |= {f"Sample: {file.stem}": file.stem for file in sorted((samples() / "gt").glob("*.png"))}
        self._load()
        self.layout = self._build()
        self.param.watch(self._moved, list(PERTURBATIONS))
        self.param.watch(lambda *_: self._refresh(), [*_ADDRESSED, "radius"])
        self._refresh()
        self._is_restoring = False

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
        challenge = _CHALLENGES.get(self.start)
        return bool(challenge and challenge.is_met(scores) and np.array_equal(self.drawing.gt, self.drawing.start[1]))

    def drag(self, phase: str, points: list[list[float]]) -> None:
        self._is_painting = phase != "end"
        if phase == "start":
            self.drawing.begin(self.amounts)
        how = {"on_gt": self.side == "GT", "erase": self.tool == "Erase", "soft": self.brush == "Soft"}
        self.drawing.stroke(points, self.radius, **how)
        self._changed()

    def restore(self, texts: Mapping[str, str]) -> None:
        """Set the start and the sliders as an address has them. Strokes are too many to go in one."""
        if texts == self._texts:
            return
        try:
            if texts.keys() - set(_ADDRESSED) or texts.get("start", "Horse") not in self._starts.values():
                raise ValueError(texts)
            amounts = {
                name: (int if isinstance(self.param[name], param.Integer) else float)(texts.get(name, 0))
                for name in PERTURBATIONS
            }
            for name, amount in amounts.items():
                self.param[name]._validate(amount)
        except ValueError as error:
            raise InputError("The address has controls that the sandbox does not have.") from error
        self._is_restoring = True
        self.start = texts.get("start", "Horse")
        self.param.update(amounts)
        self._is_restoring = False

    @property
    def _texts(self) -> dict[str, str]:
        moved = (name for name in _ADDRESSED if getattr(self, name) != self.param[name].default)
        return {name: written(getattr(self, name)) for name in moved}

    def _build(self) -> pn.Column:
        self._pad = Pad(self.drag, title="Paint here", css_classes=["drawing"])
        self._goal, self._tiles, self._chart, self._takeaway = _pane(), _pane("scene"), _pane(), _pane()
        tools = ui.box(
            "row controls",
            ui.select(self, "start", self._starts, width=170, css_classes=["start"]),
            *(ui.segments(self, name) for name in ("side", "tool", "brush")),
            ui.slider(self, "radius", "Brush"),
            ui.button("Undo", self._undo),
            ui.button("Reset", self._reset),
            ui.download("Download", "sandbox.zip", lambda: as_zip(*self.pair()), self.workspace),
        )
        sliders = [ui.slider(self, name, name.capitalize()) for name in PERTURBATIONS]
        spoil = ui.box("stack", ui.box("row", *sliders[:3]), ui.box("row", *sliders[3:]), self._chart)
        # The scores are just above the picture, where a phone shows them and no finger hides them.
        painting = ui.box("halves tall", ui.box("", self._pad, pictures.OUTCOMES), spoil)
        return ui.box("stack", ui.box("card", tools, self._goal, self._tiles, painting), self._takeaway)

    def _refresh(self) -> None:
        pred, gt = self.pair()
        scores = self._scored(pred, gt)
        remark = html.hint(self._remark) if self._remark else ""
        if challenge := _CHALLENGES.get(self.start):
            solved, rule = html.b("✓ Solved.", class_="good"), html.span("Leave the GT as it is.", class_="muted")
            remark = html.p(f"{challenge.text}. ", solved if self.solved(scores) else rule, role="status")
        with ui.batched(self.layout):
            picture = pictures.source(pictures.outcomes(pred / 255, gt))
            self._pad.param.update(src=picture, shape=list(gt.shape), radius=self.radius)
            self._goal.show(_large(remark) if remark else "")
            self._tiles.show(_large(tiles(scores, explain=False)))
            self._takeaway.show(_large(html.p(verdict(scores), " ", surprises(scores, decimals=4), class_="takeaway")))
            if not self._is_painting:
                self._plot_response()
        if not self._is_restoring:
            self._on_move(self._texts)

    def _scored(self, pred: np.ndarray, gt: np.ndarray) -> Scores:
        # A map that peaks at level 1 is meant to be that faint.
        return scored(pred / 255 if pred.max() == 1 else pred, gt, MEASURES)

    def _plot_response(self) -> None:
        name, amounts = self._plotted, self.amounts
        state = id(self.drawing.pred), id(self.drawing.gt), name, amounts | {name: 0}
        steps = np.linspace(0, self.param[name].bounds[1], 9)
        if state != self._response[:4]:
            self._response = (*state, self.drawing.pred, self.drawing.gt)  # Held, so that their ids stay theirs.
            each = [scored(self.drawing.perturbed(amounts | {name: step}), self.drawing.gt, _PLOTTED) for step in steps]
            self._lines = {get_measure(measure).label: [scores[measure] for scores in each] for measure in _PLOTTED}
        chart = pictures.chart(steps, self._lines, amounts[name], x_label=name.capitalize(), y_label="Score")
        self._chart.show(_large(chart))

    def _moved(self, *events: param.parameterized.Event) -> None:
        self._plotted = next((event.name for event in events if event.new), self._plotted)

    @param.depends("start", watch=True)
    def _load(self) -> None:
        shape = _CHALLENGES[self.start].shape if self.start in _CHALLENGES else self.start
        try:
            self._remark = ""
            self.drawing = Drawing(*[SHAPES[shape]()] * 2) if shape in SHAPES else Drawing(*self._read())
        except ExplorerError as error:
            self._remark = str(error)
        self.param.update(dict.fromkeys(PERTURBATIONS, 0))

    def _read(self) -> tuple[np.ndarray, np.ndarray]:
        if self.start == _AUDITED:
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
        else:
            self._refresh()
