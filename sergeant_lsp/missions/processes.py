"""What a process that talks on its standard streams, and has children, needs."""

import os
import sys
from contextlib import suppress
from typing import BinaryIO


def claim_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Takes input and output for private use: no child inherits them, and `print` misses them."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return incoming, outgoing


def end_descendants(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            # Not kill: multiprocessing's tracker ignores this, and tidies up after the others.
            with suppress(psutil.Error):
                child.terminate()


def end_family(pid: int) -> None:
    """Ends a process and its descendants at once, however busy they are."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        process.suspend()  # So that it starts no child meanwhile.
        end_descendants(pid)
        process.kill()


def cause_of(error: OSError) -> str:
    """What the system refused. Unlike other errors' messages, it can quote no code."""
    why = error.strerror or type(error).__name__
    return f"{error.filename}: {why}" if error.filename else why
