"""Running an errand on a second core. A small change repays a fork, but not starting a worker."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec

Result = TypeVar("Result")


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


def alongside(
    work: Callable[[], object], errand: Callable[[], Result], kind: type[Result]
) -> Result:
    """Does both. The errand may run in a copy of this process, which keeps its side effects."""
    if can_fork() and cores() > 1:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode(_forked(work, errand), type=kind)
    work()
    return errand()


def _forked(work: Callable[[], object], errand: Callable[[], object]) -> bytes:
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
