"""The `sergeant-lsp` program."""

import gc
import sys

from sergeant_lsp import __version__

_USAGE = """\
usage: sergeant-lsp [--stdio]

Sergeant's language server. An editor starts it, and talks to it on standard input and output.
To review from a terminal, run `sergeant review`."""

# What editors' client libraries add to the command line.
_ACCEPTED = ("--stdio", "--clientProcessId")


def main() -> None:
    arguments = sys.argv[1:]
    if "--version" in arguments:
        print(f"sergeant-lsp {__version__}")
    elif "--help" in arguments or "-h" in arguments:
        print(_USAGE)
    elif unknown := [
        word for word in arguments if not (word.startswith(_ACCEPTED) or word.isdigit())
    ]:
        print(f"sergeant-lsp: unknown argument {unknown[0]}; try --help", file=sys.stderr)
        sys.exit(2)
    else:
        _serve()


def _serve() -> None:
    # Most of what imports make lasts, but never collecting would strand eight megabytes.
    gc.set_threshold(10_000, 50, 100)
    from sergeant_lsp.core.recursion import allow_deep_recursion
    from sergeant_lsp.missions.processes import claim_standard_streams

    allow_deep_recursion()  # Before any thread starts.
    incoming, outgoing = claim_standard_streams()
    from sergeant_lsp.operations.garbage import share_one_heap
    from sergeant_lsp.server.footprint import load_lean

    share_one_heap()
    load_lean()
    from sergeant_lsp.server.factory import create_server
    from sergeant_lsp.server.transport import serve

    server = create_server()
    gc.freeze()
    # A message that arrives during analysis waits this long for the interpreter, at each hand-over.
    sys.setswitchinterval(0.001)
    serve(server, incoming, outgoing, server.close)
