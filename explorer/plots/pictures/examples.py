"""One picture for each pair of a study's example."""

from dataclasses import replace

import numpy as np

from explorer.plots import colours
from explorer.plots.pictures.thumbnails import pictures_of
from explorer.studies.lab.pairs import Example

LEGEND = ((colours.TP, "Found"), (colours.FP, "False alarm"), (colours.FN, "Missed"))


def example_pictures(example: Example) -> list[np.ndarray]:
    """8-bit RGB. A grey pixel lies between the two colours that it could have had; a volume shows its worst slice."""
    return [_picture(example, place) for place in range(len(example.pairs))]


def _picture(example: Example, place: int) -> np.ndarray:
    pair = example.pairs[place]
    if pair.holds_labels:
        dataset, protocol = replace(example, pairs=(replace(pair, photo=None),))._as_dataset(0)
        return pictures_of(dataset, example.image, pair.name, protocol).outcome
    off, on = (
        colours.rgb_table(each)[pair.gt.astype(int)] for each in ((colours.TN, colours.FN), (colours.FP, colours.TP))
    )
    share = pair.values[..., None].astype(np.float32)
    picture = np.rint((1 - share) * off + share * on).astype(np.uint8)
    if pair.void is not None:
        picture[pair.void] = colours.rgb_table([colours.IGNORED])
    return picture
