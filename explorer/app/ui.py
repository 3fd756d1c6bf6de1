"""Layouts and widgets in the app's style, so that every page looks and behaves alike."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import panel as pn
import param

from explorer._environment import in_notebook
from explorer._static import static
from explorer.app.components import Dock, Markup
from explorer.errors import ExplorerError
from explorer.report import html

TABLE_FORMATS = {"LaTeX": "tex", "Markdown": "md", "CSV": "csv", "Excel": "xlsx", "JSON": "json"}
_GRIDS = {"halves", "thirds", "quarters", "panels", "details"}
WIDGET: dict[str, Any] = {"margin": 0, "stylesheets": [static("widgets.css")]}


def box(kind: str, *children: Any, **params: Any) -> pn.Column:
    """A container with some of layout.css's classes. Text and HTML among the children get a pane."""
    sheets = [static("layout.css"), *([static("tokens.css")] if "root" in kind else [])]
    parts = [Markup(child) if isinstance(child, str) else child for child in children]
    options = {"margin": 0, "sizing_mode": "stretch_width"} | params
    column = pn.Column(*parts, css_classes=kind.split(), stylesheets=sheets, **options)
    if set(kind.split()) & _GRIDS:  # The rule that makes it a grid would override the one that hides it.

        def follow(*_: object) -> None:
            column.css_classes = kind.split() if column.visible else []

        column.param.watch(follow, "visible")
        follow()
    return column


def card(title: str, aside: str, *children: Any, kind: str = "") -> pn.Column:
    return box(f"card {kind}", html.heading(title, aside), *children)


def bokeh(model: Any, sizing_mode: str = "stretch_width") -> pn.pane.Bokeh:
    return pn.pane.Bokeh(model, margin=0, sizing_mode=sizing_mode)


def well(plot: Any) -> pn.Column:
    """The dark frame of an image panel."""
    return box("well", bokeh(plot))


def docked(*controls: Any) -> pn.Column:
    """Controls in a card that the whole page follows. They float into view when the card is not."""
    return box("dock-place", box("docks", *controls), Dock())


def button(label: str, action: Callable[[], Any], *, primary: bool = False, **params: Any) -> pn.widgets.Button:
    colour = "primary" if primary else "default"
    return pn.widgets.Button(label=label, color=colour, on_click=lambda _: action(), **WIDGET | params)


def widget(
    kind: type, owner: param.Parameterized, name: str, label: str = "", *, drags: bool = True, **params: Any
) -> Any:
    """A widget that shows and sets one parameter. Without `drags`, a slider sets it only on release."""
    made = kind(label=label, value=getattr(owner, name), **WIDGET | params)
    made.param.watch(lambda event: setattr(owner, name, event.new), "value" if drags else "value_throttled")
    owner.param.watch(lambda event: setattr(made, "value", getattr(owner, name)), name)
    return made


def select(owner: param.Parameterized, name: str, options: Sequence | Mapping, label: str = "", **params: Any) -> Any:
    return widget(pn.widgets.Select, owner, name, label, options=_options(options), **params)


def segments(owner: param.Parameterized, name: str, options: Sequence | Mapping | None = None) -> Any:
    spec = owner.param[name]
    options = (spec.names or spec.objects) if options is None else options
    return widget(pn.widgets.RadioButtonGroup, owner, name, options=_options(options), css_classes=["segments"])


def slider(owner: param.Parameterized, name: str, label: str, **params: Any) -> Any:
    spec = owner.param[name]
    kind = pn.widgets.IntSlider if isinstance(spec, param.Integer) else pn.widgets.FloatSlider
    start, end = spec.get_soft_bounds()
    bounds = {"start": start, "end": end, "step": spec.step or 1, "css_classes": ["grow"]}
    return widget(kind, owner, name, label, **bounds | params)


def field(owner: param.Parameterized, name: str, label: str, placeholder: str = "", **params: Any) -> Any:
    return widget(pn.widgets.TextInput, owner, name, label, placeholder=placeholder, **params)


def download(label: str, filename: str, content: Callable[[], str | bytes], workspace: Any) -> pn.widgets.FileDownload:
    """A button that makes its file when pressed. A refusal goes to the workspace's `problem`."""

    def make() -> io.BytesIO | None:
        try:
            made = content()
        except ExplorerError as error:
            workspace.problem = str(error)
            return None
        return io.BytesIO(made.encode() if isinstance(made, str) else made)

    return _Download(label=label, filename=filename, callback=make, **WIDGET)


def export_cards(groups: Sequence[tuple[str, str, list[Any]]], latex: str) -> list[Any]:
    """An Export tab, from each group's title, aside and buttons."""
    cards = (card(title, aside, box("row", *buttons)) for title, aside, buttons in groups)
    return [box("halves", *cards), card("The table as LaTeX", "", html.listing(latex))]


class _Download(pn.widgets.FileDownload):
    def _sync_data(self, content: io.BytesIO | None) -> None:
        if content is not None:  # Panel has no way for a callback to decline.
            super()._sync_data(content)


class _ChangingSelect(pn.widgets.Select):
    def _process_property_change(self, props: dict[str, Any]) -> dict[str, Any]:
        try:
            return super()._process_property_change(props)
        except ValueError:  # The option went while the user's choice of it was on its way.
            self.param.trigger("value")
            return {}


class Choice:
    """A drop-down whose options change. It reports only the user's choices, and hides without a choice to make.

    Names often differ only at their ends, so it fits the longest, up to `widest` pixels.
    """

    def __init__(self, on_choice: Callable[[Any], None], widest: int = 240, **params: Any) -> None:
        size = {"width": None, "styles": {"min-width": "125px", "max-width": f"{widest}px"}}
        self.widget, self._showing = _ChangingSelect(**WIDGET | size | params), False
        self.widget.param.watch(lambda event: None if self._showing else on_choice(event.new), "value")

    def show(self, options: Sequence | Mapping, value: Any) -> None:
        self._showing = True
        if self.widget.options != _options(options):
            self.widget.param.update(options=_options(options), value=value)
        self.widget.param.update(value=value, visible=len(options) > 1)
        self._showing = False


def _options(options: Sequence | Mapping) -> list | dict:
    return dict(options) if isinstance(options, Mapping) else list(options)


@contextmanager
def batched(*views: Any) -> Iterator[None]:
    """Send all changes in one message. A notebook does not send changes to Bokeh models by itself."""
    with pn.io.hold():
        yield
    if not is_served():
        pn.io.push_notebook(*views)


def append_later(layout: pn.Column, *below_the_fold: Any) -> None:
    """Add parts once the page has loaded, so that its top is painted sooner."""
    if is_served() and not pn.state.loaded:
        pn.state.onload(lambda: layout.extend(below_the_fold))
    else:
        layout.extend(below_the_fold)


def is_served() -> bool:
    return pn.state.curdoc is not None and pn.state.curdoc.session_context is not None


def is_in_cell() -> bool:
    """A notebook can also start a server, whose pages are the whole app's."""
    return in_notebook() and not is_served()
