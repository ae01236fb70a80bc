"""The connection to the editor: pygls's protocol with its gaps closed, and when to exit."""

import asyncio
import json
import logging
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

from lsprotocol import types
from pygls import io_
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcParseError,
    JsonRpcServerNotInitialized,
)
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from sergeant_lsp.missions.processes import end_descendants

MAX_MESSAGE_BYTES = 2**28
# Not anchored at the start: after a wrong length, the rest of a body comes before the next header.
_LENGTH = re.compile(rb"(?i)content-length[ \t]*:[ \t]*(\d{1,10})\s*\Z")
_HEADER_BYTES = 100
_log = logging.getLogger(__name__)

# pygls's own copy of a document breaks lines at form feeds and U+2028, so it keeps none.
_HANDLED_HERE = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
)


class Connection(LanguageServerProtocol):
    """Reads on a thread of its own and handles on the event loop. Every request is answered."""

    loop: asyncio.AbstractEventLoop

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._ended = asyncio.Event()
        self._complaints: set[str] = set()
        for method in _HANDLED_HERE:
            del self.fm.builtin_features[method]
        self.fm.builtin_features[types.EXIT] = self.end

    def soon(self, callback: Callable[..., object], *arguments: object) -> None:
        """Runs a callback on the event loop, from any thread."""
        self.loop.call_soon_threadsafe(callback, *arguments)

    def end(self, *_: object) -> None:
        self.soon(self._ended.set)

    async def ended(self) -> int:
        """Waits for the end, and gives the exit status that the protocol asks for."""
        await self._ended.wait()
        return 0 if self._shutdown else 1

    def take(self, body: bytes | None) -> None:
        """On the reading thread. None stands for a message whose length was not given."""
        try:
            # Neovim passes on whatever bytes a buffer holds.
            data = json.loads((body or b"").decode(errors="replace"))
        except (ValueError, RecursionError):
            problem = "its Content-Length is missing or bad" if body is None else "it is not JSON"
            self.soon(self._refuse_unread, JsonRpcParseError(f"A message was lost: {problem}."))
        else:
            self.soon(self._receive, data)

    def _receive(self, data: Any) -> None:
        if not isinstance(data, dict):
            self._refuse_unread(JsonRpcInvalidRequest("A message was lost: it is not an object."))
            return
        try:
            self.handle_message(self._admit(data))
        except JsonRpcException as error:
            name, method = data.get("id"), data.get("method")
            if "id" in data and method is not None:
                self._send_response(name, error=error.to_response_error())  # type: ignore[arg-type]
            elif method is None and isinstance(name, str):
                # Whatever waits for this answer must not wait for ever.
                self._handle_response(name, None, error.to_response_error())
            elif method in _HANDLED_HERE and isinstance(error, JsonRpcInvalidParams):
                self._complain(error.message)
            else:
                _log.warning("A notification was passed over: %s", error.message)

    def _refuse_unread(self, error: JsonRpcException) -> None:
        refusal = {"code": error.code, "message": error.message}
        self._send_data({"jsonrpc": self.VERSION, "id": None, "error": refusal})
        self._complain(error.message)

    def _complain(self, problem: str) -> None:
        """Once for each cause. What was lost may have been an edit."""
        if problem not in self._complaints:
            self._complaints.add(problem)
            message = f"Sergeant: {problem} Findings may be behind the editor until you next type."
            shown = types.ShowMessageParams(types.MessageType.Error, message)
            self.notify(types.WINDOW_SHOW_MESSAGE, shown)

    def _admit(self, data: dict[str, Any]) -> Any:
        method = data.get("method")
        if data.get("jsonrpc") != self.VERSION:
            raise JsonRpcInvalidRequest("This is not JSON-RPC 2.0.")
        if self._shutdown and method != types.EXIT:
            raise JsonRpcInvalidRequest("The server has been shut down.")
        if self._workspace is None and method not in (types.INITIALIZE, types.EXIT):
            raise JsonRpcServerNotInitialized()
        if self._workspace is not None and method == types.INITIALIZE:
            raise JsonRpcInvalidRequest("The server has been initialised already.")
        if isinstance(method, str) and self.get_message_type(method) is None:
            data.setdefault("params", None)
        try:
            return self.structure_message(data)
        except JsonRpcException:
            raise JsonRpcInvalidParams(f"The parameters of {method} are not valid.") from None

    def end_with_process(self, pid: int) -> None:
        """Ends when the editor does, even if something else still holds its end of the pipe.

        An editor outside this container has an id that means nothing here, and is not watched.
        """
        if sys.platform == "linux":
            with suppress(OSError, OverflowError, AttributeError):
                self.loop.add_reader(os.pidfd_open(pid), self._ended.set)
                return
        threading.Thread(target=self._wait_for, args=(pid,), name="editor", daemon=True).start()

    def _wait_for(self, pid: int) -> None:
        import psutil

        with suppress(psutil.Error, ValueError, OverflowError):
            psutil.Process(pid).wait()
            self.end()


def _bodies(incoming: BinaryIO) -> Iterator[bytes | None]:
    """pygls's own reader understands nothing more once one header has been wrong."""
    length, has_headers = None, False
    while line := incoming.readline():
        if found := _LENGTH.search(line[-_HEADER_BYTES:]):
            length = int(found[1])
        if line.strip():
            has_headers = True
        elif has_headers:
            yield None if length is None or length > MAX_MESSAGE_BYTES else incoming.read(length)
            length, has_headers = None, False


def serve(
    server: LanguageServer, incoming: BinaryIO, outgoing: BinaryIO, close: Callable[[], None]
) -> NoReturn:
    """Serves until `exit`, the end of input, a signal or the editor's death."""
    connection = server.protocol
    assert isinstance(connection, Connection)
    # pygls logs whole messages when one fails, and a document's text may hold secrets.
    logging.getLogger("pygls").setLevel(logging.CRITICAL + 1)
    connection.loop = asyncio.new_event_loop()
    connection.set_writer(io_.StdoutWriter(outgoing))

    def read() -> None:
        try:
            for body in _bodies(incoming):
                connection.take(body)
        finally:
            connection.end()

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, connection.end)
    threading.Thread(target=read, name="input", daemon=True).start()
    status = 1
    try:
        status = connection.loop.run_until_complete(connection.ended())
        close()
        end_descendants(os.getpid())  # A git that hangs, say.
    finally:
        # Threads that wait on input, or are deep in analysis, have nothing to save.
        os._exit(status)
