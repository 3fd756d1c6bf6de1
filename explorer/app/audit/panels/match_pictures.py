"""Three linked pictures of matched masks: the truth, the prediction, and what is right and wrong."""

from collections.abc import Callable, Sequence

import numpy as np
from bokeh import events, models

from explorer.app import ui
from explorer.app.components import Markup, PanelHeader
from explorer.plots import colours, stage
from explorer.plots.layers.matches import HUES, Layers
from explorer.plots.window import packed_rgba
from explorer.report import html

_DESCRIBE = "return `GT ${names.data.gt[0][at(gt)]}, predicted ${names.data.pred[0][at(pred)]}`"
FIGURES = {"truth": "truth", "pred": "prediction", "outcome": "errors"}


class MatchPictures:
    """`on_tap` is given the numbers of the predicted and true mask under a click; 0 is none."""

    def __init__(
        self,
        name: str,
        legend: Sequence[tuple[str, str]],
        on_window: Callable[[], None],
        on_tap: Callable[[int, int], None],
    ) -> None:
        self.stage, self._on_tap = stage.Stage(on_window), on_tap
        self._layers = [stage.image_source() for _ in Layers._fields]
        self._numbers = {"pred": stage.image_source(), "gt": stage.image_source()}
        self._names = models.ColumnDataSource({"pred": [[]], "gt": [[]]})
        self._titles = [PanelHeader(side) for side in Layers._fields]
        partners = (HUES[0], "Partners share a colour")
        self._legend = Markup(html.legend(legend))
        unmatched = (colours.FN, "Missed"), (colours.FP, "False")
        legends = [*(html.legend([partners, each]) for each in unmatched), self._legend]
        cards = []
        for side, source, title, key in zip(Layers._fields, self._layers, self._titles, legends, strict=True):
            plot = self.stage.panel(f"{name} {side}", photo=0.4 if side == "outcome" else 0.65)
            stage.add_hover(plot, stage.draw_image(plot, source), _DESCRIBE, names=self._names, **self._numbers)
            plot.line(source=self.stage.highlight, line_color=colours.HIGHLIGHT, line_width=2)
            plot.on_event(events.Tap, self._tapped)
            cards.append(ui.box("card", title, ui.well(plot), key))
        self.layout = ui.box("thirds", *cards)

    def label(self, method: str, truth: str, pred_names: Sequence[object], gt_names: Sequence[object]) -> None:
        for header, title in zip(self._titles, (truth, "Prediction", "Right and wrong"), strict=True):
            header.label("" if title == truth else method, title=title)
        sides = {"pred": pred_names, "gt": gt_names}
        self._names.data = {side: [["none", *map(str, names)]] for side, names in sides.items()}

    def explain(self, legend: Sequence[tuple[str, str]]) -> None:
        self._legend.show(html.legend(legend))

    def draw(self, layers: Layers, pred: np.ndarray, gt: np.ndarray, chosen: np.ndarray | None = None) -> None:
        """Every array is sampled at the stage's window."""
        window = self.stage.window
        for source, layer in zip(self._layers, layers, strict=True):
            source.data = window.placed(packed_rgba(layer))
        for source, numbers in zip(self._numbers.values(), (pred, gt), strict=True):
            source.data = window.placed(numbers.astype(np.min_scalar_type(numbers.max())))
        if chosen is None:
            stage.clear(self.stage.highlight)
        else:
            self.stage.highlight.data = window.outline(chosen)

    def zoom_to(self, mask: np.ndarray | None) -> None:
        """Show a mask amid its neighbours, or else everything."""
        if mask is None or not mask.any():
            self.stage.zoom_to(None)
            return
        (top, bottom), (left, right) = (np.flatnonzero(mask.any(axis=axis))[[0, -1]].tolist() for axis in (1, 0))
        room = max(bottom - top, right - left) // 2
        self.stage.zoom_to([top - room, bottom + 1 + room, left - room, right + 1 + room])

    def _tapped(self, event: events.Tap) -> None:
        window, (pred, gt) = self.stage.window, (each.data["image"][0] for each in self._numbers.values())
        row, column = int((event.y - window.top) // window.step), int((event.x - window.left) // window.step)
        if 0 <= row < gt.shape[0] and 0 <= column < gt.shape[1] and (pred[row, column] or gt[row, column]):
            self._on_tap(int(pred[row, column]), int(gt[row, column]))
