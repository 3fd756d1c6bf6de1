"""Plugins: Python that registers measures, from a file that the user names or from an installed package.

Nothing here is ever reached from a data folder, an address or a saved file.
"""

import copyreg
import hashlib
import inspect
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from importlib.metadata import EntryPoint, distributions
from pathlib import Path
from types import ModuleType
from typing import Any

from explorer._files import user_path
from explorer.errors import ExplorerWarning, InputError
from explorer.metrics import catalogue
from explorer.metrics.measure import Measure
from explorer.metrics.own.function import UserMeasure

ENTRY_POINTS = "segmentation_explorer.measures"
_LOCK = threading.RLock()
_LOADED: dict[str, dict[str, UserMeasure]] = {}
"""By file, or "" for all installed packages, a measure for each name that it registered."""


def load_plugin(path: str | os.PathLike[str]) -> tuple[str, ...]:
    """Run a Python file that registers measures, as ``--plugin`` does.

    It is a program, and runs with your rights: load only what you would run.

    Parameters
    ----------
    path : path
        A .py file that calls `register_measure`.

    Returns
    -------
    tuple of str
        The names that it registered.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> import explorer
    >>> with TemporaryDirectory() as folder:
    ...     file = Path(folder, "mine.py")
    ...     _ = file.write_text("import explorer; explorer.register_measure('hits', lambda p, g: p[g].sum())")
    ...     explorer.load_plugin(file)
    ('hits',)
    """
    file = user_path(path).absolute()
    if file.suffix.lower() != ".py" or not file.is_file():
        raise InputError(f"{path}: there is no such Python file. A plugin is a .py file that calls register_measure.")
    with _LOCK:
        try:
            _LOADED[str(file)] = _registered_by(lambda: _run(file), str(file))
        except (Exception, SystemExit) as error:
            lines = [each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == str(file)]
            where = f", line {lines[-1]}" if lines else ""
            raise InputError(
                f"{path}{where}: the plugin failed with {type(error).__name__}: {str(error).rstrip('.')}. "
                "Mend it, and try again."
            ) from error
        return tuple(_LOADED[str(file)])


def _run(file: Path) -> None:
    """Not an import: the file's folder stays off the path and gets no __pycache__, and its name hides no module."""
    module = ModuleType(f"explorer_plugin_{hashlib.blake2b(os.fsencode(file), digest_size=4).hexdigest()}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(compile(file.read_bytes(), file, "exec"), vars(module))


def load_installed() -> None:
    """Once, and only when a name is not found or the catalogue is listed. A broken package is a warning."""
    with _LOCK:
        if "" in _LOADED:
            return
        _LOADED[""] = {}
        mine = dict(catalogue._OWN)
        for point in _entry_points():
            try:
                _LOADED[""] |= _registered_by(partial(_load_point, point), "")
            except Exception as error:
                text = f"The installed plugin {point.name} ({point.value}) failed with {error!r}. Mend or uninstall it."
                warnings.warn(text, ExplorerWarning, stacklevel=2)
        catalogue._OWN.update(mine)  # What the user has registered comes first.


def _load_point(point: EntryPoint) -> None:
    """It names a module or a function without arguments, which register measures; or else one measure's function."""
    found = point.load()
    if not callable(found) or isinstance(found, Measure) or point.name in catalogue.registered():
        return
    if inspect.signature(found).parameters:
        catalogue.register_measure(point.name, found)
    else:
        found()


def _entry_points() -> list[EntryPoint]:
    """`python -m` and notebooks put the working folder on the path, and that may be a data folder."""
    first, *others = sys.path
    folders = [each for each in ([] if first == str(Path.cwd()) else [first]) + others if each]
    found = (each.entry_points.select(group=ENTRY_POINTS) for each in distributions(path=folders))
    return list({point.value: point for points in found for point in points}.values())


def _registered_by(run: Callable[[], object], source: str) -> dict[str, UserMeasure]:
    before = dict(catalogue._OWN)
    run()
    found = {}
    for name, grid in list(catalogue._OWN.items()):
        if grid is not before.get(name) and grid[0].plugin is None:
            catalogue._OWN[name] = tuple(replace(own, plugin=(source, name)) for own in grid)
            found[name] = grid[0]
    return found


def _pickled(own: UserMeasure) -> str | tuple[Any, ...]:
    """A worker process cannot import a plugin's function, so it loads the plugin itself."""
    if own.plugin is None:
        return own.__reduce_ex__(2)
    plain = (each.name for each in fields(own) if each.name not in ("function", "loss_map"))
    return _from_plugin, ({name: getattr(own, name) for name in plain},)


def _from_plugin(state: dict[str, Any]) -> UserMeasure:
    source, name = state["plugin"]
    with _LOCK:
        if not source:
            load_installed()
        elif source not in _LOADED:
            load_plugin(source)
    if (found := _LOADED[source].get(name)) is None:
        raise InputError(f"This worker lacks the plugin that registers {name!r}. Install it there too.")
    return UserMeasure(function=found.function, loss_map=found.loss_map, **state)


copyreg.pickle(UserMeasure, _pickled)  # type: ignore[arg-type]
