"""What a study did in each test, in words, for the page and the report card."""

from explorer.protocols.protocol import Protocol
from explorer.studies.meta.settings import TESTS, StudySettings


def recipe(test: str, settings: StudySettings, protocol: Protocol) -> str:
    """Empty for a test of the user's own."""
    if test not in TESTS:
        return ""
    return (_label_recipe if protocol._family.scores_label_maps else _map_recipe)(test, settings)


def _application(settings: StudySettings, usual: str) -> str:
    if settings.ranking is not None:
        return "The other order comes from your table."
    return usual if settings.application is None else "The other order comes from your application."


def _map_recipe(test: str, settings: StudySettings) -> str:
    generics = {
        "gaussian": f"a centred Gaussian with σ at {settings.size:g} of each side",
        "disc": f"a centred disc with a radius of {settings.size:g} of the shorter side",
        "mean-gt": "the mean of the other images’ GTs",
        "own": "the one in your file",
    }
    good = f"The top {settings.good_fraction:.1%} of maps by each measure"
    good = good if settings.good_score is None else f"Maps that reach {settings.good_score:g}"
    rho = " 1 − ρ is 0 if two orders agree, and 2 if they are opposite."
    salcut = "SalCut cuts each map’s object out of the photo. A cut’s score is its IoU with the cut from the GT."
    return {
        "mm1": _application(settings, salcut) + rho,
        "mm2": f"The generic map is {generics[settings.generic_kind]}.",
        "mm3": f"{good} count as good. Each meets up to {settings.wrong_gts:,} wrong GTs.",
        "mm4": f"The GT is eroded, and dilated, by a disc of radius {settings.radius} px.{rho}",
        "noise": "The noise is drawn from N(0.5, 0.25²) and cut at 0.5.",
    }[test]


def _label_recipe(test: str, settings: StudySettings) -> str:
    """The papers define the tests for one object in 2-D, so these forms are ours."""
    generics = {
        "gaussian": f"a centred ellipse, where a Gaussian with σ at {settings.size:g} of each side reaches 0.5",
        "disc": f"a centred ball with a radius of {settings.size:g} of the shortest side",
    }
    shape = f"{generics.get(settings.generic_kind)}, in the GT’s largest class"
    atlas = "an atlas: each class at its mean size, where the other GTs hold it most often"
    volumetry = "The application is volumetry: how near each class’s size is to the GT’s."
    own = {
        "mm1": _application(settings, volumetry),
        "mm2": f"The generic map is {shape if settings.has_size else atlas}.",
        "mm3": f"{_map_recipe(test, settings)} They are stretched to its grid.",
        "mm4": f"Each pixel takes the lowest, or the highest, label within {settings.radius} px: every border moves.",
        "noise": "The noise is the GT’s own labels, at random places.",
    }
    return f"{own[test]} This form for label maps is ours."
