"""What every Matplotlib figure shares: its style, its size on the page, and how it is saved.

A function that draws one is `styled`, starts from `new_figure`, and returns the figure or its `to_bytes`. None of
pyplot's global state is used, so figures can be drawn on a server's threads.
"""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from explorer._version import __version__
from explorer.errors import ExplorerWarning, InputError
from explorer.plots.fonts import choose_fonts
from explorer.plots.truetype import in_truetype
from explorer.plots.turns import one_at_a_time

COLUMN, PAGE = 3.25, 6.875
"""The widths of a column and of the text in a two-column paper, in inches. Set at that width, type is 7 to 8 pt."""
WIDTHS = {"column": COLUMN, "page": PAGE}
FORMATS = ("pdf", "svg", "png")
INK, MUTED = "#1c2330", "#5a6475"

PLAIN_TEXT: Any = {"text.parse_math": False, "text.usetex": False}
"""A $ or _ in a user's name starts no formula."""
_STYLE = PLAIN_TEXT | {
    "font.size": 8,
    "text.hinting": "no_hinting",  # Text then takes the same room at any resolution.
    "axes.titlesize": 8,
    "axes.titlepad": 3,
    "axes.labelsize": 7,
    "axes.labelpad": 2,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.alpha": 0.3,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "legend.fontsize": 7,
    "legend.frameon": False,
    **{
        f"{axis}tick.{name}": value
        for axis in "xy"
        for name, value in {"labelsize": 7, "major.size": 2, "major.width": 0.6, "major.pad": 1.5}.items()
    },
}
_PRINT_DPI, _SCREEN_DPI = 300, 200
_MOST_PNG_PIXELS = 64e6

_Arguments = ParamSpec("_Arguments")
_Drawn = TypeVar("_Drawn")


def styled(draw: Callable[_Arguments, _Drawn]) -> Callable[_Arguments, _Drawn]:
    """Draw in the papers' style, whatever style the user has set."""

    @wraps(draw)
    def in_style(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Drawn:
        with matplotlib.style.context(["default", _STYLE]):
            return draw(*args, **kwargs)

    return one_at_a_time(in_style)


class PaperFigure(Figure):
    """A figure whose own `savefig` keeps text as text and writes the metadata, and which shows in a notebook."""

    caption = ""
    signatures: tuple[str, ...] = ()

    def savefig(self, fname: Any, **options: Any) -> None:  # type: ignore[override]
        named = Path(fname).suffix[1:] if isinstance(fname, str | Path) else ""
        _save(self, fname, (options.pop("format", None) or named or "png").lower(), **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return to_bytes(self, "png", dpi=_SCREEN_DPI), {"width": round(130 * self.get_figwidth())}


def new_figure(width: float, height: float, *, signatures: Iterable[str] = (), caption: str = "") -> PaperFigure:
    """In inches, with a constrained layout. The caption and the signatures go into a saved file's metadata."""
    figure = PaperFigure(figsize=(width, height), dpi=140, layout="constrained", facecolor="white")
    FigureCanvasAgg(figure)
    describe(figure, signatures, caption)
    return figure


def describe(figure: Any, signatures: Iterable[str], caption: str = "") -> None:
    """Add to what is known of a figure, which may be the user's own."""
    figure.signatures = tuple(dict.fromkeys([*getattr(figure, "signatures", ()), *signatures]))
    figure.caption = f"{getattr(figure, 'caption', '')} {caption}".strip()


def format_of(path: Path) -> str:
    if (kind := path.suffix.lower()[1:]) not in FORMATS:
        raise InputError(f"{path}: its extension names no figure format. Use .pdf, .svg or .png.")
    return kind


def to_bytes(figure: Figure, kind: str, **options: Any) -> bytes:
    """The file, in one of `FORMATS`. `options` are those of Matplotlib's `savefig`."""
    buffer = io.BytesIO()
    _save(figure, buffer, kind, **options)
    return buffer.getvalue()


@contextmanager
def quiet_glyphs() -> Iterator[None]:
    """Matplotlib warns of each missing glyph by its number. Saving warns once, with the remedy."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@one_at_a_time
def _save(figure: Figure, target: Any, kind: str, **options: Any) -> None:
    fonts = choose_fonts(figure)
    if fonts.warning:
        warnings.warn(fonts.warning, ExplorerWarning, stacklevel=4)
    embedding: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": ""}
    options.setdefault("dpi", _full_dpi(figure) if kind == "png" else _PRINT_DPI)
    if kind in FORMATS:
        options["metadata"] = _metadata(figure, kind) | (options.get("metadata") or {})
    style = ["default", _STYLE] if isinstance(figure, PaperFigure) else []  # A user's own figure keeps its own.
    outlines = in_truetype(figure) if kind in ("pdf", "ps", "eps") else nullcontext()
    with matplotlib.style.context([*style, embedding]), quiet_glyphs(), outlines:
        Figure.savefig(figure, target, format=kind, **options)


def _metadata(figure: Figure, kind: str) -> dict[str, Any]:
    """Without a date, so that the same figure is the same file."""
    signatures, maker = list(getattr(figure, "signatures", ())), f"Segmentation Explorer {__version__}"
    caption, lines = getattr(figure, "caption", ""), "\n".join(signatures)
    fields: dict[str, dict[str, Any]] = {
        "pdf": {"Subject": caption, "Keywords": lines, "Creator": maker, "CreationDate": None},
        "svg": {"Description": caption, "Keywords": signatures, "Creator": maker, "Date": None},
        "png": {"Description": caption, "Signature": lines, "Software": maker},
    }
    return {name: value for name, value in fields[kind].items() if value or value is None}


def _full_dpi(figure: Figure) -> int:
    """Fine enough for print, and for every pixel of every picture to have one of its own."""
    needed = float(_PRINT_DPI)
    for axes in figure.axes:
        inches = axes.get_position().width * figure.get_figwidth()
        for image in axes.images:
            left, right, _, _ = image.get_extent()
            share = abs((axes.get_xlim()[1] - axes.get_xlim()[0]) / (right - left))
            needed = max(needed, image.get_size()[1] * share / inches + 1)
    return int(min(needed, (_MOST_PNG_PIXELS / (figure.get_figwidth() * figure.get_figheight())) ** 0.5))
