"""A scene's edge-probability map and its parcels' boundaries."""

from explorer.metrics.parcels.pair import RidgePair

__all__ = ["RidgePair"]
