"""The report card as one HTML file, which needs no network and runs no script."""

import base64

from explorer._static import static
from explorer._version import __version__
from explorer.figures.exhibits import exhibit_figure
from explorer.plots import paper
from explorer.report import html
from explorer.report.card import method, opening
from explorer.report.card.contents import Contents
from explorer.report.exhibits import examples_html, grid_html
from explorer.studies.lab.exhibits import Exhibit, Grid
from explorer.studies.lab.study import Study

_PIXELS_AN_INCH = 145
_EXAMPLES = {
    "meta": ("Its worst trial in each test", "The other measures' worst trials"),
    "response": ("The same counts, in different places", "Each error at each severity"),
    "properties": ("Its counterexamples", "The other measures' counterexamples"),
    "agreement": ("Twins that it tells apart", "Twins that the other measures tell apart"),
    "cost": ("", "The slowest pair"),
}


def card_html(card: Contents, *, framed: bool = False) -> str:
    """In a frame, links would lead to the page around it unless they are given a base."""
    styles = html.Html("".join(map(static, ("tokens.css", "markup.css", "report.css", "examples.css", "card.css"))))
    head = [
        html.tag("meta", charset="utf-8"),
        html.tag("meta", name="viewport", content="width=device-width"),
        html.Html('<base href="about:srcdoc">') if framed else None,
        html.tag("link", rel="icon", href="data:,"),
        html.tag("title", card.title),
        html.tag("style", styles),
    ]
    parts = {kind: study.question for kind, study in card.studies.items()} | {"method": method.TITLE}
    links = html.tag("nav", (html.a(title, href=f"#{part}") for part, title in parts.items()))
    body = [
        html.h1(card.title),
        html.tag("section", opening_html(card)),
        links,
        (_section(card, study) for study in card.studies.values()),
        html.tag("section", html.h2(method.TITLE), map(_definitions, method.definitions(card).items()), id="method"),
        html.hint(f"Made with Segmentation Explorer {__version__}."),
    ]
    return f"<!DOCTYPE html>\n{html.tag('html', html.tag('head', head), html.tag('body', body), lang='en')}\n"


def opening_html(card: Contents) -> html.Html:
    def findings(measure: str) -> html.Html:
        found = opening.findings(card.studies, measure).items()
        entries = ((html.tag("dt", heading), html.tag("dd", map(html.p, texts))) for heading, texts in found)
        return html.tag("dl", entries, class_="verdicts")

    others = (
        html.tag("details", html.tag("summary", opening.headline(card.studies, name)), findings(name))
        for name in card.measures
        if name != card.subject
    )
    lead = html.lead(opening.headline(card.studies, card.subject))
    top = html.div(lead, html.p(card.scope, class_="muted"))
    return html.join(top, findings(card.subject), html.div(others, class_="others"), html.notices(card.notices))


def _definitions(group: tuple[str, dict[str, str]]) -> html.Html:
    heading, terms = group
    entries = ((html.tag("dt", term), html.tag("dd", text)) for term, text in terms.items())
    return html.div(html.h3(heading), html.tag("dl", entries, class_="verdicts terms"))


def _section(card: Contents, study: Study) -> html.Html:
    parts = [_exhibit(each, study.signature) for dataset in study._datasets for each in study._exhibits(dataset)]
    (own, rest), (shown, folded) = card.examples(study), _EXAMPLES[study.kind]
    if own:
        parts.append(html.div(html.h3(shown), examples_html(enumerate(own), study.measures, keys=False)))
    if rest:
        pictures = examples_html(enumerate(rest), study.measures, keys=False)
        parts.append(html.tag("details", html.tag("summary", folded), pictures))
    return html.tag("section", html.h2(study.question), parts, html.signature(study.signature), id=study.kind)


def _exhibit(exhibit: Exhibit, signature: str) -> html.Html:
    if isinstance(exhibit, Grid):
        return html.div(html.h3(exhibit.title), grid_html(exhibit))
    figure = exhibit_figure(exhibit, signature)
    source = "data:image/svg+xml;base64," + base64.b64encode(paper.to_bytes(figure, "svg")).decode()
    width = round(_PIXELS_AN_INCH * figure.get_figwidth())
    picture = html.img(alt=exhibit.title, src=source, style=f"width:{width}px;min-width:{2 * width // 3}px")
    return html.div(html.h3(exhibit.title), html.div(picture, class_="plot"), html.hint(exhibit.caption, spaced=True))
