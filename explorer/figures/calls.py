"""The figures that users call for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from explorer._files import user_path, write_atomically
from explorer.data.formats.decode import PathLike, Source
from explorer.errors import InputError
from explorer.evaluation.opening import open_pair
from explorer.evaluation.single import warn_of
from explorer.figures import compose
from explorer.figures.scene import Scene, View, read_scenes, sorted_options
from explorer.plots import paper
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol

Predictions = Source | Mapping[str, Source]


@dataclass(frozen=True)
class Drawing:
    """What one panel drew. On a figure of its own, it shows itself as the last line of a notebook's cell.

    Attributes
    ----------
    axes : matplotlib.axes.Axes
        The panel, with its artists.
    values : ndarray, pandas.DataFrame or evidence
        What it shows, such as the loss map or the scores along the sweep.
    caption : str
        A caption to copy, which ends in the signature.
    signature : str
        How the scores were computed.

    Examples
    --------
    >>> import explorer
    >>> gt = explorer.synthetic.horse()
    >>> drawing = explorer.figures.errors(explorer.synthetic.blur(gt, 4), gt)
    >>> drawing.axes.get_title(), drawing.values.shape == gt.shape
    ('Error map', True)
    """

    axes: Axes
    values: Any = field(repr=False)
    caption: str
    signature: str

    @property
    def figure(self) -> Figure:
        """The figure that holds the panel."""
        return self.axes.figure.figure

    def _repr_png_(self) -> Any:
        # pyplot shows the user's own figure by itself.
        return self.figure._repr_png_() if isinstance(self.figure, paper.PaperFigure) else None


def audit(
    pred: Predictions,
    gt: Source,
    image: Source | None = None,
    panels: Sequence[str] | str | None = None,
    *,
    protocol: str | Protocol = "saliency",
    name: str | None = None,
    width: float | str | None = None,
    columns: int | None = None,
    **options: Any,
) -> Figure:
    """Audit's panels for one image, as a figure for a paper.

    Parameters
    ----------
    pred : array, path or mapping
        A prediction as an array, a file or a folder; or a mapping from each method's name to one of those.
    gt : array or path
        The ground truth, as an array, a file or a folder.
    image : array or path, optional
        The photo or scan, or a folder of them, to show under the masks.
    panels : sequence of str, optional
        Their names, in order. For grey maps the default is overlay, errors, loss, split and sweep. A variant follows
        a colon, as in "loss:mae" or "errors:coronal". The manual's page on figures lists every kind of data's.
    protocol : str or Protocol, default "saliency"
        A protocol's name, signature or file, or the protocol itself. It decides the kind of data.
    name : str, optional
        Which image of the folders to draw.
    width : "column", "page" or float, optional
        The figure's width: 3.25 inches, 6.875, or as many as given. By default, a column for one or two panels.
    columns : int, optional
        How many panels a row has. By default, as many as stay legible.
    **options
        Overrides of the protocol, as for `explorer.score`, and what Audit's controls set:

        - ``zoom``: (top, bottom, left, right) in pixels, or "whole". ``region``: such a box, to sum a loss map in.
        - ``threshold``, ``tolerance``, ``opacity``: as on the sliders.
        - ``measure``: whose loss map to draw. By default, the protocol's first.
        - ``style``: the overlay's "fill", "contour" or "map".
        - ``error_map``: "absolute", "signed", "weighted" or "alignment".
        - ``label``: one class, by number or name, or "all". ``hidden``: the labels to leave clear.
        - ``confused``: (true, predicted), to show one cell of the confusion matrix.
        - ``plane``, ``slice``: "axial", "coronal" or "sagittal", and an index. By default, the worst axial slice.
        - ``window``: a scan's (level, width).
        - ``target``: one pair of language-guided masks, by its place.

    Returns
    -------
    matplotlib.figure.Figure
        It shows itself in a notebook, and has a ``caption`` to copy. Its ``savefig`` keeps text as text, and puts the
        caption and the signature in the file's metadata.

    Examples
    --------
    >>> import explorer
    >>> gt = explorer.synthetic.horse()
    >>> figure = explorer.figures.audit(explorer.synthetic.blur(gt, 4), gt, panels=["overlay", "loss"])
    >>> len(figure.axes), float(figure.get_figwidth())
    (2, 3.25)
    """
    scenes = _scenes(pred, gt, image, protocol, name, options)
    return compose.compose(*compose.arranged(scenes, panels, width, columns))[0]


def panel(
    kind: str,
    pred: Predictions,
    gt: Source,
    image: Source | None = None,
    *,
    ax: Axes | None = None,
    protocol: str | Protocol = "saliency",
    name: str | None = None,
    **options: Any,
) -> Drawing:
    """Any one of Audit's panels, for any kind of data.

    Parameters
    ----------
    kind : str
        The panel's name, as in `audit`.
    pred, gt, image : array or path
        The prediction, the ground truth and the photo, as in `audit`.
    ax : matplotlib.axes.Axes, optional
        Where to draw, in that figure's type. By default, a new figure a column wide.
    protocol, name, **options
        As in `audit`.

    Returns
    -------
    Drawing

    Examples
    --------
    >>> import explorer
    >>> gt = [[0, 1, 1], [0, 2, 2]]
    >>> drawing = explorer.figures.panel("confusion", [[0, 1, 2], [0, 2, 2]], gt, protocol="semantic")
    >>> int(drawing.values.loc["class 1", "class 2"])
    1
    """
    if ax is not None and not isinstance(ax, Axes):
        raise InputError(f"ax is a {type(ax).__name__}. Give one Matplotlib Axes, such as axes[0].")
    scenes = _scenes(pred, gt, image, protocol, name, options)
    cell = compose.cell_of(kind, scenes[0])
    if len(scenes) > 1 and cell.panel != "difference":
        raise InputError("One panel shows one method. Give one prediction, or draw several with figures.audit.")
    if ax is None:
        figure, (drawn,) = compose.compose([[cell]], paper.COLUMN)
        ax = figure.axes[0]
    else:
        drawn = compose.draw(ax, cell)
    return Drawing(ax, drawn.values, compose.caption_of([cell], [drawn.caption]), cell.scene.protocol.signature)


def overlay(
    pred: Source, gt: Source, image: Source | None = None, *, ax: Axes | None = None, **options: Any
) -> Drawing:
    """The prediction over the photo, with the ground truth outlined.

    Parameters
    ----------
    pred, gt, image : array or path
        The prediction, the ground truth and the photo, as in `audit`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure a column wide.
    **options
        As in `audit`, such as ``style``, ``opacity`` and ``zoom``.

    Returns
    -------
    Drawing
        Its values are the map as it is scored.

    Examples
    --------
    >>> import explorer
    >>> gt = explorer.synthetic.horse()
    >>> pred = explorer.synthetic.blur(gt, 4)
    >>> explorer.figures.overlay(pred, gt, style="contour").axes.get_title()
    'Overlay'
    """
    return panel("overlay", pred, gt, image, ax=ax, **options)


def errors(pred: Source, gt: Source, image: Source | None = None, *, ax: Axes | None = None, **options: Any) -> Drawing:
    """A grey map's error at each pixel. For other kinds of data, what is right and what is wrong.

    Parameters
    ----------
    pred, gt, image : array or path
        The prediction, the ground truth and the photo, as in `audit`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure a column wide.
    **options
        As in `audit`, such as ``error_map``, ``protocol`` and ``zoom``.

    Returns
    -------
    Drawing
        Its values are the error map.

    Examples
    --------
    >>> import explorer
    >>> gt = explorer.synthetic.horse()
    >>> pred = explorer.synthetic.blur(gt, 4)
    >>> bool(explorer.figures.errors(pred, gt, error_map="signed").values.min() < 0)
    True
    """
    return panel("errors", pred, gt, image, ax=ax, **options)


def loss(pred: Source, gt: Source, image: Source | None = None, *, ax: Axes | None = None, **options: Any) -> Drawing:
    """Where a measure's points went.

    Parameters
    ----------
    pred, gt, image : array or path
        The prediction, the ground truth and the photo, as in `audit`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure a column wide.
    **options
        As in `audit`, such as ``measure``, ``label`` and ``zoom``.

    Returns
    -------
    Drawing
        Its values are the loss map, whose pixels sum to the points lost; of a volume, the slice in view.

    Examples
    --------
    >>> import explorer
    >>> gt = explorer.synthetic.horse()
    >>> pred = explorer.synthetic.blur(gt, 4)
    >>> lost = explorer.figures.loss(pred, gt, measure="mae").values.sum()
    >>> bool(abs(lost - explorer.score(pred, gt)["mae"]) < 1e-9)
    True
    """
    return panel("loss", pred, gt, image, ax=ax, **options)


def difference(
    preds: Mapping[str, Source], gt: Source, image: Source | None = None, *, ax: Axes | None = None, **options: Any
) -> Drawing:
    """Where one method gained on another.

    Parameters
    ----------
    preds : mapping
        Two methods' names, each with its prediction.
    gt, image : array or path
        The ground truth and the photo, as in `audit`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure a column wide.
    **options
        As in `audit`, such as ``measure``, ``label`` and ``zoom``.

    Returns
    -------
    Drawing
        Its values sum to the first method's lead.

    Examples
    --------
    >>> import explorer
    >>> gt = explorer.synthetic.horse()
    >>> pred = explorer.synthetic.blur(gt, 4)
    >>> bool(explorer.figures.difference({"Exact": gt, "Blurred": pred}, gt).values.sum() > 0)
    True
    """
    return panel("difference", preds, gt, image, ax=ax, **options)


def split(pred: Source, gt: Source, image: Source | None = None, *, ax: Axes | None = None, **options: Any) -> Drawing:
    """The S-measure's four blocks, each with its score and its weight.

    Parameters
    ----------
    pred, gt, image : array or path
        The prediction, the ground truth and the photo, as in `audit`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure a column wide.
    **options
        As in `audit`, such as ``weighting``, ``alpha`` and ``zoom``.

    Returns
    -------
    Drawing
        Its values are the `explorer.metrics.StructureEvidence`.

    Examples
    --------
    >>> import explorer
    >>> gt = explorer.synthetic.horse()
    >>> pred = explorer.synthetic.blur(gt, 4)
    >>> len(explorer.figures.split(pred, gt).values.blocks)
    4
    """
    return panel("split", pred, gt, image, ax=ax, **options)


def sweep(pred: Source, gt: Source, image: Source | None = None, *, ax: Axes | None = None, **options: Any) -> Drawing:
    """The scores at each threshold, with the one in use marked.

    Parameters
    ----------
    pred, gt, image : array or path
        The prediction, the ground truth and the photo, as in `audit`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure a column wide.
    **options
        As in `audit`, such as ``threshold`` and ``thresholds``.

    Returns
    -------
    Drawing
        Its values are a table with a row for each threshold.

    Examples
    --------
    >>> import explorer
    >>> gt = explorer.synthetic.horse()
    >>> pred = explorer.synthetic.blur(gt, 4)
    >>> len(explorer.figures.sweep(pred, gt, threshold=0.3).values)
    256
    """
    return panel("sweep", pred, gt, image, ax=ax, **options)


def save(figure: Figure | Drawing, path: PathLike) -> Path:
    """Write a figure atomically, with text as text and the signatures of its panels in the metadata.

    It is for a figure of your own, on which panels were drawn with ``ax=``. Ours do the same in their ``savefig``.

    Parameters
    ----------
    figure : matplotlib.figure.Figure or Drawing
        What to write.
    path : str or Path
        A file that ends in ``.pdf``, ``.svg`` or ``.png``.

    Returns
    -------
    Path
        The file that was written.

    Examples
    --------
    >>> import tempfile
    >>> import explorer
    >>> gt = explorer.synthetic.horse()
    >>> drawing = explorer.figures.split(explorer.synthetic.blur(gt, 4), gt)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     "stretch:minmax" in explorer.figures.save(drawing, f"{folder}/split.svg").read_text(encoding="utf-8")
    True
    """
    return write_atomically(path, paper.to_bytes(figure.figure, paper.format_of(user_path(path))))


def _scenes(
    pred: Predictions, gt: Source, image: Source | None, protocol: str | Protocol, name: str | None, options: dict
) -> list[Scene]:
    protocol, view = sorted_options(get_protocol(protocol), options)
    dataset = open_pair(pred, gt, image, protocol)[0]
    scenes, notices = read_scenes(dataset, name, dataset.methods, protocol, View(**view))
    warn_of(notices)
    return scenes
