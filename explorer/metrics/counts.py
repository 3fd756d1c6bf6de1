"""The four pixel counts, and every measure that depends on nothing else.

All of these are blind to where the pixels lie. Each works on one threshold, a sweep or a stack of sweeps alike,
with the thresholds on the last axis. A ratio whose denominator is 0 takes the value that its `empty` rule states;
`Conventions` lists the rules.
"""

from dataclasses import dataclass

import numpy as np

from explorer.metrics.core.compiling import kernel, kernel_part
from explorer.metrics.maps.options import Denominator, EmptyRule


@dataclass(frozen=True)
class Counts:
    """True and false positives and negatives, at one threshold or at many.

    Parameters
    ----------
    tp, fp, fn, tn : ndarray
        The four counts, all of one shape. Every method returns that shape, and indexing picks thresholds.

    See Also
    --------
    sweep : The counts of a map at each threshold.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.metrics import Counts
    >>> counts = Counts(tp=np.array(30), fp=np.array(10), fn=np.array(20), tn=np.array(40))
    >>> round(float(counts.iou()), 3)
    0.5
    """

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray

    def __getitem__(self, index: int | slice) -> "Counts":
        """The counts at some thresholds of a sweep."""
        return Counts(self.tp[..., index], self.fp[..., index], self.fn[..., index], self.tn[..., index])

    def precision(self, *, empty: EmptyRule = "zero") -> np.ndarray:
        """TP / (TP + FP), the share of the prediction that is right.

        Parameters
        ----------
        empty : str, default "zero"
            What to score when a mask is empty. See `Conventions` for the rules.

        Returns
        -------
        ndarray
            From 0 to 1; higher is better.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer.metrics import Counts
        >>> counts = Counts(tp=np.array(30), fp=np.array(10), fn=np.array(20), tn=np.array(40))
        >>> round(float(counts.precision()), 3)
        0.75
        """
        nothing_predicted = 1.0 if empty in ("salmetric", "kvasir") else 0.0
        return self._settle(ratio(self.tp, self.tp + self.fp, nothing_predicted), empty)

    def recall(self, *, empty: EmptyRule = "zero") -> np.ndarray:
        """TP / (TP + FN), the share of the object that is found. Also called sensitivity.

        Parameters
        ----------
        empty : str, default "zero"
            What to score when a mask is empty. See `Conventions` for the rules.

        Returns
        -------
        ndarray
            From 0 to 1; higher is better.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer.metrics import Counts
        >>> counts = Counts(tp=np.array(30), fp=np.array(10), fn=np.array(20), tn=np.array(40))
        >>> round(float(counts.recall()), 3)
        0.6
        """
        return self._settle(ratio(self.tp, self.tp + self.fn, 1.0 if empty == "salmetric" else 0.0), empty)

    def f_beta(self, *, beta_squared: float = 0.3, empty: EmptyRule = "zero") -> np.ndarray:
        """(1 + β²)·TP / (β²·(TP + FN) + TP + FP), a harmonic mean of precision and recall.

        Parameters
        ----------
        beta_squared : float, default 0.3
            β². Below 1 it favours precision; saliency papers use 0.3.
        empty : str, default "zero"
            What to score when a mask is empty. See `Conventions` for the rules.

        Returns
        -------
        ndarray
            From 0 to 1; higher is better.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer.metrics import Counts
        >>> counts = Counts(tp=np.array(30), fp=np.array(10), fn=np.array(20), tn=np.array(40))
        >>> round(float(counts.f_beta()), 3)
        0.709
        """
        total = beta_squared * (self.tp + self.fn) + self.tp + self.fp
        return self._settle(np.minimum(ratio((1 + beta_squared) * self.tp, total), 1), empty)

    def dice(self, *, empty: EmptyRule = "zero") -> np.ndarray:
        """2·TP / (2·TP + FP + FN), which equals F1.

        Parameters
        ----------
        empty : str, default "zero"
            What to score when a mask is empty. See `Conventions` for the rules.

        Returns
        -------
        ndarray
            From 0 to 1; higher is better.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer.metrics import Counts
        >>> counts = Counts(tp=np.array(30), fp=np.array(10), fn=np.array(20), tn=np.array(40))
        >>> round(float(counts.dice()), 3)
        0.667
        """
        return self.f_beta(beta_squared=1, empty=empty)

    def iou(self, *, empty: EmptyRule = "zero") -> np.ndarray:
        """TP / (TP + FP + FN), also called the Jaccard index.

        Parameters
        ----------
        empty : str, default "zero"
            What to score when a mask is empty. See `Conventions` for the rules.

        Returns
        -------
        ndarray
            From 0 to 1; higher is better.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer.metrics import Counts
        >>> counts = Counts(tp=np.array(30), fp=np.array(10), fn=np.array(20), tn=np.array(40))
        >>> round(float(counts.iou()), 3)
        0.5
        """
        return self._settle(ratio(self.tp, self.tp + self.fp + self.fn), empty)

    def specificity(self, *, empty: EmptyRule = "zero") -> np.ndarray:
        """TN / (TN + FP), the share of the background that is left alone.

        Parameters
        ----------
        empty : str, default "zero"
            Only "pranet" matters here: it gives 0 whenever TP = 0.

        Returns
        -------
        ndarray
            From 0 to 1; higher is better. NaN without background.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer.metrics import Counts
        >>> counts = Counts(tp=np.array(30), fp=np.array(10), fn=np.array(20), tn=np.array(40))
        >>> round(float(counts.specificity()), 3)
        0.8
        """
        value = ratio(self.tn, self.tn + self.fp, np.nan)
        return np.where(self.tp == 0, 0.0, value) if empty == "pranet" else value

    def false_positive_rate(self) -> np.ndarray:
        """FP / (TN + FP), the ROC curve's horizontal axis.

        Returns
        -------
        ndarray
            From 0 to 1; lower is better. NaN without background.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer.metrics import Counts
        >>> counts = Counts(tp=np.array(30), fp=np.array(10), fn=np.array(20), tn=np.array(40))
        >>> round(float(counts.false_positive_rate()), 3)
        0.2
        """
        return ratio(self.fp, self.tn + self.fp, np.nan)

    def accuracy(self) -> np.ndarray:
        """(TP + TN) / N, the share of pixels that are right.

        Returns
        -------
        ndarray
            From 0 to 1; higher is better.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer.metrics import Counts
        >>> counts = Counts(tp=np.array(30), fp=np.array(10), fn=np.array(20), tn=np.array(40))
        >>> round(float(counts.accuracy()), 3)
        0.7
        """
        return ratio(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn, np.nan)

    def _as_anet(self) -> "Counts":
        """As ANet's code counts: an empty GT inverts both masks, and then an empty prediction is filled."""
        plain, inverted = [self.tp, self.fp, self.fn, self.tn], [self.tn, self.fn, self.fp, self.tp]
        tp, fp, fn, tn = np.where(self.tp + self.fn == 0, inverted, plain)
        return Counts(*np.where(tp + fp == 0, [fn, tn, tp, fp], [tp, fp, fn, tn]))

    def alignment(self) -> "Counts":
        """What one pixel of each of the four kinds adds to the E-measure.

        Returns
        -------
        Counts
            The enhanced alignment of a TP, FP, FN and TN pixel, each from 0 to 1.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer.metrics import Counts
        >>> counts = Counts(tp=np.array(30), fp=np.array(10), fn=np.array(20), tn=np.array(40))
        >>> each = counts.alignment()
        >>> round(float(each.tp), 3), round(float(each.fp), 3)
        (0.984, 0.0)
        """
        per_pixel, _ = self._enhanced("n")
        return Counts(*per_pixel)

    def e_measure(self, *, denominator: Denominator = "n-1") -> np.ndarray:
        """The enhanced-alignment measure (E-measure): the mean of `alignment` over the pixels.

        Parameters
        ----------
        denominator : {"n-1", "n"}, default "n-1"
            What divides the sum over the N pixels: N − 1 as in the authors' code, or N as in the paper.

        Returns
        -------
        ndarray
            From 0 to 1; higher is better. Over N − 1, a perfect mask scores just above 1.

        References
        ----------
        D.-P. Fan, C. Gong, Y. Cao, B. Ren, M.-M. Cheng and A. Borji, "Enhanced-alignment Measure for Binary Foreground
        Map Evaluation", IJCAI 2018. https://arxiv.org/abs/1805.10421

        Examples
        --------
        >>> import numpy as np
        >>> from explorer.metrics import Counts
        >>> counts = Counts(tp=np.array(30), fp=np.array(10), fn=np.array(20), tn=np.array(40))
        >>> round(float(counts.e_measure()), 3)
        0.692
        """
        _, score = self._enhanced(denominator)
        return score

    def _enhanced(self, denominator: Denominator) -> tuple[np.ndarray, np.ndarray]:
        counts = np.array([self.tp, self.fp, self.fn, self.tn], np.float64)
        per_pixel, scores = np.empty(counts.shape), np.zeros(counts.shape[1:])
        _e_measure(counts.reshape(4, -1), denominator == "n-1", per_pixel.reshape(4, -1), scores.reshape(-1))
        return per_pixel, scores[()]

    def _settle(self, value: np.ndarray, empty: EmptyRule) -> np.ndarray:
        """The value, with the `empty` rule's own where both masks are empty."""
        if empty not in ("one", "skip"):
            return value
        return np.where(self.tp + self.fp + self.fn == 0, 1.0 if empty == "one" else np.nan, value)


@kernel_part
def _enhanced_alignment(pred: int, gt: int, pred_mean: float, gt_mean: float) -> float:
    """φ_FM of one pixel that is 0 or 1 in the prediction (the paper's FM) and in the ground truth."""
    if not 0 < gt_mean < 1:  # A ground truth of one class has no bias, and the authors' code counts right pixels.
        return 1.0 if pred == gt else 0.0
    pred_bias, gt_bias = pred - pred_mean, gt - gt_mean  # The bias matrices, ϕ_I = I − μ_I
    alignment = 2 * gt_bias * pred_bias / (gt_bias**2 + pred_bias**2)  # The alignment matrix, ξ_FM
    return (1 + alignment) ** 2 / 4  # The enhanced alignment matrix, φ_FM = f(ξ_FM)


@kernel
def _e_measure(counts: np.ndarray, over_n_minus_one: bool, enhanced: np.ndarray, scores: np.ndarray) -> None:
    """For each column of counts, fill in φ_FM of the four kinds of pixel, and Q_FM: its mean over the image.

    Two masks make only four kinds of pixel, so the paper's sum over the image is a sum over the four counts.
    """
    for i in range(scores.size):
        tp, fp, fn, tn = counts[0, i], counts[1, i], counts[2, i], counts[3, i]
        pixels = (tp + fn) + (fp + tn)
        pred_mean, gt_mean = (tp + fp) / pixels, (tp + fn) / pixels
        for kind, (pred, gt) in enumerate(((1, 1), (1, 0), (0, 1), (0, 0))):  # TP, FP, FN, TN
            enhanced[kind, i] = _enhanced_alignment(pred, gt, pred_mean, gt_mean)
            scores[i] += counts[kind, i] * enhanced[kind, i]
        scores[i] /= pixels - 1 if over_n_minus_one and pixels > 1 else pixels  # Q_FM


def f_of_rates(precision: np.ndarray, recall: np.ndarray, beta_squared: float = 1) -> np.ndarray:
    """F from a precision and a recall that do not come from one set of counts, such as averages."""
    return ratio((1 + beta_squared) * precision * recall, beta_squared * precision + recall)


def step_area(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """Σ (rₖ − rₖ₊₁) · pₖ along a sweep whose recall falls, down to a recall of 0."""
    return (-np.diff(recall, append=0) * precision).sum(axis=-1)


def ratio(part: np.ndarray | float, whole: np.ndarray | float, undefined: float = 0.0) -> np.ndarray:
    """part / whole, with a stated value where the whole is zero."""
    is_floats = isinstance(whole, np.ndarray) and whole.ndim > 0 and whole.dtype == np.float64
    if is_floats and np.count_nonzero(whole) == np.size(whole):
        return np.divide(part, whole)  # The usual case, which needs no mask.
    return np.divide(part, whole, out=np.full(np.shape(part), undefined), where=whole != 0)


def pack(counts: Counts) -> np.ndarray:
    """A sweep as one vector that adds up over images: TP and FP per threshold, then both class sizes."""
    sizes = [counts.tp[..., :1] + counts.fn[..., :1], counts.fp[..., :1] + counts.tn[..., :1]]
    packed = np.concatenate([counts.tp, counts.fp, *sizes], axis=-1)
    return packed.astype(np.uint32) if packed.max() < 2**32 else packed


def unpack(packed: np.ndarray) -> Counts:
    """The counts that `pack` wrote, as floats."""
    packed = packed.astype(np.float64, copy=False)
    size = packed.shape[-1] // 2 - 1
    tp, fp = packed[..., :size], packed[..., size : 2 * size]
    return Counts(tp, fp, packed[..., -2:-1] - tp, packed[..., -1:] - fp)
