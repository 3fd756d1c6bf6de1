"""A data set: ground truths paired with each method's predictions, and with photos."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from explorer.data.datasets.listing import Listing, list_files, unread_advice
from explorer.data.datasets.names import Affix, Match, match_names, names_around, natural_key
from explorer.data.datasets.unread import with_unread
from explorer.data.formats.decode import PathLike
from explorer.data.notes import Notice, listed, plural
from explorer.errors import InputError


@dataclass(frozen=True, slots=True)
class Case:
    """One image. A prediction of None is a missing file that is scored as empty.

    Where the caller passed arrays, they stand in place of the paths.
    """

    name: str
    gt: Path
    preds: Mapping[str, Path | None]
    image: Path | None = None
    group: str = ""

    @property
    def has_arrays(self) -> bool:
        return not all(each is None or isinstance(each, Path) for each in (self.gt, self.image, *self.preds.values()))


@dataclass(frozen=True)
class Dataset:
    name: str
    methods: tuple[str, ...]
    cases: tuple[Case, ...]
    notices: tuple[Notice, ...] = ()
    with_excluded: "Dataset | None" = None
    """The data set as it was, if the user has left images out."""

    @property
    def whole(self) -> "Dataset":
        return self.with_excluded or self

    @property
    def excluded(self) -> list[str]:
        kept = {case.name for case in self.cases}
        return [case.name for case in self.whole.cases if case.name not in kept]

    def case(self, name: str) -> Case:
        return next(case for case in self.cases if case.name == name)

    def files_of(self, method: str) -> list[Path]:
        return [path for case in self.cases if (path := case.preds.get(method)) is not None]


def pair_paths(
    gt: PathLike | Listing, preds: Mapping[str, PathLike], images: PathLike | None = None, *, name: str, missing: str
) -> Dataset:
    """Pair files, folders or globs by stem."""
    truths = gt if isinstance(gt, Listing) else list_files(gt)
    listings = {method: list_files(path) for method, path in preds.items()}
    return pair_listings(truths, listings, images, name=name, missing=missing)


def pair_listings(
    truths: Listing, listings: Mapping[str, Listing], images: PathLike | None, *, name: str, missing: str
) -> Dataset:
    if not listings:
        raise InputError("No predictions were given. Name at least one method's file or folder.")
    truths, listings, notices = with_unread(_for_each_tile(truths, listings), listings)
    matches = {method: _match(truths, listing, method, notices) for method, listing in listings.items()}
    affix = max((match.reference for match in matches.values()), key=lambda each: each.length)
    names = {stem: affix.strip(stem) or stem for stem in truths.files}
    if len(set(names.values())) < len(names):
        names = {stem: stem for stem in names}
    for listing in (truths, *listings.values()):
        if listing.photos:
            files = f"{plural(len(listing.photos), 'picture')} ({listed(sorted(listing.photos), 3)})"
            notices.append(
                Notice(f"{listing.origin}: {files} taken for photos of the masks beside them, and not scored.")
            )
    photos = _photos(truths, images, notices)
    cases = []
    for stem, file in truths.files.items():
        preds = {method: listings[method].files.get(match.partners.get(stem, "")) for method, match in matches.items()}
        cases.append(Case(names[stem], file, preds, photos.get(stem), group=stem.rpartition("/")[0]))
    origins = {method: listing.origin for method, listing in listings.items()}
    return assemble(name, origins, cases, notices, missing)


def _for_each_tile(truths: Listing, listings: Mapping[str, Listing]) -> Listing:
    """One GeoJSON file of a region is the GT of every predicted tile, unless it is named as one of them."""
    files, tiles = list(truths.files.values()), sorted({stem for each in listings.values() for stem in each.files})
    if len(files) > 1 or files[0].suffix.lower() != ".geojson" or match_names(list(truths.files), tiles).partners:
        return truths
    has_several = any(len(each.files) > 1 for each in listings.values())
    return replace(truths, files=dict.fromkeys(tiles, files[0])) if has_several else truths


def assemble(name: str, origins: dict[str, str], cases: list[Case], notices: list[Notice], missing: str) -> Dataset:
    """Apply the rule for missing predictions, and order the cases. `origins` says where each method was sought."""
    cases = sorted(cases, key=lambda case: natural_key(case.name))
    lacking = {method: [case.name for case in cases if case.preds[method] is None] for method in origins}
    lacking = {method: absent for method, absent in lacking.items() if absent}
    if lacking and missing == "refuse":
        found = "; ".join(
            f"{method} ({origins[method]}) has no prediction for {listed(absent)}" for method, absent in lacking.items()
        )
        raise InputError(
            f"{found}. Dropping a model's worst images would raise its score, so choose: --missing skip "
            "leaves those images out for every method, and --missing empty scores them as empty maps."
        )
    if lacking and missing == "skip":
        incomplete = set().union(*lacking.values())
        dropped = [case.name for case in cases if case.name in incomplete]
        cases = [case for case in cases if case.name not in incomplete]
        if not cases:
            raise InputError(f"{name}: no image has a prediction from every method. Pass --missing empty instead.")
        text = f"{plural(len(dropped), 'image')} skipped for every method, as missing from {listed(lacking)}"
        notices.append(Notice(f"{text}: {listed(dropped)}.", warning=True))
    return Dataset(name, tuple(origins), tuple(cases), tuple(notices))


def _match(truths: Listing, preds: Listing, method: str, notices: list[Notice]) -> Match:
    stems, names = list(truths.files), list(preds.files)
    match = match_names(stems, names)
    if not match.partners and len(stems) == len(names) == 1:
        notices.append(Notice(f"{method}: {names[0]} was paired with {stems[0]}, the only file on each side."))
        return Match({stems[0]: names[0]}, Affix(), Affix())
    extra = sorted(set(names) - set(match.partners.values()))
    if extra and (match.other.length or not match.partners):
        _refuse_ambiguous(stems, match, preds)
    if not match.partners:
        for side in (preds, truths):  # Such as one HDF5 file or archive that holds all the maps.
            if unread := unread_advice(side.files.values()):
                raise InputError(f"{side.origin}: {unread}")
        advice = "Check the folders, or rename the files so that they share a stem."
        if "/" in names[0] and "/" not in stems[0]:
            advice = "If its folders are methods, give each a --pred of its own."
        raise InputError(
            f"{preds.origin}: no file name matches the GT's. The GT has {listed(stems, 3)}, and {method} has "
            f"{listed(names, 3)}. {advice}"
        )
    if match.reference.length or match.other.length:
        text = f"files named {match.other} were paired with GT files named {match.reference}"
        notices.append(Notice(f"{method}: {text}."))
    if extra:
        text = f"{plural(len(extra), 'prediction')} without a GT, not scored: {listed(extra)}"
        notices.append(Notice(f"{method}: {text}."))
    return match


def _refuse_ambiguous(stems: list[str], match: Match, preds: Listing) -> None:
    for stem in stems[:20]:
        core = match.reference.strip(stem) or stem
        if len(found := names_around(core, list(preds.files))) > 1:
            file = preds.files[found[0]]
            pattern = file.with_name(file.name.replace(core.rpartition("/")[2], "*", 1))
            raise InputError(
                f"{preds.origin}: there are {len(found)} candidates for {core!r}: {listed(found)}. If they are "
                f"different methods, give each its own quoted glob, as in --pred 'NAME={pattern}'."
            )


def _photos(truths: Listing, images: PathLike | None, notices: list[Notice]) -> dict[str, Path]:
    listing = None if images is None else list_files(images)
    files = truths.photos if listing is None else listing.photos or listing.files
    if len(files) == len(truths.files) == 1:
        return dict(zip(truths.files, files.values(), strict=True))
    partners = match_names(list(truths.files), list(files)).partners
    if listing and len(partners) < len(truths.files):
        notices.append(Notice(f"{listing.origin}: {plural(len(truths.files) - len(partners), 'GT')} without a photo."))
    return {stem: files[name] for stem, name in partners.items()}
