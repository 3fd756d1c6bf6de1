"""A saved result's files: following them to a new place, and looking in their folders for more."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from explorer._files import user_path
from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.datasets.exclusion import without_images
from explorer.data.datasets.listing import folders_and_zips, has_images, unwrapped
from explorer.data.datasets.roles import ROLE_FOLDERS
from explorer.data.notes import Notice
from explorer.errors import InputError
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.results.result import Result
from explorer.evaluation.results.storage import NOT_SAVED
from explorer.evaluation.running.freshness import drift
from explorer.protocols.protocol import Protocol

_NOT_SEARCHED = Notice("The saved result's own files were scored again. They lie in no folder that could hold more.")


def moved_to(result: Result, folder: Path) -> Result:
    """The result, with the files that are gone sought under a folder. They must lie there as they did before."""
    if not (gone := drift(result).gone):
        return result
    if NOT_SAVED in gone:
        raise InputError("This result was scored from arrays that were not saved, so it has no files to find.")
    # One old folder stands for the new one throughout, or a prediction could be taken for the GT of its name.
    deepest, new = _holder(gone), user_path(folder)
    places = ((old, new / gone[0].relative_to(old)) for old in (deepest, *deepest.parents))
    old = next((old for old, place in places if place.exists()), deepest)
    if lacking := next((file for file in gone if not (new / file.relative_to(old)).exists()), None):
        raise InputError(
            f"{folder}: it has no {lacking.relative_to(old).as_posix()}. Give the folder that took the place of {old}."
        )

    def found(file: Path) -> Path:
        return user_path(new / file.relative_to(old)) if file.is_relative_to(old) and not file.exists() else file

    def moved(dataset: Dataset) -> Dataset:
        cases = tuple(
            replace(
                case,
                gt=found(case.gt),
                preds={method: path and found(path) for method, path in case.preds.items()},
                image=case.image and found(case.image),
            )
            for case in dataset.cases
        )
        return replace(dataset, cases=cases, with_excluded=dataset.with_excluded and moved(dataset.with_excluded))

    return Result(result._runs, list(map(moved, result._datasets.values())), result._reader_notices)


def paired_again(result: Result, protocol: Protocol) -> Dataset:
    """The result's one data set as its folders hold it now: with new images, and the new methods beside its own."""
    saved = result._datasets[result.datasets[0]]
    cases = saved.whole.cases
    if gone := [
        file
        for file in drift(result).gone
        if file == NOT_SAVED or not (file.parent.is_dir() and any(file.parent.iterdir()))
    ]:
        raise InputError(
            f"{gone[0]} is no longer there, so the saved result cannot be scored again. "
            "Under Benchmark, give the folder where its files are now."
        )
    methods = {method: _holder(files) for method in saved.methods if (files := saved.whole.files_of(method))}
    truths = _holder(case.gt for case in cases)
    photos = [case.image for case in cases if case.image and case.image.exists()]

    def pair(methods: Mapping[str, Path], protocol: Protocol) -> Dataset:
        name, images = saved.name, _holder(photos) if photos else None
        preds = {method: {name: folder} for method, folder in methods.items()}
        return open_inputs({name: truths}, preds, images={name: images}, protocol=protocol)[0]

    try:
        is_whole_folders = _same_pairs(cases, pair(methods, protocol.override(missing="skip")))
    except InputError:
        is_whole_folders = False
    if not is_whole_folders:
        return replace(saved, notices=(*saved.notices, _NOT_SEARCHED))
    fresh = pair(methods | _methods_beside(methods, protocol._family.extensions), protocol)
    groups = {case.name: case.group for case in cases}
    fresh = replace(fresh, cases=tuple(replace(case, group=groups.get(case.name, case.group)) for case in fresh.cases))
    return without_images(fresh, set(saved.excluded))


def _same_pairs(saved: Iterable[Case], fresh: Dataset) -> bool:
    """Whether pairing the folders joins the files that were joined, which a glob or a manifest may not have."""
    now = {case.name: case for case in fresh.cases}
    pairs = [(case, now[case.name]) for case in saved if case.name in now]
    return bool(pairs) and all(
        old.gt == new.gt and all(path in (None, new.preds.get(method)) for method, path in old.preds.items())
        for old, new in pairs
    )


def _methods_beside(methods: Mapping[str, Path], extensions: tuple[str, ...]) -> dict[str, Path]:
    """The other methods in pred/<method>/, or in results/<method>/<set>/."""
    found = {}
    for method, folder in methods.items():
        for own in (folder, *folder.parents):
            if own.name.removesuffix(".zip") == method and own.parent.name.casefold() in ROLE_FOLDERS["pred"]:
                for name, other in folders_and_zips(own.parent).items():
                    place = unwrapped(other) if own.suffix == ".zip" else other / folder.relative_to(own)
                    if name not in methods and place.is_dir() and has_images(place, extensions):
                        found[name] = place
    return found


def _holder(files: Iterable[Path]) -> Path:
    return user_path(os.path.commonpath([str(file.parent) for file in files]))
