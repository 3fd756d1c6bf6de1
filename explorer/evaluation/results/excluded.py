"""Results with some images left out. Every table says how many, and gives its scores with them too."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.data.datasets.dataset import Dataset
from explorer.data.notes import plural
from explorer.evaluation.results.run import Run
from explorer.evaluation.results.slices import OWN_N

COUNT, WITH_THEM = "excluded", "_with_excluded"
"""The column that counts the images left out, and the ending of a column that includes them."""
_KEYS = {
    "dataset",
    "method",
    "measure",
    "a",
    "b",
    "label",
    "size",
    "group",
    "kind",
    "threshold",
    "test",
    "convention",
    "called",
}
_COMPARED = {"n", "rank", "verdict"}
_NOT_REPEATED = {"threshold", "low", "high", "p", "best_rank", "worst_rank", "share_same", "share_first", "pixel_share"}


def without_excluded(run: Run, dataset: Dataset) -> Run:
    """A run over all of a data set's images, cut to those that the data set keeps."""
    if dataset.with_excluded is None:
        return run
    whole, gone = run if run.with_excluded is None else run.with_excluded, set(dataset.excluded)
    kept = whole.subset(np.flatnonzero([image not in gone for image in whole.images]))
    failures = {image: message for image, message in whole.failures.items() if image not in gone}
    # A run that already lacks some images, which could not be scored, has no scores with all of them.
    return replace(kept, failures=failures, excluded=len(gone), with_excluded=None if whole.excluded else whole)


def caption_ending(count: int) -> str:
    """What a study's caption adds if images were left out."""
    return f" Excluded for every method: {plural(count, 'image')}." if count else ""


def counted(table: pd.DataFrame, datasets: Iterable[Dataset], *, pooled: bool = False) -> pd.DataFrame:
    """A table with the count of excluded images alone. The rows of a `pooled` one rest on all the data sets."""
    counts = {dataset.name: len(dataset.excluded) for dataset in datasets}
    if pooled:
        counts = dict.fromkeys(table.get("dataset", [""]), sum(counts.values()))
    return marked(table, counts)


def marked(
    table: pd.DataFrame, counts: Mapping[str, int], with_them: Callable[[], pd.DataFrame] | None = None
) -> pd.DataFrame:
    """A table with each data set's count of excluded images. `with_them` makes the same table of all images."""
    if not any(counts.values()) or table.empty:
        return table
    found = table.assign(**{COUNT: table["dataset"].map(counts) if "dataset" in table else max(counts.values())})
    if with_them is not None:
        whole = with_them()
        keys = [name for name in whole if name in _KEYS]
        scores = set(whole.select_dtypes("float")) - _NOT_REPEATED
        repeated = [name for name in whole if name in scores | _COMPARED or name.removesuffix(OWN_N) in scores]
        found = found.merge(whole[keys + repeated].drop_duplicates(keys), "left", keys, suffixes=("", WITH_THEM))
    found = found[sorted(found, key=lambda name: name == "signature")]
    found.attrs = table.attrs
    return found
