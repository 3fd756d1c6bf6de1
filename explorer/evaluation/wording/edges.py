"""The wording for the BSDS boundary benchmark."""

from collections.abc import Iterator

from explorer.evaluation.wording.setting import Setting


def preparation(setting: Setting) -> Iterator[str]:
    options = setting.options
    if options.invert:
        yield "Predicted maps were inverted, so that edges were bright."
    yield f"Non-maximum suppression was {'applied' if options.nms else 'not applied'} to the predicted maps."
    yield (
        f"Each map was binarised at or above each of {options.thresholds} thresholds, k/{options.thresholds + 1}, and "
        f"{'thinned' if options.thin else 'not thinned'}. Its edge pixels were matched one to one with each "
        f"annotator's, within {options.max_distance:g} of the image diagonal. Recall counted all annotators' pixels, "
        "and precision the predicted pixels that matched any annotator."
    )


def scoring(setting: Setting) -> Iterator[str]:
    yield pooling(setting)
    if setting.named("ods"):
        yield "ODS is the best F-measure along that curve, interpolated between thresholds."
    if setting.named("ois"):
        yield "OIS is the F-measure of the counts at each image's own best threshold."
    if setting.named("edge_ap"):
        yield "Edge AP sums the interpolated precision at recalls 0, 0.01, …, 1, divided by 100."


def pooling(setting: Setting) -> str:
    if setting.protocol.average == "pooled":
        return "Counts were summed over all images into one precision-recall curve."
    return f"Each image had its own precision-recall curve, and its scores were {setting.over_images}."
