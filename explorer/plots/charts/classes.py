"""Charts of one classifier."""

import numpy as np
from bokeh import models

from explorer.metrics.classes.calibration import Reliability
from explorer.plots import colours
from explorer.plots.charts.look import chart, tooltip

_COLUMNS = ("left", "right", "confidence", "observed", "count")


class ReliabilityDiagram:
    """Bars of the share right in each bin, each with a line to where a calibrated one would end."""

    def __init__(self) -> None:
        self.plot = plot = chart(
            "Top probability", "Share right", height=270, x_range=(0, 1), y_range=(0, 1.02), name="reliability"
        )
        self._source = source = models.ColumnDataSource({name: [] for name in _COLUMNS})
        look = {"source": source, "color": colours.GT, "fill_alpha": 0.35}
        bars = plot.quad(left="left", right="right", bottom=0, top="observed", **look)
        plot.line([0, 1], [0, 1], color=colours.AXIS, line_dash="dashed")
        plot.segment("confidence", "observed", "confidence", "confidence", source=source, color=colours.PRED, width=3)
        plot.scatter("confidence", "confidence", source=source, color=colours.PRED, size=7)
        tip = tooltip("@count images", "stated @confidence{0.000}, right @observed{0.000}")
        plot.add_tools(models.HoverTool(tooltips=tip, renderers=[bars], visible=False))

    def show(self, bins: Reliability) -> None:
        columns = (bins.edges[:-1], bins.edges[1:], bins.confidence, bins.frequency, bins.count)
        filled = np.flatnonzero(bins.count)
        self._source.data = {name: values[filled] for name, values in zip(_COLUMNS, columns, strict=True)}
