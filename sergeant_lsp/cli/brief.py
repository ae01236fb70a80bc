"""`sergeant brief`."""

from argparse import ArgumentParser, Namespace

from sergeant_lsp.cli.reporting import officers_named
from sergeant_lsp.cli.terminal import show
from sergeant_lsp.core.strictness import USUAL_OFFICERS
from sergeant_lsp.operations.briefing import briefing


def configure(parser: ArgumentParser) -> None:
    about = "default: all but quality and polish"
    parser.add_argument(
        "--officers", type=officers_named, default=USUAL_OFFICERS, metavar="A,B", help=about
    )


def run(arguments: Namespace) -> int:
    show(briefing(arguments.officers))
    return 0
