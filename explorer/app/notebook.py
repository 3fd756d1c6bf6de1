"""The app's views as one-line calls in a notebook."""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import islice
from typing import Any

import panel as pn
from bokeh.models import UIElement
from panel.io.notebook import patch_inline_stylesheets

from explorer._environment import in_notebook
from explorer._files import PathLike
from explorer.app import ui
from explorer.app.audit.page import Page as AuditPage
from explorer.app.components import KernelCheck, Markup
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.data.formats.decode import Source
from explorer.errors import InputError
from explorer.evaluation.in_memory import OF_ARRAYS
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.opening import open_pair
from explorer.evaluation.single import score
from explorer.evaluation.suggest import suggest_protocol
from explorer.lessons.course import LESSONS
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol
from explorer.report import html


class _Output(pn.Column):
    """Inlines Panel's style sheets before its models join a document. After that, Bokeh walks all for each sheet."""

    def get_root(self, *arguments: Any, **options: Any) -> Any:
        root = super().get_root(*arguments, **options)
        for model in root.select({"type": UIElement}) if pn.config.inline else ():
            patch_inline_stylesheets(model)
        return root


class View(pn.viewable.Viewer):
    """Builds its page afresh each time it is shown, as a Bokeh figure can be in only one output."""

    def __init__(self, build: Callable[[], Any]) -> None:
        super().__init__()
        _load_extension()
        self._build = build

    def __panel__(self) -> pn.Column:
        checks = [KernelCheck(sizing_mode="stretch_width")] if ui.is_in_cell() else []
        return ui.box("root", *checks, self._build())

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return _Output(self.__panel__(), sizing_mode="stretch_width")._repr_mimebundle_(include, exclude)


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
        The ground truth, as an array, a file or a folder. With many arrays, as `evaluate` takes them, the view
        steps through them all.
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
    datasets = open_pair(pred, gt, image, protocol)
    if datasets[0].name == OF_ARRAYS:  # Bad arrays must raise here, where the call is.
        case = datasets[0].cases[0]
        for given in islice((each for each in case.preds.values() if each is not None), 1):
            score(given, case.gt, protocol, image=case.image)
    workspace = Workspace(Start(protocol, tuple(datasets)))
    workspace.open({})
    return View(lambda: AuditPage(workspace, alone=True).layout)


def lesson(name: str = "counts", *, root: PathLike | None = None, questions: bool = True) -> View:
    """One lesson of the Learn page.

    Parameters
    ----------
    name : str, default "counts"
        "counts", "tip", "build", "blind", "points", "holes", "size", "threshold", "sandbox", "boundary", "ridge" or
        "trust". A number after a dot, as in "counts.2", opens the lesson at that screen.
    root : path, optional
        A folder that holds gt/ and pred/<method>/, in which the lesson's button looks for an example of its effect.
        By default, the samples. What it finds opens in Audit, under the lesson.
    questions : bool, default True
        Whether a screen hides its scores until its question is answered.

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

    start = Start()
    if root is not None:
        protocol = suggest_protocol(root)
        start = Start(protocol, tuple(open_inputs(root, protocol=protocol)))

    def build() -> Any:
        from explorer.app.learn.page import Page as LearnPage

        workspace, remark = Workspace(start), Markup(margin=(0, 16))
        workspace.open({}, page="learn", lesson=name)
        page = LearnPage(workspace, only=name.partition(".")[0])
        page.questions = questions
        layout = ui.box("", page.layout, remark)

        def show_example(_: object) -> None:
            remark.show(html.info(workspace.remark))
            if workspace.remark and layout[-1] is remark:
                layout.append(AuditPage(workspace, alone=True).layout)

        workspace.param.watch(show_example, "remark")
        return layout

    return View(build)


@cache
def _load_extension() -> None:
    """Put Panel's scripts in the notebook itself, so that the view needs no network."""
    if in_notebook():
        pn.extension(inline=True)
