"""The wording for language-guided masks."""

from collections.abc import Iterator

from explorer.evaluation.wording.setting import Setting


def preparation(setting: Setting) -> Iterator[str]:
    options = setting.options
    yield "Predicted masks were binarised above 0.5."
    if options.matching == "order":
        yield "Each question's masks were paired with its targets in order."
        return
    yield (
        "Each question's masks were assigned to its targets at the least cross-entropy plus Dice loss, and any left "
        "over on either side were paired with empty masks."
    )
    if not options.is_judged:
        yield "No judge rated the text, so the scores are of the masks alone."
    elif options.judging == "gate":
        yield f"A pair scored 0 unless a judge rated it above {options.top_rating / 2:g} of {options.top_rating:g}."
    else:
        yield f"A pair's intersection was multiplied by a judge's rating, as a share of {options.top_rating:g}."


def scoring(setting: Setting) -> Iterator[str]:
    if setting.named("giou"):
        over = "all pairs" if setting.options.over == "pairs" else "each question's pairs, and then over questions"
        yield f"gIoU is the IoU averaged over {over}; two empty masks scored 1."
    if setting.named("ciou"):
        yield "cIoU is the sum of all intersections over the sum of all unions."
