"""The options that say which change to review."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.changes.scope import Scope
from sergeant_lsp.workspace.reading import read_input, read_stream
from sergeant_lsp.workspace.roots import resolve_paths


def add_scope_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("path", nargs="?", type=Path, metavar="PATH", help="the project; default: this folder")
    add("--staged", action="store_true", help="review the index")
    add("--base", metavar="REF", help="review the work since the merge base with REF")
    add("--files", metavar="A,B", help="review these whole, or narrow another scope to them")
    add("--diff", metavar="FILE", help="review a patch; - reads it from stdin")
    add("--pr", metavar="PR", help="review a GitHub pull request: its URL, or owner/repo#N")


def add_evidence_option(parser: ArgumentParser) -> None:
    about = "JUnit XML, Cobertura, LCOV or SARIF from your own runs; may be repeated"
    parser.add_argument(
        "--evidence", action="append", default=[], type=Path, metavar="FILE", help=about
    )


def chosen_scope(arguments: Namespace) -> tuple[Path, Scope]:
    """The workspace root, and the change in it. A PATH below the root narrows the change."""
    path: Path | None = arguments.path
    root, (named,) = resolve_paths([path] if path else [])
    files = _files(arguments.files, [path if path and path.is_dir() else Path(), Path(), root])
    narrowed = () if path is None or named == "." or files else (named,)
    diff = None if arguments.diff is None else _patch(arguments.diff)
    return root, Scope(arguments.staged, arguments.base, files, diff, arguments.pr, narrowed)


def _files(listed: str | None, folders: list[Path]) -> tuple[str, ...]:
    """Each from the first folder that has it, else from the last: it may have been deleted."""
    if listed is None:
        return ()

    def found(name: str) -> str | None:
        places = (str(folder.absolute() / name) for folder in folders)
        return next(filter(os.path.lexists, places), None)

    names = [listed] if found(listed) else [name.strip() for name in listed.split(",")]
    if not any(names):
        raise SergeantError("--files names no file")
    return tuple(found(name) or name for name in names if name)


def _patch(name: str) -> bytes:
    if name != "-":
        return read_input(name)
    if sys.stdin is None or sys.stdin.isatty():
        raise SergeantError("--diff - needs a patch on stdin, as in `git diff | sergeant ...`")
    return read_stream(sys.stdin.buffer)
