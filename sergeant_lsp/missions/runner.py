"""Runs a job in a low-priority process of its own, so that it never holds up typing."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, cast

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.missions.jobs import Job, Progress, Result
from sergeant_lsp.missions.processes import end_family

Ending = Result | SergeantError | None
"""None when the job was cancelled."""

# -P keeps the current folder, which may be the project under review, off the module path.
_WORKER = (sys.executable, "-P", "-m", "sergeant_lsp.missions.worker")
_LOW_PRIORITY = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0)
_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Run:
    """A job under way. The callbacks come on the run's own thread, and `on_end` exactly once."""

    def __init__(
        self,
        job: Job,
        on_end: Callable[[Ending], None],
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self._on_progress = on_progress
        self._lock = threading.Lock()
        self._cancelled = False
        self._process: subprocess.Popen[bytes] | None = None
        threading.Thread(target=lambda: on_end(self._run(job)), name="run", daemon=True).start()

    def cancel(self) -> None:
        """Returns once the work has stopped."""
        with self._lock:
            self._cancelled = True
            if self._process and self._process.poll() is None:
                end_family(self._process.pid)

    def _run(self, job: Job) -> Ending:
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
                job, cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
            )
        if self._cancelled:
            return None
        return ending or SergeantError(f"The review's process died (status {process.wait()}).")

    def _converse(self, job: Job, orders: IO[bytes], replies: IO[bytes]) -> Result | SergeantError:
        # The pipe stays open afterwards: its end is how the worker learns that this process died.
        pickle.dump(job, orders)
        orders.flush()
        while isinstance(reply := pickle.load(replies), Progress):
            if self._on_progress:
                self._on_progress(reply)
        return cast(Result | SergeantError, reply)
