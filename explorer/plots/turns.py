"""HoloViews and Matplotlib keep their options in globals, so threads that draw with them must take turns."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Drawn = TypeVar("_Drawn")
_turn = threading.RLock()


def one_at_a_time(draw: Callable[_Arguments, _Drawn]) -> Callable[_Arguments, _Drawn]:
    @wraps(draw)
    def in_turn(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Drawn:
        with _turn:
            return draw(*args, **kwargs)

    return in_turn
