"""`sergeant fixture`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sergeant_lsp.cli.terminal import show
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.wording import counted
from sergeant_lsp.harness.battle.fixtures import OWN_FOLDER, as_toml
from sergeant_lsp.harness.battle.from_fix import from_fix
from sergeant_lsp.harness.battle.from_review import from_review
from sergeant_lsp.harness.battle.stores import is_clone
from sergeant_lsp.operations.reports import write_report
from sergeant_lsp.reports.printable import printable
from sergeant_lsp.workspace.roots import resolve_paths


def configure(parser: ArgumentParser) -> None:
    add, origin = parser.add_argument, parser.add_mutually_exclusive_group(required=True)
    add("path", nargs="?", type=Path, metavar="PATH", help="the clone; default: this folder's")
    origin.add_argument("--pr", help="take its review comments: a URL, or owner/repo#N")
    origin.add_argument(
        "--fix", metavar="COMMIT", help="undo this: a revision, a URL, or owner/repo@COMMIT"
    )
    add("--head", metavar="COMMIT", help="with --pr: take the comments on this commit")
    add("--output", metavar="FILE", help=f"or a folder; - prints it; default: {OWN_FOLDER}/")


def run(arguments: Namespace) -> int:
    if arguments.head and arguments.pr is None:
        raise SergeantError("--head goes with --pr")
    place = (arguments.path or Path()).absolute()
    root = place if is_clone(place) else resolve_paths([place])[0]
    if arguments.pr is not None:
        name, fixture, notes = from_review(arguments.pr, arguments.head)
    else:
        name, fixture, notes = from_fix(arguments.fix.strip(), root)
    if arguments.output == "-":
        show(as_toml(fixture))
    else:
        output: str = arguments.output or f"{root / OWN_FOLDER}/"
        is_folder = output.endswith(("/", "\\")) or Path(output).is_dir()
        file = Path(output, f"{name}.toml") if is_folder else Path(output)
        if file.exists():
            raise SergeantError(f"{file} exists, and may hold your edits; delete it first")
        write_report(as_toml(fixture), file)
        show(printable(f"Wrote {file}, with {counted(len(fixture.expect), 'label')}.") + "\n")
    for note in notes:
        print(printable(note), file=sys.stderr)
    return 0
