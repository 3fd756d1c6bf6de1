"""The Export tab."""

from functools import partial
from pathlib import Path
from typing import Any

from explorer.app import ui
from explorer.app.benchmark.answers import Question
from explorer.evaluation.running.workers import Workers
from explorer.report import html
from explorer.report.export import render


def downloads(asked: Question, _: Workers) -> list[Any]:
    result, measure = asked.result, asked.measure.name

    def button(label: str, name: str, what: Any = lambda: result, **options: Any) -> Any:
        return ui.download(label, name, lambda: render(what(), Path(name), measure=measure, **options), asked.workspace)

    tables = {"LaTeX": "tex", "Markdown": "md", "CSV": "csv", "Excel": "xlsx", "JSON": "json"}
    figures = [button(f"Curves, {kind.upper()}", f"curves.{kind}") for kind in ("pdf", "svg") if result._has_curves]
    has_images = asked.run.protocol._family.scores_each_image
    figures += [button(f"Grid, {kind.upper()}", f"grid.{kind}", format="grid") for kind in ("pdf", "png") if has_images]
    details = [
        button("Per image, CSV", "per_image.csv", lambda: result.per_image),
        button("Intervals, CSV", "intervals.csv", result.intervals),
        *[button("Pairs, CSV", "pairs.csv", partial(result.compare, measure))] * (len(asked.scored) > 1),
        button("challengeR, CSV", "challenger.csv", format="challenger"),
    ]
    groups = (
        (
            "The table",
            "every method on every data set",
            [button(label, f"scores.{kind}") for label, kind in tables.items()],
        ),
        ("Figures", f"the grid shows the hardest images by {asked.measure.label}" * has_images, figures),
        ("Details", "at full precision", details),
        (
            "Everything",
            "to send, or to reopen without rescoring",
            [button("Offline report, HTML", "report.html"), button("Saved result, ZIP", "result.zip")],
        ),
    )
    latex = f'<pre class="scroll"><code>{html.text(render(result, Path("scores.tex")))}</code></pre>'
    return [
        ui.box("halves", *(ui.card(title, aside, ui.box("row", *buttons)) for title, aside, buttons in groups)),
        ui.card("The table as LaTeX", "", latex),
    ]
