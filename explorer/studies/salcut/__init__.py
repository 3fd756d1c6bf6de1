"""SalCut, the application of MM1: GrabCut seeded by a saliency map."""

LONGEST_SIDE = 500
"""The saliency benchmarks' photos are no larger, so they are cut at full size, as the original cuts them."""
