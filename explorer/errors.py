"""The errors and warnings that Segmentation Explorer raises on purpose."""

__all__ = ["CancelledError", "ExplorerError", "ExplorerWarning", "InputError", "UnreadableFileError"]


class ExplorerError(Exception):
    """The base of every deliberate error. Its message is written for the user.

    Examples
    --------
    >>> import explorer
    >>> from explorer.errors import ExplorerError
    >>> try:
    ...     explorer.get_protocol("no-such-protocol")
    ... except ExplorerError as error:
    ...     print(type(error).__name__)
    InputError
    """


class InputError(ExplorerError, ValueError):
    """An input or option is refused. The message names it, the cause and the remedy.

    It is also a `ValueError`.

    Examples
    --------
    >>> import explorer
    >>> from explorer.errors import InputError
    >>> try:
    ...     explorer.Accumulator().compute()
    ... except InputError as error:
    ...     print(error)
    Nothing has been added yet. Call update(pred, gt) first.
    """


class UnreadableFileError(InputError):
    """A file is damaged or gone. A run over many files lists it in `Result.failures`, and goes on.

    Examples
    --------
    >>> import explorer
    >>> from explorer.errors import UnreadableFileError
    >>> try:
    ...     explorer.score("gone.png", [[0, 1], [0, 1]])
    ... except UnreadableFileError as error:
    ...     print("gone.png" in str(error))
    True
    """


class CancelledError(ExplorerError):
    """A run was stopped on request. What it had finished is in the cache.

    Examples
    --------
    >>> import explorer
    >>> from explorer.errors import CancelledError
    >>> from threading import Event
    >>> cancel = Event()
    >>> cancel.set()
    >>> try:
    ...     explorer.evaluate(explorer.samples(), cancel=cancel)
    ... except CancelledError:
    ...     print("stopped")
    stopped
    """


class ExplorerWarning(UserWarning):
    """Something about the input changes how its score should be read.

    The same sentences are in the `notices` of the scores or the result.

    Examples
    --------
    >>> import explorer
    >>> from explorer.errors import ExplorerWarning
    >>> import warnings
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", ExplorerWarning)
    ...     scores = explorer.score([[1.0, 0.0], [1.0, 0.0]], [[0, 1], [0, 1]])
    >>> any("inverse" in str(each.message) for each in caught)
    True
    """
