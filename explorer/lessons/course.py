"""The lessons in their order, and the HTML of a screen. `static/lesson.js` shows it, in the app and in the file."""

import json
from collections.abc import Mapping
from importlib import import_module

from explorer.lessons.scores import quoted
from explorer.lessons.screen import Control, Screen
from explorer.lessons.terms import glossary
from explorer.report import html

LESSONS = {
    "counts": "Counts",
    "tip": "Tip",
    "build": "Build S",
    "blind": "Blind spots",
    "points": "Points",
    "holes": "Holes",
    "size": "Size",
    "threshold": "Threshold",
    "sandbox": "Sandbox",
    "boundary": "Boundary",
    "ridge": "Ridge",
    "trust": "Trust",
}
NO_ANSWER = "0"
"""The answer of one who asks to be shown. Choices are numbered from 1."""


def screens_of(*lessons: str) -> dict[str, type[Screen]]:
    """By address: `counts`, `counts.2` and so on."""
    return {
        f"{lesson}.{number}" if number > 1 else lesson: screen
        for lesson in lessons
        for number, screen in enumerate(import_module(f"explorer.lessons.topics.{lesson}").SCREENS, 1)
    }


def frame(address: str, lessons: Mapping[str, str], search: str = "") -> html.Html:
    """All that stays as it is while the controls move. `search` is what stands for the search in one's own data."""
    lesson = address.partition(".")[0]
    screens = screens_of(lesson)
    screen = screens[address]
    numbered = {f"lesson={key}": f"{number} {label}" for number, (key, label) in enumerate(lessons.items(), 1)}
    parts = {f"lesson={key}": each.title for key, each in screens.items()}
    toolbar = html.div(
        html.tabs(parts, f"lesson={address}", "pills"),
        html.chip("Ask first", key="questions=", class_="asks", title="Hide each screen's scores until it is answered"),
        glossary(),
        html.chip("‹ Back", key="step=-1"),
        html.chip("Next ›", key="step=1", class_="primary"),
        class_="turns",
    )
    choices = (html.chip(choice, key=f"answer={number}") for number, choice in enumerate(screen.choices, 1))
    reveal = html.chip("Show me ", html.tag("kbd", "R"), key=f"answer={NO_ANSWER}", class_="quiet")
    again = html.chip("Ask again", key="answer=", class_="quiet again") if screen.choices else None
    onward = html.div(search, again, html.chip("Next ›", key="step=1", class_="primary onward"), class_="next")
    told = html.div(html.div(class_="conclusion", role="status"), onward, class_="told")
    asking = html.div(choices, reveal, class_="asking", role="group", aria_label="Your answer")
    controls = html.div(map(_control, screen.controls().values()), class_="controls")
    return html.join(
        html.tabs(numbered, f"lesson={lesson}", "lessons") if len(lessons) > 1 else None,
        toolbar,
        html.h1(screen.question, class_="question"),
        html.div(controls, html.div(class_="scene"), class_="board"),
        html.div(asking if screen.choices else None, told, class_="outcome"),
    )


def conclusion(screen: Screen) -> html.Html:
    """The takeaway, after a verdict on each answer, of which only the student's is shown."""
    right, takeaway, turned = screen.conclude()
    answer = f"the answer{'s here are' if len(right) > 1 else ' here is'} {quoted(right)}." if right else ""
    verdicts = [
        html.span(html.b("✓ ", quoted([choice]), " is right here.", class_="good"), " ", data_answer=number)
        if choice in right
        else html.span(html.b(f"You said {quoted([choice])}; ", answer, class_="bad"), " ", data_answer=number)
        for number, choice in enumerate(screen.choices, 1)
    ]
    turn = (html.b("You found where the claim turns.", class_="turn"), " ") if turned else None
    return html.p(
        verdicts, turn, html.span(takeaway.strip(), class_="why"), class_={"takeaway": True, "turned": turned}
    )


def _control(control: Control) -> html.Html:
    if control.kind == "buttons":
        pairs = zip(control.labels, control.values, strict=True)
        buttons = (html.chip(label, key=f"control={control.name}:{text}") for label, text in pairs)
        return html.div(html.span(control.label), buttons, class_="segments", role="group", aria_label=control.label)
    stops = json.dumps(list(zip(control.values, control.labels, strict=True)))
    slider = html.tag("input", type="range", name=control.name, max=len(control.values) - 1, data_stops=stops)
    # A place is dragged on the picture. Its slider shows only for those who reach it with the keyboard.
    return html.tag("label", html.span(control.label, ": ", html.tag("output")), slider, class_=control.kind)
