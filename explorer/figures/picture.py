"""An image panel on paper: the page's layers at full resolution, on a light ground where the page's is dark."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.text import Text
from scipy import ndimage

from explorer.errors import InputError
from explorer.figures import marks
from explorer.figures.marks import Drawn
from explorer.figures.scene import Scene
from explorer.metrics.parcels.boundaries import boundary_mask
from explorer.plots import colours, paper
from explorer.plots.overlay import overlay, painted
from explorer.plots.window import Pixels, Window

MOST_PIXELS_A_SIDE = 4096
WHITE = "#ffffff"
ON_PAPER = {colours.TN: WHITE, colours.TP: "#a9b0bb", "#66748a": "#b9c0ca", "#39414f": "#dde0e5"}
"""What the page's colours for right, and for nothing, become. Errors keep their hues."""
LINES_ON_PAPER = ON_PAPER | {colours.TP: paper.INK}
HEAT = (WHITE, "#fdc692", *colours.HEAT[-2:0:-1])
SIGNED = ("#14508c", colours.GT, WHITE, colours.PRED, "#964a00")
_VOID = (colours.CLEAR, colours.IGNORED)
_MOST_LINE_PIXELS = 30_000


class _PrintWindow(Window):
    @property
    def step(self) -> int:
        return math.ceil(max(self.bottom - self.top, self.right - self.left) / MOST_PIXELS_A_SIDE)


class Picture:
    """The part of an image that is in view. `aspect` is a pixel's height over its width.

    Layers are RGBA arrays, sampled at `window`. They are flattened into one picture, as some printers refuse alpha.
    """

    def __init__(self, ax: Axes, shape: Sequence[int], zoom: Sequence[float] | str | None, aspect: float = 1) -> None:
        self.ax = ax
        self.slice = ""  # Of a volume, which one this is.
        top, bottom, left, right = np.clip(
            (0, shape[0], 0, shape[1]) if zoom is None or isinstance(zoom, str) else zoom, 0, np.repeat(shape[:2], 2)
        ).tolist()
        if bottom <= top or right <= left:
            raise InputError(
                f"The zoom shows none of the image, which has {shape[0]:,} rows and {shape[1]:,} columns. "
                "Give top, bottom, left, right within those."
            )
        # The margin keeps an outline from closing along the edge of the view.
        rows, columns = (
            (max(int(start) - 2, 0), min(math.ceil(stop) + 2, size))
            for start, stop, size in ((top, bottom, shape[0]), (left, right, shape[1]))
        )
        self.window: Window = _PrintWindow(*rows, *columns)
        self._notes = [f"worst pixel of each {self.window.step}×{self.window.step}"] if self.window.step > 1 else []
        ax.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[], aspect=aspect)
        ax.grid(False)
        ax.spines[:].set(visible=True, color=colours.AXIS, linewidth=0.4)

    @classmethod
    def of(cls, ax: Axes, scene: Scene) -> "Picture":
        return cls(ax, scene.shape, scene.view.zoom)

    @property
    def note(self) -> str:
        """For the caption, where the picture is not pixel for pixel."""
        return f" ({'; '.join(self._notes)})" if self._notes else ""

    @property
    def points_a_pixel(self) -> float:
        left, right = self.ax.get_xlim()
        return 72 * marks.room(self.ax) / (right - left)

    def worst(self, codes: np.ndarray) -> Pixels:
        return self.window.worst_pixels(codes[self.window.crop])

    def faded(self, photo: np.ndarray | None, strength: float, *, grey: bool = False) -> np.ndarray | None:
        """The photo, washed out towards the paper so that paint shows on it."""
        if photo is None:
            return None
        shown = photo[self.window.strided].astype(np.float32)
        shown = shown.mean(axis=-1, keepdims=True).repeat(3, axis=-1) if grey else shown
        return np.rint(255 - strength * (255 - shown)).astype(np.uint8)

    def void(self, mask: np.ndarray | None) -> np.ndarray | None:
        """The layer of the pixels that are not scored."""
        return None if mask is None else painted(mask[self.window.strided].view(np.uint8), _VOID)

    def show(self, ground: np.ndarray | None, *layers: np.ndarray | None) -> np.ndarray:
        """Layers over an RGB ground, or over white."""
        pixels = np.full((*self._sides, 3), 255, np.uint8) if ground is None else ground
        for layer in layers:
            pixels = pixels if layer is None else overlay(layer, pixels, brightness=1)
        self._place(pixels)
        return pixels

    @property
    def _sides(self) -> list[int]:
        return [len(range(side.start, side.stop, side.step)) for side in self.window.strided]

    def thickened(self, codes: np.ndarray, at_least: float = 0.25) -> np.ndarray:
        """Codes that make thin lines, widened to about so many points where they would be too fine to print."""
        width = round(at_least / (self.points_a_pixel * self.window.step))
        if width <= 1:
            return codes
        self._notes.append(f"lines widened to {width * self.window.step} px")
        return ndimage.maximum_filter(codes, width)

    def outline(self, mask: np.ndarray, colour: str = paper.INK, width: float = 0.3, alpha: float = 0.5) -> None:
        """Round a mask of the whole image: as lines, or as pixels where lines would be too many.

        `width` is in points on a panel a column wide. By default the line is faint, to hide no error beside it.
        """
        width *= math.sqrt(marks.room(self.ax) / paper.COLUMN)
        shown = mask[self.window.strided]
        rim = boundary_mask(shown).view(np.uint8)
        if np.count_nonzero(rim) < _MOST_LINE_PIXELS:
            points = self.window.outline(shown)
            self.ax.plot(points["x"], points["y"], color=colour, linewidth=width, alpha=alpha)
        else:
            self._place(painted(rim, [colours.CLEAR, colour], alpha))

    def write(self, x: float, y: float, words: str, **style: Any) -> Text:
        """Words that can be read on any ground."""
        box = {"facecolor": WHITE, "alpha": 0.85, "linewidth": 0, "pad": 1} | style.pop("bbox", {})
        look: Any = {"ha": "center", "va": "center", "fontsize": marks.small(self.ax), "color": paper.INK} | style
        return self.ax.text(x, y, words, bbox=box, clip_on=True, in_layout=False, **look)

    def scale_bar(self, mm_a_pixel: float) -> None:
        (left, right), (bottom, top) = self.ax.get_xlim(), self.ax.get_ylim()
        most = 0.3 * (right - left) * mm_a_pixel
        power = 10.0 ** math.floor(math.log10(most))
        length = max(each * power for each in (1, 2, 5) if each * power <= most)
        x, y = left + 0.04 * (right - left), bottom - 0.04 * (bottom - top)
        edge = [patheffects.withStroke(linewidth=2.4, foreground=WHITE)]
        self.ax.plot([x, x + length / mm_a_pixel], [y, y], color=paper.INK, linewidth=1.2, path_effects=edge)
        self.write(x, y - 0.035 * (bottom - top), f"{length:g} mm", ha="left", va="bottom")

    def _place(self, pixels: np.ndarray) -> None:
        window = self.window
        height, width = (side * window.step for side in self._sides)
        extent = (window.left, window.left + width, window.top + height, window.top)
        self.ax.imshow(pixels, extent=extent, origin="upper", interpolation="none", aspect=self.ax.get_aspect())


def shaded(shares: np.ndarray, stops: Sequence[str]) -> np.ndarray:
    """The layer of values from 0 to 1, on a scale of colours."""
    return painted(np.rint(255 * np.clip(shares, 0.0, 1.0)).astype(np.uint8), colours.ramp(*stops))


def printed(palette: Iterable[str], swaps: Mapping[str, str] = ON_PAPER) -> list[str]:
    return [swaps.get(colour, colour) for colour in palette]


def printed_legend(entries: Iterable[tuple[str, str]], swaps: Mapping[str, str] = ON_PAPER) -> list[tuple[str, str]]:
    return [(swaps.get(colour, colour), name) for colour, name in entries]


def photo(ax: Axes, scene: Scene) -> Drawn:
    if scene.photo is None:
        raise InputError("There is no photo to draw. Give one with --images (image= in Python), or drop that panel.")
    picture = Picture.of(ax, scene)
    return Drawn("Image", "The image.", picture.show(picture.faded(scene.photo, 1)))
