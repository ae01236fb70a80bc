"""`sergeant dismiss`."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from subprocess import list2cmdline

from sergeant_lsp.cli.scope import add_scope_options, chosen_scope
from sergeant_lsp.cli.terminal import progress_line, show
from sergeant_lsp.operations.learning import dismiss
from sergeant_lsp.operations.sightings import sighting
from sergeant_lsp.reports.printable import printable
from sergeant_lsp.reports.render import as_json
from sergeant_lsp.workspace.roots import find_root


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "The scope options are needed only for a change reviewed with --no-cache."
    parser.add_argument("id", metavar="ID", help="the finding's id, as a review shows it")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why it is not a problem")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    add_scope_options(parser)


def run(arguments: Namespace) -> int:
    root, scope = chosen_scope(arguments)
    is_change = any(vars(arguments)[it] for it in ("staged", "base", "files", "diff", "pr"))
    with progress_line() as progress:
        seen = sighting(root, arguments.id, scope if is_change else None, progress)
    taught = dismiss(seen, arguments.reason)
    if arguments.format == "json":
        show(as_json(taught))
        return 0
    undo = ["sergeant", "feedback", "undo", taught.id or ""]
    if seen.snapshot.root != find_root([]):
        undo += ["--project", str(seen.snapshot.root)]
    command = list2cmdline(undo) if sys.platform == "win32" else shlex.join(undo)
    show(f"{printable(taught.message)}\nTo undo: {printable(command)}\n")
    return 0
