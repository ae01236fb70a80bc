"""`sergeant baseline`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sergeant_lsp.cli.terminal import progress_line, show
from sergeant_lsp.operations.review import accept_findings
from sergeant_lsp.reports.printable import printable
from sergeant_lsp.reports.summary import counted


def configure(parser: ArgumentParser) -> None:
    about = "accept the findings in these alone; default: the current folder"
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=about)


def run(arguments: Namespace) -> int:
    with progress_line() as progress:
        file, count = accept_findings(arguments.paths, progress)
    show(f"{printable(str(file))} now accepts {counted(count, 'finding')}.\n")
    return 0
