"""What is promised to users: public names with their arguments, and commands with their options.

`api.txt` may gain lines, and never lose one. When a function gains an argument, its old line stays beside the
new one. `python -m tests.test_api` adds what is missing.
"""

import inspect
import re
from pathlib import Path

import pytest
import typer

import explorer
from explorer.cli import app
from explorer.protocols.protocol import named_protocols

PINNED = Path(__file__).with_name("api.txt")


def arguments(function):
    """Their names, with * before the keyword-only ones."""
    every = inspect.signature(function).parameters.values()
    names = ["**" * (each.kind is each.VAR_KEYWORD) + each.name for each in every if each.name[0] != "_"]
    first = next((place for place, each in enumerate(every) if each.kind is each.KEYWORD_ONLY), None)
    return ", ".join(names if first is None else [*names[:first], "*", *names[first:]])


def promises():
    for module in (explorer, explorer.metrics, explorer.synthetic, explorer.figures):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield f"{path}({arguments(value)})" if inspect.isfunction(value) else path
            own = {**vars(value), **getattr(value, "__annotations__", {})} if inspect.isclass(value) else {}
            if members := sorted(each for each in own if each[0] != "_"):
                yield f"{path}: {' '.join(members)}"
    for name, command in typer.main.get_command(app).commands.items():
        flags = (flag for each in command.params for flag in each.opts if flag[0] == "-")
        yield f"seg-explorer {name}: {' '.join(flags)}"
    for protocol in named_protocols():
        yield f"protocol {protocol.signature}: {' '.join(protocol.options)}"
    for family in dict.fromkeys(each.family for each in named_protocols()):
        names = (each.name for each in explorer.metrics.measures(family) if each.builtin)
        yield f"measures of {family}: {' '.join(names)}"


def parsed(line):
    """A line's subject, the arguments that may be passed by position, and every name that it promises."""
    if call := re.fullmatch(r"([\w.]+)\((.*)\)", line):
        names = list(filter(None, call[2].split(", ")))
        by_position = names[: names.index("*")] if "*" in names else [each for each in names if each[0] != "*"]
        return f"{call[1]}()", by_position, set(names) - {"*"}
    subject, colon, names = line.partition(": ")
    return subject + colon, [], set(names.split())


def broken(pinned, today):
    offered = {subject: rest for subject, *rest in map(parsed, today)}

    def is_kept(subject, by_position, names):
        return (
            subject in offered
            and offered[subject][0][: len(by_position)] == by_position
            and names <= offered[subject][1]
        )

    return [line for line in pinned if not is_kept(*parsed(line))]


def unpinned():
    pinned = set(PINNED.read_text("utf-8").splitlines())
    return [line for line in promises() if line not in pinned]


def test_every_pinned_promise_is_kept():
    assert broken(PINNED.read_text("utf-8").splitlines(), promises()) == []


def test_all_that_is_public_is_pinned():
    assert unpinned() == []


@pytest.mark.parametrize(
    ("today", "is_kept"),
    [
        ("f(a, b, c, *, d, e)", True),
        ("f(b, a, *, d)", False),
        ("f(a, *, b, d)", False),
        ("f(a, b)", False),
        ("g", False),
    ],
)
def test_a_call_may_gain_arguments_and_not_lose_or_reorder_them(today, is_kept):
    assert (broken(["f(a, b, *, d)"], [today]) == []) == is_kept


def test_every_measure_of_grey_maps_can_be_imported_by_name():
    assert {each.name for each in explorer.metrics.measures("map") if each.builtin} <= set(explorer.metrics.__all__)


def test_a_name_without_a_family_means_what_it_meant():
    listed = {each.name: each for each in explorer.metrics.measures()}
    for name in ("hd", "hd95", "assd", "masd", "nsd"):
        assert explorer.metrics.get_measure(name) is listed[name] is explorer.metrics.get_measure(name, "labels")


if __name__ == "__main__":
    PINNED.write_text("\n".join([*PINNED.read_text("utf-8").splitlines(), *unpinned(), ""]), "utf-8")
