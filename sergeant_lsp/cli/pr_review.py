"""`sergeant pr-review`."""

from argparse import ArgumentParser, Namespace

from sergeant_lsp.cli.reporting import add_review_options, deliver
from sergeant_lsp.cli.scope import add_scope_options, chosen_scope
from sergeant_lsp.cli.terminal import progress_line
from sergeant_lsp.operations.changes import review_scope


def configure(parser: ArgumentParser) -> None:
    add_scope_options(parser)
    add_review_options(parser)


def run(arguments: Namespace) -> int:
    root, scope = chosen_scope(arguments)
    with progress_line() as progress:
        report, read_text = review_scope(
            root, scope, officers=arguments.officers, cached=arguments.cached, progress=progress
        )
    return deliver(report, read_text, arguments)
