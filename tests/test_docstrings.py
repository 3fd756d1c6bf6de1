"""Every public function and class is documented in full, and its examples hold."""

import doctest
import inspect
import re
from importlib import import_module

import pytest

from explorer import metrics

MODULES = ["explorer", "explorer.metrics", "explorer.figures", "explorer.synthetic"]


def public():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value) or inspect.isclass(value):
                yield f"{module.__name__}.{name}", value
            members = vars(value).items() if inspect.isclass(value) else ()
            for member, method in members:
                if member[0] != "_" and inspect.isfunction(method := getattr(method, "__func__", method)):
                    yield f"{module.__name__}.{name}.{member}", method


PUBLIC = dict(public())


def section(text, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-+\n|\Z)", text, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def gaps(name, value):
    text = inspect.cleandoc(value.__doc__ or "")
    is_method = "." in value.__qualname__ and "<locals>" not in value.__qualname__
    if not text:
        yield "a docstring"
    if not is_method and ">>>" not in section(text, "Examples"):
        yield "Examples"
    if not inspect.isfunction(value):
        return
    signature = inspect.signature(value)
    listed = re.findall(r"\w+", " ".join(re.findall(r"^(\S[^:\n]*)", section(text, "Parameters"), re.MULTILINE)))
    yield from (each for each in signature.parameters if each not in (*listed, "self", "cls") and each[0] != "_")
    returns = signature.return_annotation not in (None, "None")
    if returns and (not is_method or len(signature.parameters) > 1) and not section(text, "(?:Returns|Yields)"):
        yield "Returns"
    measures = {each.name for each in metrics.measures()}
    if name.removeprefix("explorer.metrics.") in measures and not section(text, "References"):
        yield "References"


def test_every_public_name_is_documented_in_full():
    lacking = {name: list(gaps(name, value)) for name, value in PUBLIC.items()}
    assert {name: each for name, each in lacking.items() if each} == {}


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if ">>>" in (value.__doc__ or "")])
def test_the_examples_hold(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("explorer.metrics.catalogue._OWN", {})
    examples = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    report = []
    failed, _ = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(
        examples, out=report.append
    )
    assert not failed, "".join(report)
