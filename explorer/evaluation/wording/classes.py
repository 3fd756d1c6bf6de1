"""The wording for image-level classification."""

from collections.abc import Iterator

from explorer.data.notes import in_words
from explorer.evaluation.wording.setting import Setting, labels
from explorer.metrics.classes.options import CostTable

_COSTS = {
    "balanced": "costs that weigh the classes equally (for kappa, 1 for every error)",
    "equal": "a cost of 1 for every error",
    "linear": "costs linear in the distance between classes",
    "quadratic": "costs quadratic in the distance between classes",
}


def preparation(setting: Setting) -> Iterator[str]:
    options = setting.options
    if options.classes:
        yield f"The classes were, in order, {in_words(options.classes)}."
    if options.positive:
        yield f"The positive class was {options.positive}."
    if options.threshold is not None and len(setting.classes) <= 2:
        yield f"Given probabilities, an image was called positive at a risk of {options.threshold:g} or more."
    else:
        yield "Given probabilities, the predicted class was the most probable one."


def scoring(setting: Setting) -> Iterator[str]:
    options = setting.options
    costs = _COSTS.get(options.costs) or f"costs of {CostTable().write(options.costs)} (a row for each true class)"
    parameters = {
        "costs": costs,
        "beta": f"β = {options.beta:g}",
        "specificity": f"a target specificity of {options.specificity:g}",
        "bins": f"{options.bins} bins of equal width",
        "bandwidth": f"a kernel bandwidth of {options.bandwidth:g}",
    }
    for option, words in parameters.items():
        if own := setting.reading(option):
            yield f"{labels(own)} used {words}."
    if setting.named("net_benefit"):
        risk = 0.5 if options.threshold is None else options.threshold
        yield f"Net benefit was taken at a risk threshold of {risk:g}."
    yield "Scores were computed over all images together."
    if own := setting.where(lambda entry: entry.per_class and entry.name != "class_ece"):
        if options.positive:
            yield f"{setting.subject(own)} computed for the positive class."
        else:
            binary = "" if setting.classes else " (of two classes, for the positive one alone)"
            yield f"{setting.subject(own)} computed for each class against the rest, and macro-averaged{binary}."
