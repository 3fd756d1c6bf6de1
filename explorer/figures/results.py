"""Figures of a whole result: mean curves, and a data set's suitability."""

import math

import pandas as pd
from matplotlib.lines import Line2D

from explorer.evaluation.results.result import Result
from explorer.plots import paper
from explorer.plots.charts.curves import curves_in, points_of
from explorer.plots.colours import AXIS, series_colour, series_dash


@paper.styled
def curves_figure(result: Result, kind: str) -> bytes:
    """Mean curves, a row for each data set."""
    table = result.curves()
    sets = [(name, own.dropna(axis=1, how="all")) for name, own in table.groupby("dataset", sort=False)]
    methods, most = list(table["method"].unique()), max(len(curves_in(own)) for _, own in sets)
    width = paper.PAGE if most > 1 else paper.COLUMN
    fitting = max(1, int(width / (0.55 + 0.06 * max(map(len, methods)))))
    legend_rows = math.ceil(len(methods) / fitting)
    columns = math.ceil(len(methods) / legend_rows)
    figure = paper.new_figure(width, 2.1 * len(sets) + 0.15 * legend_rows, signatures=table["signature"].unique())
    lines = {
        method: {"color": series_colour(i), "linestyle": series_dash(i), "linewidth": 1.1}
        for i, method in enumerate(result.methods)
    }
    for row, (name, own) in zip(figure.subplots(len(sets), most, squeeze=False), sets, strict=True):
        curves = curves_in(own)
        for axes in row[len(curves) :]:
            axes.remove()
        for axes, curve in zip(row, curves, strict=False):
            for across, up, label in curve.guides():
                axes.plot(across, up, color=AXIS, alpha=0.35, linewidth=0.6)
                axes.text(across[-1], up[-1], label, color=AXIS, fontsize=6, ha="right", va="bottom")
            for method, points in points_of(own, curve).groupby("method", sort=False):
                axes.plot(points[curve.x], points[curve.y], **lines[method])
            x, y = curve.limits(own)
            axes.set(title=name, xlabel=curve.x_label, ylabel=curve.y_label, xlim=x, ylim=y)
            axes.grid()
    handles = [Line2D([], [], **lines[method]) for method in methods]  # type: ignore[arg-type]
    legend = figure.legend(handles, ["x"] * len(handles), loc="outside upper center", ncols=columns)
    for text, name in zip(legend.get_texts(), methods, strict=True):
        text.set_text(name)  # Given at once, a name that starts with _ would be dropped.
    return paper.to_bytes(figure, kind)


@paper.styled
def suitability_figure(table: pd.DataFrame, kind: str) -> bytes:
    """The suitability ratio with each method left out, a panel for each data set."""
    sets = list(table.groupby("dataset", sort=False))
    height = 0.3 + sum(0.6 + 0.18 * len(own) for _, own in sets)
    figure = paper.new_figure(paper.COLUMN, height, signatures=table.get("signature", ())[:1])
    for axes, (name, own) in zip(figure.subplots(len(sets), squeeze=False)[:, 0], sets, strict=True):
        labels = ["all methods", *(f"without {method}" for method in own["left_out"][1:])]
        axes.barh(labels, own["ratio"], color=[AXIS, *[series_colour(0)] * (len(own) - 1)])
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(title=name, xlabel="Spread between methods\n/ between folds")
        axes.invert_yaxis()
    figure.supxlabel(f"SD over {table['sd'].iloc[0]}", fontsize="small")
    return paper.to_bytes(figure, kind)
