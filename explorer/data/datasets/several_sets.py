"""Several data sets as authors lay them out: TestDataset/<set>/masks, with results/<method>/<set>."""

import glob
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from explorer._files import user_path
from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.listing import folders_and_zips, glob_base, has_images, has_own_images, unwrapped
from explorer.data.datasets.names import natural_key
from explorer.data.datasets.pairing import Pairing
from explorer.data.datasets.roles import ROLE_FOLDERS, role_folder
from explorer.data.formats.decode import PathLike
from explorer.data.notes import Notice, listed, plural
from explorer.errors import InputError

# Videos and patients are laid out as data sets are, so only names can tell a glob's folders apart.
_HOLDS_SETS = re.compile(r"test(data)?sets?|(data)?sets|benchmarks")
_KNOWN_SET = re.compile(
    r"kvasir(seg)?|cvc.+|(clinic|colon)db|etis.*|camo|chameleon|cod10k|nc4k|ecssd|duts(te|test)?|dutomron|hkuis"
    r"|pascals|sod|soc|nju2k|njud|nlpr|stere|sip|lfsd|ssd|des|diste\d|disvd"
)
_DEEPEST = 3


class Member(NamedTuple):
    """One data set's ground truth and photos."""

    gt: Path
    images: Path | None


def sets_below(root: Path, results: Path) -> dict[str, Member]:
    """The data sets in the folder under `root` that holds those which `results` has predictions for."""
    methods = folders_and_zips(unwrapped(results)) | {"": results}
    holders = {folder: sets for folder, sets in _holders(root, results, _DEEPEST) if _any_predicted(sets, methods)}
    tests = {folder: sets for folder, sets in holders.items() if "test" in str(folder.relative_to(root)).casefold()}
    if len(holders := tests or holders) > 1:
        raise InputError(
            f"{root}: {listed(holders)} each hold data sets that {results.name} has predictions for. "
            f"Choose with --gt FOLDER --pred {results}."
        )
    return next(iter(holders.values()), {})


def _holders(folder: Path, results: Path, depth: int) -> Iterator[tuple[Path, dict[str, Member]]]:
    if sets := sets_in(folder):
        yield folder, sets
    for name, each in folders_and_zips(folder).items() if depth > 1 else ():
        is_wanted = each.suffix.lower() != ".zip" or "test" in name.casefold()  # Other zips stay shut.
        if is_wanted and each != results and name not in sets and not _has_role(name):
            yield from _holders(unwrapped(each), results, depth - 1)


def _any_predicted(sets: Iterable[str], methods: Mapping[str, Path]) -> bool:
    return any(_folders_for(sets, path) for path in methods.values())


def sets_in(folder: Path) -> dict[str, Member]:
    """Each sub-folder that has a folder of ground truth."""
    inside = {
        name: unwrapped(each, keep=ROLE_FOLDERS["gt"])
        for name, each in folders_and_zips(folder, holding=ROLE_FOLDERS["gt"]).items()
        if not _has_role(name)
    }
    return {
        name: Member(gt, role_folder(each, "images"))
        for name, each in sorted(inside.items(), key=lambda item: natural_key(item[0]))
        if (gt := role_folder(each, "gt"))
    }


def sets_named_by(gt: PathLike) -> dict[str, Member]:
    """What --gt names if each of its sub-folders, or each match of a glob such as */masks/*.png, has a GT."""
    path = user_path(gt)
    if not glob.has_magic(str(path)) or path.is_dir():
        folder = unwrapped(path)
        return sets_in(folder) if folder.is_dir() and not has_own_images(folder) else {}
    base, (pattern, *rest) = _split(path)
    if not base.is_dir() or not any(part.casefold() in ROLE_FOLDERS["gt"] for part in rest):
        return {}
    found = {name: each for name, each in folders_and_zips(base).items() if fnmatch(each.name, pattern)}
    return {
        name: Member(each.joinpath(*rest), role_folder(each, "images"))
        for name, each in sorted(found.items(), key=lambda item: natural_key(item[0]))
        if next(each.glob("/".join(rest)), None)
    }


def _split(pattern: Path) -> tuple[Path, tuple[str, ...]]:
    """A glob's fixed folder, and the parts after it."""
    base = glob_base(pattern)
    return base, pattern.parts[len(base.parts) :]


def may_be_groups(gt: PathLike, sets: Iterable[str]) -> bool:
    """Whether `gt` is a glob of files whose folders could as well be videos or patients."""
    path = user_path(gt)
    if not glob.has_magic(str(path)) or path.is_dir() or path.name.casefold() in ROLE_FOLDERS["gt"]:
        return False
    holder = _split(path)[0].resolve().name.removesuffix(".zip")
    return not (_HOLDS_SETS.fullmatch(_key(holder)) or any(_KNOWN_SET.fullmatch(_key(name)) for name in sets))


def merged_notice(gt: PathLike, sets: Iterable[str]) -> Notice:
    names, path = list(sets), user_path(gt)
    holder = glob_base(path) if glob.has_magic(str(path)) else path
    are_numbered = len({re.sub(r"\d+", "", name) for name in names}) == 1
    return Notice(
        f"{plural(len(names), 'folder')} ({listed(names, 3)}) were scored together, as groups of one data set. "
        f"If each is a data set, pass --gt {holder}, with a folder for each in every --pred.",
        warning=not are_numbered,
    )


def open_sets(
    sets: Mapping[str, Member], preds: Mapping[str, PathLike], images: PathLike | None, pairing: Pairing
) -> list[Dataset]:
    """A data set for each that some method has a folder for. There are none if the predictions are not so laid out."""
    methods = _methods(sets, preds)
    photos = {} if images is None else _folders_for(sets, user_path(images))
    datasets, unscored = [], []
    for name, (gt, own_photos) in sets.items():
        if not (found := {method: folders[name] for method, folders in methods.items() if name in folders}):
            unscored.append(name)
            continue
        own_photos = own_photos if own_photos and has_images(unwrapped(own_photos)) else None
        dataset = pairing.pair(gt, found, own_photos or photos.get(name), name)
        if absent := [method for method in methods if method not in found]:
            dataset = _warned(dataset, f"There is no folder named {name} for {listed(absent)}, and so no score.")
        datasets.append(dataset)
    if datasets and unscored:
        datasets[0] = _warned(datasets[0], f"Not scored, as no method has a folder for it: {listed(unscored)}.")
    return datasets


def _warned(dataset: Dataset, text: str) -> Dataset:
    return replace(dataset, notices=(*dataset.notices, Notice(text, warning=True)))


def _methods(sets: Mapping[str, Member], preds: Mapping[str, PathLike]) -> dict[str, dict[str, Path]]:
    """Each method's folder for each data set. A path may also hold <method>/<set>, or <set>/<method>."""
    methods: dict[str, dict[str, Path]] = {}
    for method, given in preds.items():
        path = user_path(given)
        own = _folders_for(sets, path)
        prefix = f"{method}/" if len(preds) > 1 else ""
        if own and all(_holds_methods(folder, sets[name].gt) for name, folder in own.items()):
            for name, folder in own.items():
                for inner, each in folders_and_zips(folder).items():
                    methods.setdefault(prefix + inner, {})[name] = each
            continue
        inside = folders_and_zips(unwrapped(path)) if not own and unwrapped(path).is_dir() else {}
        several = {prefix + inner: _folders_for(sets, each) for inner, each in inside.items()}
        methods |= several if any(several.values()) else {method: own}
    return dict(sorted(methods.items(), key=lambda item: natural_key(item[0]))) if len(preds) == 1 else methods


def _holds_methods(folder: Path, gt: Path) -> bool:
    """Its sub-folders are methods unless the GT has them too, as groups, or they only wrap the files."""
    if not folder.is_dir() or folder.suffix.lower() == ".zip" or has_own_images(folder) or not gt.is_dir():
        return False
    inside = folders_and_zips(folder)
    return bool(inside) and has_own_images(unwrapped(gt)) and not any(map(_has_role, inside))


def _folders_for(sets: Iterable[str], path: Path) -> dict[str, Path]:
    """The folder, zip or glob that `path` has for each data set."""
    names = {_key(name): name for name in sets}
    pattern, rest = "*", list[str]()
    if glob.has_magic(str(path)) and not path.is_dir():
        path, (pattern, *rest) = _split(path)
        rest = ["**", *rest] if pattern == "**" else rest
    path = unwrapped(path, keep=sets)
    inside = folders_and_zips(path) if path.is_dir() else {}
    return {
        names[_key(name)]: each.joinpath(*rest)
        for name, each in inside.items()
        if _key(name) in names and fnmatch(each.name, pattern)
    }


def own_folder(name: str, gt: PathLike, pred: PathLike) -> PathLike:
    """Of a method's predictions for many data sets, those for the one so named. Any other path stays as it is."""
    found = {} if glob.has_magic(str(pred)) else _folders_for([name], user_path(pred))
    is_a_group = found and _folders_for([name], user_path(gt))
    return found[name] if found and not is_a_group and not has_own_images(found[name].parent) else pred


def _has_role(name: str) -> bool:
    return any(name.casefold() in names for names in ROLE_FOLDERS.values())


def _key(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.casefold())
