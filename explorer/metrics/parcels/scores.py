"""GTPBD's errors of one tile. `objects` has the conventions and the formulas, which also average tiles."""

from typing import Any

from numpy.typing import ArrayLike

from explorer.metrics.parcels import objects
from explorer.metrics.parcels.objects import Form, Total


def goc(pred: ArrayLike, gt: ArrayLike, *, form: Form = "safe", **options: Any) -> float:
    """The global over-segmentation error of parcels, which splitting one raises.

    It is the mean of OC = 1 − |s∩o|/|o| over the predicted parcels s, weighted by |s|, where o is the true parcel
    that s overlaps most. Missed parcels cost nothing: see `ParcelEvidence.missed`.

    Parameters
    ----------
    pred, gt : array_like
        2-D masks, or images with one id for each parcel. 0 is background.
    form : {"safe", "released"}, default "safe"
        If there are parcels and none is predicted, "safe" gives 1, and GTPBD's "released" script a perfect 0.
    **options
        Those of `parcel_evidence`:

        objects : {"auto", "components", "ids"}, default "auto"
            "components" takes 8-connected components, as GTPBD's script does, and "ids" one parcel for each value.
            "auto" takes ids from an array that holds several non-zero values.
        ignore : array_like, optional
            A mask of nodata pixels, which are cleared on both sides before parcels are found.

    Returns
    -------
    float
        In [0, 1]; lower is better; 0 for two empty masks.

    References
    ----------
    .. [1] "GTPBD: A Fine-Grained Global Terraced Parcel and Boundary Dataset", arXiv:2507.14697.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> two = np.array([[1, 1, 0, 1, 1]], bool)
    >>> one = np.ones((1, 5), bool)
    >>> round(metrics.goc(two, one), 3)  # One parcel, predicted as two.
    0.6
    >>> metrics.goc(one, two)
    0.0
    """
    return float(objects.goc(objects.parcel_evidence(pred, gt, **options).vector, form=form))


def guc(pred: ArrayLike, gt: ArrayLike, *, form: Form = "safe", **options: Any) -> float:
    """The global under-segmentation error of parcels, which merging some raises.

    It is the mean of UC = 1 − |s∩o|/|s| over the predicted parcels s, weighted by |s|, where o is the true parcel
    that s overlaps most. Missed parcels cost nothing: see `ParcelEvidence.missed`.

    Parameters
    ----------
    pred, gt : array_like
        2-D masks, or images with one id for each parcel. 0 is background.
    form : {"safe", "released"}, default "safe"
        If there are parcels and none is predicted, "safe" gives 1, and GTPBD's "released" script a perfect 0.
    **options
        Those of `parcel_evidence`:

        objects : {"auto", "components", "ids"}, default "auto"
            "components" takes 8-connected components, as GTPBD's script does, and "ids" one parcel for each value.
            "auto" takes ids from an array that holds several non-zero values.
        ignore : array_like, optional
            A mask of nodata pixels, which are cleared on both sides before parcels are found.

    Returns
    -------
    float
        In [0, 1]; lower is better; 0 for two empty masks.

    References
    ----------
    .. [1] "GTPBD: A Fine-Grained Global Terraced Parcel and Boundary Dataset", arXiv:2507.14697.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> two = np.array([[1, 1, 0, 1, 1]], bool)
    >>> one = np.ones((1, 5), bool)
    >>> round(metrics.guc(one, two), 3)  # Two parcels, predicted as one.
    0.6
    >>> metrics.guc(two, one)
    0.0
    """
    return float(objects.guc(objects.parcel_evidence(pred, gt, **options).vector, form=form))


def gtc(pred: ArrayLike, gt: ArrayLike, *, form: Form = "safe", total: Total = "rms", **options: Any) -> float:
    """The global total error of parcels: over- and under-segmentation together.

    It is the mean of TC = √((OC² + UC²)/2) over the predicted parcels, weighted by area. See `goc` and `guc`.

    Parameters
    ----------
    pred, gt : array_like
        2-D masks, or images with one id for each parcel. 0 is background.
    form : {"safe", "released"}, default "safe"
        If there are parcels and none is predicted, "safe" gives 1, and GTPBD's "released" script a perfect 0.
    total : {"rms", "sum"}, default "rms"
        "rms" is that formula, as in GTPBD's script. "sum" is GOC + GUC.
    **options
        Those of `parcel_evidence`:

        objects : {"auto", "components", "ids"}, default "auto"
            "components" takes 8-connected components, as GTPBD's script does, and "ids" one parcel for each value.
            "auto" takes ids from an array that holds several non-zero values.
        ignore : array_like, optional
            A mask of nodata pixels, which are cleared on both sides before parcels are found.

    Returns
    -------
    float
        In [0, 1], or [0, 2] as a "sum"; lower is better; 0 for two empty masks.

    References
    ----------
    .. [1] "GTPBD: A Fine-Grained Global Terraced Parcel and Boundary Dataset", arXiv:2507.14697.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import metrics
    >>> two = np.array([[1, 1, 0, 1, 1]], bool)
    >>> one = np.ones((1, 5), bool)
    >>> round(metrics.gtc(one, two), 3)
    0.424
    """
    return float(objects.gtc(objects.parcel_evidence(pred, gt, **options).vector, form=form, total=total))
