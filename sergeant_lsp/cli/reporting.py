"""What every reviewing command shares: its options, its output and its exit status."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from sergeant_lsp.cli.terminal import show, wants_colour
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import OFFICERS, Officer
from sergeant_lsp.core.report import Report
from sergeant_lsp.operations.reports import check_target, write_report
from sergeant_lsp.reports.frames import ReadText
from sergeant_lsp.reports.render import FORMATS, render
from sergeant_lsp.rules.catalogue import RULES

_FAILING = {"needs-work": ("NEEDS WORK", "BLOCK"), "block": ("BLOCK",), "never": ()}


def add_review_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--officers", type=officers_named, metavar="A,B", help=f"any of {', '.join(OFFICERS)}")
    add("--no-cache", dest="cached", action="store_false", help="neither read nor write the cache")
    add_output_options(parser)


def add_output_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=FORMATS, default="text", help="default: text")
    add("--output", type=output_file, metavar="FILE", help="write the report here, not to stdout")
    add(
        "--fail-on",
        choices=_FAILING,
        default="needs-work",
        help="the least verdict that exits with status 1 (default: needs-work)",
    )


def officers_named(names: str) -> tuple[Officer, ...]:
    asked = [name.strip().lower() for name in names.split(",") if name.strip()] or [names]
    for name in asked:
        if name not in OFFICERS:
            raise ArgumentTypeError(f"unknown officer {name!r}; choose from {', '.join(OFFICERS)}")
    return tuple(officer for officer in OFFICERS if officer in asked)


def output_file(name: str) -> Path | None:
    if name != "-" and Path(name).is_dir():
        raise ArgumentTypeError(f"{name} is a folder")
    check_target(Path(name))
    return None if name == "-" else Path(name)


def deliver(report: Report, read_text: ReadText, arguments: Namespace) -> int:
    """Writes the report where and as the options ask, and returns the exit status."""
    output: Path | None = arguments.output
    rendered = render(report, arguments.format, read_text, RULES, not output and wants_colour())
    if output is None:
        show(rendered)
    else:
        write_report(rendered, output)
    if report.verdict in _FAILING[arguments.fail_on]:
        return 1
    if report.complete:
        return 0
    cause = next((f"{gap.path}: {gap.reason}" for gap in report.failures), report.semantic.detail)
    raise SergeantError(f"the review is incomplete: {cause}")
