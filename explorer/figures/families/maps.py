"""A grey map's panels."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle

from explorer.figures import losses, marks, picture
from explorer.figures.marks import Drawn, Panel
from explorer.figures.picture import Picture, printed_legend, shaded
from explorer.figures.scene import Scene
from explorer.metrics.loss.maps import Loss, loss_of
from explorer.metrics.maps.breakdown import ErrorKind, break_down, classify
from explorer.metrics.maps.structure import structure_evidence
from explorer.plots import colours, paper
from explorer.plots.layers import maps as layers
from explorer.plots.overlay import painted
from explorer.plots.pictures.thumbnails import OUTCOME_LEGEND

_ERROR_MAPS = {
    "absolute": ("Absolute", picture.HEAT, "|prediction − GT|", "The absolute error"),
    "signed": ("Signed", picture.SIGNED, "Prediction − GT", "The signed error"),
    "weighted": ("Weighted F", picture.HEAT, "Weighted error", "The error as weighted F weighs it"),
    "alignment": ("Alignment", picture.HEAT[::-1], "Alignment", "The E-measure's enhanced alignment"),
}
_CURVES = {"f": "F", "dice": "Dice", "iou": "IoU", "e": "E"}
_KIND_PALETTE = [picture.WHITE, *colours.KINDS[:-1]]
_KIND_PALETTE += colours.ramp("#fafafb", colours.KINDS[-1], steps=len(layers.KIND_PALETTE) - len(_KIND_PALETTE))


def truth(ax: Axes, scene: Scene) -> Drawn:
    shown = Picture.of(ax, scene)
    shown.show(None, shaded(scene.truth.mask[shown.window.strided], colours.GREYS), shown.void(scene.truth.ignored))
    marks.legend(ax, _ignored_key(scene))
    return Drawn("Ground truth", f"The ground truth{shown.note}.", scene.truth.mask)


def prediction(ax: Axes, scene: Scene) -> Drawn:
    shown = Picture.of(ax, scene)
    values = scene.pair.values(layers.shown_pixels(scene.pair, shown.window))
    shown.show(None, shaded(values, colours.GREYS))
    return Drawn("Prediction", f"The predicted map, as it is scored{shown.note}.", scene.pair.values())


def overlay(ax: Axes, scene: Scene) -> Drawn:
    shown, pair, style = Picture.of(ax, scene), scene.pair, scene.view.style
    opacity = 0.6 if scene.view.opacity is None else scene.view.opacity
    pixels, strength = layers.shown_pixels(pair, shown.window), min(1, opacity / 0.6)
    sign: str | Artist
    if style == "fill":
        # On a light ground, blue under orange would turn to mud, and so would either over a photo's colours.
        values = pair.values(pixels)
        tint = shaded(0.7 * opacity * np.where(pair.truth.mask[pixels], 1 - values, 0), (colours.GT + "00", colours.GT))
        glow = shaded(min(1, 1.25 * opacity) * values, (colours.PRED + "00", colours.PRED))
        shown.show(shown.faded(scene.photo, 1 - 0.6 * opacity, grey=True), tint, glow, shown.void(scene.truth.ignored))
        sign, about = colours.PRED, "The predicted map"
    elif style == "contour":
        shown.show(shown.faded(scene.photo, 1), shown.void(scene.truth.ignored))
        shown.outline(_predicted(scene), colours.PRED, 1.1, strength)
        sign, about = marks.line(colours.PRED), f"The prediction's contour {_at(scene)}"
    else:
        shown.show(None, shaded(pair.values(pixels), colours.GREYS), shown.void(scene.truth.ignored))
        sign, about = picture.WHITE, "The predicted map"
    shown.outline(pair.truth.mask, colours.FN, 0.8, strength)
    marks.legend(ax, [(sign, "Prediction"), (marks.line(colours.FN), "GT"), *_ignored_key(scene)])
    return Drawn("Overlay", f"{about}, with the ground truth (GT) outlined{shown.note}.", pair.values())


def outcome(ax: Axes, scene: Scene) -> Drawn:
    shown, true, predicted = Picture.of(ax, scene), scene.truth.mask, _predicted(scene)
    masks = predicted & true, predicted & ~true, true & ~predicted
    codes = np.select(masks, [np.uint8(code) for code in (1, 2, 3)], np.uint8(0))
    key = printed_legend(OUTCOME_LEGEND)
    layer = painted(codes[shown.worst(codes)], [colours.CLEAR, *(colour for colour, _ in key)])
    shown.show(None, layer, shown.void(scene.truth.ignored))
    marks.legend(ax, [*key, *_ignored_key(scene)])
    found, false, missed = map(np.count_nonzero, masks)
    counts = f"{found:,} found, {false:,} false alarms and {missed:,} missed"
    return Drawn("Right and wrong", f"Pixels {_at(scene)}: {counts}{shown.note}.", codes)


def errors(ax: Axes, scene: Scene) -> Drawn:
    shown, (name, stops, label, about) = Picture.of(ax, scene), _ERROR_MAPS[scene.view.error_map]
    low, high, *_ = layers.ERROR_MAPS[name]
    values = layers.error_values(name, scene.pair, np.s_[:, :], _cut(scene), scene.options)
    shares = (values[layers.shown_pixels(scene.pair, shown.window)] - low) / (high - low)
    shown.show(None, shaded(shares, stops), shown.void(scene.truth.ignored))
    ticks = [f"{tick:g}".replace("-", "−") for tick in np.linspace(low, high, 3)]
    marks.legend(ax, _ignored_key(scene), below=marks.colour_bar(ax, stops, label, ticks))
    return Drawn("Error map", f"{about}{f' {_at(scene)}' if name == 'Alignment' else ''}{shown.note}.", values)


def kinds(ax: Axes, scene: Scene) -> Drawn:
    shown, found = Picture.of(ax, scene), classify(scene.pair, _cut(scene), strict=_is_strict(scene))
    codes = layers.kind_codes(found, scene.pair, layers.shown_pixels(scene.pair, shown.window))
    shown.show(None, painted(codes, _KIND_PALETTE), shown.void(scene.truth.ignored))
    shown.outline(scene.truth.mask)
    key = [(colours.KINDS[kind - 1], kind.label) for kind in ErrorKind if (found[shown.window.crop] == kind).any()]
    marks.legend(ax, [*key, *_ignored_key(scene)])
    return Drawn("Errors by kind", f"The kinds of error {_at(scene)}{shown.note}.", found)


def loss(ax: Axes, scene: Scene) -> Drawn:
    shown, found = Picture.of(ax, scene), _loss(scene)
    drawn = losses.draw_loss(shown, found, scene, found.values, lambda other: _loss(other).values)
    shown.outline(scene.truth.mask)
    return drawn


def difference(ax: Axes, scene: Scene) -> Drawn:
    shown, (first, second) = Picture.of(ax, scene), map(_loss, losses.two_of(scene))
    drawn = losses.draw_difference(shown, scene, first, second, second.values - first.values)
    shown.outline(scene.truth.mask)
    return drawn


def why(ax: Axes, scene: Scene) -> Drawn:
    return losses.draw_kinds(ax, scene, _lost_by_kind, _loss(scene), f" {_at(scene)}")


def _lost_by_kind(scene: Scene) -> pd.Series:
    found = _loss(scene)
    name = found.measure.name
    fixes = break_down(scene.pair, _cut(scene), [found.measure], scene.options, 0, {name: found.values}).by_kind
    return pd.Series({fix.kind.label: fix.lost[name] for fix in fixes}, name="lost")


def split(ax: Axes, scene: Scene) -> Drawn:
    shown, evidence = Picture.of(ax, scene), structure_evidence(scene.pair, scene.options)
    values = scene.pair.values(layers.shown_pixels(scene.pair, shown.window))
    shown.show(None, shaded(values, (picture.WHITE, colours.AXIS)))
    shown.outline(scene.truth.mask, colours.FN, 0.7, 1)
    title = f"S split: {evidence.score:.3f}"
    if evidence.one_class:
        marks.legend(ax, [(marks.line("none"), "The GT has one class: no split")])
        return Drawn(title, "The GT has one class, so the S-measure is the map's mean agreement with it.", evidence)
    scale = LinearSegmentedColormap.from_list("", colours.BLOCKS)
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    for block in evidence.blocks:
        x = max(block.columns.start, left), min(block.columns.stop, right)
        y = max(block.rows.start, top), min(block.rows.stop, bottom)
        if x[0] < x[1] and y[0] < y[1]:
            fill = scale(float(np.clip(block.score, 0, 1)), 0.42)
            ax.add_patch(Rectangle((x[0], y[0]), x[1] - x[0], y[1] - y[0], facecolor=fill, edgecolor=paper.INK, lw=0.5))
            # In the view's corners, labels stay apart and whole however small a block is.
            is_left, is_top = block.columns.start == 0, block.rows.start == 0
            inset = 0.025 * (right - left)
            column, across = (left + inset, "left") if is_left else (right - inset, "right")
            row, down = (top + inset, "top") if is_top else (bottom - inset, "bottom")
            words = f"{block.score:z.3f}\n× {block.weight:.2f}".replace("-", "−")
            shown.write(column, row, words, ha=across, va=down)
    row, column = evidence.centroid
    ax.plot(column + 0.5, row + 0.5, "o", markersize=3.5, color=colours.HIGHLIGHT, mec=paper.INK, mew=0.5)
    marks.colour_bar(ax, [f"{stop}a0" for stop in colours.BLOCKS], "Block score")
    alpha = evidence.alpha
    total = f"{alpha:g} × {evidence.object_score:.3f} (object) + {1 - alpha:g} × {evidence.region_score:.3f} (region)"
    about = "The S-measure's four blocks, split at the GT's centroid, each with its score × its weight."
    total = f"max(0, {total})" if evidence.score == 0 else total
    return Drawn(title, f"{about} S = {total} = {evidence.score:.3f}.", evidence)


def sweep(ax: Axes, scene: Scene) -> Drawn:
    table, now = _swept(scene)
    ax.axvline(_cut(scene), color=colours.AXIS, linewidth=0.6)
    # Every pixel passes a threshold of 0, which would add a stroke down the axis.
    key, drawn = [], table if _is_strict(scene) or len(table) < 16 else table[1:]
    for index, (name, label) in enumerate(_CURVES.items()):
        colour = colours.series_colour(index)
        ax.plot(drawn["threshold"], drawn[name], color=colour)
        ax.plot(now["threshold"], now[name], "o", color=colour, markersize=3)
        key.append((marks.line(colour), label))
    marks.chart(ax, "Threshold", "Score", unit=True)
    marks.chart_legend(ax, key)
    scores = ", ".join(f"{label} {now[name]:.3f}" for name, label in _CURVES.items())
    return Drawn("Threshold sweep", f"Scores at each threshold; {_at(scene)}, {scores}.", table)


def precision_recall(ax: Axes, scene: Scene) -> Drawn:
    table = _trace(ax, scene, "recall", "precision", "Recall", "Precision")
    return Drawn("Precision and recall", f"Precision against recall; the dot is {_at(scene)}.", table)


def roc(ax: Axes, scene: Scene) -> Drawn:
    table = _trace(ax, scene, "fpr", "recall", "False-positive rate", "Recall")
    return Drawn("ROC", f"The ROC curve; the dot is {_at(scene)}.", table)


def _trace(ax: Axes, scene: Scene, x: str, y: str, x_label: str, y_label: str) -> pd.DataFrame:
    table, now = _swept(scene)
    drawn = table[table["tp"] + table["fp"] > 0] if y == "precision" else table  # Else it is a convention.
    ax.plot(drawn[x], drawn[y], color=colours.series_colour(0))
    ax.plot(now[x], now[y], "o", color=colours.series_colour(0), markersize=3.5)
    marks.chart(ax, x_label, y_label, unit=True)
    return table


def _swept(scene: Scene) -> tuple[pd.DataFrame, pd.Series]:
    """The scores at each threshold, and at the one in view."""
    table, now = (
        pd.DataFrame(layers.sweep_columns(scene.pair, cuts, scene.options))
        for cuts in (scene.options.sweep, np.array([_cut(scene)]))
    )
    return table, now.iloc[0]


def _loss(scene: Scene) -> Loss:
    measure = losses.measure_of(scene)
    return scene.once(("loss", measure.name), lambda: loss_of(scene.pair, measure, scene.options))


def _cut(scene: Scene) -> float:
    return float(scene.pair.cut(scene.options.threshold if scene.view.threshold is None else scene.view.threshold))


def _at(scene: Scene) -> str:
    return f"at threshold {_cut(scene):.3g}"


def _is_strict(scene: Scene) -> bool:
    return bool(scene.options.compare == ">")


def _predicted(scene: Scene) -> np.ndarray:
    return scene.pair.predicted(_cut(scene), strict=_is_strict(scene))


def _ignored_key(scene: Scene) -> list[tuple[str, str]]:
    return [] if scene.truth.ignored is None else [(colours.IGNORED, "Ignored")]


PANELS: dict[str, Panel] = {
    "image": picture.photo,
    "truth": truth,
    "prediction": prediction,
    "overlay": overlay,
    "outcome": outcome,
    "errors": errors,
    "kinds": kinds,
    "loss": loss,
    "difference": difference,
    "why": why,
    "split": split,
    "sweep": sweep,
    "pr": precision_recall,
    "roc": roc,
}
DEFAULT = ("overlay", "errors", "loss", "split", "sweep")
