"""`sergeant ui`."""

import signal
import sys
import threading
import time
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from sergeant_lsp.cli.terminal import show
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.roots import resolve_paths

_PORTS = range(2**16)
_NAP_SECONDS = 3600


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("path", nargs="?", type=Path, metavar="PATH", help="the project; default: this folder's")
    add("--no-open", dest="open", action="store_false", help="only print the address")
    add("--port", type=int, default=0, metavar="N", help="on 127.0.0.1; default: a free one")
    add("--theme", choices=("light", "dark"), help="default: the system's")
    add(
        "--origin",
        action="append",
        default=[],
        metavar="URL",
        help="also answer as this origin, which a proxy of yours serves",
    )


def run(arguments: Namespace) -> int:
    from sergeant_lsp.center.serving import Center
    from sergeant_lsp.center.standalone import Standalone

    if arguments.port not in _PORTS:
        raise SergeantError(f"--port should be from 0 to {_PORTS[-1]}")
    root, _ = resolve_paths([arguments.path] if arguments.path else [])
    host = Standalone(root)
    center = Center(host, arguments.port)
    center.guard.admit(arguments.origin)
    url = center.url(arguments.theme)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        show(f"{url}\n")
        print("The Command Center is open. Press Ctrl+C to close it.", file=sys.stderr, flush=True)
        if arguments.open:  # Some browsers' commands return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        while True:
            time.sleep(_NAP_SECONDS)  # On Windows, Ctrl+C interrupts no other way of waiting.
    host.close()
    return 0
