"""`sergeant contract`."""

from argparse import ArgumentParser, Namespace

from sergeant_lsp.cli.terminal import show
from sergeant_lsp.operations.contract import contract
from sergeant_lsp.reports.render import as_json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", choices=list(contract()), help="print only this one")
    parser.add_argument("--format", choices=("json",), default="json", help="always json")


def run(arguments: Namespace) -> int:
    show(as_json(contract()[arguments.name] if arguments.name else contract()))
    return 0
