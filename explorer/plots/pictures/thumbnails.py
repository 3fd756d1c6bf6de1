"""Small pictures of a case, for galleries and grids. The module named for a family paints its own."""

import base64
import io
from collections.abc import Mapping, Sequence
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

import numpy as np
from PIL import Image

from explorer.data.datasets.dataset import Case, Dataset
from explorer.data.masks.photo import read_photo
from explorer.evaluation.pairs import CaseReader, mask_check
from explorer.metrics.catalogue import folder_of
from explorer.plots import colours
from explorer.plots.layers.matches import Layers
from explorer.plots.overlay import overlay, painted
from explorer.protocols.protocol import Protocol

OUTCOME_LEGEND = ((colours.TP, "Found"), (colours.FP, "False alarm"), (colours.FN, "Missed"))


class Pictures(NamedTuple):
    """8-bit images of one pair. `outcome` marks what is right and wrong."""

    photo: np.ndarray | None
    truth: np.ndarray
    pred: np.ndarray
    outcome: np.ndarray


class Comparison(NamedTuple):
    """8-bit images of one view of a case for several methods. `place` names a slice, and `key` each colour."""

    photo: np.ndarray | None
    truth: np.ndarray
    preds: list[np.ndarray]
    place: str = ""
    key: Sequence[tuple[str, str]] = ()


def comparison_of(
    dataset: Dataset, image: str, protocols: Mapping[str, Protocol], classes: Mapping[str, str]
) -> Comparison:
    """Of each method under its protocol. `classes` are all that the figure may show, so that each keeps its colour."""
    readers = {protocol: CaseReader(dataset.case(image), protocol) for protocol in set(protocols.values())}
    pairs = [readers[own].pair(method, mask_check(dataset, method, own))[0] for method, own in protocols.items()]
    protocol = next(iter(protocols.values()))
    reader, painter = readers[protocol], _painter(protocol)
    if hasattr(painter, "comparison"):
        return painter.comparison(reader.case, reader.reference, pairs, protocol, classes)
    drawn = [painter.pictures(reader.case, reader.reference, pair, protocol) for pair in pairs]
    return Comparison(drawn[0].photo, drawn[0].truth, [each.pred for each in drawn])


def pictures_of(dataset: Dataset, image: str, method: str, protocol: Protocol) -> Pictures:
    reader = CaseReader(dataset.case(image), protocol)
    pair, _ = reader.pair(method, mask_check(dataset, method, protocol))
    return _painter(protocol).pictures(reader.case, reader.reference, pair, protocol)


def legend_of(protocol: Protocol) -> Sequence[tuple[str, str]]:
    """The colours of `outcome`, with their meanings."""
    return _painter(protocol).LEGEND


def _painter(protocol: Protocol) -> ModuleType:
    return import_module(f"explorer.plots.pictures.{folder_of(protocol.family)}")


def photo_of(case: Case, shape: tuple[int, ...], protocol: Protocol) -> np.ndarray | None:
    return None if case.image is None else read_photo(case.image, shape, protocol.reading)


def grey(values: np.ndarray) -> np.ndarray:
    return np.rint(255.0 * values).astype(np.uint8)


def outcome_picture(codes: np.ndarray, legend: Sequence[tuple[str, str]], photo: np.ndarray | None) -> np.ndarray:
    """Code i + 1 in the legend's colour i. A photo shows through the paint."""
    palette = [colours.CLEAR, *(colour for colour, _ in legend)]
    return overlay(painted(codes, palette, 1 if photo is None else 0.8), photo)


def pictures_from(layers: Layers, photo: np.ndarray | None) -> Pictures:
    return Pictures(photo, overlay(layers.truth), overlay(layers.pred), overlay(layers.outcome, photo))


def shrunk(pixels: np.ndarray, side: int) -> Image.Image:
    image = Image.fromarray(pixels)
    if max(image.size) < side / 2:  # Enlarged in whole pixels, so that a browser does not blur them.
        factor = side // max(image.size)
        return image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)
    image.thumbnail((side, side))
    return image


def data_url(pixels: np.ndarray, side: int = 320) -> str:
    buffer = io.BytesIO()
    shrunk(pixels, side).save(buffer, "WEBP", quality=85, method=0)
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()
