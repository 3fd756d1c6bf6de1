"""What `measures=` takes, everywhere: names, entries, functions, partials and mappings, alone or in a list."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from explorer.errors import InputError
from explorer.metrics import catalogue
from explorer.metrics.catalogue import DEFAULT_FAMILY, FAMILIES, BoundName, find_measure, get_measure, registered
from explorer.metrics.measure import Measure
from explorer.metrics.own.function import Missing, UserFunction, UserMeasure
from explorer.metrics.own.naming import is_plain, named_by

MeasureLike = str | Measure | UserFunction
Measures = MeasureLike | Mapping[str, UserFunction] | Iterable[Any]
"""Whatever `measures=` takes: one of these, or a list of them."""


def measure_names(chosen: Measures, family: str = DEFAULT_FAMILY) -> tuple[str, ...]:
    """Checked names from whatever `measures=` takes. Functions are registered on the way."""
    items = list(_flattened(chosen))
    functions = {id(item): _from_function(item, family) for item in items if _is_function(item)}
    _number_namesakes(functions)
    names: list[str] = []
    for item in items:
        if isinstance(item, tuple):
            name, function = item
            names += _inline(_under_name(name, function, family), family)
        elif id(item) in functions:
            names += _inline(functions[id(item)], family)
        elif isinstance(item, Measure) and item._own and not isinstance(item._own.function, Missing):
            entry = catalogue.own_entries(item._own, family).get(item.name)
            names.append(BoundName.of(entry or get_measure(item.name, family)))
        else:
            names += _named(item if isinstance(item, str) else _built_in_name(item) or item.name, family)
    if not names:
        raise InputError("No measure was chosen. Name at least one, such as s_measure.")
    return tuple(dict.fromkeys(names))


def _flattened(chosen: Any) -> Iterator[Any]:
    """Names, entries, functions, and (name, function) for the items of mappings."""
    if isinstance(chosen, BoundName) or callable(chosen):
        name = getattr(chosen, "__name__", "")
        yield name if any(own.is_declared and own.function is chosen for own in registered().get(name, ())) else chosen
    elif isinstance(chosen, str):
        yield from filter(None, map(str.strip, chosen.split(",")))
    elif isinstance(chosen, Mapping):
        yield from chosen.items()
    elif isinstance(chosen, Iterable):
        for each in chosen:
            yield from _flattened(each)
    else:
        raise InputError(f"{chosen!r} is no measure. Give names, functions of (pred, gt), or a dict of functions.")


def _named(name: str, family: str) -> list[str]:
    """One measure, or a whole grid, in any of its forms."""
    if find_measure(name, family) is None:
        catalogue.load_installed_plugins()
        form, _, base = name.partition("_")
        grid = [own.name for own in registered().get(name, ())] or [
            f"{form}_{own.name}" for own in registered().get(base, ())
        ]
        return [get_measure(each, family).name for each in grid or [name]]
    return [name if isinstance(name, BoundName) else str(name)]


def _built_in_name(item: Any) -> str | None:
    if isinstance(item, Measure):
        return item.name if item.builtin else None
    is_ours = (getattr(item, "__module__", None) or "").startswith("explorer.metrics")
    return getattr(item, "__name__", None) if is_ours else None


def _is_function(item: Any) -> bool:
    return callable(item) and not isinstance(item, Measure) and not _built_in_name(item)


def _from_function(given: UserFunction, family: str) -> UserMeasure:
    """A partial is named by its values, and is otherwise like the measure that it was made from."""
    function, values = given, {}
    if isinstance(given, partial):
        function, values = partial(given.func, *given.args) if given.args else given.func, given.keywords
    own = _like(function, values, family)
    version = own.version if all(map(is_plain, values.values())) else None
    return named_by(replace(own, parameters=tuple((dict(own.parameters) | values).items()), version=version), values)


def _like(function: UserFunction, values: Mapping[str, Any], family: str) -> UserMeasure:
    """A function with whatever the catalogue knows of it, or else of the function that last had its name."""
    if isinstance(function, Measure) and function._own and function._own.name == function.name:
        return function._own
    name = function.name if isinstance(function, Measure) else getattr(function, "__name__", "")
    if isinstance(function, Measure) or (_built_in_name(function) and catalogue.is_built_in(name)):
        entry = function if isinstance(function, Measure) else find_measure(name, family) or get_measure(name)
        takes = catalogue.taken_by(entry, values, family)
        return UserMeasure(name, function, takes, entry.higher_is_better, entry.label)
    name = name if name.isidentifier() else "lambda"
    namesake = registered().get(name, ())[:1]
    for own in (*namesake, *(grid[0] for grid in registered().values())):
        if own.is_declared and own.function is function:
            return replace(own, name=name, label=own.label if own.name == name else "", parameters=())
    if namesake:
        return UserMeasure(name, function, namesake[0].takes, namesake[0].higher_is_better)
    return UserMeasure(name, function)


def _number_namesakes(functions: dict[int, UserMeasure]) -> None:
    """Lambdas become lambda_1 and so on. So do functions that share a name, as those from one factory do."""
    counts, numbers = Counter(own.name for own in functions.values()), Counter[str]()
    for key, own in functions.items():
        if own.name == "lambda" or counts[own.name] > 1:
            numbers[own.name] += 1
            functions[key] = replace(own, name=f"{own.name}_{numbers[own.name]}", label="")


def _under_name(name: str, function: UserFunction, family: str) -> UserMeasure:
    if not callable(function):
        raise InputError(
            f"The measure {name!r} is {function!r}. A dict holds functions; put names in a list beside it."
        )
    catalogue.require_a_name(name, function)
    own, earlier = _from_function(function, family), registered().get(name, (None,))[0]
    if earlier is not None and not earlier.higher_is_better:
        own = replace(own, higher_is_better=False)
    return replace(own, name=name, label="")


def _inline(own: UserMeasure, family: str) -> list[str]:
    if not catalogue.takes_own(family):
        raise InputError(
            f"{own.name} cannot score {FAMILIES[family]}: a function of your own takes grey maps, masks, label maps "
            "or volumes. Choose another protocol, or a built-in measure."
        )
    catalogue.add_own(own.name, (replace(own, is_declared=False),))
    return [BoundName.of(get_measure(own.name, family))]


def name_among(given: MeasureLike, names: Iterable[str], family: str) -> str | None:
    """Which of a result's measures is meant, in whatever form it was chosen. Nothing is registered."""
    if isinstance(given, str | Measure):
        name = given if isinstance(given, str) else given.name
    else:
        name = _built_in_name(given) or (_from_function(given, family).name if callable(given) else "")
    return name if name in names else None
