"""The course as one file. It holds every state of every screen, so the browser computes no score."""

import base64
import gzip
import json
import re

from explorer._static import static
from explorer._version import __version__
from explorer.evaluation.running.workers import Workers
from explorer.lessons.course import LESSONS, conclusion, frame, screens_of
from explorer.lessons.screen import Screen
from explorer.report import html

_PICTURE = re.compile(r'data:image/png;base64,[^"]+')


def course_html(workers: Workers) -> str:
    screens = screens_of(*LESSONS)
    workers.expect(len(screens))
    packed = []
    for address, screen in screens.items():
        packed.append(html.tag("script", _packed(address, screen), type="text/plain", data_screen=address))
        workers.advance(1)
    page = html.Html(static("lessons.html")).format(
        version=__version__,
        styles=html.Html("".join(map(static, ("tokens.css", "markup.css", "lesson.css")))),
        screens=html.join(packed, between="\n"),
        script=html.Html(static("lesson.js") + static("lessons.js")),
    )
    return str(page)


def _packed(address: str, screen: type[Screen]) -> str:
    """Gzipped JSON. A picture is stored once, and the states name it by its number."""
    pictures: dict[str, int] = {}

    def numbered(view: str) -> str:
        return _PICTURE.sub(lambda found: f"picture:{pictures.setdefault(found[0], len(pictures))}", str(view))

    states = {",".join(each.texts.values()): [numbered(each.view()), conclusion(each)] for each in screen.every_state()}
    search = html.hint(f"The app can also {screen.search.aim} in your own data.") if screen.search else ""
    content = {
        "frame": frame(address, LESSONS, search),
        "defaults": screen().texts,
        "states": states,
        "pictures": list(pictures),
    }
    return base64.b64encode(gzip.compress(json.dumps(content).encode(), 6, mtime=0)).decode()
