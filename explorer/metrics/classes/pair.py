"""One image's true and predicted class."""

from typing import NamedTuple

import numpy as np


class ClassPair(NamedTuple):
    """`row` holds the true class's position in `classes`, the predicted one's, and each class's probability."""

    row: np.ndarray
    classes: tuple[str, ...]
