"""Rows of captioned pictures, and the one that explains each test."""

from collections.abc import Callable, Sequence
from functools import cache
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

ALL_TESTS = TESTS | {
    "mm5": MetaTest(
        "MM5", "Human preference", "%", "Where two measures prefer different maps, the better one agrees with people."
    )
}


class Shot(NamedTuple):
    """An 8-bit photo, a mask or a map in [0, 1]. A `culprit` is what made the trial fail."""

    pixels: np.ndarray
    name: str
    value: str = ""
    culprit: bool = False
    key: str | None = None


def markup(content: str = "", on_key: Callable[[str], None] | None = None, **params: Any) -> Markup:
    return Markup(content, on_key, stylesheets=[static("meta.css")], **params)


def strip(shots: Sequence[Shot], across: int = 0, side: int = 260) -> html.Html:
    parts = []
    for shot in shots:
        url = data_url(shot.pixels if shot.pixels.ndim == 3 else grey(shot.pixels), side)
        caption = html.p(html.span(shot.name), html.b(shot.value), title=shot.name)
        parts.append(html.div(html.img(alt="", src=url), caption, class_={"culprit": shot.culprit}, key=shot.key))
    return html.div(parts, class_="shots", style=f"--across:{across or len(shots)}")


def explained(test: str, *more: Any) -> Any:
    """A test in a picture and a sentence."""
    about = ALL_TESTS[test]
    explanation = markup(_illustrations()[test] + html.p(about.meaning, class_="meaning"))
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
    gt, model = Shot(truth.mask, "GT"), Shot(soft, "A model")
    rows = {
        "mm1": [Shot(photo, "Photo"), model, Shot(photo * (soft > 0.5)[..., None], "The cut-out")],
        "mm2": [gt, model, Shot(gaussian(shape), "Should lose", culprit=True)],
        "mm3": [model, Shot(truth.mask, "Its own GT"), Shot(other.mask, "Should lose", culprit=True)],
        "mm4": [gt, *(Shot(each.mask, edit.split()[0].title()) for edit, each in edited(truth, 4).items())],
        "noise": [gt, model, Shot(noise((60, 80)) >= 0.5, "Should lose", culprit=True)],
        "mm5": [Shot(soft, "This one?"), gt, Shot(rough, "Or this one?")],
    }
    return {test: strip(shots) for test, shots in rows.items()}
