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


class EarlierCrash(Exception):
    """Raised in place of a crash that was remembered, with its description."""


def describe(crash: Exception) -> str:
    """Names a crash without its message, as that may quote the reviewed code."""
    if isinstance(crash, EarlierCrash):
        return str(crash)
    if isinstance(crash, RecursionError):
        return "the code is nested or chained too deeply"
    trace = crash.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" in {trace.tb_frame.f_code.co_name}, line {trace.tb_lineno}" if trace else ""
    return f"{type(crash).__name__}{place}"
