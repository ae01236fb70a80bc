"""The connection to the editor: pygls's protocol with its gaps closed, and when to exit."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

from lsprotocol import types
from pygls import io_
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcServerNotInitialized,
)
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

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

    def structure_message(self, data: dict[str, Any]) -> Any:
        # pygls calls this for every nested object too. `_receive` structures the whole message.
        return data

    def handle_message(self, message: Any) -> None:
        self.soon(self._receive, message)

    def _receive(self, data: Any) -> None:
        if not isinstance(data, dict):
            return
        try:
            super().handle_message(self._admit(data))
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=error.to_response_error())

    def _admit(self, data: dict[str, Any]) -> Any:
        method = data.get("method")
        if data.get("jsonrpc") != self.VERSION:
            raise JsonRpcInvalidRequest("This is not JSON-RPC 2.0.")
        if self._shutdown and method != types.EXIT:
            raise JsonRpcInvalidRequest("The server has been shut down.")
        if self._workspace is None and method not in (types.INITIALIZE, types.EXIT):
            raise JsonRpcServerNotInitialized()
        if isinstance(method, str) and self.get_message_type(method) is None:
            data.setdefault("params", None)
        try:
            return super().structure_message(data)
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
            io_.run(threading.Event(), incoming, connection)
        finally:
            connection.end()

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, connection.end)
    threading.Thread(target=read, name="input", daemon=True).start()
    status = 1
    try:
        status = connection.loop.run_until_complete(connection.ended())
        close()
    finally:
        # Threads that wait on input, or are deep in analysis, have nothing to save.
        os._exit(status)
