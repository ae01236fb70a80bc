"""Running an errand on a second core. A small change repays a fork, but not starting a worker."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec

from sergeant_lsp.review.workers import can_fork, cores

Result = TypeVar("Result")


def alongside(work: Callable[[], None], errand: Callable[[], Result], kind: type[Result]) -> Result:
    """Does both. The errand may run in a copy of this process, which keeps its side effects."""
    if can_fork() and cores() > 1:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode(_forked(work, errand), type=kind)
    work()
    return errand()


def _forked(work: Callable[[], None], errand: Callable[[], object]) -> bytes:
    """Cut short if the child failed."""
    if sys.platform == "win32":
        raise OSError("Windows cannot fork")
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as answer, os.fdopen(writing, "wb") as reply:
        child = os.fork()
        if not child:
            try:
                answer.close()
                reply.write(msgspec.msgpack.encode(errand()))
                reply.close()
            finally:
                os._exit(0)
        try:
            reply.close()
            work()
            return answer.read()
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
