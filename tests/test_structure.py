"""The shape of the package, which docs/architecture.md describes."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

import explorer
from explorer._options import Options
from explorer.app.audit.frame import Frame
from explorer.metrics.catalogue import FAMILIES, folder_of
from explorer.protocols.family import Family

PACKAGE = Path(explorer.__file__).parent


@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_supplies_all_its_parts(name):
    def part(pattern):
        return import_module(f"explorer.{pattern.format(folder_of(name))}")

    defaults, entries = part("metrics.{}.options").DEFAULTS, part("metrics.{}.entries").MEASURES
    assert isinstance(defaults, Options)
    assert part("metrics.{}.pair").__doc__
    declared = {spec.name for spec in defaults._specs()}
    assert entries
    assert {entry.name: entry._options - declared for entry in entries if entry._options - declared} == {}

    family = part("protocols.families.{}").FAMILY
    own = {step for step in ("read_truth", "read_pair") if getattr(type(family), step) is not getattr(Family, step)}
    assert own == {"read_truth", "read_pair"}
    assert {protocol.family for protocol in family.protocols} == {name}

    if family.scores_each_image:
        painter = part("plots.pictures.{}")
        assert painter.LEGEND
        assert callable(painter.pictures)
    assert set(part("figures.families.{}").DEFAULT) <= part("figures.families.{}").PANELS.keys()
    drawn = part("figures.families.{}")
    assert drawn.DEFAULT
    assert set(drawn.DEFAULT) <= set(drawn.PANELS)
    assert issubclass(part("app.audit.{}.view").View, Frame)


def comparisons_with_a_name(source):
    def names(node):
        return {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)} & FAMILIES.keys()

    compared = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Compare))
    return [ast.unparse(node) for node in compared if "family" in ast.unparse(node) and names(node)]


def test_nothing_branches_on_a_family_s_name():
    assert comparisons_with_a_name("x = protocol.family in ('map', 'labels')")
    found = {str(file): comparisons_with_a_name(file.read_text("utf-8")) for file in PACKAGE.rglob("*.py")}
    assert {name: each for name, each in found.items() if each} == {}


def test_a_folder_s_listing_can_be_its_table_of_contents():
    sizes = {str(file.parent): len(list(file.parent.glob("*.py"))) for file in PACKAGE.rglob("__init__.py")}
    assert {name: size for name, size in sizes.items() if size > 27} == {}
