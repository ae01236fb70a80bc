"""`sergeant submit`."""

import sys
from argparse import ArgumentParser, Namespace

from sergeant_lsp.cli.reporting import add_review_options, deliver
from sergeant_lsp.cli.scope import add_evidence_option, add_scope_options, chosen_scope
from sergeant_lsp.cli.terminal import mission_progress
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.missions.submission import Submission, read_submission
from sergeant_lsp.operations.submitting import submit
from sergeant_lsp.semantic.packet.building import BUNDLE_TOKENS
from sergeant_lsp.workspace.reading import read_input, read_stream

_REVIEWER = "an outside reviewer"


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the ReviewResult; - reads it from stdin")
    add_scope_options(parser)
    add("--reviewer", default="", metavar="NAME", help="whom the report names")
    add(
        "--max-bundle-tokens",
        type=int,
        default=BUNDLE_TOKENS,
        metavar="N",
        help="as given to `sergeant packet`",
    )
    add_evidence_option(parser)
    add_review_options(parser)


def run(arguments: Namespace) -> int:
    result = read_submission(_saved(arguments))
    reviewer = arguments.reviewer.strip() or _REVIEWER
    submission = Submission(result, reviewer, arguments.max_bundle_tokens)
    root, scope = chosen_scope(arguments)
    options = arguments.officers, arguments.evidence, arguments.cached
    with mission_progress() as progress:
        done = submit(root, scope, submission, *options, progress)
    return deliver(done.report, done.read_text, arguments)


def _saved(arguments: Namespace) -> bytes:
    if arguments.file != "-":
        return read_input(arguments.file)
    if arguments.diff == "-":
        raise SergeantError("stdin can hold the review or the patch, not both; put one in a file")
    if sys.stdin is None or sys.stdin.isatty():
        raise SergeantError("- needs a ReviewResult on stdin")
    return read_stream(sys.stdin.buffer)
