"""Messages that go from any of a group of processes to all the others, by way of the first."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sergeant_lsp.core.errors import Checkpoint

if TYPE_CHECKING:
    from multiprocessing.connection import _ConnectionBase

    Connection = _ConnectionBase[Any, Any]  # Windows' pipes are of a class of their own.

_WAIT_SECONDS = 0.05


class Exchange:
    """Threads do the reading, so that no process stalls on one that is busy."""

    def __init__(self, connections: Iterable[Connection] = ()) -> None:
        self.connections = list(connections)
        self._inbox: deque[bytes] = deque()
        self._readers: list[threading.Thread] = []
        self._sending = threading.Lock()

    def listen(self) -> None:
        for connection in self.connections:
            self._readers.append(
                threading.Thread(target=self._read, args=[connection], daemon=True)
            )
            self._readers[-1].start()

    def _read(self, connection: Connection) -> None:
        with suppress(EOFError, OSError):
            while message := connection.recv_bytes():
                self._inbox.append(message)
                self.send(message, connection)

    def send(self, message: bytes, origin: Connection | None = None) -> None:
        """An empty message says that its sender has no more."""
        for connection in self.connections:
            if connection is not origin:
                with self._sending, suppress(OSError):
                    connection.send_bytes(message)

    def received(self) -> Iterator[bytes]:
        while self._inbox:
            yield self._inbox.popleft()

    def wait(self, checkpoint: Checkpoint) -> None:
        """Until every other end has finished or died."""
        for reader in self._readers:
            while reader.is_alive():
                checkpoint()
                reader.join(_WAIT_SECONDS)

    def close(self) -> None:
        """The other processes must have been stopped."""
        for reader in self._readers:
            reader.join()
        for connection in self.connections:
            connection.close()
