"""Every way of naming data sets and methods, resolved to paired files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer._files import user_path
from explorer.data.datasets.bundled import samples
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.datasets.exclusion import Exclusion, with_exclusions
from explorer.data.datasets.groups import with_groups
from explorer.data.datasets.layout import dataset_name, name_methods, open_roots
from explorer.data.datasets.listing import has_images
from explorer.data.datasets.pairing import Pairing
from explorer.data.datasets.roles import role_folder
from explorer.data.datasets.several_sets import may_be_groups, merged_notice, open_sets, own_folder, sets_named_by
from explorer.data.datasets.toolkit import open_toolkit
from explorer.data.formats.decode import EXTENSIONS, PathLike, Source, is_path
from explorer.data.formats.encodings import guess_notices, reading_text
from explorer.data.formats.shapes.json_masks import holds_shapes
from explorer.data.formats.tables import TableSource
from explorer.data.masks.segments import pictures_of
from explorer.data.notes import listed
from explorer.errors import InputError
from explorer.evaluation.in_memory import holds_arrays, kept, open_arrays
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol

Truths = Source | Iterable[Source] | Mapping[Any, Any]
Predictions = Truths | None
Photos = Truths | None
Groups = TableSource | Mapping[str, object] | Sequence[object] | None


def open_inputs(
    gt: Any,
    preds: Any = None,
    *,
    images: Any = None,
    groups: Groups = None,
    protocol: Protocol | None = None,
    exclude: Exclusion = None,
    only: str | None = None,
) -> list[Dataset]:
    """See `explorer.evaluate` for the accepted forms. With `only`, a name from `find_sets`, no other set is paired."""
    protocol = protocol or get_protocol()

    def pair(gt: PathLike, methods: Mapping[str, PathLike], images: PathLike | None, name: str) -> Dataset:
        if only in (None, name):
            return protocol._family.pair_files(gt, methods, images, name, protocol)
        return _unpaired(gt, methods, images, name)

    with reading_text(protocol.reading.encoding) as guessed:
        datasets = _opened(gt, preds, images, groups, protocol, Pairing(pair, protocol._family.extensions))
        if not (datasets := [each for each in datasets if only in (None, each.name)]):
            raise InputError(f"{only}: it has no files that {protocol.name} can score. Choose another --protocol.")
        datasets = datasets if groups is None else [with_groups(dataset, groups) for dataset in datasets]
        first, *others = datasets = with_exclusions(datasets, exclude)
    if guessed and protocol._family.scores_each_image:  # These are told of with the images that are read from them.
        sources = (path for each in datasets for case in each.cases for path in (case.gt, *case.preds.values()))
        scored = set(filter(is_path, sources))
        guessed = [path for path in guessed if path not in scored]
    return [replace(first, notices=(*first.notices, *guess_notices(guessed))), *others]


def find_sets(gt: Any, preds: Any = None, *, images: Any = None, encoding: str = "", **_: Any) -> dict[str, Path]:
    """The data sets that `open_inputs` would open, each with its GT's path, before any protocol is chosen."""
    protocol, extensions = get_protocol(missing="empty"), (*EXTENSIONS, ".json", ".csv", ".tsv", ".xlsx")
    with reading_text(encoding):
        found = _opened(gt, preds, images, None, protocol, Pairing(_unpaired, extensions))
    return {dataset.name: dataset.cases[0].gt for dataset in found}


def _unpaired(gt: PathLike, methods: Mapping[str, PathLike], _: PathLike | None, name: str) -> Dataset:
    """Its one case holds the folders themselves."""
    preds = {method: user_path(path) for method, path in methods.items()}
    return Dataset(name, tuple(methods), (Case(str(gt), user_path(gt), preds),))


def _opened(gt: Any, preds: Any, images: Any, groups: Groups, protocol: Protocol, pairing: Pairing) -> list[Dataset]:
    family = protocol._family
    gt, preds, images = map(kept, (gt, preds, images))
    if preds is None and holds_arrays(gt):
        raise InputError('GTs in memory need predictions beside them. Pass those too, as preds={"method": arrays}.')
    if preds is not None and (holds_arrays([gt, preds, images]) or isinstance(gt, list)):
        datasets = open_arrays(gt, preds, images, protocol)
    elif preds is None:
        if images is not None:
            raise InputError("A root folder keeps its photos in images/. Move them there, or name the GT and methods.")
        datasets = _from_roots(gt, pairing)
    elif isinstance(gt, Mapping):
        datasets = _from_mappings(gt, preds, images, pairing)
    elif not is_path(gt):
        raise InputError(f"The GT is {gt!r}. Pass a path, or arrays.")
    elif ".json" not in family.extensions and _is_json(gt) and _is_json(preds) and pictures_of(gt) is gt:
        datasets = open_toolkit(gt, preds, missing=protocol.reading.missing)
    else:
        methods = preds if isinstance(preds, Mapping) else name_methods([preds] if is_path(preds) else preds)
        wants_groups = groups is not None or protocol.average == "group"
        datasets = _from_paths(gt, methods, images, pairing, wants_groups=wants_groups)
    if not datasets:
        raise InputError("No data set was given. Name at least one.")
    names = [dataset.name for dataset in datasets]
    if len(set(names)) < len(names):
        raise InputError(f"Two data sets have the same name ({listed(names)}). Rename a folder, or pass a mapping.")
    return datasets


def open_truths(gt: Any, *, images: Any = None, protocol: Protocol | None = None) -> list[Dataset]:
    """Data sets without methods, from arrays, from GT files, or from root folders, which need no pred/."""
    protocol = protocol or get_protocol()
    gt, images = kept(gt), kept(images)
    if holds_arrays([gt, images]) or (isinstance(gt, list) and all(user_path(each).is_file() for each in gt)):
        return open_arrays(gt, None, images, protocol)
    if isinstance(gt, Mapping):
        photos = images if isinstance(images, Mapping) else {}
        return [replace(_truth_files(path, photos.get(name), protocol), name=str(name)) for name, path in gt.items()]
    return [_truth_files(path, images, protocol) for path in ([gt] if is_path(gt) else gt)]


def _truth_files(path: PathLike, images: PathLike | None, protocol: Protocol) -> Dataset:
    root = user_path(path)
    if root.is_dir() and (folder := role_folder(root, "gt")):
        photos = role_folder(root, "images")
        path, images = folder, images or (photos if photos and has_images(photos) else None)
    name = "samples" if root == samples() else dataset_name(path)
    paired = protocol._family.pair_files(path, {"GT": path}, images, name, protocol)
    return replace(paired, methods=(), cases=tuple(replace(case, preds={}) for case in paired.cases))


def _is_json(path: Any) -> bool:
    """And is no mask."""
    return is_path(path) and Path(path).suffix.lower() == ".json" and not holds_shapes(user_path(path))


def _from_roots(roots: Any, pairing: Pairing) -> list[Dataset]:
    if isinstance(roots, Mapping):
        opened = {name: _from_roots(root, pairing) for name, root in roots.items()}
        datasets = []
        for name, found in opened.items():
            prefix = f"{name} / " if len(opened) > 1 else ""
            datasets += [replace(each, name=name if len(found) == 1 else prefix + each.name) for each in found]
        return datasets
    roots = [roots] if is_path(roots) else list(roots)
    if not roots or not all(map(is_path, roots)):
        raise InputError("Give the path of a folder that holds gt/ and pred/, or a GT path and the methods' paths.")
    return [dataset for root in roots for dataset in open_roots(root, pairing)]


def _from_paths(
    gt: PathLike, methods: Mapping[str, Any], images: Any, pairing: Pairing, *, wants_groups: bool
) -> list[Dataset]:
    """One data set, unless the GT and the predictions each have a folder for several."""
    _require_paths(methods)
    sets = sets_named_by(gt)
    is_unclear = may_be_groups(gt, sets)
    if sets and not is_unclear and (datasets := open_sets(sets, methods, images, pairing)):
        return datasets
    name = dataset_name(gt)
    own = {method: own_folder(name, gt, path) for method, path in methods.items()}
    dataset = _paired(name, gt, own, images, pairing)
    if len(sets) > 1 and not wants_groups:
        return [replace(dataset, notices=(*dataset.notices, merged_notice(gt, sets)))]
    return [dataset]


def _from_mappings(gt: Mapping[str, PathLike], preds: Any, images: Any, pairing: Pairing) -> list[Dataset]:
    if not isinstance(preds, Mapping) or not all(isinstance(each, Mapping) for each in preds.values()):
        raise InputError('With several data sets, give the predictions as {"method": {"data set": folder}}.')
    if unknown := {name for each in preds.values() for name in each} - gt.keys():
        raise InputError(f"There are predictions but no GT for {listed(unknown)}. The GTs are for {listed(gt)}.")
    datasets = []
    for name, path in gt.items():
        methods = {method: each[name] for method, each in preds.items() if each.get(name) is not None}
        datasets.append(
            _paired(name, path, methods, images.get(name) if isinstance(images, Mapping) else None, pairing)
        )
    return datasets


def _require_paths(methods: Mapping[str, Any]) -> None:
    if wrong := [method for method, path in methods.items() if not is_path(path)]:
        raise InputError(f"The predictions of {wrong[0]} are neither a path nor arrays. Pass one of those.")


def _paired(name: str, gt: Any, methods: Mapping[str, Any], images: Any, pairing: Pairing) -> Dataset:
    _require_paths(methods)
    return pairing.pair(gt, {str(method): path for method, path in methods.items()}, images, name)
