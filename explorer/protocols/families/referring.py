"""Masks that answer a question in words. The product sees only the masks, and any ratings that the user brings."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path

import numpy as np

from explorer.data.datasets.dataset import Case, Dataset, pair_listings
from explorer.data.datasets.listing import list_files
from explorer.data.formats.decode import PathLike
from explorer.data.formats.parsed_files import state_of
from explorer.data.masks.side_tables import rating_of, table_beside
from explorer.data.masks.targets import files_in, list_questions, read_maps, read_targets
from explorer.data.notes import CommonNotes, FileNote, Notice, plural
from explorer.errors import InputError
from explorer.metrics.maps.pair import Truth
from explorer.metrics.measure import Measure
from explorer.metrics.referring.options import UNGATED, ReferringOptions
from explorer.metrics.referring.pair import ReferringPair
from explorer.metrics.referring.targets import foreground, muse_evidence, referring_evidence
from explorer.protocols.family import Family, MaskCheck, Prepared, Reference
from explorer.protocols.protocol import Protocol, names

_VOID_TARGET = FileNote("one of its targets is ignored all over, and so scores IoU 1; remove it from both sides", True)
_FREE_POINT = FileNote("a surplus mask is blank, and scores 1 against the empty mask that pads the targets", True)
_USUAL_TABLE = "ratings.csv"


Targets = dict[str, Truth]


class Referring(Family[Protocol, Targets, ReferringPair]):
    protocols = (
        Protocol(
            name="referring",
            summary="gIoU and cIoU of masks paired with their targets in order.",
            source="LISA, arXiv 2308.00692",
            family="referring",
            measures=names("giou ciou"),
            stretch=False,
            average="pooled",
            conventions=ReferringOptions(),
        ),
        Protocol(
            name="muse",
            summary="Several targets a question, matched at the least cost and gated by your judge's ratings.",
            source="PixelLM, arXiv 2312.02228",
            family="referring",
            measures=names("giou ciou"),
            stretch=False,
            average="pooled",
            conventions=ReferringOptions(matching="hungarian", folders="questions"),
        ),
    )
    reads = (*Family.reads, "interpolation", "foreground", "logits", "scale")
    averages = ("pooled",)
    shapes_as = "planes"

    def pair_files(
        self, gt: PathLike, preds: Mapping[str, PathLike], images: PathLike | None, name: str, protocol: Protocol
    ) -> Dataset:
        options = protocol.conventions
        listing = list_questions if options.folders == "questions" else list_files
        truths, listings = listing(gt), {method: listing(path) for method, path in preds.items()}
        dataset = pair_listings(truths, listings, images, name=name, missing=protocol.reading.missing)
        if not _is_ungated(options):
            return dataset
        has_tables = all(table_beside(dataset.cases[0], method, _USUAL_TABLE) for method in preds)
        how = (
            f"To use the methods' tables, set ratings={_USUAL_TABLE}."
            if has_tables
            else "Set ratings to a judge's table."
        )
        notice = Notice(f"The scores are ungated: they judge the masks, and not the text. {how}")
        return replace(dataset, notices=(*dataset.notices, notice))

    def read_truth(self, case: Case, protocol: Protocol) -> Reference[Targets]:
        targets, notes = read_targets(case.gt, protocol.reading)
        if not targets:
            return Reference(targets, (), 0.0, notes)
        if not all(each.ignored is not None and each.ignored.all() for each in targets.values()):
            notes = [_VOID_TARGET if note == CommonNotes.ALL_VOID else note for note in notes]
        covered = np.logical_or.reduce([each.mask for each in targets.values()])
        return Reference(targets, covered.shape, np.count_nonzero(covered) / covered.size, notes)

    def read_pair(
        self, case: Case, method: str, reference: Reference[Targets], protocol: Protocol, holds_masks: MaskCheck
    ) -> Prepared[ReferringPair]:
        options, source, truths = protocol.conventions, case.preds[method], reference.truth
        maps, notes = read_maps(source, reference.shape, protocol.reading, holds_masks)
        targets = {name: each.mask for name, each in truths.items()}
        ignored = None
        if any(each.ignored is not None for each in truths.values()):
            ignored = [np.zeros_like(each.mask) if each.ignored is None else each.ignored for each in truths.values()]
        if options.matching == "order" and source is None:
            maps = {name: np.zeros(reference.shape, np.uint8) for name in targets}
        sides, ratings = (list(maps.values()), list(targets.values())), dict[int, float]()

        def rate(row: int, column: int) -> float:
            ratings[row] = _rating(case, method, list(maps)[row], list(targets)[column], options)
            return ratings[row] / options.top_rating

        if options.matching == "hungarian":
            judge = rate if options.is_judged else None
            evidence = muse_evidence(*sides, ratings=judge, judging=options.judging, ignore=ignored)
            surplus = [row for row, column in evidence.pairs.tolist() if column < 0 <= row]
            if targets and any(not foreground(sides[0][row]).any() for row in surplus):
                notes.append(_FREE_POINT)
        elif len(maps) == len(targets):
            evidence = referring_evidence(*sides, ignore=ignored)
        else:
            raise InputError(
                f"{source if isinstance(source, Path) else method}: it has {plural(len(maps), 'mask')} for "
                f"{plural(len(targets), 'target')}. Save one for each, or match them with --protocol muse."
            )
        return Prepared(ReferringPair(maps, targets, ignored, evidence, ratings), notes)

    def cache_salt(self, case: Case, method: str, protocol: Protocol) -> str | None:
        options = protocol.conventions
        folders = [each for each in (case.gt, case.preds[method]) if each is not None and each.is_dir()]
        files = [path for folder in folders for path in files_in(folder).values()]
        if options.is_judged:
            if callable(options.ratings) or not (table := table_beside(case, method, options.ratings)):
                return None
            files.append(table)
        return "|".join([case.name, method, *map(state_of, files)])

    def labelled(self, measure: Measure, protocol: Protocol) -> Measure:
        return replace(measure, label=f"{measure.label} ({UNGATED})") if _is_ungated(protocol.conventions) else measure


def _is_ungated(options: ReferringOptions) -> bool:
    return options.matching == "hungarian" and not options.is_judged


def _rating(case: Case, method: str, mask: str, target: str, options: ReferringOptions) -> float:
    source, top = options.ratings, options.top_rating
    if callable(source):
        value, where = source(method, case.name, mask, target), f"Your ratings function, on mask {mask} of {case.name}"
    elif table := table_beside(case, method, source):
        value, where = rating_of(table, case, method, mask, target, top)
    elif source == "function":
        raise InputError("A signature does not hold the judge's function. Pass it again, as ratings=function.")
    else:
        raise InputError(
            f"{source}: there is no such table, in {method}'s folder or at that path. Save one with the columns "
            "question, mask and rating, or drop ratings for an ungated score."
        )
    if not isinstance(value, Real) or not 0 <= float(value) <= top or (top > 1 and 0 < float(value) < 1):
        raise InputError(
            f"{where}: the rating is {value!r}, on a scale from {int(top > 1)} to {top:g}. Correct it, or give the "
            "scale's best with --set top_rating."
        )
    return float(value)


FAMILY = Referring()
