"""Rows of captioned pictures, and the one that explains each test."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from explorer._static import static
from explorer.app import ui
from explorer.app.components import Markup
from explorer.data.datasets.bundled import samples
from explorer.data.masks.photo import read_photo
from explorer.data.masks.prediction import read_prediction
from explorer.data.masks.truth import read_truth
from explorer.data.reading import Reading
from explorer.plots.pictures.thumbnails import data_url, grey
from explorer.report import html
from explorer.studies.meta.annotation import edited
from explorer.studies.meta.settings import TESTS, MetaTest
from explorer.synthetic.generic import gaussian, noise

_NOTHING = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='1' height='1'/%3E"
ALL_TESTS = TESTS | {
    "mm5": MetaTest(
        "MM5", "Human preference", "%", "Where two measures prefer different maps, the better one agrees with people."
    )
}


class Picture(NamedTuple):
    """An 8-bit photo, a mask or a map in [0, 1]. A `failing` one is what made the trial fail."""

    pixels: np.ndarray
    name: str
    value: str = ""
    failing: bool = False
    key: str | None = None


def markup(content: str = "", on_key: Callable[[str], None] | None = None, **params: Any) -> Markup:
    return Markup(content, on_key, stylesheets=[static("meta.css")], **params)


class Anchor:
    """A place to scroll back up to. A component of our own would not do: it is defined after the tab has loaded."""

    def __init__(self) -> None:
        self.layout, self._times = markup(styles={"position": "absolute"}), count()

    def reveal(self) -> None:
        self.layout.show(html.img(alt="", id=next(self._times), src=_NOTHING, onload=static("reveal.js")))


def strip(pictures: Sequence[Picture], across: int = 0, side: int = 260) -> html.Html:
    parts = []
    for picture in pictures:
        url = data_url(picture.pixels if picture.pixels.ndim == 3 else grey(picture.pixels), side)
        caption = html.p(html.span(picture.name), html.b(picture.value), title=picture.name)
        parts.append(html.div(html.img(alt="", src=url), caption, class_={"failing": picture.failing}, key=picture.key))
    return html.div(parts, class_="pictures", style=f"--across:{across or len(pictures)}")


def explained(test: str, *more: Any) -> Any:
    """A test in a picture and a sentence."""
    about = ALL_TESTS[test] if test in ALL_TESTS else TESTS[test]
    explanation = markup(_illustrations().get(test, html.Html()) + html.p(about.meaning, class_="meaning"))
    return tall(ui.card(about.title if test == "noise" else f"{about.label}: {about.title}", "", explanation, *more))


def tall(card: Any) -> Any:
    """The card, as tall as the others in its row."""
    card.styles = {"height": "100%"}
    return card


@cache
def _illustrations() -> dict[str, html.Html]:
    """Drawn from the generated samples, so that they are there before any data has been tested."""
    root, name, reading = samples(), "06_fish", Reading()
    truth, other = (read_truth(root / "gt" / f"{each}.png", reading)[0] for each in (name, "07_butterfly"))
    shape = truth.mask.shape
    photo = read_photo(root / "images" / f"{name}.jpg", shape, reading)
    soft, rough = (
        read_prediction(root / "pred" / method / f"{name}.png", shape, reading)[0] / 255
        for method in ("simulated-soft", "region-contrast")
    )
    gt, model = Picture(truth.mask, "GT"), Picture(soft, "A model")
    rows = {
        "mm1": [Picture(photo, "Photo"), model, Picture(photo * (soft > 0.5)[..., None], "The cut-out")],
        "mm2": [gt, model, Picture(gaussian(shape), "Should lose", failing=True)],
        "mm3": [model, Picture(truth.mask, "Its own GT"), Picture(other.mask, "Should lose", failing=True)],
        "mm4": [gt, *(Picture(each.mask, edit.split()[0].title()) for edit, each in edited(truth, 4).items())],
        "noise": [gt, model, Picture(noise((60, 80)) >= 0.5, "Should lose", failing=True)],
        "mm5": [Picture(soft, "This one?"), gt, Picture(rough, "Or this one?")],
    }
    return {test: strip(pictures) for test, pictures in rows.items()}
