"""The sandbox. It needs live scoring, so the app builds it, and this screen stands for it in the file."""

from explorer import synthetic
from explorer.lessons import pictures
from explorer.lessons.drawing import MEASURES, SHAPES, verdict
from explorer.lessons.scores import scored, tiles
from explorer.lessons.screen import Conclusion, Screen
from explorer.report import html


class Sandbox(Screen):
    title = "Sandbox"
    question = "Paint, erase and spoil a prediction. Can you fool a measure?"

    def __init__(self) -> None:
        super().__init__()
        self._gt = SHAPES["Horse"]()
        legless = synthetic.paint(self._gt, [(145, 20), (145, 150)], 22, erase=True)
        self._pred = 0.45 * synthetic.paint(legless, [(70, 170), (120, 185)], 8)
        self._scores = scored(self._pred, self._gt, MEASURES)

    def view(self) -> html.Html:
        how = html.div(
            html.p("This is a picture of the sandbox. Scoring what you paint takes the app, which needs Python."),
            html.p("In a copy of Segmentation Explorer's source, make a virtual environment, and run:"),
            html.listing("pip install .\nseg-explorer"),
            html.p("Then open Learn, and Sandbox."),
        )
        picture = html.div(pictures.plate(pictures.outcomes(self._pred, self._gt)), pictures.OUTCOMES)
        return html.div(picture, how, class_="halves") + tiles(self._scores)

    def conclude(self) -> Conclusion:
        return Conclusion([], verdict(self._scores))


SCREENS = (Sandbox,)
