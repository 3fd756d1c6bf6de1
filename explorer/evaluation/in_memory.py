"""Data sets from arrays in memory: lists, stacks or {name: array}, which may stand beside files."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from explorer.data.datasets.dataset import Case, Dataset, assemble
from explorer.data.datasets.listing import list_files
from explorer.data.formats.decode import EXTENSIONS, is_path, split_extension
from explorer.data.notes import Notice, listed, plural
from explorer.errors import InputError
from explorer.evaluation.batches import is_batch_of_images, is_one_pair, items_of
from explorer.evaluation.pairs import LONE_METHOD, as_source
from explorer.protocols.protocol import Protocol

OF_ARRAYS = "Arrays"


class _Images(NamedTuple):
    """One side's arrays or files. Those of a list or a stack are named by their place, from 0."""

    sources: dict[str, Any]
    is_named: bool


def kept(given: Any) -> Any:
    """Generators and other collections as lists, as they are looked at more than once."""
    if isinstance(given, Mapping):
        return {name: kept(each) for name, each in given.items()}
    is_numeric = hasattr(given, "shape") and getattr(getattr(given, "dtype", None), "kind", "") not in ("O", "U")
    is_whole = is_path(given) or is_numeric or hasattr(given, "columns") or not isinstance(given, Iterable)
    return given if is_whole else list(given)


def holds_arrays(given: Any) -> bool:
    if isinstance(given, Mapping | list | tuple):
        return any(map(holds_arrays, given.values() if isinstance(given, Mapping) else given))
    return given is not None and not is_path(given)


def are_many(gt: Any, protocol: Protocol) -> bool:
    """Whether a view that also takes one pair was given a data set. There, three planes are one colour image."""
    family = protocol._family
    if not family.has_one_array or is_path(gt):
        return False
    if isinstance(gt, Mapping | list | tuple):
        return isinstance(gt, Mapping) or any(is_path(each) or hasattr(each, "shape") for each in gt[:1])
    return family.scores_grey_maps and len(list(items_of(gt, "GT", 2))) not in (1, 3)


def open_arrays(gt: Any, preds: Any, images: Any, protocol: Protocol) -> list[Dataset]:
    """With `preds` of None, the data sets have no methods."""
    if not protocol._family.scores_each_image:
        return [_rows(gt, preds)]
    if not _has_sets(gt):
        return [_dataset(OF_ARRAYS, gt, _methods(gt, preds), images, protocol)]
    preds = {} if preds is None else preds
    if not isinstance(preds, Mapping) or not all(isinstance(each, Mapping) for each in preds.values()):
        raise InputError('With several data sets, give the predictions as {"method": {"data set": arrays}}.')
    if unknown := {name for each in preds.values() for name in each} - gt.keys():
        raise InputError(f"There are predictions but no GT for {listed(unknown)}. The GTs are for {listed(gt)}.")
    datasets = []
    for name, truths in gt.items():
        methods = {str(method): each[name] for method, each in preds.items() if each.get(name) is not None}
        if preds and not methods:
            raise InputError(f"{name}: no method has predictions for it. Add some, or leave it out.")
        photos = images.get(name) if isinstance(images, Mapping) else None
        datasets.append(_dataset(str(name), truths, methods, photos, protocol))
    return datasets


def _has_sets(gt: Any) -> bool:
    """{name: array} names images, as an array with a third axis may be a volume."""

    def is_set(each: Any) -> bool:
        if is_path(each):
            return split_extension(str(each))[1] not in EXTENSIONS
        if isinstance(each, Mapping):
            return "boxes" not in each
        return isinstance(each, list) and bool(each) and not isinstance(each[0], list | tuple | int | float)

    return isinstance(gt, Mapping) and bool(gt) and all(map(is_set, gt.values()))


def _methods(gt: Any, preds: Any) -> dict[str, Any]:
    if preds is None:
        return {}
    names_images = isinstance(preds, Mapping) and isinstance(gt, Mapping) and not preds.keys().isdisjoint(gt)
    if not isinstance(preds, Mapping) or names_images:
        return {LONE_METHOD: preds}
    if not preds:
        raise InputError('No predictions were given. Pass them as {"method": arrays}.')
    return {str(method): each for method, each in preds.items()}


def _rows(gt: Any, preds: Any) -> Dataset:
    """One case that holds every row, as for `score`."""
    methods = _methods(None, preds)
    if any(map(is_path, (gt, *methods.values()))):
        raise InputError("Give the true classes and the predictions both as tables, or both as arrays.")
    return Dataset(OF_ARRAYS, tuple(methods), (Case("rows", gt, methods),))


def _dataset(name: str, gt: Any, methods: Mapping[str, Any], images: Any, protocol: Protocol) -> Dataset:
    if methods and all(is_batch_of_images(given, gt, protocol) for given in methods.values()):
        gt, methods = list(gt), {method: list(given) for method, given in methods.items()}
    elif methods and all(is_one_pair(given, gt, protocol) for given in methods.values()):
        gt, methods = [gt], {method: [given] for method, given in methods.items()}
    truths = _images(gt, "GT", protocol)
    notices: list[Notice] = []
    preds = {
        method: _paired(truths, _images(given, "prediction", protocol), method, "prediction", notices)
        for method, given in methods.items()
    }
    photos = {} if images is None else _paired(truths, _images(images, "photo", protocol), "images", "photo", notices)
    if len(truths.sources) == 1 and getattr(gt, "ndim", 0) == 3 == protocol._family.dimensions(protocol):
        notices.append(Notice("The GT was taken for one volume. For a stack of 2-D images, pass list(stack)."))
    cases = []
    for image, source in truths.sources.items():
        if source is None:
            raise InputError(f"The GT of {image} is None. If it came from cv2.imread, that path is wrong.")
        own = {method: found.get(image) for method, found in preds.items()}
        cases.append(Case(image, source, own, photos.get(image), group=image.rpartition("/")[0]))
    return assemble(name, dict.fromkeys(methods, "in memory"), cases, notices, protocol.reading.missing)


def _images(given: Any, role: str, protocol: Protocol) -> _Images:
    if is_path(given):
        return _Images(dict(list_files(given).files), is_named=True)
    if isinstance(given, Mapping | list | tuple) and not given:
        raise InputError(f"There is no {role}. Pass at least one array.")
    if not isinstance(given, Mapping):
        items = items_of(given, role, protocol._family.dimensions(protocol))
        return _Images({str(place): as_source(each) for place, each in enumerate(items)}, is_named=False)
    sources = {_stem(name): as_source(each) for name, each in given.items()}
    if len(sources) < len(given):
        raise InputError(f"Two of the {role}s have one name, but for its extension or type. Rename one.")
    return _Images(sources, is_named=True)


def _stem(name: object) -> str:
    stem, extension = split_extension(str(name))
    return stem if extension in EXTENSIONS else str(name)


def _paired(truths: _Images, others: _Images, owner: str, noun: str, notices: list[Notice]) -> dict[str, Any]:
    """By the GT's names. A wrong pairing would give plausible scores, so an order is never guessed."""
    names, count = list(truths.sources), len(others.sources)
    if len(names) == count == 1:
        return dict(zip(names, others.sources.values(), strict=True))
    if not (truths.is_named or others.is_named):
        if count != len(names):
            raise InputError(
                f"{owner} has {plural(count, noun)}, and there are {plural(len(names), 'GT')}. Lists pair by their "
                "order, so pass one for each GT, or None where there is none."
            )
        return others.sources
    if truths.is_named != others.is_named:
        raise InputError(
            f"{owner}: {'the GTs' if truths.is_named else f'its {noun}s'} have names and the other side has none, so "
            'they cannot be paired. Give both as lists in one order, or both by name: {"method": {"image": array}}.'
        )
    extra = [name for name in others.sources if name not in truths.sources]
    if len(extra) == count:
        raise InputError(
            f"{owner}: no name matches the GT's. The GT has {listed(names, 3)}, and {owner} has {listed(extra, 3)}."
        )
    if extra:
        notices.append(Notice(f"{owner}: {plural(len(extra), noun)} without a GT, not used: {listed(extra)}."))
    return others.sources
