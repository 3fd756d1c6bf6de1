"""Loss maps: where a measure's points went.

The points lost are the score that the ground truth itself would get, less the prediction's, or the other way round
where lower is better. A loss map gives each pixel its share, so it sums to them. docs/loss-maps.md gives the method.
"""
