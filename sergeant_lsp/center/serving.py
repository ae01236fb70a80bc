"""Listens on loopback, on a thread and an event loop of its own."""

import asyncio
import os
import socket
import threading
from urllib.parse import urlencode

import uvicorn

from sergeant_lsp.center.app import create_app
from sergeant_lsp.center.guard import Guard
from sergeant_lsp.center.host import Host
from sergeant_lsp.core.errors import SergeantError

_ADDRESS = "127.0.0.1"


class _Sleeper(uvicorn.Server):
    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second. This one ends with the process."""
        await asyncio.Event().wait()


class Center:
    """Answers from when the constructor returns. Raises SergeantError if the port is taken."""

    def __init__(self, host: Host, port: int = 0) -> None:
        self.guard = Guard(create_app(host))
        try:
            listener = socket.create_server((_ADDRESS, port))
        except OSError as error:
            why = os.strerror(error.errno) if error.errno else error
            raise SergeantError(f"cannot listen on {_ADDRESS}:{port}: {why}") from None
        self._port = listener.getsockname()[1]
        config = uvicorn.Config(
            self.guard,
            interface="asgi3",
            http="h11",
            ws="none",
            lifespan="off",
            proxy_headers=False,
            log_config=None,
            log_level="error",
            access_log=False,  # Addresses hold the token.
        )
        serving = _Sleeper(config).serve([listener])
        threading.Thread(target=asyncio.run, args=(serving,), name="center", daemon=True).start()

    def url(self, theme: str | None = None) -> str:
        query = {"token": self.guard.token} | ({"theme": theme} if theme else {})
        return f"http://{_ADDRESS}:{self._port}/?{urlencode(query)}"
