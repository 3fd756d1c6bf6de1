"""Every refusal and notice that a page shows, in the app's own words.

The library's messages name command-line flags, and dropped files by their temporary paths. Here a flag becomes the
field of that name under Data, with a button if the message gives its value, and a path the one that was dropped.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from explorer._options import Choice, Kind
from explorer.app import ui
from explorer.app.data.drops import TEMPORARY
from explorer.data.notes import Notice
from explorer.protocols.protocol import named_protocols
from explorer.report import html

# The flags that are no protocol's option, with what stands for each.
_OTHER_FLAGS = {
    "gt": "“Ground truth”",
    "pred": "“Predictions”",
    "images": "“Photos”",
    "groups": "“Groups table”",
    "per_class": "the Classes tab",
    "plugin": "a plugin file",
    "max_megapixels": "the server's limit on pixels",
    "max_megavoxels": "the server's limit on voxels",
    "jobs": "fewer threads:",
    "save": "Benchmark, and save it under Export",
}
_WORD = r"'[^']*'|[^\s,;:]+(?:[,:][^\s,;:]+)*"
_FLAG = re.compile(
    r"`[^`]*`|"  # A command is quoted whole.
    r"(?:\b(?P<verb>[Pp]ass|[Dd]rop|as in|such as) )?(?<![^\s(])--"
    r"(?:set (?P<set>[a-z_]+)(?:=(?!\w)(?![-+'#]))?|(?P<flag>[a-z]+(?:-[a-z]+)*))"
    rf"(?P<rest>[ =](?P<value>{_WORD})(?: or (?P<other>[a-z-]+))?)?"
)
_LITERAL = re.compile(r"[-+#']?\d.*|'.*|.+[=,].+|cityscapes|bgr|ignore|synapse|none|ids")
_OF_WHAT_IS_SET = re.compile(r" (removes|may be wrong)")


class Remedy(NamedTuple):
    """An option, or "protocol", and its value as text. An empty value is the protocol's own."""

    option: str
    value: str

    @property
    def label(self) -> str:
        return f"Set {field_label(self.option)} to {self.value}" if self.value else f"Clear {field_label(self.option)}"


def field_label(option: str) -> str:
    return option.replace("_", " ").capitalize().replace(" gt", " GT")


def error(message: object) -> html.Html:
    return html.p(_with_buttons(message), class_="notice error", role="alert") if message else html.Html()


def notices(found: Sequence[Notice], *, most_open: int = 4) -> html.Html:
    return html.notices(found, most_open=most_open, written=_with_buttons)


def reworded(message: object) -> str:
    return read(str(message))[0]


def read(message: str) -> tuple[str, list[Remedy]]:
    """The message in the app's words, and the changes that it proposes."""
    remedies: list[Remedy] = []

    def in_fields(match: re.Match[str]) -> str:
        if match[0].startswith("`"):
            return match[0]
        text, proposed = _translated(match)
        remedies.extend(proposed)
        return text

    own_paths = TEMPORARY.sub(lambda match: "" if match[1] else "the dropped files", message)
    if not ui.is_in_cell():
        own_paths = own_paths.replace("`seg-explorer measures`", "“Measure reference”, under Choose,")
    return _FLAG.sub(in_fields, own_paths), list(dict.fromkeys(remedies))


def _translated(match: re.Match[str]) -> tuple[str, list[Remedy]]:
    verb, rest = match["verb"] or "", match["rest"] or ""
    name = (match["set"] or match["flag"]).replace("-", "_")
    if name == "no_stretch":
        name, values = "stretch", ["none"]
    elif name not in _kinds():
        words = _OTHER_FLAGS.get(name, f"“{field_label(name)}”") if match["flag"] else ""
        if not words:
            return match[0], []
        return f"{_in_place_of(verb, 'fill in')}{words}{rest}", []
    elif values := list(_values(name, match)):
        rest = rest[rest.rindex(values[-1]) + len(values[-1]) :].removeprefix("'")
    elif verb.lower() == "pass" and _accepts(name, "yes"):
        values = ["yes"]
    if ui.is_in_cell():  # A notebook's view has no drawer, but the call takes these arguments.
        written = " or ".join(f"{name}={value!r}" for value in values) or f"{name}="
        return f"{verb} {written}{rest}".lstrip(), []
    written = (
        " or ".join([f"“{field_label(name)}: {values[0]}”", *(f"“{each}”" for each in values[1:])]) if values else ""
    )
    text = _in_place_of(verb, "set") + (written or f"“{field_label(name)}”") + rest
    if verb.lower() == "drop":
        return text, [Remedy(name, "")]
    is_example = verb in ("as in", "such as") and name not in ("foreground", "scale", "tolerance")
    if is_example or _OF_WHAT_IS_SET.match(match.string, match.end() - len(rest)):
        return text, []
    return text, [Remedy(name, value) for value in values if name != "classes" or "=" not in value]


def _values(name: str, match: re.Match[str]) -> Iterator[str]:
    """The words after a flag that are its values, and not the rest of the sentence."""
    value = (match["value"] or "").rstrip(".)")
    is_assigned = (match["rest"] or "").startswith("=")
    is_free = not all(isinstance(kind, Choice) for kind in _kinds()[name])
    if is_assigned or _accepts(name, value) or (is_free and _LITERAL.fullmatch(value)):
        yield value.strip("'")
        if match["other"] and _accepts(name, match["other"]):
            yield match["other"]


def _accepts(name: str, word: str) -> bool:
    return any(isinstance(kind, Choice) and word in kind.values for kind in _kinds()[name])


def _in_place_of(verb: str, instead_of_pass: str) -> str:
    own = {"pass": instead_of_pass, "drop": "clear"}.get(verb.lower(), verb)
    return f"{own.capitalize() if verb.istitle() else own} " if verb else ""


@cache
def _kinds() -> dict[str, list[Kind]]:
    """Each field of the form, with its kind of value in each family."""
    protocols = list(named_protocols())
    kinds: dict[str, list[Kind]] = {"protocol": [Choice(*(each.name for each in protocols))]}
    for protocol in {each.family: each for each in protocols}.values():
        for spec in protocol._specs():
            if spec.key:
                kinds.setdefault(spec.name, []).append(spec.kind)
    return kinds


def button(remedy: Remedy, message: str, label: str = "") -> html.Html:
    """The page's `Remedies` reports it, whichever pane it is in."""
    return html.chip(label or remedy.label, key=":mend " + json.dumps([*remedy, message[:400]]), class_="remedy")


def _with_buttons(message: object) -> html.Html:
    text, remedies = read(str(message))
    return html.join(text, (html.join(" ", button(remedy, text)) for remedy in remedies))
