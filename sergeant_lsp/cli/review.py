"""`sergeant review`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sergeant_lsp.cli.reporting import add_review_options, deliver
from sergeant_lsp.cli.terminal import progress_line
from sergeant_lsp.operations.review import review_paths


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="default: the current folder"
    )
    add_review_options(parser)


def run(arguments: Namespace) -> int:
    with progress_line() as progress:
        report, read_text = review_paths(
            arguments.paths,
            officers=arguments.officers,
            cached=arguments.cached,
            progress=progress,
        )
    return deliver(report, read_text, arguments)
