"""Ten questions that each mean several things in a scene, three simulated models, and simulated ratings."""

from pathlib import Path

import numpy as np

from explorer.synthetic.samples.things import save, save_rows, scene, warped

# What is asked for, and what else lies about.
_QUESTIONS = {
    "what_can_be_eaten": ("pear mushroom pear", "mug ladybird"),
    "which_are_insects": ("butterfly ladybird ladybird", "mushroom pear"),
    "what_holds_a_drink": ("mug mug", "pear starfish"),
    "what_lives_in_the_sea": ("starfish starfish", "mug butterfly"),
    "what_grows_on_trees": ("pear pear pear", "mushroom mug"),
    "what_can_fly": ("butterfly butterfly ladybird", "mushroom"),
    "which_are_animals": ("starfish ladybird butterfly", "pear mug"),
    "what_spreads_by_spores": ("mushroom mushroom", "ladybird pear"),
    "what_was_made_by_people": ("mug", "starfish pear mushroom"),
    "what_was_a_caterpillar": ("butterfly butterfly", "ladybird starfish"),
}
# How far outlines stray in pixels; the chance of a miss, of a surplus mask, and of a wrong description.
_MODELS = {
    "simulated-careful": (1.2, 0.08, 0.08, 0.05),
    "simulated-eager": (1.8, 0.0, 0.55, 0.1),
    "simulated-vague": (3.0, 0.2, 0.1, 0.35),
}


def write(root: Path) -> None:
    random = np.random.default_rng(5)
    ratings: dict[str, list[tuple]] = {method: [("question", "mask", "rating")] for method in _MODELS}
    for number, (question, (asked, others)) in enumerate(_QUESTIONS.items(), 1):
        name, kinds = f"{number:02d}_{question}", asked.split()
        photo, masks = scene(random, kinds + others.split(), number, (0.13, 0.23))
        save(root / "images" / f"{name}.jpg", photo, 65)
        for index, kind in enumerate(kinds):
            save(root / "gt" / name / f"{kind}_{kinds[: index + 1].count(kind)}.png", masks[index])
        for method, (stray, misses, surplus, wrong) in _MODELS.items():
            chances = [1 - misses if index < len(kinds) else surplus for index in range(len(masks))]
            chosen = np.flatnonzero(random.random(len(masks)) < chances).tolist() or [0]
            for place, index in enumerate(random.permutation(chosen), 1):
                save(root / "pred" / method / name / f"{place}.png", warped(masks[index], random, stray))
                is_poor = index >= len(kinds) or random.random() < wrong
                ratings[method].append((name, place, random.integers(1, 6) if is_poor else random.integers(7, 11)))
    for method, rows in ratings.items():
        save_rows(root / "pred" / method / "ratings.csv", rows)
