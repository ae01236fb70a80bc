"""`sergeant pr-review`."""

from argparse import ArgumentParser, Namespace

from sergeant_lsp.cli.reporting import add_review_options, deliver
from sergeant_lsp.cli.scope import add_evidence_option, add_scope_options, chosen_scope
from sergeant_lsp.cli.terminal import mission_progress
from sergeant_lsp.operations.batch import review_change


def configure(parser: ArgumentParser) -> None:
    add_scope_options(parser)
    add_evidence_option(parser)
    add_review_options(parser)


def run(arguments: Namespace) -> int:
    root, scope = chosen_scope(arguments)
    with mission_progress() as progress:
        done = review_change(
            root, scope, arguments.officers, arguments.evidence, arguments.cached, progress
        )
    return deliver(done.report, done.read_text, arguments)
