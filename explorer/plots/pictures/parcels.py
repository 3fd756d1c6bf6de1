"""Thumbnails of parcels."""

from explorer.data.datasets.dataset import Case
from explorer.metrics.parcels.objects import Faults
from explorer.metrics.parcels.pair import ParcelPair
from explorer.plots.layers import outlines as layers
from explorer.plots.overlay import overlay, painted
from explorer.plots.pictures.thumbnails import Pictures, grey, photo_of
from explorer.protocols.family import Reference
from explorer.protocols.protocol import Protocol

LEGEND = layers.FAULTS.legend


def pictures(case: Case, reference: Reference, pair: ParcelPair, protocol: Protocol) -> Pictures:
    photo = photo_of(case, reference.shape, protocol)
    codes = layers.fault_codes(pair.parcels, Faults(pair.parcels), pair.void)
    outcome = overlay(painted(codes, layers.FAULTS.colours), photo, brightness=1 / 3)
    return Pictures(photo, grey(layers.apart(pair.gt)), grey(layers.apart(pair.pred)), outcome)
