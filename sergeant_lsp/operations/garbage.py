"""Frees old syntax trees promptly.

A tree takes thirty times the memory of its source, outside Python's sight, and hangs from a few
objects in a cycle. Left to count objects, the collector would keep one for each of many keystrokes.
"""

import gc
import time

_IDLE_SECONDS = 5.0
_SENDING_SECONDS = 0.002
_SURVIVORS_TO_SET_ASIDE = 20_000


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
        gc.unfreeze()
        gc.collect()
        gc.freeze()
        self.idle_seconds = None
