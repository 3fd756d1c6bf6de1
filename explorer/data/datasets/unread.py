"""Keeping files of types that are not read from dropping out of a run in silence."""

from collections.abc import Mapping
from dataclasses import replace

from explorer.data.datasets.listing import Listing
from explorer.data.datasets.names import match_names
from explorer.data.formats.foreign import foreign_by_name
from explorer.data.notes import Notice, listed, plural


def with_unread(truths: Listing, methods: Mapping[str, Listing]) -> tuple[Listing, dict[str, Listing], list[Notice]]:
    """Where a skipped file has a partner on the other side, it joins the run, which then names it as unreadable."""
    joined = {}
    for method, preds in methods.items():
        truths, joined[method] = _joined(truths, preds) if truths.skipped or preds.skipped else (truths, preds)
    return truths, joined, [notice for listing in (truths, *joined.values()) for notice in _notices(listing)]


def _joined(truths: Listing, preds: Listing) -> tuple[Listing, Listing]:
    # Beside predictions lie tables of scores and logs. Without such a file a prediction is missing, which is refused.
    foreign = {stem: file for stem, file in preds.skipped.items() if foreign_by_name(file)}
    read = match_names(list(truths.files), list(preds.files)).partners
    taken = set(read.values())
    partners = match_names(list(truths.skipped | truths.files), list(foreign | preds.files)).partners
    new = {
        ours: theirs
        for ours, theirs in partners.items()
        if ours not in read
        and theirs not in taken
        and (ours in truths.files or theirs in preds.files or foreign_by_name(truths.skipped[ours]))
    }
    return _admitting(truths, set(new)), _admitting(preds, set(new.values()))


def _admitting(listing: Listing, stems: set[str]) -> Listing:
    admitted = {stem: listing.skipped[stem] for stem in sorted(stems - listing.files.keys())}
    skipped = {stem: file for stem, file in listing.skipped.items() if stem not in admitted}
    return replace(listing, files=listing.files | admitted, skipped=skipped)


def _notices(listing: Listing) -> list[Notice]:
    by_format: dict[str, list[str]] = {}
    for stem, file in listing.skipped.items():
        if foreign := foreign_by_name(file):
            by_format.setdefault(f"It is {foreign}", []).append(file.name)
        elif stem in listing.files and file.suffix.lower() == ".json":
            cause = "It is JSON that is not read, so the JPEG beside it was scored. If that is a photo, export PNGs."
            by_format.setdefault(cause, []).append(file.name)
    return [
        Notice(f"{listing.origin}: {plural(len(names), 'file')} not scored ({listed(names, 3)}). {cause}", True)
        for cause, names in by_format.items()
    ]
