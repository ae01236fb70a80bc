"""Room on Python's stack for deep recursion."""

from collections.abc import Callable
from typing import TypeVar

_Function = TypeVar("_Function", bound=Callable[..., object])
_WORDS = 2**17


def with_room(function: _Function) -> _Function:
    """Makes the calls under a long-running function cheaper.

    CPython keeps frames in small chunks, and maps and unmaps one each time that recursion crosses
    an edge. A huge frame gets a chunk twice its size, whose other half then holds the frames below.
    """
    function.__code__ = function.__code__.replace(co_stacksize=_WORDS)
    return function
