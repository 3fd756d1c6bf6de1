"""What `explorer.audit` and the figures are given, as data sets."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.datasets.layout import name_methods
from explorer.data.formats.decode import Source, is_path
from explorer.errors import InputError
from explorer.evaluation.in_memory import OF_ARRAYS, are_many
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.pairs import LONE_METHOD, as_source
from explorer.protocols.protocol import Protocol


def open_pair(
    pred: Source | Mapping[str, Source], gt: Source, image: Source | None, protocol: Protocol
) -> list[Dataset]:
    """The data of a view or a figure, from arrays, files or folders. `pred` may map methods' names to those."""
    preds: dict[str, Any] = dict(
        pred if isinstance(pred, Mapping) else name_methods([pred]) if is_path(pred) else {LONE_METHOD: pred}
    )
    if is_path(pred) and is_path(gt) and Path(pred).is_file() and Path(pred).stem == Path(gt).stem:
        preds = {Path(pred).absolute().parent.name: pred}  # The file's name is the image's, not the method's.
    if not preds or any(each is None for each in preds.values()):
        raise InputError("A prediction is None. If it came from cv2.imread, that path is wrong: pass the path itself.")
    if are_many(gt, protocol):
        return open_inputs(gt, pred, images=image, protocol=protocol)
    if all(map(is_path, [gt, *preds.values()])) and (image is None or is_path(image)):
        return open_inputs(gt, preds, images=image, protocol=protocol)
    case = Case("image", as_source(gt), {str(name): as_source(each) for name, each in preds.items()}, as_source(image))
    return [Dataset(OF_ARRAYS, tuple(case.preds), (case,))]
