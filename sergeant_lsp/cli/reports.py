"""`sergeant reports`."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from sergeant_lsp.cli.reporting import output_file
from sergeant_lsp.cli.terminal import show, wants_colour
from sergeant_lsp.missions.difference import difference
from sergeant_lsp.missions.locker import Label, Locker
from sergeant_lsp.operations.reports import format_for, rendered, write_report
from sergeant_lsp.reports.difference import difference_as_text
from sergeant_lsp.reports.printable import printable
from sergeant_lsp.reports.render import FORMATS, as_json
from sergeant_lsp.workspace.roots import resolve_paths

_WHICH = "a report's id or the start of one, `latest` or `previous`"


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(action=_list, format=None, project=Path())
    actions = parser.add_subparsers(title="actions", metavar="ACTION")
    listing = actions.add_parser("list", help="list this project's reports, the newest first")
    listing.add_argument("folder", nargs="?", type=Path, metavar="PATH", help="the project")
    showing = actions.add_parser("show", help="print a report")
    exporting = actions.add_parser("export", help="write a report to a file, or print it as JSON")
    comparing = actions.add_parser("diff", help="show which findings are new, fixed and unchanged")
    for each, usual in ((showing, "text"), (exporting, "json")):
        each.add_argument("id", nargs="?", metavar="ID", help=f"{_WHICH}; default: latest")
        about = f"default: by the file's name, or {usual}"
        each.add_argument("--format", choices=FORMATS, default=SUPPRESS, help=about)
        each.add_argument("--output", type=output_file, metavar="FILE", help="write it here")
        each.set_defaults(action=_show, usual=usual)
    comparing.add_argument("before", nargs="?", default="previous", metavar="BEFORE", help=_WHICH)
    comparing.add_argument("after", nargs="?", default="latest", metavar="AFTER")
    comparing.set_defaults(action=_compare)
    # With no action it lists. An action's own default would replace what stood before it.
    for each in (parser, listing, comparing):
        each.add_argument(
            "--format", choices=("text", "json"), default=SUPPRESS, help="default: text"
        )
    for each in (parser, listing, showing, exporting, comparing):
        about = "default: this folder"
        each.add_argument("--project", type=Path, default=SUPPRESS, metavar="PATH", help=about)


def run(arguments: Namespace) -> int:
    root, _ = resolve_paths([getattr(arguments, "folder", None) or arguments.project])
    arguments.action(Locker(root), arguments)
    return 0


def _list(locker: Locker, arguments: Namespace) -> None:
    labels = locker.labels()
    width = max((len(label.mission) for label in labels), default=0)
    rows = "".join(printable(_row(label, width)) + "\n" for label in labels)
    none = "There are no reports yet. `sergeant mission` keeps one each time it runs.\n"
    show(as_json(labels) if arguments.format == "json" else rows or none)


def _row(label: Label, width: int) -> str:
    if label.problem:
        return f"{label.id}  {label.problem}"
    counts = ", ".join(f"{count} {severity}" for severity, count in label.counts.items())
    verdict = label.verdict or "INCOMPLETE"
    return f"{label.id}  {label.mission:{width}}  {verdict:10}  {counts or 'no findings'}"


def _show(locker: Locker, arguments: Namespace) -> None:
    output: Path | None = arguments.output
    format = format_for(output, arguments.format, arguments.usual)
    text = rendered(locker.open(arguments.id), format, not output and wants_colour())
    if output:
        write_report(text, output)
    else:
        show(text)


def _compare(locker: Locker, arguments: Namespace) -> None:
    found = difference(locker.open(arguments.before), locker.open(arguments.after))
    show(
        as_json(found) if arguments.format == "json" else difference_as_text(found, wants_colour())
    )
