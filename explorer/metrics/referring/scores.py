"""gIoU and cIoU of some pairs of masks. `targets` has the conventions and the formulas, which also pool questions."""

from typing import Any

from explorer.metrics.referring import targets


def giou(pred: targets.Masks, gt: targets.Masks, **options: Any) -> float:
    """The mean IoU of each mask and its target, large and small alike. It is not the generalised IoU of boxes.

    A pair's IoU is I/(U + 10⁻⁵), as in LISA's code.

    Parameters
    ----------
    pred : array_like or sequence of array_like
        One 2-D mask or probability map, or several in a list or along the first axis. Foreground is p > 0.5.
    gt : array_like or sequence of array_like
        The target masks, likewise.
    **options
        Those of `referring_evidence`:

        ignore : array_like or sequence of array_like, optional
            The pixels to leave out, which the data sets mark 255: one mask for all targets, or one for each.
        logits : bool, default False
            Whether the predictions are logits, whose foreground is logit > 0.

    Returns
    -------
    float
        In [0, 1]; higher is better; two empty masks score 1.

    References
    ----------
    .. [1] X. Lai et al., "LISA: Reasoning Segmentation via Large Language Model", CVPR 2024, arXiv:2308.00692.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> large, small = np.array([[1, 1, 1, 0]], bool), np.array([[0, 0, 0, 1]], bool)
    >>> nothing = np.zeros((1, 4), bool)
    >>> round(metrics.giou([large, nothing], [large, small]), 3)
    0.5
    """
    return float(targets.giou(targets.referring_evidence(pred, gt, **options).vector))


def ciou(pred: targets.Masks, gt: targets.Masks, **options: Any) -> float:
    """The cumulative IoU of some masks and their targets: Σ I / Σ U, which large targets dominate.

    Parameters
    ----------
    pred : array_like or sequence of array_like
        One 2-D mask or probability map, or several in a list or along the first axis. Foreground is p > 0.5.
    gt : array_like or sequence of array_like
        The target masks, likewise.
    **options
        Those of `referring_evidence`:

        ignore : array_like or sequence of array_like, optional
            The pixels to leave out, which the data sets mark 255: one mask for all targets, or one for each.
        logits : bool, default False
            Whether the predictions are logits, whose foreground is logit > 0.

    Returns
    -------
    float
        In [0, 1]; higher is better; 0 if every mask is empty, as in LISA's code.

    References
    ----------
    .. [1] X. Lai et al., "LISA: Reasoning Segmentation via Large Language Model", CVPR 2024, arXiv:2308.00692.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> large, small = np.array([[1, 1, 1, 0]], bool), np.array([[0, 0, 0, 1]], bool)
    >>> nothing = np.zeros((1, 4), bool)
    >>> round(metrics.ciou([large, nothing], [large, small]), 3)
    0.75
    """
    return float(targets.ciou(targets.referring_evidence(pred, gt, **options).vector))
