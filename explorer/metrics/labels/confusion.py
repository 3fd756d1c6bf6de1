"""The confusion matrix of two label maps, and the measures that reduce it.

Rows are the ground truth and columns the prediction. Maps have any dimension and hold integers or
whole floats. A class that is absent is left out of a class mean, not scored 0, and every measure is
NaN when no pixel is left. The `*_from` functions reduce each class's counts against the rest,
shaped (..., K). Grey maps and classification use them too.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer.errors import InputError
from explorer.metrics.counts import Counts, ratio
from explorer.metrics.labels.scans import as_label_maps, as_labels, pair_counts, require_few_classes

Labels = int | Iterable[int]


@dataclass(frozen=True, eq=False)
class Confusion:
    """Pixel counts by true and predicted label. Adding two of them pools their pixels.

    Parameters
    ----------
    labels : tuple of int
        The label of each row and column.
    matrix : ndarray
        `matrix[i, j]` pixels are `labels[i]` in the ground truth and `labels[j]` in the prediction.
    ignored : tuple of int, optional
        The void labels. Predicting one is a miss, but it is never a class in a mean.

    Examples
    --------
    >>> from explorer import metrics
    >>> confusion = metrics.confusion_matrix([0, 1, 1, 1], [0, 0, 1, 1])
    >>> (confusion + confusion).matrix.tolist()
    [[2, 2], [0, 4]]
    """

    labels: tuple[int, ...]
    matrix: np.ndarray
    ignored: tuple[int, ...] = ()

    def __add__(self, other: "Confusion") -> "Confusion":
        labels = self.labels if self.labels == other.labels else tuple(sorted({*self.labels, *other.labels}))
        ignored = tuple(sorted({*self.ignored, *other.ignored}))
        return Confusion(labels, self.over(labels).matrix + other.over(labels).matrix, ignored)

    def over(self, labels: Labels) -> "Confusion":
        """The same counts laid out over these labels, which must cover every pixel.

        Parameters
        ----------
        labels : int or iterable of int
            The label of each row and column, in order.

        Returns
        -------
        Confusion
            The counts, with zeros for labels that do not occur.

        Examples
        --------
        >>> from explorer import metrics
        >>> confusion = metrics.confusion_matrix([0, 1, 1, 1], [0, 0, 1, 1])
        >>> confusion.over([0, 1, 2]).matrix.tolist()
        [[1, 1, 0], [0, 2, 0], [0, 0, 0]]
        """
        wanted = as_labels(labels, "labels")
        require_few_classes(len(wanted), "labels lists")
        place = {label: index for index, label in enumerate(wanted)}
        if len(place) < len(wanted):
            raise InputError(f"labels is {wanted}. List each label once.")
        present = np.flatnonzero(self.matrix.any(axis=0) | self.matrix.any(axis=1))
        if missing := [self.labels[index] for index in present if self.labels[index] not in place]:
            raise InputError(f"The maps hold {missing[:10]}, which labels does not list. Add them, or omit labels.")
        target = np.array([place[self.labels[index]] for index in present], np.intp)
        matrix = np.zeros((len(wanted), len(wanted)), self.matrix.dtype)
        matrix[np.ix_(target, target)] = self.matrix[np.ix_(present, present)]
        return Confusion(tuple(wanted), matrix, self.ignored)

    def per_class(self) -> Counts:
        """Each label against the rest, in the order of `labels`: `per_class().dice(empty="skip")`.

        Returns
        -------
        Counts
            TP, FP, FN and TN, with one entry for each label.

        Examples
        --------
        >>> from explorer import metrics
        >>> confusion = metrics.confusion_matrix([0, 1, 1, 1], [0, 0, 1, 1])
        >>> confusion.per_class().dice().round(3).tolist()
        [0.667, 0.8]
        """
        return against_rest(self.matrix.diagonal().copy(), self.matrix.sum(axis=1), self.matrix.sum(axis=0))

    def region(self, labels: Labels) -> Counts:
        """A union of labels against the rest, as 0-d counts. Confusing two of its labels is no error.

        Parameters
        ----------
        labels : int or iterable of int
            The labels that make up the region.

        Returns
        -------
        Counts
            TP, FP, FN and TN of the union.

        Examples
        --------
        >>> from explorer import metrics
        >>> float(metrics.confusion_matrix([0, 1, 2], [0, 2, 1]).region([1, 2]).dice())
        1.0
        """
        inside = np.isin(self.labels, as_labels(labels, "The region"))
        tp = self.matrix[np.ix_(inside, inside)].sum()
        fp, fn = self.matrix[:, inside].sum() - tp, self.matrix[inside].sum() - tp
        return Counts(*map(np.asarray, (tp, fp, fn, self.matrix.sum() - tp - fp - fn)))

    def classes(self, *, background: bool = True) -> np.ndarray:
        """Which labels enter a class mean. Without `background`, label 0 does not, but its errors still count.

        Parameters
        ----------
        background : bool, default True
            Whether label 0 enters the mean.

        Returns
        -------
        ndarray
            One boolean for each of `labels`.

        Examples
        --------
        >>> from explorer import metrics
        >>> confusion = metrics.confusion_matrix([0, 1, 1, 1], [0, 0, 1, 1])
        >>> confusion.classes(background=False).tolist()
        [False, True]
        """
        return ~np.isin(self.labels, self.ignored if background else (0, *self.ignored))

    def miou(self, *, background: bool = True) -> float:
        """Mean IoU of the classes in either map.

        Parameters
        ----------
        background : bool, default True
            Whether label 0 enters the mean.

        Returns
        -------
        float
            The mean over classes of TP / (TP + FP + FN).

        References
        ----------
        .. [1] Everingham et al., "The PASCAL Visual Object Classes (VOC) challenge", IJCV, 2010.

        Examples
        --------
        >>> from explorer import metrics
        >>> confusion = metrics.confusion_matrix([0, 1, 1, 1], [0, 0, 1, 1])
        >>> round(confusion.miou(), 3)
        0.583
        """
        return float(miou_from(self.per_class(), classes=self.classes(background=background)))

    def macc(self, *, background: bool = True) -> float:
        """Mean recall of the classes in the ground truth.

        Parameters
        ----------
        background : bool, default True
            Whether label 0 enters the mean.

        Returns
        -------
        float
            The mean over classes of TP / (TP + FN).

        References
        ----------
        .. [1] Long, Shelhamer and Darrell, "Fully convolutional networks for semantic segmentation", CVPR, 2015.
           arXiv:1411.4038.

        Examples
        --------
        >>> from explorer import metrics
        >>> confusion = metrics.confusion_matrix([0, 1, 1, 1], [0, 0, 1, 1])
        >>> round(confusion.macc(), 3)
        0.75
        """
        return float(macc_from(self.per_class(), classes=self.classes(background=background)))

    def ber(self, *, background: bool = True) -> float:
        """The balanced error rate, 1 − mAcc.

        Parameters
        ----------
        background : bool, default True
            Whether label 0 enters the mean.

        Returns
        -------
        float
            The mean over classes of FN / (TP + FN).

        References
        ----------
        .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
           2024. arXiv:2206.01653.

        Examples
        --------
        >>> from explorer import metrics
        >>> confusion = metrics.confusion_matrix([0, 1, 1, 1], [0, 0, 1, 1])
        >>> round(confusion.ber(), 3)
        0.25
        """
        return float(ber_from(self.per_class(), classes=self.classes(background=background)))

    def accuracy(self) -> float:
        """The share of pixels that are right, from 0 to 1; higher is better.

        Returns
        -------
        float
            The matrix's trace over its sum; NaN without pixels.

        Examples
        --------
        >>> from explorer import metrics
        >>> confusion = metrics.confusion_matrix([0, 1, 1, 1], [0, 0, 1, 1])
        >>> confusion.accuracy()
        0.75
        """
        return float(accuracy_from(self.per_class()))

    def kappa(self) -> float:
        """Cohen's kappa over all labels.

        Returns
        -------
        float
            (accuracy − chance) / (1 − chance), from −1 to 1.

        References
        ----------
        .. [1] Cohen, "A coefficient of agreement for nominal scales", Educational and Psychological Measurement,
           1960.

        Examples
        --------
        >>> from explorer import metrics
        >>> confusion = metrics.confusion_matrix([0, 1, 1, 1], [0, 0, 1, 1])
        >>> round(confusion.kappa(), 3)
        0.5
        """
        return float(kappa_from(self.per_class()))

    def mcc(self) -> float:
        """The Matthews correlation over all labels.

        Returns
        -------
        float
            The correlation of the one-hot labels, from −1 to 1.

        References
        ----------
        .. [1] Gorodkin, "Comparing two K-category assignments by a K-category correlation coefficient",
           Computational Biology and Chemistry, 2004.

        Examples
        --------
        >>> from explorer import metrics
        >>> confusion = metrics.confusion_matrix([0, 1, 1, 1], [0, 0, 1, 1])
        >>> round(confusion.mcc(), 3)
        0.577
        """
        return float(mcc_from(self.per_class()))


def confusion_matrix(
    pred: ArrayLike, gt: ArrayLike, *, labels: Labels | None = None, ignore: Labels | None = None
) -> Confusion:
    """Count the pixels of two label maps in one pass.

    Pixels whose true label is in `ignore` are dropped. `labels` fixes the rows and columns, and any
    other value is refused; by default they are the values left in either map, rising. Against a
    boolean mask, a map of 0 and one other value is read as a mask too, unless `labels` is given.

    Parameters
    ----------
    pred : array_like
        The predicted labels, in any dimension.
    gt : array_like
        The true labels, of the same shape.
    labels : int or iterable of int, optional
        The label of each row and column, in order.
    ignore : int or iterable of int, optional
        Void labels: pixels that hold one in the ground truth are dropped.

    Returns
    -------
    Confusion
        The counts, with the true label down and the predicted label across.

    Examples
    --------
    >>> from explorer import metrics
    >>> confusion = metrics.confusion_matrix([0, 1, 1, 1], [0, 0, 1, 1])
    >>> confusion.matrix.tolist()
    [[1, 1], [0, 2]]
    """
    ignored = () if ignore is None else tuple(sorted(set(as_labels(ignore, "ignore"))))
    pred, gt = as_label_maps(pred, gt)
    predicted, true, counts = pair_counts(pred, gt)
    kept = ~np.isin(true, ignored)
    predicted, true, counts = predicted[kept], true[kept], counts[kept]
    if labels is None and np.bool_ in (pred.dtype, gt.dtype):
        for values in (predicted, true):
            marks = np.unique(values[(values != 0) & ~np.isin(values, ignored)])
            if len(marks) == 1 and marks[0] > 0:
                values[values == marks[0]] = 1
    present = np.union1d(predicted, true)
    require_few_classes(len(present))
    matrix = np.zeros((len(present), len(present)), np.int64)
    np.add.at(matrix, (np.searchsorted(present, true), np.searchsorted(present, predicted)), counts)
    confusion = Confusion(tuple(present.tolist()), matrix, ignored)
    return confusion if labels is None else confusion.over(labels)


def against_rest(tp: np.ndarray, true: np.ndarray, predicted: np.ndarray) -> Counts:
    """Each class against the rest, from a matrix's diagonal, row sums and column sums."""
    fp, negatives = predicted - tp, true.sum(axis=-1, keepdims=True) - true
    return Counts(tp, fp, true - tp, negatives - fp)


def both_classes(counts: Counts) -> Counts:
    """The counts of a foreground, and then those of its background, on a new last axis."""
    pairs = (counts.tp, counts.tn), (counts.fp, counts.fn), (counts.fn, counts.fp), (counts.tn, counts.tp)
    # Each class stays contiguous, which keeps the sums over classes fast.
    return Counts(*(np.moveaxis(np.stack(pair), 0, -1) for pair in pairs))


def volume_error(counts: Counts) -> np.ndarray:
    """The difference in size over the true size, from 0 up; NaN for an empty ground truth. Spacing cancels."""
    return ratio(np.abs(counts.fp - counts.fn), counts.tp + counts.fn, np.nan)


def recall_from(counts: Counts) -> np.ndarray:
    """Each class's recall, or sensitivity; NaN for a class that the ground truth lacks."""
    return ratio(counts.tp, counts.tp + counts.fn, np.nan)


def miou_from(counts: Counts, *, classes: np.ndarray | None = None) -> np.ndarray:
    """`miou`, over the classes that a boolean vector selects."""
    return _class_mean(counts.iou(empty="skip"), classes)


def macc_from(counts: Counts, *, classes: np.ndarray | None = None) -> np.ndarray:
    """`macc`, which classification calls balanced accuracy."""
    return _class_mean(recall_from(counts), classes)


def ber_from(counts: Counts, *, classes: np.ndarray | None = None) -> np.ndarray:
    return 1 - macc_from(counts, classes=classes)


def accuracy_from(counts: Counts) -> np.ndarray:
    """Accuracy from the counts of classes that cover every pixel once, on the last axis."""
    return ratio(counts.tp.sum(axis=-1), (counts.tp + counts.fn).sum(axis=-1), np.nan)


def kappa_from(counts: Counts) -> np.ndarray:
    """`kappa` from the same."""
    tp, fp, fn, tn = _as_floats(counts)
    # N²·(observed − chance agreement) and N²·(1 − chance agreement), as sums over classes.
    beyond_chance = (tp * tn - fp * fn).sum(axis=-1)
    attainable = ((tp + fn) * (fn + tn)).sum(axis=-1)
    return np.where((tp + fn).any(axis=-1), ratio(beyond_chance, attainable), np.nan)


def mcc_from(counts: Counts, *, undefined: float = 0.0) -> np.ndarray:
    """`mcc` from the same. It is `undefined` where either side holds a single class."""
    tp, fp, fn, tn = _as_floats(counts)
    # N² times the covariance and the variances of the one-hot labels.
    covariance = (tp * tn - fp * fn).sum(axis=-1)
    gt_variance, pred_variance = ((tp + fn) * (fp + tn)).sum(axis=-1), ((tp + fp) * (fn + tn)).sum(axis=-1)
    correlation = ratio(covariance, np.sqrt((gt_variance * pred_variance).clip(0)), undefined)
    return np.where((tp + fn).any(axis=-1), correlation, np.nan)


def miou(pred: ArrayLike, gt: ArrayLike, *, ignore: Labels | None = None, background: bool = True) -> float:
    """Mean IoU over classes, from 0 to 1; higher is better (PASCAL VOC, which includes the background).

    A class in neither map is left out, and one in only one map scores 0. NaN when no class is left.

    Parameters
    ----------
    pred : array_like
        The predicted labels, in any dimension.
    gt : array_like
        The true labels, of the same shape.
    ignore : int or iterable of int, optional
        Void labels: pixels that hold one in the ground truth are dropped.
    background : bool, default True
        Whether label 0 enters the mean.

    Returns
    -------
    float
        The mean over classes of TP / (TP + FP + FN).

    References
    ----------
    .. [1] Everingham et al., "The PASCAL Visual Object Classes (VOC) challenge", IJCV, 2010.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.miou([0, 1, 1, 1], [0, 0, 1, 1]), 3)
    0.583
    """
    return confusion_matrix(pred, gt, ignore=ignore).miou(background=background)


def macc(pred: ArrayLike, gt: ArrayLike, *, ignore: Labels | None = None, background: bool = True) -> float:
    """Mean recall over classes, from 0 to 1; higher is better.

    A class that the ground truth lacks is left out, as in scikit-learn's balanced accuracy. NaN when
    no class is left.

    Parameters
    ----------
    pred : array_like
        The predicted labels, in any dimension.
    gt : array_like
        The true labels, of the same shape.
    ignore : int or iterable of int, optional
        Void labels: pixels that hold one in the ground truth are dropped.
    background : bool, default True
        Whether label 0 enters the mean.

    Returns
    -------
    float
        The mean over classes of TP / (TP + FN).

    References
    ----------
    .. [1] Long, Shelhamer and Darrell, "Fully convolutional networks for semantic segmentation", CVPR, 2015.
       arXiv:1411.4038.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.macc([0, 1, 1, 1], [0, 0, 1, 1]), 3)
    0.75
    """
    return confusion_matrix(pred, gt, ignore=ignore).macc(background=background)


def ber(pred: ArrayLike, gt: ArrayLike, *, ignore: Labels | None = None, background: bool = True) -> float:
    """The balanced error rate 1 − mAcc, from 0 to 1; lower is better.

    For masks it is 1 − (sensitivity + specificity)/2. A rate that an empty or full ground truth
    leaves undefined is left out, where PySODMetrics counts it as 0.

    Parameters
    ----------
    pred : array_like
        The predicted labels, in any dimension.
    gt : array_like
        The true labels, of the same shape.
    ignore : int or iterable of int, optional
        Void labels: pixels that hold one in the ground truth are dropped.
    background : bool, default True
        Whether label 0 enters the mean.

    Returns
    -------
    float
        The mean over classes of FN / (TP + FN).

    References
    ----------
    .. [1] Maier-Hein et al., "Metrics reloaded: recommendations for image analysis validation", Nature Methods,
       2024. arXiv:2206.01653.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.ber([0, 1, 1, 1], [0, 0, 1, 1]), 3)
    0.25
    """
    return confusion_matrix(pred, gt, ignore=ignore).ber(background=background)


def kappa(pred: ArrayLike, gt: ArrayLike, *, ignore: Labels | None = None) -> float:
    """Agreement beyond chance, unweighted, from −1 to 1; higher is better.

    0 when both maps hold one and the same label throughout. Otherwise it equals scikit-learn's;
    PySODMetrics computes chance agreement differently.

    Parameters
    ----------
    pred : array_like
        The predicted labels, in any dimension.
    gt : array_like
        The true labels, of the same shape.
    ignore : int or iterable of int, optional
        Void labels: pixels that hold one in the ground truth are dropped.

    Returns
    -------
    float
        (accuracy − chance) / (1 − chance), from −1 to 1.

    References
    ----------
    .. [1] Cohen, "A coefficient of agreement for nominal scales", Educational and Psychological Measurement,
       1960.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.kappa([0, 1, 1, 1], [0, 0, 1, 1]), 3)
    0.5
    """
    return confusion_matrix(pred, gt, ignore=ignore).kappa()


def mcc(pred: ArrayLike, gt: ArrayLike, *, ignore: Labels | None = None) -> float:
    """The Matthews correlation for K classes, from −1 to 1; higher is better.

    0 when either map holds a single label, as in scikit-learn.

    Parameters
    ----------
    pred : array_like
        The predicted labels, in any dimension.
    gt : array_like
        The true labels, of the same shape.
    ignore : int or iterable of int, optional
        Void labels: pixels that hold one in the ground truth are dropped.

    Returns
    -------
    float
        The correlation of the one-hot labels, from −1 to 1.

    References
    ----------
    .. [1] Gorodkin, "Comparing two K-category assignments by a K-category correlation coefficient",
       Computational Biology and Chemistry, 2004.

    Examples
    --------
    >>> from explorer import metrics
    >>> round(metrics.mcc([0, 1, 1, 1], [0, 0, 1, 1]), 3)
    0.577
    """
    return confusion_matrix(pred, gt, ignore=ignore).mcc()


def _class_mean(values: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    counted = ~np.isnan(values) if classes is None else ~np.isnan(values) & classes
    return ratio(values.sum(axis=-1, where=counted), counted.sum(axis=-1), np.nan)


def _as_floats(counts: Counts) -> list[np.ndarray]:
    # Products of counts pooled over a data set overflow int64.
    return [part.astype(np.float64) for part in (counts.tp, counts.fp, counts.fn, counts.tn)]
