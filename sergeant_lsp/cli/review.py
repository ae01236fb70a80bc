"""`sergeant review`."""

from argparse import ArgumentParser, Namespace
from functools import partial
from importlib import import_module
from pathlib import Path

from sergeant_lsp.cli.reporting import add_review_options, deliver
from sergeant_lsp.cli.terminal import progress_line
from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.strictness import USUAL_OFFICERS
from sergeant_lsp.rules.catalogue import rules_of
from sergeant_lsp.workspace.listing import list_files, listed_during
from sergeant_lsp.workspace.roots import resolve_paths


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="default: the current folder"
    )
    add_review_options(parser)


def run(arguments: Namespace) -> int:
    listing = partial(list_files, *resolve_paths(arguments.paths))
    snapshot = listed_during(partial(_load_engine, arguments.officers), listing)
    from sergeant_lsp.operations.review import review_listed

    with progress_line() as progress:
        report, read_text = review_listed(snapshot, arguments.officers, arguments.cached, progress)
    return deliver(report, read_text, arguments)


def _load_engine(officers: tuple[Officer, ...] | None) -> None:
    import_module("sergeant_lsp.operations.review")
    rules_of(officers or USUAL_OFFICERS)
