# The public names. Each is imported on first use.
from .generic import disc as disc, gaussian as gaussian, noise as noise
from .perturbations import (
    add_noise as add_noise,
    blur as blur,
    change_contrast as change_contrast,
    dilate as dilate,
    erode as erode,
    paint as paint,
    punch_holes as punch_holes,
    remove_bottom as remove_bottom,
    remove_rim as remove_rim,
    remove_specks as remove_specks,
    shift as shift,
    shuffle as shuffle,
)
from .shapes import (
    blob as blob,
    digit as digit,
    horse as horse,
    pyramid as pyramid,
    ring as ring,
    terraces as terraces,
    vessel as vessel,
)
