"""The app's views as one-line calls in a notebook."""

import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import panel as pn

from explorer.app import ui
from explorer.app.audit.page import Page as AuditPage
from explorer.app.learn.page import LESSONS, Page as LearnPage
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.datasets.layout import name_methods
from explorer.data.formats.decode import Source, is_path
from explorer.errors import InputError
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.pairs import as_source
from explorer.evaluation.single import score
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol


class View(pn.viewable.Viewer):
    """Builds its page afresh each time it is shown, as a Bokeh figure can be in only one output."""

    def __init__(self, build: Callable[[], Any]) -> None:
        super().__init__()
        _load_extension()
        self._build = build

    def __panel__(self) -> pn.Column:
        return ui.box("root", self._build())


def audit(
    pred: Source | Mapping[str, Source],
    gt: Source,
    image: Source | None = None,
    *,
    protocol: str | Protocol = "saliency",
    **options: Any,
) -> View:
    """The Audit view: why a prediction got its score.

    Parameters
    ----------
    pred : array, path or mapping
        A prediction as an array, a file or a folder; or a mapping from each method's name to one of those.
    gt : array or path
        The ground truth, as an array, a file or a folder.
    image : array or path, optional
        The photo, or a folder of photos, to show under the masks.
    protocol : str or Protocol, default "saliency"
        A protocol's name, signature or file, or the protocol itself.
    **options
        These override the protocol: ``measures``, ``average``, options for reading files (``foreground``, ``ignore``,
        ``logits``, ``scale``, ``resize``, ...) and those of the family's measures (``threshold``, ``tolerance``, ...).
        `Protocol.options` lists all that a protocol takes.

    Returns
    -------
    panel.viewable.Viewer
        It shows itself as the last line of a notebook's cell, and fits in any Panel layout.

    Examples
    --------
    >>> import explorer
    >>> gt = explorer.synthetic.horse()
    >>> view = explorer.audit({"Blurred": explorer.synthetic.blur(gt, 4)}, gt, threshold=0.4)
    >>> view  # doctest: +SKIP
    """
    protocol = get_protocol(protocol, **options)
    preds: dict[str, Any] = dict(
        pred if isinstance(pred, Mapping) else name_methods([pred]) if is_path(pred) else {"Prediction": pred}
    )
    if is_path(pred) and is_path(gt) and Path(pred).is_file() and Path(pred).stem == Path(gt).stem:
        preds = {Path(pred).absolute().parent.name: pred}  # The file's name is the image's, not the method's.
    if all(map(is_path, [gt, *preds.values()])) and (image is None or is_path(image)):
        datasets = open_inputs(gt, preds, images=image, protocol=protocol)
    else:
        score([*preds.values(), None][0], gt, protocol)  # type: ignore[arg-type]
        # Bad arrays have raised by now, where the call is.
        case = Case("image", as_source(gt), {name: as_source(each) for name, each in preds.items()}, as_source(image))
        datasets = [Dataset("Arrays", tuple(preds), (case,))]
    workspace = Workspace(Start(protocol, tuple(datasets)))
    workspace.open({})
    return View(lambda: AuditPage(workspace).layout)


def lesson(name: str = "counts") -> View:
    """One lesson of the Learn page.

    Parameters
    ----------
    name : str, default "counts"
        "counts", "tip", "build", "blind", "size", "threshold", "sandbox", "boundary" or "ridge". A number after a
        dot, as in "counts.2", opens the lesson at that scene.

    Returns
    -------
    panel.viewable.Viewer
        It shows itself as the last line of a notebook's cell, and fits in any Panel layout.

    Examples
    --------
    >>> import explorer
    >>> view = explorer.lesson("counts.2")
    >>> view  # doctest: +SKIP
    """
    if str(name).partition(".")[0] not in LESSONS:
        raise InputError(f"There is no lesson named {name!r}. Choose from: {', '.join(LESSONS)}.")

    def build() -> Any:
        workspace = Workspace(Start())
        workspace.open({}, page="learn", lesson=name)
        return LearnPage(workspace, only=name.partition(".")[0]).layout

    return View(build)


@cache
def _load_extension() -> None:
    """Put Panel's scripts in the notebook itself, so that the view needs no network."""
    if "ipykernel" in sys.modules:
        pn.extension(inline=True)
