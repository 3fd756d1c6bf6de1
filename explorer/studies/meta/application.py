"""MM1: does a measure order the maps as an application does?"""

import hashlib
import zlib
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.data.formats.encodings import text_encoding
from explorer.data.formats.tables import IMAGE_HEADINGS, Names, TableSource, read_table
from explorer.data.notes import listed
from explorer.errors import InputError, UnreadableFileError
from explorer.evaluation.running.cache import Cache, cache_key, file_state
from explorer.evaluation.running.workers import Workers
from explorer.metrics.core.agreement import overlap
from explorer.metrics.labels.pair import LabelPair
from explorer.metrics.maps.pair import MapPair
from explorer.studies.meta.labels import LabelScorer, size_agreement
from explorer.studies.meta.scored import ScoredDataset, Scorer
from explorer.studies.meta.settings import Application, StudySettings
from explorer.studies.meta.trials import Trials


def application_trials(scored: ScoredDataset, settings: StudySettings, workers: Workers) -> list[Trials]:
    if settings.ranking is not None:
        name, closeness = "your ranking", read_ranking(settings.ranking, scored)
        workers.advance(closeness.size)
    else:
        usual = "volumetry" if isinstance(scored.scorer, LabelScorer) else "SalCut"
        name = usual if settings.application is None else "your application"
        closeness = np.array(scored.each(_closeness, workers, scored.scorer, settings, workers.cache))
    return [
        Trials.ranking(measure, [name], scored.scores[..., index], closeness[:, None], directed=False)
        for index, measure in enumerate(scored.scorer.entries)
    ]


def _closeness(case: Case, scorer: Scorer | LabelScorer, settings: StudySettings, cache: bool) -> list[float]:
    if isinstance(scorer, LabelScorer) and settings.application is None:
        return list(map(size_agreement, scorer.pairs(case, scorer.truth(case)).values()))
    found = outputs(case, scorer, settings, cache)
    return [overlap(output, found[0]) for output in found[1:]] if found else [np.nan] * len(case.preds)


def photo_of(pair: MapPair | LabelPair) -> np.ndarray | None:
    try:
        return None if pair.photo is None else pair.photo()
    except UnreadableFileError:
        return None


def outputs(case: Case, scorer: Scorer | LabelScorer, settings: StudySettings, cache: bool) -> list[np.ndarray]:
    """The application's output for the GT and then for each method; nothing if SalCut has no photo."""
    if isinstance(scorer, LabelScorer):
        return [] if settings.application is None else _of_labels(settings.application, case, scorer)
    truth = scorer.truth(case)
    pairs = scorer.pairs(case, truth)
    photo = photo_of(next(iter(pairs.values())))
    maps = [MapPair.from_levels(truth.bytes * np.uint8(255), truth), *pairs.values()]
    if settings.application is not None:
        return _own_outputs(settings.application, photo, map(MapPair.values, maps), case.name)
    if photo is None:
        return []
    with closing(Cache(enabled=cache)) as store:
        return [_cached_salcut(photo, case.image, pair, settings, store) for pair in maps]


def _cached_salcut(
    photo: np.ndarray, file: Path | None, pair: MapPair, settings: StudySettings, cache: Cache
) -> np.ndarray:
    from explorer.studies.salcut.method import REVISION, cut_out

    # Keyed by the prepared map, so that any protocol or choice of measures that leads to it shares the cut.
    shape, digest = pair.levels.shape, hashlib.blake2b(pair.levels.data).hexdigest()
    recipe = repr((REVISION, settings.salcut_side, shape, pair.low, pair.span))
    key = cache_key("salcut", recipe, file_state(file), digest)
    if (blob := cache.get(key)) is not None:
        return np.unpackbits(np.frombuffer(zlib.decompress(blob), np.uint8), count=pair.levels.size).reshape(shape) > 0
    mask = cut_out(photo, pair.values(), settings.salcut_side)
    cache.put([(key, zlib.compress(np.packbits(mask).tobytes()))] if key else [])
    return mask


def _of_labels(application: Application, case: Case, scorer: LabelScorer) -> list[np.ndarray]:
    pairs = list(scorer.pairs(case, scorer.truth(case)).values())
    sides = [pairs[0].gt, *(pair.pred for pair in pairs)]
    return _own_outputs(application, photo_of(pairs[0]), map(np.copy, sides), case.name)


def _own_outputs(
    application: Application, photo: np.ndarray | None, maps: Iterable[np.ndarray], image: str
) -> list[np.ndarray]:
    try:
        found = [np.array(application(None if photo is None else photo.copy(), each)) for each in maps]
    except Exception as error:
        error.add_note(f"Your application raised this, on the image {image}.")
        raise
    for output in found:
        numeric = output.dtype.kind in "buif" and output.ndim > 0
        if not numeric or output.shape != found[0].shape or not (np.isfinite(output) & (output >= 0)).all():
            raise InputError(
                f"On {image}, your application returned {output.dtype} values of shape {output.shape}. "
                "It must return a mask or a non-negative map, of one shape for all maps of an image."
            )
    return found


def read_ranking(table: TableSource, scored: ScoredDataset) -> np.ndarray:
    """Merit as (image, method) from the columns image, method, and rank (1 is best) or score (higher is better)."""
    dataset = scored.dataset
    columns = {"image": IMAGE_HEADINGS, "method": ("model", "algorithm")}
    with text_encoding(scored.scorer.protocol.reading.encoding):
        rows = read_table(table, columns, {"dataset": ("data_set",)})
    if not any(row.cells.keys() & {"rank", "score"} for row in rows):
        raise InputError("The ranking needs a column named rank (1 is best) or score (higher is better). Add one.")
    by_rank = any("rank" in row.cells for row in rows)
    images, methods = Names(case.name for case in dataset.cases), Names(dataset.methods)
    merits: dict[tuple[str, str], float] = {}
    for row in rows:
        image, method = images.find(row.text("image")), methods.find(row.text("method"))
        if image is None or method is None or row.cells.get("dataset", "") not in ("", dataset.name):
            continue
        if (image, method) in merits:
            raise row.refusal(f"{method} is ranked twice on {image}. Keep one row, or add a dataset column.")
        merits[image, method] = -row.number("rank") if by_rank else row.number("score")
    found = np.array([[merits.get((case.name, each), np.nan) for each in dataset.methods] for case in scored.cases])
    if np.isnan(found).any(axis=1).all():
        raise InputError(
            f"The ranking covers no image of {dataset.name} in full. Give a row for each of "
            f"{listed(dataset.methods)} on images such as {scored.cases[0].name}."
        )
    return found
