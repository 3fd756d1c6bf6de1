"""Finding the parts of a root folder: gt/, pred/<method>/ and optionally images/."""

import os
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from explorer._files import user_path
from explorer._zips import is_saved_result, member_names
from explorer.data.datasets.bundled import samples
from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.listing import folders_and_zips, has_images, has_own_images, unread_advice, unwrapped
from explorer.data.datasets.manifest import is_manifest, manifest_truths, open_manifest
from explorer.data.datasets.names import as_text, natural_key
from explorer.data.datasets.pairing import Pairing
from explorer.data.datasets.roles import ROLE_FOLDERS, role_folder
from explorer.data.datasets.several_sets import open_sets, sets_below
from explorer.data.formats.decode import PathLike, split_extension
from explorer.data.notes import Notice, listed
from explorer.errors import InputError


def open_roots(root: PathLike, pairing: Pairing) -> list[Dataset]:
    """The data set in a root folder, or one for each folder with a pred/ up to two levels below it.

    Such a folder, as for an input setting or a pair of domains, may share the gt/ and images/ of one above it.
    A manifest table may stand in for the root, and so may the layout of `several_sets`.
    """
    if is_manifest(root):
        return open_manifest(root, pairing)
    folder = _root_folder(root)
    if not (chains := _roots(folder)):
        results = _results(folder)
        return open_sets(sets_below(folder, results), {_name_of(results): results}, None, pairing) or _refuse(folder)
    settings = {folder for chain in chains for folder in chain}  # One may be called "image", and hold no photos.
    return [_open_root(chain, settings, pairing) for chain in chains]


def truth_folders(root: PathLike) -> list[Path]:
    if is_manifest(root):
        return manifest_truths(root)
    folder = _root_folder(root)
    if not (chains := _roots(folder)):
        return [each.gt for each in sets_below(folder, _results(folder)).values()] or _refuse(folder)
    return list(dict.fromkeys(gt for chain in chains if (gt := _nearest(chain, "gt"))))


def _root_folder(root: PathLike) -> Path:
    if member_names(path := user_path(root)) and is_saved_result(path):
        raise InputError(f"{path}: this is a saved result, and files are needed here. Name its folders instead.")
    folder = _unwrapped_root(path)
    if not os.path.isdir(folder):  # noqa: PTH112 - Path's version raises on a long name.
        raise InputError(
            f"{folder}: there is no such folder. Give one that holds gt/ and pred/, or use --gt and --pred."
        )
    return folder


def _unwrapped_root(path: Path) -> Path:
    return unwrapped(path, keep=(*ROLE_FOLDERS["gt"], *ROLE_FOLDERS["pred"]))


def _roots(folder: Path) -> list[list[Path]]:
    """Each root, after the folders that lead down to it."""
    has_truth = role_folder(folder, "gt")
    roots = [] if has_truth and role_folder(folder, "pred") else list(_roots_below([folder]))
    return [[folder]] if has_truth and not roots else roots


def _results(folder: Path) -> Path:
    return role_folder(folder, "pred") or _refuse(folder)


def _refuse(folder: Path) -> NoReturn:
    inside = listed(each.name + "/" for each in folders_and_zips(folder).values())
    raise InputError(
        f"{folder}: it has no gt/ folder (it holds {inside or 'no folders'}). Arrange it as gt/ and pred/<method>/, "
        "or as TestDataset/<set>/masks/ and results/<method>/<set>/, or name the folders with --gt and --pred."
    )


def _roots_below(chain: list[Path]) -> Iterator[list[Path]]:
    for name, each in folders_and_zips(chain[-1], holding=ROLE_FOLDERS["pred"]).items():
        folder = _unwrapped_root(each) if each.suffix.lower() == ".zip" else each
        if role_folder(folder, "pred"):
            if _nearest([*chain, folder], "gt"):
                yield [*chain, folder]
        elif len(chain) < 2 and name.casefold() not in ROLE_FOLDERS["gt"]:
            yield from _roots_below([*chain, folder])


def _nearest(chain: list[Path], role: str, but: Container[Path] = ()) -> Path | None:
    return next(filter(None, (role_folder(folder, role, but) for folder in reversed(chain))), None)


def _open_root(chain: list[Path], settings: set[Path], pairing: Pairing) -> Dataset:
    root = chain[-1]
    gt, pred = _nearest(chain, "gt"), role_folder(root, "pred")
    images = _nearest(chain[chain.index(gt.parent) :], "images", settings) if gt else None  # Never those of another GT.
    if gt is None or pred is None:
        raise InputError(
            f"{root}: it has no pred/ folder. Add pred/<method>/, or name the folders with --gt and --pred."
        )
    groups = folders_and_zips(unwrapped(gt, pairing.extensions))
    if pred.suffix.lower() == ".zip":
        pred = unwrapped(pred, pairing.extensions, keep=groups)
    inside = dict(sorted(folders_and_zips(pred).items(), key=lambda item: natural_key(item[0])))
    kinds = pairing.extensions
    folders = {name: each for name, each in inside.items() if has_images(unwrapped(each, kinds), kinds)}
    are_groups = folders.keys() <= groups.keys()
    methods = {_plain_name(pred): pred} if are_groups else dict(folders)
    if not are_groups and has_own_images(pred, pairing.extensions):
        methods[_plain_name(pred)] = pred / "*"
    images = images if images and has_images(unwrapped(images)) else None
    name = " / ".join(map(_plain_name, chain[1:])) or _plain_name(root.resolve())
    name = "samples" if root == samples() else name
    dataset = pairing.pair(gt, methods, images, as_text(name))
    if idle := [name for name in inside if name not in folders]:
        advice = unread_advice(file for name in idle for file in inside[name].glob("**/*"))
        text = f"Not scored, as no file there is of a type that is read: pred/{listed(idle)}. {advice}"
        notice = Notice(text.strip(), warning=True)
        return replace(dataset, notices=(*dataset.notices, notice))
    return dataset


def name_methods(specs: Iterable[PathLike]) -> dict[str, Path]:
    """Methods from `[NAME=]PATH` texts. An unnamed one is called after its folder, file or pattern."""
    named: list[tuple[str, Path]] = []
    for spec in map(str, specs):
        # A leading = belongs to the name, and a path that exists keeps its own =.
        cut = spec.find("=", 1)
        is_named = cut > 0 and not any("=" in str(path) and _exists(path) for path in (Path(spec), Path(spec).parent))
        named.append((spec[:cut], Path(spec[cut + 1 :])) if is_named else ("", Path(spec)))
    names = [name or _name_of(path) for name, path in named]
    names = [
        name or (own if names.count(own) == 1 else f"{path.absolute().parent.name}/{own}")
        for (name, path), own in zip(named, names, strict=True)
    ]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two methods would be called {twice[0]!r}. Name them, as in --pred A=PATH --pred B=PATH.")
    return {as_text(name): path for name, (_, path) in zip(names, named, strict=True)}


def _exists(path: Path) -> bool:
    return os.path.exists(user_path(path))  # noqa: PTH110 - Path's version raises on a long name.


def _name_of(path: Path) -> str:
    if user_path(path).is_dir():
        return _plain_name(user_path(path).resolve())
    return split_extension(path.name)[0].replace("*", "").strip("_-.? ") or _fixed_folder(path)


def _fixed_folder(pattern: Path) -> str:
    return next(_plain_name(each) for each in pattern.absolute().parents if "*" not in each.name)


def _plain_name(folder: Path) -> str:
    return folder.stem if folder.suffix.lower() == ".zip" else folder.name


def dataset_name(gt: PathLike) -> str:
    """A data set is named after its GT folder, or the one above if that is just called gt."""
    path = user_path(gt).absolute()
    names = [_plain_name(each) for each in (path, *path.parents) if each.suffix.lower() == ".zip" or each.is_dir()]
    return next((name for name in names if name.casefold() not in ROLE_FOLDERS["gt"]), "") or "data"
