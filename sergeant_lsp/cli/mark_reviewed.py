"""`sergeant mark-reviewed`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sergeant_lsp.cli.terminal import show
from sergeant_lsp.operations.changes import mark_reviewed
from sergeant_lsp.reports.summary import counted
from sergeant_lsp.workspace.roots import resolve_paths


def configure(parser: ArgumentParser) -> None:
    about = "the project; default: this folder"
    parser.add_argument("path", nargs="?", type=Path, default=Path(), metavar="PATH", help=about)


def run(arguments: Namespace) -> int:
    root, _ = resolve_paths([arguments.path])
    show(f"Marked {counted(mark_reviewed(root), 'file')} as reviewed.\n")
    return 0
