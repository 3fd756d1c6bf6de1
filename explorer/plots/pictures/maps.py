"""Thumbnails of a grey map."""

import numpy as np

from explorer.data.datasets.dataset import Case
from explorer.metrics.maps.pair import MapPair
from explorer.plots.pictures.thumbnails import OUTCOME_LEGEND, Pictures, grey, outcome_picture, photo_of
from explorer.protocols.family import Reference
from explorer.protocols.protocol import Protocol

LEGEND = OUTCOME_LEGEND


def pictures(case: Case, reference: Reference, pair: MapPair, protocol: Protocol) -> Pictures:
    options, truth = protocol.conventions, pair.truth.mask
    predicted = pair.predicted(pair.cut(options.threshold), strict=options.compare == ">")
    photo = photo_of(case, reference.shape, protocol)
    codes = np.select([predicted & truth, predicted, truth], [1, 2, 3])
    return Pictures(photo, grey(truth), grey(pair.values()), outcome_picture(codes, LEGEND, photo))
