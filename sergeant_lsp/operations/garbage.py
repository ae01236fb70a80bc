"""Frees old syntax trees promptly, and hands their memory back to the system.

A tree takes thirty times the memory of its source, outside Python's sight, and hangs from a few
objects in a cycle. Left to count objects, the collector would keep one for each of many keystrokes.
"""

import gc
import sys
import time
from contextlib import suppress

_IDLE_SECONDS = 5.0
_SENDING_SECONDS = 0.002
_SURVIVORS_TO_SET_ASIDE = 20_000
_M_ARENA_MAX = -8


class Garbage:
    """Collects after each piece of work, among recent objects only, and among all when idle."""

    def __init__(self) -> None:
        self.idle_seconds: float | None = None
        """How long to be idle before `collect_all` is worth its pause; None if it is not."""

    def collect_recent(self) -> None:
        # A collection stops every thread, so the answer that was just made goes out first.
        time.sleep(_SENDING_SECONDS)
        gc.collect()
        if len(gc.get_objects()) > _SURVIVORS_TO_SET_ASIDE:
            gc.freeze()
            self.idle_seconds = _IDLE_SECONDS

    def collect_all(self) -> None:
        give_back(set_aside_too=True)
        self.idle_seconds = None


def give_back(*, set_aside_too: bool = False) -> None:
    """For the end of a large piece of work. Typing would only take the pages again."""
    if set_aside_too:
        gc.unfreeze()
    gc.collect()
    if set_aside_too:
        gc.freeze()
    _ask_glibc("malloc_trim", 0)


def share_one_heap() -> None:
    """Each thread would get its own, and what one thread frees would be of no use to another."""
    _ask_glibc("mallopt", _M_ARENA_MAX, 1)


def _ask_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            getattr(ctypes.CDLL(None), function)(*arguments)
