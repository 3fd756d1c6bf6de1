"""A classifier's output on some cases, checked once for all the classification measures."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from explorer._lazy import cached
from explorer._options import Number, checked
from explorer.errors import InputError
from explorer.metrics.classes import cases


@dataclass(frozen=True, eq=False)
class Predictions:
    """True and predicted classes of n cases. Build it with `from_labels`, `from_scores` or `of`.

    Parameters
    ----------
    classes : tuple of hashable
        The K class names. Of two, the second is the positive one.
    true : ndarray
        Each case's true class, as an index into `classes`.
    predicted : ndarray
        Each case's predicted class, likewise.
    scores : ndarray, optional
        The (n, K) class probabilities, or None.
    weights : ndarray, optional
        How often each case counts, or None for once.

    Examples
    --------
    >>> from explorer.metrics import Predictions
    >>> cases = Predictions.from_labels(["cat", "dog", "dog"], ["cat", "cat", "dog"])
    >>> cases.classes, cases.predicted.tolist()
    (('cat', 'dog'), [0, 1, 1])
    """

    classes: tuple[Hashable, ...]
    true: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray | None = None
    weights: np.ndarray | None = None

    def __post_init__(self) -> None:
        classes = cases.as_classes(self.classes)
        true = cases.as_indices(self.true, len(classes), "true classes")
        predicted = cases.as_indices(self.predicted, len(classes), "predicted classes")
        scores = None if self.scores is None else cases.as_scores(self.scores)
        weights = None if self.weights is None else cases.as_weights(self.weights)
        for role, array in (("predictions", predicted), ("rows of scores", scores), ("weights", weights)):
            if array is not None and len(array) != len(true):
                raise InputError(f"There are {len(array)} {role} for {len(true)} true labels. Pass one per case.")
        if scores is not None:
            cases.require_columns(scores, classes)
        object.__setattr__(self, "classes", classes)
        for name, array in (("true", true), ("predicted", predicted), ("scores", scores), ("weights", weights)):
            if array is not None:
                array.flags.writeable = False
            object.__setattr__(self, name, array)

    @classmethod
    def from_labels(
        cls,
        pred: ArrayLike,
        gt: ArrayLike,
        *,
        classes: Iterable[Hashable] | None = None,
        weights: ArrayLike | None = None,
    ) -> "Predictions":
        """From predicted and true labels. The classes default to those that occur, sorted, or to 0 and 1.

        Parameters
        ----------
        pred : array_like
            The n predicted labels.
        gt : array_like
            The n true labels, as text or whole numbers.
        classes : iterable of hashable, optional
            The classes in order. Of two, the second is the positive one.
        weights : array_like, optional
            How often each case counts: n numbers, none negative and not all 0.

        Returns
        -------
        Predictions
            The cases, without probabilities.

        Examples
        --------
        >>> from explorer.metrics import Predictions
        >>> cases = Predictions.from_labels(["cat", "dog", "dog"], ["cat", "cat", "dog"])
        >>> cases.true.tolist()
        [0, 0, 1]
        """
        predicted, true = cases.as_labels(pred, "predicted labels"), cases.as_labels(gt, "true labels")
        if classes is None:
            seen = {*predicted, *true}
            classes = (0, 1) if seen <= {0, 1} else cases.in_order(seen)
        names = cases.as_classes(classes)
        return cls(names, cases.indices(true, names), cases.indices(predicted, names), None, _vector(weights))

    @classmethod
    def from_scores(
        cls,
        scores: ArrayLike,
        gt: ArrayLike,
        *,
        classes: Iterable[Hashable] | None = None,
        threshold: float | None = None,
        weights: ArrayLike | None = None,
    ) -> "Predictions":
        """From (n, K) probabilities, or the n probabilities of the second of two classes.

        The columns are `classes`: by default 0 to K − 1 if the true labels are among those, else the
        true labels, sorted. A DataFrame's columns are taken by heading if those name the classes. The most
        probable class is predicted, the first on a tie. With a risk `threshold`, the second of two classes
        is predicted where its probability is at least that.

        Parameters
        ----------
        scores : array_like
            Probabilities shaped (n, K), whose rows sum to 1, or shaped (n,).
        gt : array_like
            The n true labels, as text or whole numbers.
        classes : iterable of hashable, optional
            The classes in order. Of two, the second is the positive one.
        threshold : float, optional
            The risk from which a case counts as positive, from 0 to 1. It needs two classes.
        weights : array_like, optional
            How often each case counts: n numbers, none negative and not all 0.

        Returns
        -------
        Predictions
            The cases, with a column of probabilities for each class.

        Examples
        --------
        >>> from explorer.metrics import Predictions
        >>> Predictions.from_scores([0.1, 0.3, 0.8], [0, 1, 1], threshold=0.2).predicted.tolist()
        [0, 1, 1]
        """
        matrix, true = cases.as_scores(scores), cases.as_labels(gt, "true labels")
        if classes is None:
            columns = range(matrix.shape[1])
            classes = columns if set(true) <= set(columns) else cases.in_order(set(true))
        names = cases.as_classes(classes)
        cases.require_columns(matrix, names)
        matrix = matrix[:, cases.column_order(scores, names)]
        if threshold is None:
            predicted = matrix.argmax(axis=1)
        elif len(names) == 2:
            predicted = (matrix[:, 1] >= checked("threshold", threshold, Number(0, 1))).astype(np.intp)
        else:
            raise InputError(f"A risk threshold needs two classes, and there are {len(names)}. Leave it out.")
        return cls(names, cases.indices(true, names), predicted, matrix, _vector(weights))

    @classmethod
    def of(cls, pred: "ArrayLike | Predictions", gt: ArrayLike | None = None, *, scored: bool = False) -> "Predictions":
        """What a measure was given. A matrix or fractions are scores, as is any array if `scored`.

        Parameters
        ----------
        pred : array_like or Predictions
            The predicted label of each of n cases, or probabilities shaped (n, K) or (n,).
        gt : array_like, optional
            The n true labels. Leave it out with a `Predictions`.
        scored : bool, default False
            Whether a vector of only 0 and 1 holds probabilities rather than labels.

        Returns
        -------
        Predictions
            `pred` itself if it is one already.

        Examples
        --------
        >>> from explorer.metrics import Predictions
        >>> Predictions.of([0.2, 0.9], [0, 1]).predicted.tolist()
        [0, 1]
        """
        if isinstance(pred, Predictions):
            if gt is not None:
                raise InputError("Predictions already hold the true labels. Pass no second argument.")
            return pred
        if gt is None:
            raise InputError("The true labels are missing. Pass them second, or pass one Predictions.")
        if scored or cases.are_scores(pred):
            return cls.from_scores(pred, gt)
        return cls.from_labels(pred, gt)

    def reweighted(self, weights: ArrayLike | None) -> "Predictions":
        """The same cases under other weights, such as how often a bootstrap drew each.

        Parameters
        ----------
        weights : array_like or None
            How often each case counts, or None for once each.

        Returns
        -------
        Predictions
            A copy with these weights in place of its own.

        Examples
        --------
        >>> from explorer.metrics import Predictions
        >>> cases = Predictions.from_labels(["cat", "dog", "dog"], ["cat", "cat", "dog"])
        >>> cases.reweighted([2, 0, 1]).confusion.tolist()
        [[2.0, 0.0], [0.0, 1.0]]
        """
        return replace(self, weights=_vector(weights))

    @cached
    def counted(self) -> np.ndarray:
        """The weights, or ones.

        Returns
        -------
        ndarray
            One float for each case.

        Examples
        --------
        >>> from explorer.metrics import Predictions
        >>> cases = Predictions.from_labels(["cat", "dog", "dog"], ["cat", "cat", "dog"])
        >>> cases.counted.tolist()
        [1.0, 1.0, 1.0]
        """
        return np.ones(len(self.true)) if self.weights is None else self.weights

    @cached
    def confusion(self) -> np.ndarray:
        """The weighted K×K counts, with the true class down and the predicted class across.

        Returns
        -------
        ndarray
            Read-only floats, in the order of `classes`.

        Examples
        --------
        >>> from explorer.metrics import Predictions
        >>> cases = Predictions.from_labels(["cat", "dog", "dog"], ["cat", "cat", "dog"])
        >>> cases.confusion.tolist()
        [[1.0, 1.0], [0.0, 1.0]]
        """
        count = len(self.classes)
        cases.require_small_matrix(count)
        matrix = np.bincount(self.true * count + self.predicted, self.counted, count**2).reshape(count, count)
        matrix.flags.writeable = False
        return matrix

    def probabilities(self) -> np.ndarray:
        """The scores, for a measure that cannot do without.

        Returns
        -------
        ndarray
            The (n, K) probabilities. Without any, an `InputError` is raised.

        Examples
        --------
        >>> from explorer.metrics import Predictions
        >>> Predictions.from_scores([0.25], [0]).probabilities().tolist()
        [[0.75, 0.25]]
        """
        if self.scores is None:
            raise InputError("This measure needs class probabilities, and only labels were given. Pass scores.")
        return self.scores

    def index(self, name: Hashable) -> int:
        """A class's place in `classes`.

        Parameters
        ----------
        name : hashable
            One of `classes`.

        Returns
        -------
        int
            Its row in `confusion` and its column in `scores`.

        Examples
        --------
        >>> from explorer.metrics import Predictions
        >>> cases = Predictions.from_labels(["cat", "dog", "dog"], ["cat", "cat", "dog"])
        >>> cases.index("dog")
        1
        """
        return int(cases.indices([name], self.classes)[0])

    def against_rest(self, value: Callable[[int], float], positive: Hashable | None) -> float:
        """A value of the `positive` class: by default the second of two, or the mean of all that occur.

        Parameters
        ----------
        value : callable
            From a class's place in `classes` to its value.
        positive : hashable or None
            The class to take.

        Returns
        -------
        float
            That class's value, or the mean.

        Examples
        --------
        >>> from explorer.metrics import Predictions
        >>> cases = Predictions.from_labels(["cat", "dog", "dog"], ["cat", "cat", "dog"])
        >>> cases.against_rest(lambda index: cases.confusion[index].sum(), "cat")
        2.0
        """
        if positive is not None:
            return float(value(self.index(positive)))
        chosen = [1] if len(self.classes) == 2 else np.flatnonzero(self.confusion.sum(axis=1)).tolist()
        return float(np.mean([value(index) for index in chosen]))


def _vector(weights: ArrayLike | None) -> np.ndarray | None:
    return None if weights is None else cases.as_array(weights, "weights")
