"""Figures of a whole result: mean curves, a grid of maps, and a data set's suitability."""

import math
import textwrap
from collections.abc import Sequence

import pandas as pd
from matplotlib.lines import Line2D

from explorer.errors import InputError
from explorer.evaluation.results.result import Result
from explorer.plots import paper
from explorer.plots.charts.curves import curves_in, points_of
from explorer.plots.colours import AXIS, series_colour, series_dash
from explorer.plots.pictures.thumbnails import pictures_of, shrunk

_GRID_ROWS = 6


@paper.styled
def curves_figure(result: Result, kind: str) -> bytes:
    """Mean curves, a row for each data set."""
    table = result.curves()
    sets, curves = list(table.groupby("dataset", sort=False)), curves_in(table)
    width = paper.PAGE if len(curves) > 1 else paper.COLUMN
    fitting = max(1, int(width / (0.55 + 0.06 * max(map(len, result.methods)))))
    legend_rows = math.ceil(len(result.methods) / fitting)
    columns = math.ceil(len(result.methods) / legend_rows)
    figure = paper.new_figure(width, 2.1 * len(sets) + 0.15 * legend_rows, signatures=result.signatures)
    lines = [
        {"color": series_colour(i), "linestyle": series_dash(i), "linewidth": 1.1} for i in range(len(result.methods))
    ]
    for row, (name, own) in zip(figure.subplots(len(sets), len(curves), squeeze=False), sets, strict=True):
        for axes, curve in zip(row, curves, strict=True):
            for across, up, label in curve.guides():
                axes.plot(across, up, color=AXIS, alpha=0.35, linewidth=0.6)
                axes.text(across[-1], up[-1], label, color=AXIS, fontsize=6, ha="right", va="bottom")
            for method, points in points_of(own, curve).groupby("method", sort=False):
                axes.plot(points[curve.x], points[curve.y], **lines[result.methods.index(method)])
            x, y = curve.limits(own)
            axes.set(title=name, xlabel=curve.x_label, ylabel=curve.y_label, xlim=x, ylim=y)
            axes.grid()
    handles = [Line2D([], [], **style) for style in lines]  # type: ignore[arg-type]
    legend = figure.legend(handles, ["x"] * len(handles), loc="outside upper center", ncols=columns)
    for text, name in zip(legend.get_texts(), result.methods, strict=True):
        text.set_text(name)  # Given at once, a name that starts with _ would be dropped.
    return paper.to_bytes(figure, kind)


@paper.styled
def grid_figure(result: Result, kind: str, measure: str | None = None, images: Sequence[str] | None = None) -> bytes:
    """Photo, GT and every method's map with its score, for some images or for those that are hardest on average."""
    entry, table = result._entry(measure), result.per_image
    if not result._runs[0].protocol._family.scores_each_image:
        raise InputError("This result has no pictures to put in a grid. Export its table or its curves.")
    scores = table.pivot(index=["dataset", "image"], columns="method", values=entry.name)
    if images is None:
        rows = list(scores.mean(axis=1).sort_values(ascending=entry.higher_is_better).index[:_GRID_ROWS])
    else:
        if absent := set(images) - set(table["image"]) or not images:
            raise InputError(f"These images are not in the result: {absent}. Use names from per_image's image column.")
        rows = [row for image in images for row in scores.index if row[1] == image]
    has_photos = any(result._datasets[dataset].case(image).image for dataset, image in rows)
    shown = {dataset for dataset, _ in rows}
    methods = list(dict.fromkeys(run.method for run in result._runs if run.dataset in shown and len(run)))
    start = 0 if has_photos else 1  # The photos' column is left out if it would be empty.
    titles = ["Image", "GT", *(textwrap.fill(method, 20) for method in methods)][start:]
    figure = paper.new_figure(1.45 * len(titles) + 0.3, 1.3 * len(rows) + 0.5, signatures=result.signatures)
    for line, (dataset, image) in zip(figure.subplots(len(rows), len(titles), squeeze=False), rows, strict=True):
        runs = {run.method: run for run in result._runs if run.dataset == dataset and image in run.images}
        drawn = {
            method: pictures_of(result._datasets[dataset], image, method, run.protocol) for method, run in runs.items()
        }
        first, own = next(iter(drawn.values())), scores.loc[(dataset, image)]
        cells = [first.photo, first.truth, *(drawn[each].pred if each in drawn else None for each in methods)]
        notes = ["", "", *(f"{own[each]:.3f}" if each in drawn else "–" for each in methods)]
        for axes, pixels, note, title in zip(line, cells[start:], notes[start:], titles, strict=True):
            if pixels is not None:
                axes.imshow(shrunk(pixels, 480), cmap="gray", vmin=0, vmax=255, interpolation="none")
            axes.set(xticks=[], yticks=[], xlabel=note, frame_on=pixels is not None)
            axes.spines[:].set(color=AXIS, linewidth=0.4, visible=True)  # A white object would run into the page.
            axes.set_title(title if (dataset, image) == rows[0] else "", fontsize=9)
        line[0].set_ylabel(image[-18:], fontsize=7)
    figure.supxlabel(f"{entry.label} {entry.arrow} under each map", fontsize=9)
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
