"""Scenes of several separate things, each with its own visible mask."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from explorer.synthetic.samples import backgrounds as back, objects as draw
from explorer.synthetic.samples.drawing import HEIGHT, WIDTH, Canvas, noise

KINDS = {
    "pear": draw.pear,
    "mushroom": draw.mushroom,
    "ladybird": draw.ladybird,
    "butterfly": draw.butterfly,
    "starfish": draw.starfish,
    "mug": draw.mug,
}
_BACKDROPS = (
    back.wood,
    partial(back.texture, name="grass", dark="#35571f", light="#7ca046"),
    partial(back.wood, dark="#b4a488", light="#f0e8d8"),
    partial(back.texture, name="gravel", dark="#a88c60", light="#dcc9a0"),
)


class Scene(NamedTuple):
    photo: np.ndarray
    masks: list[np.ndarray]


def scene(random: np.random.Generator, kinds: Sequence[str], number: int, sizes: tuple[float, float]) -> Scene:
    photo, ids = (
        ndimage.gaussian_filter(_BACKDROPS[number % len(_BACKDROPS)](random), (1, 1, 0)),
        np.zeros((HEIGHT, WIDTH)),
    )
    places = np.zeros((0, 2))
    for index, kind in enumerate(kinds, 1):
        size = random.uniform(*sizes)
        tries = random.uniform(size * 0.8, 1 - size * 0.8, (5, 2))
        place = tries[np.linalg.norm(tries[:, None] - places, axis=-1).min(axis=1, initial=1).argmax()]
        places, canvas = np.vstack([places, place]), Canvas(random)
        KINDS[kind](canvas.place(place[0], place[1], size, random.uniform(-35, 35)))
        photo, ids[canvas.cover > 0.5] = canvas.over(photo, 0.35), index
    return Scene(np.rint(255 * photo).astype(np.uint8), [ids == index for index in range(1, len(kinds) + 1)])


def warped(image: np.ndarray, random: np.random.Generator, pixels: float) -> np.ndarray:
    shifts = [noise(random, 9, image.shape) for _ in range(2)]
    return ndimage.map_coordinates(image, np.indices(image.shape) + pixels * np.array(shifts), order=0, mode="nearest")


def save(path: Path, pixels: np.ndarray, quality: int = 50) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, optimize=True, quality=quality)


def save_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows), newline="")
