"""Thumbnails of an edge map, matched at a threshold that suits it."""

from explorer.data.datasets.dataset import Case
from explorer.metrics.core.arrays import full_scale
from explorer.metrics.edges.pair import EdgePair
from explorer.metrics.ridges.pair import RidgePair
from explorer.plots.layers import outlines as layers
from explorer.plots.overlay import overlay, painted
from explorer.plots.pictures.thumbnails import Pictures, grey, photo_of
from explorer.protocols.family import Reference
from explorer.protocols.protocol import Protocol

LEGEND = layers.MATCHES.legend


def pictures(case: Case, reference: Reference, pair: EdgePair | RidgePair, protocol: Protocol) -> Pictures:
    photo = photo_of(case, reference.shape, protocol)
    codes = layers.match_codes(pair.matched_at(pair.good_threshold()), pair.void)
    truth, pred = grey(pair.gt > 0), grey(pair.pred / full_scale(pair.pred))
    return Pictures(photo, truth, pred, overlay(painted(codes, layers.MATCHES.colours), photo, brightness=1 / 3))
