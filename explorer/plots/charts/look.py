"""The look that every Bokeh chart shares."""

from typing import Any

from bokeh import models
from bokeh.plotting import figure
from markupsafe import Markup

from explorer.plots.colours import AXIS, GRID

# Bokeh never clears the first column of a see-through canvas, so what an earlier paint left there would stay.
_HIDE_EDGE = """:host::after {
  content: ""; position: absolute; inset: 0; pointer-events: none;
  border: solid var(--card, transparent); border-width: 1px 0 0 1px;
}"""


def chart(x_label: str, y_label: str, *, height: int = 250, **options: Any) -> figure:
    defaults: dict[str, Any] = {"tools": [], "toolbar_location": None, "sizing_mode": "stretch_width"}
    return styled(figure(height=height, x_axis_label=x_label, y_axis_label=y_label, **defaults | options))


def styled(plot: figure) -> figure:
    plot.update(background_fill_color=None, border_fill_color=None, outline_line_color=None)
    plot.stylesheets = [_HIDE_EDGE]
    plot.toolbar.update(logo=None, stylesheets=[".bk-divider { display: none; }"])
    plot.grid.grid_line_color = GRID
    for axis in plot.axis:
        axis.update(axis_line_color=GRID, major_tick_line_color=GRID, minor_tick_line_color=None)
        axis.update(major_label_text_color=AXIS, axis_label_text_color=AXIS, axis_label_text_font_style="normal")
        axis.update(
            major_label_text_font="system-ui", axis_label_text_font="system-ui", axis_label_text_font_size="12px"
        )
    return plot


def plain_text(text: str) -> models.PlainText:
    """A label that Bokeh will not read as TeX, whatever a name holds."""
    return models.PlainText(text)


def tooltip(title: str, *lines: str, style: str = "") -> str:
    """A hover's template. Bokeh's box is light in both themes, so its text is always dark."""
    body = Markup("<br>").join(lines)
    return str(Markup('<div style="color:#1c2330;{}"><b>{}</b><br>{}</div>').format(style, title, body))
