"""The strongest example of a lesson's effect in a user's own data."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from explorer.data.datasets.dataset import Case, Dataset
from explorer.errors import InputError
from explorer.evaluation.evaluate import evaluate_datasets
from explorer.evaluation.running.workers import Workers
from explorer.metrics import dice, s_measure_evidence
from explorer.metrics.catalogue import find_measure, get_measure
from explorer.metrics.maps.options import Conventions
from explorer.metrics.maps.pair import MapPair
from explorer.metrics.maps.structure import cliff_blocks
from explorer.protocols.protocol import Protocol
from explorer.studies.meta.scored import Scorer, score_dataset

# An effect below this many points would not show in Audit.
_LEAST_EFFECT = 0.02
# Two failures are alike too, but they teach nothing.
_FAILING = 0.5
_SMALL_SHARE, _RUINOUS = 0.02, 0.1
_THRESHOLDS = np.arange(1, 10) / 10


class Example(NamedTuple):
    """`place` is where Audit shows it, in the words of an address."""

    strength: float
    text: str
    place: Mapping[str, str]


class Search(NamedTuple):
    """`aim` completes "The app can …". `find` raises `InputError` to say that the data has no example, and why."""

    aim: str
    find: Callable[[Dataset, Protocol, Workers], Example]


def twins(alike: str, apart: str, suits: str = "grey maps or masks") -> Search:
    """Two methods' predictions of one image that one measure scores `alike`. `suits` names data that has both."""
    aim = f"find twins of equal {get_measure(alike).label} that differ in {get_measure(apart).label}"
    return Search(aim, partial(_twins, alike, apart, suits))


def _twins(alike: str, apart: str, suits: str, dataset: Dataset, protocol: Protocol, workers: Workers) -> Example:
    if lacking := [name for name in (alike, apart) if find_measure(name, protocol.family) is None]:
        raise InputError(
            f"This search needs {get_measure(lacking[0]).label}, and {dataset.name} is scored as {protocol.name}, "
            f"which has no such measure. Open {suits} under Data."
        )
    _require_two_methods(dataset)
    result = evaluate_datasets([dataset], protocol.override(measures=[alike, apart]), workers)
    first, second = (get_measure(name, protocol.family).label for name in (alike, apart))
    found = result.twins(alike, apart).query(f"gap >= {_LEAST_EFFECT}")
    found = found[(found["alike_a"] > _FAILING) == get_measure(alike, protocol.family).higher_is_better]
    if found.empty:
        raise _none(dataset, f"no two fair predictions of an image are alike in {first} and differ in {second}")
    row = found.iloc[0]
    decimals = 3 if row["apart_a"] % 1 or row["apart_b"] % 1 else 0  # Betti error counts.
    text = (
        f"On {row['image']}, {row['a']} and {row['b']} have almost the same {first}, {row['alike_a']:.3f} and "
        f"{row['alike_b']:.3f}. Yet their {second} is {row['apart_a']:.{decimals}f} and {row['apart_b']:.{decimals}f}."
    )
    return Example(row["gap"], text, {"image": row["image"], "method": row["a"], "versus": row["b"], "measure": apart})


_InImage = Callable[[str, Mapping[str, MapPair], Conventions], Iterator[Example]]


def _strongest(look: _InImage, absent: str, dataset: Dataset, protocol: Protocol, workers: Workers) -> Example:
    require_grey_maps(protocol)
    workers.expect(len(dataset.cases) * len(dataset.methods))
    scored, _ = score_dataset(dataset, protocol.override(measures="mae"), workers)
    found = [each for examples in scored.each(_in_image, workers, scored.scorer, look) for each in examples]
    if not found:
        raise _none(dataset, absent)
    return max(found, key=lambda example: example.strength)


def _in_image(case: Case, scorer: Scorer, look: _InImage) -> list[Example]:
    pairs = scorer.pairs(case, scorer.truth(case))
    present = {method: pair for method, pair in pairs.items() if case.preds[method] is not None}
    return list(look(case.name, present, scorer.protocol.conventions))  # type: ignore[arg-type]


def _cliffs(image: str, pairs: Mapping[str, MapPair], options: Conventions) -> Iterator[Example]:
    for method, pair in pairs.items():
        evidence = s_measure_evidence(pair.values(), pair.truth.mask, weighting=options.weighting)
        fallen = cliff_blocks(evidence, flat=False)
        cost = (1 - options.alpha) * sum(block.weight for block in fallen)
        if cost >= _LEAST_EFFECT:
            text = (
                f"On {image}, {method} is almost but not exactly black in a block that holds no object. "
                f"Such blocks score 0, which costs the S-measure {cost:.3f}."
            )
            yield Example(cost, text, {"image": image, "method": method, "measure": "s_measure"})


def _reversals(image: str, pairs: Mapping[str, MapPair], options: Conventions) -> Iterator[Example]:
    curves = {method: pair.counts(_THRESHOLDS).dice() for method, pair in pairs.items()}
    for a, b in permutations(curves, 2):
        lead = np.nan_to_num(curves[a] - curves[b])
        low, high = lead.argmax(), lead.argmin()
        if low < high and (swing := min(lead[low], -lead[high])) >= _LEAST_EFFECT:
            text = (
                f"On {image}, cut at {_THRESHOLDS[low]}, {a} beats {b} in Dice by {curves[a][low]:.3f} to "
                f"{curves[b][low]:.3f}. Drag the threshold to {_THRESHOLDS[high]}, and it loses by "
                f"{curves[a][high]:.3f} to {curves[b][high]:.3f}."
            )
            place = {"image": image, "method": a, "versus": b, "measure": "dice", "threshold": str(_THRESHOLDS[low])}
            yield Example(swing, text, place)


def _reversal(dataset: Dataset, protocol: Protocol, workers: Workers) -> Example:
    _require_two_methods(dataset)
    absent = "no two methods swap places in Dice between the cuts 0.1 and 0.9"
    return _strongest(_reversals, absent, dataset, protocol, workers)


def _ruined_objects(image: str, pairs: Mapping[str, MapPair], options: Conventions) -> Iterator[Example]:
    for method, pair in pairs.items():
        gt = pair.truth.mask
        if not 0 < gt.mean() <= _SMALL_SHARE:
            return
        pred = pair.predicted(0.5)
        regions, count = ndimage.label(pred != gt, np.ones((3, 3)))
        error = regions == 1 + np.bincount(regions.ravel(), minlength=2)[1:].argmax()
        now, mended = dice(pred, gt), dice(pred ^ error, gt)
        if count and error.mean() <= _SMALL_SHARE and mended - now >= _RUINOUS:
            text = (
                f"On {image}, the object is {gt.mean():.2%} of the image. One patch of {error.sum():,} wrong pixels, "
                f"{error.mean():.2%} of the image, takes the Dice of {method} from {mended:.3f} to {now:.3f}."
            )
            yield Example(mended - now, text, {"image": image, "method": method, "measure": "dice", "threshold": "0.5"})


def require_grey_maps(protocol: Protocol) -> None:
    if not protocol._family.scores_grey_maps:
        raise InputError(
            f"This needs grey maps or masks, and the open data is scored as {protocol.name}. Open some under Data."
        )


def _require_two_methods(dataset: Dataset) -> None:
    if len(dataset.methods) < 2:
        raise InputError(f"This search compares methods, and {dataset.name} has only one. Add another's predictions.")


def _none(dataset: Dataset, why: str) -> InputError:
    return InputError(f"There is no example in {dataset.name}: {why}.")


CLIFF = Search(
    "find a flat-block cliff", partial(_strongest, _cliffs, "no map is almost black in a block without any object")
)
REVERSAL = Search("find a ranking that the cut reverses", _reversal)
RUINED_OBJECT = Search(
    "find a small object that one error ruins",
    partial(_strongest, _ruined_objects, "no object under 2% of its image loses 0.1 of Dice to one small error"),
)
