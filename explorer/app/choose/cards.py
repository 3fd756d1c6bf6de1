"""The HTML of a fingerprint and of the advice on it."""

from explorer.app.messages import reworded
from explorer.report import html
from explorer.studies.advice.advice import Advice
from explorer.studies.advice.questions import QUESTIONS
from explorer.studies.advice.rule import BASES, Rule


def questions_html(advice: Advice) -> html.Html:
    """A choice reports `name=answer`."""
    asked = [key for key in advice._values if QUESTIONS[key].choices and key != "category"]
    findings = advice._measured.findings
    sections = {
        "": ["category"],
        "Only you can tell" if findings else "About your problem": [key for key in asked if key not in findings],
        "Measured on the data": [key for key in asked if key in findings],
    }
    parts = [
        (html.h3(title) if title else None, [_question(advice, key) for key in keys])
        for title, keys in sections.items()
        if keys
    ]
    return html.div(parts, class_="questions")


def _question(advice: Advice, key: str) -> html.Html:
    question, value, finding = QUESTIONS[key], advice._values[key], advice._measured.findings.get(key)
    assumed = advice._origin(key) == "assumed"
    buttons = (
        html.chip(label, key=f"{key}={word}", pressed=word == value, class_={"assumed": assumed and word == value})
        for word, label in question.choices.items()
    )
    reason = html.hint(finding.evidence, " You overruled this." if finding.value != value else "") if finding else None
    return html.div(html.div(question.text, reason), html.div(buttons, class_="options"), class_="asked")


def rules_html(advice: Advice) -> html.Html:
    """A link reports `lesson=key` or `page=name`."""
    return html.join(_rule(advice, rule) for rule in advice._ordered)


def _rule(advice: Advice, rule: Rule) -> html.Html:
    names = html.code(", ".join(rule.adds.split())) if rule.adds else None
    parts = [html.h3(advice._title(rule), names), html.p(rule.why)]
    if pitfalls := advice._pitfalls(rule):
        parts.append(html.p(html.b("Watch out."), " ", reworded(" ".join(pitfalls)), class_="muted"))
    footer = [html.span(BASES[rule.basis], title=f"Applies because {advice._because(rule)}")]
    if rule.lesson:
        footer.append(html.a("See it in a lesson", key=f"lesson={rule.lesson}", role="link"))
    if rule.warns and advice._values["category"] == "saliency":
        footer.append(html.a("Run a meta-measure study", key="page=meta", role="link"))
    classes = {"rule": True, "notice": rule.warns, "measure": rule.adds}
    return html.div(parts, html.hint(html.join(footer, between=" · ")), class_=classes)
