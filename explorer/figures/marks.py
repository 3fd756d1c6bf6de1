"""What stands round a panel: its title, legend and colour bar, each fitted to the panel's width."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation, Transform

from explorer.figures.scene import Scene
from explorer.plots import paper
from explorer.plots.fonts import choose_fonts

SMALL = 0.875
"""The type of legends and labels, as a share of the titles'."""
_MOST_ENTRIES = 24


class Drawn(NamedTuple):
    """A panel's title, its sentence in the caption, and the array or table that it shows.

    A chart that needs more than the usual height asks for it, in inches.
    """

    title: str
    caption: str
    values: Any
    height: float = 0


Panel = Callable[[Axes, Scene], Drawn]


def room(ax: Axes) -> float:
    """The width that the panel was given, in inches."""
    return float(ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi)


def small(ax: Axes) -> float:
    return SMALL * float(ax.title.get_fontsize())


def shortened(name: str, most: int = 24) -> str:
    """Names often differ only at their ends, so the middle goes."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"


def fit(text: Text, inches: float) -> None:
    """Break a text's lines until it is no wider than that."""
    lines = text.get_text().splitlines()
    for letters in range(max(map(len, lines), default=0), 4, -1):
        text.set_text("\n".join(textwrap.fill(line, letters) for line in lines))
        if _width(text) <= inches:
            break


def line(colour: str, style: Any = "solid", **more: Any) -> Line2D:
    """A legend's sign for a line. A plain colour stands for an area."""
    return Line2D([], [], color=colour, linestyle=style, linewidth=1.2, **more)


def legend(ax: Axes, entries: Iterable[tuple[str | Artist, str]], *, below: float = 0) -> None:
    """Under the panel, in as few rows as fit. `below` is how many lines of small type to leave free above it."""
    listed = list(entries)
    if len(listed) > _MOST_ENTRIES:
        listed[_MOST_ENTRIES - 1 :] = [(line("none"), f"and {len(listed) - _MOST_ENTRIES + 1:,} more")]
    handles = [_swatch(sign) if isinstance(sign, str) else sign for sign, _ in listed]
    # A chart gives up some of its room on the left, for its axis.
    across, corner = (1, "upper right") if ax.get_aspect() == "auto" else (0.5, "upper center")
    look: Any = {"handlelength": 1, "handletextpad": 0.35, "columnspacing": 0.8, "labelspacing": 0.2, "borderpad": 0}
    look |= {"borderaxespad": 0, "frameon": False, "fontsize": small(ax), "loc": corner, "bbox_to_anchor": (0, 0)}
    look["bbox_transform"] = _under(ax, across, 0.45 + 1.2 * below)
    for columns in range(min(len(listed), 6), 0, -1):
        made = ax.legend(handles, ["x"] * len(listed), ncols=columns, **look)
        for text, (_, name) in zip(made.get_texts(), listed, strict=True):
            text.set_text(name)  # Given at once, a name that starts with _ would be dropped.
        if _width(made) <= room(ax):
            return
    for text in made.get_texts() if listed else ():
        fit(text, room(ax) - 1.4 * small(ax) / 72)


def colour_bar(
    ax: Axes, stops: Sequence[str], label: str, ticks: Sequence[str] = ("0", "0.5", "1"), extend: Any = "neither"
) -> float:
    """Under the panel, with evenly spaced ticks. Returns the lines that it takes, for a legend below it."""
    width, size = min(0.78 * room(ax), 2), small(ax)
    axes = ax.inset_axes((-width / 2, -0.06, width, 0.06), transform=_under(ax, 0.5, 0.5))
    shades = ScalarMappable(Normalize(0, len(ticks) - 1), LinearSegmentedColormap.from_list("", list(stops)))
    bar = ax.figure.colorbar(shades, cax=axes, orientation="horizontal", extend=extend)
    bar.set_ticks(range(len(ticks)), labels=ticks, fontsize=size)
    bar.outline.set(linewidth=0.4, edgecolor=paper.MUTED)  # type: ignore[operator]
    axes.set_xlabel(label, fontsize=size, labelpad=1)
    fit(axes.xaxis.label, room(ax))
    return 3.1 + axes.get_xlabel().count("\n")


def chart(ax: Axes, x_label: str, y_label: str, *, unit: bool = False) -> None:
    """With `unit`, both axes run from 0 to 1."""
    ax.set(xlabel=x_label, ylabel=y_label)
    fit(ax.xaxis.label, room(ax) - 0.3)
    ax.grid(alpha=0.3, linewidth=0.5)
    if unit:
        ticks = (0, 0.5, 1) if room(ax) < 2 else (0, 0.2, 0.4, 0.6, 0.8, 1)
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.04))
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])


def chart_legend(ax: Axes, entries: Iterable[tuple[str | Artist, str]]) -> None:
    legend(ax, entries, below=2.4 + ax.get_xlabel().count("\n"))


def explain(ax: Axes, words: str) -> None:
    """Words in place of a chart that has nothing to show."""
    ax.set_axis_off()
    look: Any = {"ha": "center", "va": "center", "color": paper.MUTED, "fontsize": small(ax)}
    fit(ax.text(0.5, 0.5, words, transform=ax.transAxes, **look), 0.9 * room(ax))


def _swatch(colour: str) -> Patch:
    return Patch(facecolor=colour, edgecolor=paper.MUTED, linewidth=0.3)


def _under(ax: Axes, across: float, ems: float) -> Transform:
    """Inches from a point below the panel."""
    inches: Any = ax.figure.dpi_scale_trans
    drop = ScaledTranslation(0, -ems * small(ax) / 72, inches)
    return inches + ScaledTranslation(across, 0, ax.transAxes) + drop  # type: ignore[arg-type]


def _width(artist: Any) -> float:
    choose_fonts(artist)
    return float(artist.get_window_extent().width / artist.figure.dpi)
