"""The pictures and charts that lessons share. They are plain HTML, so they need no library in the browser."""

import base64
import io
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from explorer.plots import colours
from explorer.plots.pictures.thumbnails import OUTCOME_LEGEND, grey
from explorer.report import html

OUTCOMES = html.legend(OUTCOME_LEGEND)
_CORNERS = colours.rgb_table((colours.TN, colours.FP, colours.FN, colours.TP)).astype(float)
_RAMPS = np.rint(np.linspace(_CORNERS[::2], _CORNERS[1::2], 256, axis=1)).astype(np.uint8)


def outcomes(pred: np.ndarray, gt: np.ndarray) -> np.ndarray:
    """Found, false and missed pixels, blended where the map is grey."""
    return _RAMPS[gt.astype(np.uint8), grey(pred)]


def source(pixels: np.ndarray) -> str:
    levels = pixels if pixels.dtype == np.uint8 else grey(pixels)
    return _encoded(levels.tobytes(), levels.shape)


@lru_cache(32)  # Moving one control leaves most pictures as they were.
def _encoded(levels: bytes, shape: tuple[int, ...]) -> str:
    buffer = io.BytesIO()
    Image.fromarray(np.frombuffer(levels, np.uint8).reshape(shape)).save(buffer, "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def plate(pixels: np.ndarray, marks: str = "", *, drags: str | None = None, is_score: bool = False) -> html.Html:
    """A picture, under any SVG marks given in its own pixels. Dragging on it moves the control named by `drags`."""
    rows, columns = pixels.shape[:2]
    classes = {"blocky": rows < 100, "score": is_score}
    return html.div(
        html.img(alt="", class_=classes, decoding="sync", draggable=False, src=source(pixels)),
        html.tag("svg", marks, viewBox=f"0 0 {columns} {rows}") if marks else None,
        class_="plate",
        style=f"--ratio:{columns}/{rows}",
        data_drags=drags and f"{drags} {rows} {columns}",
    )


def outcome_plates(preds: Mapping[str, np.ndarray], gt: np.ndarray) -> dict[str, html.Html]:
    return {title: plate(outcomes(pred, gt)) for title, pred in preds.items()}


def grey_plates(preds: Mapping[str, np.ndarray]) -> dict[str, html.Html]:
    return {title: plate(pred) for title, pred in preds.items()}


def truth(gt: np.ndarray) -> tuple[html.Html, str]:
    """For a table's corner, where the other pictures do not show the GT."""
    return plate(gt), "The GT"


def ring(row: float, column: float, radius: float) -> html.Html:
    """A mark around a pixel."""
    pen = {"fill": "none", "stroke": colours.HIGHLIGHT, "stroke_width": 2, "vector_effect": "non-scaling-stroke"}
    return html.tag("circle", cx=column + 0.5, cy=row + 0.5, r=radius, **pen)  # type: ignore[arg-type]


def strip(pictures: Mapping[str, object]) -> html.Html:
    """Pictures side by side, by caption."""
    return html.div(
        (html.figure(each, html.figcaption(title)) for title, each in pictures.items()), class_="side-by-side"
    )


def chart(
    x: Sequence[float] | np.ndarray,
    lines: Mapping[str, Sequence[float] | np.ndarray],
    cursor: float,
    *,
    x_label: str,
    y_label: str,
    y_ticks: Sequence[float] = (0, 0.5, 1),
    dots: Mapping[str, tuple[float, float]] = {},
) -> html.Html:
    """Named lines, with a cursor at the slider's value. Its text keeps its size, however large the chart is."""

    def across(value: float) -> str:
        return f"{100 * (value - x[0]) / (x[-1] - x[0]):.1f}"

    def down(value: float) -> str:
        return f"{100 * (y_ticks[-1] - value) / (y_ticks[-1] - y_ticks[0]):.1f}"

    def line(xs: Sequence[float] | np.ndarray, ys: Sequence[float] | np.ndarray, **pen: str) -> html.Html:
        points = (f"{across(a)},{down(b)}" for a, b in zip(xs, ys, strict=True) if not np.isnan(b))
        return html.tag("polyline", points=" ".join(points), **pen)

    colour = {label: colours.series_colour(index) for index, label in enumerate(lines)}
    drawing = html.tag(
        "svg",
        (line([x[0], x[-1]], [tick, tick], class_="rule" if tick else "rule zero") for tick in y_ticks),
        (line(x, values, class_="score", stroke=colour[label]) for label, values in lines.items()),
        line([cursor, cursor], [y_ticks[0], y_ticks[-1]], class_="cursor"),
        viewBox="0 0 100 100",
        preserveAspectRatio="none",
    )
    texts = (
        (html.span(f"{tick:g}", class_="y", style=f"top:{down(tick)}%") for tick in y_ticks),
        (html.span(f"{tick:g}", class_="x", style=f"left:{across(tick)}%") for tick in (x[0], x[-1])),
        html.span(x_label, class_="x", style="left:50%"),
        (
            html.span(name, class_={"dot score": True, "above": index == 0}, style=f"left:{across(a)}%;top:{down(b)}%")
            for index, (name, (a, b)) in enumerate(dots.items())
        ),
    )
    legend = html.legend(((each, label) for label, each in colour.items()), stroke=True) if len(lines) > 1 else None
    return html.div(html.hint(y_label), html.div(drawing, texts, class_="axes"), legend, class_="chart")
