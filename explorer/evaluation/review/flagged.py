"""The flags that were set in the app, as a table."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from explorer.data.datasets.dataset import Dataset
from explorer.data.datasets.flags import flags_of
from explorer.evaluation.inputs import Predictions, Truths, open_inputs
from explorer.protocols.protocol import Protocol
from explorer.protocols.signature import get_protocol

_COLUMNS = ["dataset", "image", "flag", "note", "method", "time", "version"]


def load_flags(
    gt: Truths, preds: Predictions = None, protocol: str | Protocol = "saliency", **options: Any
) -> pd.DataFrame:
    """List the images of some data that were flagged in Audit.

    Parameters
    ----------
    gt, preds : path, list of paths or mapping
        The input, in any form that `evaluate` takes.
    protocol : str or Protocol, default "saliency"
        It decides how the files pair.
    **options
        Overrides of the protocol, as for `evaluate`.

    Returns
    -------
    pandas.DataFrame
        A row per flagged image: `dataset`, `image`, `flag` ("bad GT", "model failure" or "interesting"), `note`, the
        `method` that was open, the `time` in UTC and the format's `version`. Passed as `exclude`, it leaves out the
        images with a bad GT.

    Examples
    --------
    >>> import explorer
    >>> explorer.load_flags(explorer.samples()).columns.tolist()[:4]
    ['dataset', 'image', 'flag', 'note']
    """
    return flags_table(open_inputs(gt, preds, protocol=get_protocol(protocol, **options)))


def flags_table(datasets: Iterable[Dataset]) -> pd.DataFrame:
    rows = [
        flag._replace(dataset=dataset.name, image=image)._asdict()
        for dataset in datasets
        for image, flag in flags_of(dataset).items()
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)
