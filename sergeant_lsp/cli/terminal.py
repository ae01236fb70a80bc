"""Output, colour and progress."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sergeant_lsp.missions.jobs import Progress

_REDRAW_SECONDS = 0.1


def show(text: str) -> None:
    """A reader that leaves early, as `head` does, changes neither the verdict nor the status."""
    try:
        print(text, end="", flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports the second.
            raise


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR", "") not in ("", "0"):
        return True
    # Windows' old console shows escapes as text; its newer terminals set one of these.
    modern = os.name != "nt" or bool({"WT_SESSION", "TERM", "TERM_PROGRAM"} & os.environ.keys())
    return modern and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


@contextmanager
def progress_line() -> Iterator[Callable[..., None] | None]:
    """Counts on one line of a terminal's stderr, and wipes it afterwards."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    shown, drawn_at = "", 0.0

    def draw(done: int, total: int, doing: str = "Reviewing") -> None:
        nonlocal shown, drawn_at
        if monotonic() - drawn_at >= _REDRAW_SECONDS:
            shown, drawn_at = f"{doing}: {done:,} of {total:,}".ljust(len(shown)), monotonic()
            print(f"\r{shown}", end="", file=sys.stderr, flush=True)

    try:
        yield draw
    finally:
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def mission_progress() -> Iterator["Callable[[Progress], None] | None"]:
    with progress_line() as draw:
        yield (lambda step: draw(step.done, step.total, step.doing)) if draw else None
