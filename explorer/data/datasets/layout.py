"""Finding the parts of a root folder: gt/, pred/<method>/ and optionally images/."""

import os
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from explorer._files import user_path
from explorer.data.datasets.bundled import samples
from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.listing import has_images, has_own_images, sub_folders
from explorer.data.datasets.manifest import is_manifest, manifest_truths, open_manifest
from explorer.data.datasets.names import as_text, natural_key
from explorer.data.datasets.pairing import Pairing
from explorer.data.formats.decode import PathLike, split_extension
from explorer.data.notes import Notice, listed
from explorer.errors import InputError

ROLE_FOLDERS = {
    "gt": ("gt", "gts", "ground_truth", "groundtruth", "masks", "mask", "labels", "labelstr"),
    "pred": ("pred", "preds", "predictions", "prediction", "results"),
    "images": ("images", "image", "imgs", "img", "photos", "imagestr"),
}


def open_roots(root: PathLike, pairing: Pairing) -> list[Dataset]:
    """The data set in a root folder, or one for each folder with a pred/ up to two levels below it.

    Such a folder, as for an input setting or a pair of domains, may share the gt/ and images/ of one above it.
    A manifest table may stand in for the root.
    """
    if is_manifest(root):
        return open_manifest(root, pairing)
    chains = _roots(root)
    settings = {folder for chain in chains for folder in chain}  # One may be called "image", and hold no photos.
    return [_open_root(chain, settings, pairing) for chain in chains]


def truth_folders(root: PathLike) -> list[Path]:
    if is_manifest(root):
        return manifest_truths(root)
    return list(dict.fromkeys(folder for chain in _roots(root) if (folder := _nearest(chain, "gt"))))


def _roots(root: PathLike) -> list[list[Path]]:
    """Each root, after the folders that lead down to it."""
    folder = user_path(root)
    is_folder = os.path.isdir(folder)  # noqa: PTH112 - Path's version raises on a long name.
    if not is_folder and folder.suffix.lower() == ".zip" and _exists(folder):
        raise InputError(f"{folder}: folders are needed here. Unpack it or, for a saved result, name its folders.")
    if not is_folder:
        raise InputError(
            f"{folder}: there is no such folder. Give one that holds gt/ and pred/, or use --gt and --pred."
        )
    inside, has_truth = sub_folders(folder), _part(folder, "gt")
    roots = [] if has_truth and _part(folder, "pred") else list(_roots_below([folder]))
    if not roots and has_truth:
        return [[folder]]
    if not roots:
        raise InputError(
            f"{folder}: it has no gt/ folder (it holds {listed(each.name + '/' for each in inside) or 'no folders'}). "
            "Arrange it as gt/ and pred/<method>/, or name the folders with --gt and --pred."
        )
    return roots


def _roots_below(chain: list[Path]) -> Iterator[list[Path]]:
    for folder in sub_folders(chain[-1]):
        if _part(folder, "pred"):
            if _nearest([*chain, folder], "gt"):
                yield [*chain, folder]
        elif len(chain) < 2 and folder.name.casefold() not in ROLE_FOLDERS["gt"]:
            yield from _roots_below([*chain, folder])


def _nearest(chain: list[Path], role: str, but: Container[Path] = ()) -> Path | None:
    return next(filter(None, (_part(folder, role, but) for folder in reversed(chain))), None)


def _open_root(chain: list[Path], settings: set[Path], pairing: Pairing) -> Dataset:
    root = chain[-1]
    gt, pred = _nearest(chain, "gt"), _part(root, "pred")
    images = _nearest(chain[chain.index(gt.parent) :], "images", settings) if gt else None  # Never those of another GT.
    if gt is None or pred is None:
        raise InputError(
            f"{root}: it has no pred/ folder. Add pred/<method>/, or name the folders with --gt and --pred."
        )
    inside = sorted(sub_folders(pred), key=lambda each: natural_key(each.name))
    folders = [each for each in inside if has_images(each, pairing.extensions)]
    are_groups = {each.name for each in folders} <= {each.name for each in sub_folders(gt)}
    methods = {pred.name: pred} if are_groups else {as_text(each.name): each for each in folders}
    if not are_groups and has_own_images(pred, pairing.extensions):
        methods[pred.name] = pred / "*"
    images = images if images and has_images(images) else None
    name = " / ".join(each.name for each in chain[1:]) or root.resolve().name
    name = "samples" if root == samples() else name
    dataset = pairing.pair(gt, methods, images, as_text(name))
    if idle := [as_text(each.name) for each in inside if each not in folders]:
        notice = Notice(f"Not scored, as no file there is of a type that is read: pred/{listed(idle)}.", warning=True)
        return replace(dataset, notices=(*dataset.notices, notice))
    return dataset


def _part(root: Path, role: str, but: Container[Path] = ()) -> Path | None:
    folders = {each.name.casefold(): each for each in sub_folders(root) if each not in but}
    return next((folders[name] for name in ROLE_FOLDERS[role] if name in folders), None)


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
        return user_path(path).resolve().name
    return split_extension(path.name)[0].replace("*", "").strip("_-.? ") or path.absolute().parent.name


def dataset_name(gt: PathLike) -> str:
    """A data set is named after its GT folder, or the one above if that is just called gt."""
    path = user_path(gt).absolute()
    folders = [each for each in (path, *path.parents) if each.is_dir()]
    return next((each.name for each in folders if each.name.casefold() not in ROLE_FOLDERS["gt"]), "") or "data"
