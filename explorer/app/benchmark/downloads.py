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

    tables = [button(label, f"scores.{kind}") for label, kind in ui.TABLE_FORMATS.items()]
    figures = [button(f"Curves, {kind.upper()}", f"curves.{kind}") for kind in ("pdf", "svg") if result._has_curves]
    has_images = asked.run.protocol._family.scores_each_image
    figures += [button(f"Grid, {kind.upper()}", f"grid.{kind}", format="grid") for kind in ("pdf", "png") if has_images]
    if not (names := "".join([*result.methods, *result._datasets, *map(str, asked.run.images)])).isascii():
        from explorer.plots.fonts import fonts_for

        figures += [html.p(warning, class_="notice")] if (warning := fonts_for(names).warning) else []
    details = [button("Per image, CSV", "per_image.csv", lambda: result.per_image)]
    details.append(button("Intervals, CSV", "intervals.csv", result.intervals))
    if len(asked.scored) > 1:
        details.append(button("Pairs, CSV", "pairs.csv", partial(result.compare, measure)))
    details.append(button("challengeR, CSV", "challenger.csv", format="challenger"))
    everything = [button("Offline report, HTML", "report.html"), button("Saved result, ZIP", "result.zip")]
    groups = (
        ("The table", "every method on every data set", tables),
        ("Figures", f"the grid shows the hardest images by {asked.measure.label}" if has_images else "", figures),
        ("Details", "at full precision", details),
        ("Everything", "to send, or to reopen without rescoring", everything),
    )
    return ui.export_cards(groups, str(render(result, Path("scores.tex"))))
