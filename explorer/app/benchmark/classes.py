"""The Classes tab."""

from typing import Any

from explorer.app import ui
from explorer.app.benchmark.answers import Question
from explorer.evaluation.results.slices import class_column
from explorer.evaluation.running.workers import Workers
from explorer.plots.charts import results
from explorer.report import html, sections

_MOST_CHARTED = 40


def classes(asked: Question, _: Workers) -> list[Any]:
    if not asked.own._has_classes:
        return [ui.box("card", html.empty("There are no classes", "Every map holds only background."))]
    table = asked.own.per_class
    measure = asked.measure if asked.measure.per_class else next(e for e in asked.run.entries if e.per_class)
    axis = f"{measure.label} {measure.arrow}"
    charted = table[table["name"].isin(table["name"].unique()[:_MOST_CHARTED])]
    chart = results.slope_chart(charted, "name", class_column(measure), asked.result.methods, axis, joined=False)
    aside = "n counts the images on which it is defined"
    return [
        ui.card("By class", axis, ui.bokeh(chart), asked.legend()),
        asked.card("Every class", aside, "classes", table, sections.class_table(asked.own)),
    ]
