"""The failures that cross layers."""

from collections.abc import Callable


class SergeantError(Exception):
    """Bad input or a failed review. The message is one line that names the cause."""


class Cancelled(BaseException):
    """Abandons work. Not an Exception, so that no crash guard on the way swallows it."""


Checkpoint = Callable[[], None]
"""Called between units of work; raises Cancelled to stop."""


def keep_going() -> None:
    """The checkpoint of work that nobody cancels."""
