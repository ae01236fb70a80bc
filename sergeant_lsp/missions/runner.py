"""Runs a task in a low-priority process of its own, so that it never holds up typing."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Generic, TypeVar, cast

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.missions.jobs import Progress
from sergeant_lsp.missions.processes import end_family

_Result = TypeVar("_Result")

Task = Callable[[Callable[[Progress], None]], _Result]
"""Work that can be pickled. It is given a function to report its progress to."""

# -P keeps the current folder, which may be the project under review, off the module path.
_WORKER = (sys.executable, "-P", "-m", "sergeant_lsp.missions.worker")
_LOW_PRIORITY = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0)
_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Run(Generic[_Result]):
    """A task under way. The callbacks come on the run's own thread.

    `on_end` comes exactly once, with None if the task was cancelled.
    """

    def __init__(
        self,
        task: Task[_Result],
        on_end: Callable[[_Result | SergeantError | None], None],
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self._on_progress = on_progress
        self._lock = threading.Lock()
        self._cancelled = False
        self._process: subprocess.Popen[bytes] | None = None
        threading.Thread(target=lambda: on_end(self._run(task)), name="run", daemon=True).start()

    def cancel(self) -> None:
        """Returns once the work has stopped."""
        with self._lock:
            self._cancelled = True
            if self._process and self._process.poll() is None:
                end_family(self._process.pid)

    def _run(self, task: Task[_Result]) -> _Result | SergeantError | None:
        with self._lock:
            if self._cancelled:
                return None
            try:
                process = self._process = subprocess.Popen(
                    _WORKER,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    creationflags=_LOW_PRIORITY | _NO_CONSOLE,
                )
            except OSError as error:
                return SergeantError(f"Cannot start the review's process: {error}")
        ending = None
        with suppress(OSError, EOFError, pickle.UnpicklingError), process:
            ending = self._converse(
                task, cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
            )
        if self._cancelled:
            return None
        return ending or SergeantError(f"The review's process died: {_fate(process.wait())}.")

    def _converse(
        self, task: Task[_Result], orders: IO[bytes], replies: IO[bytes]
    ) -> _Result | SergeantError:
        # The pipe stays open afterwards: its end is how the worker learns that this process died.
        pickle.dump(task, orders)
        orders.flush()
        while isinstance(reply := pickle.load(replies), Progress):
            if self._on_progress:
                self._on_progress(reply)
        return cast(_Result | SergeantError, reply)


def _fate(status: int) -> str:
    return f"it was killed by signal {-status}" if status < 0 else f"its exit status is {status}"
