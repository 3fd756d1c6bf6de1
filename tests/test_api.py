"""What is promised to users: public names with their arguments, and commands with their options.

`api.txt` may gain lines, and never lose one. `python -m tests.test_api` rewrites it.
"""

import inspect
from pathlib import Path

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
    for module in (explorer, explorer.metrics, explorer.synthetic):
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


def test_the_public_api_is_as_pinned():
    assert list(promises()) == PINNED.read_text("utf-8").splitlines()


def test_every_measure_of_grey_maps_can_be_imported_by_name():
    assert {each.name for each in explorer.metrics.measures("map") if each.builtin} <= set(explorer.metrics.__all__)


if __name__ == "__main__":
    PINNED.write_text("\n".join([*promises(), ""]), "utf-8")
