"""Rendering and exporting the reports in the locker."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.reports.render import ENDINGS, render
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.kinds import is_environment_file, is_source

if TYPE_CHECKING:
    from sergeant_lsp.missions.locker import Filed


def rendered(filed: "Filed", format: str, colour: bool = False) -> str:
    return render(filed.report, format, filed.read_text, RULES, colour)


def format_for(file: Path | None, asked: str | None, usual: str) -> str:
    """The one that was asked for, else the one that the file's name suggests."""
    suffix = file.suffix.lower() if file else ""
    return asked or next((name for name, it in ENDINGS.items() if it == suffix), usual)


def check_target(file: Path) -> None:
    """A file to review is easily typed in the place of the file to write."""
    if os.path.isfile(file):  # noqa: PTH113 - never raises
        name = file.resolve().name
        if is_source(name) or is_environment_file(name):
            raise SergeantError(f"{file} holds code or secrets, and is not overwritten")


def write_report(text: str, file: Path) -> None:
    check_target(file)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    except OSError as error:
        raise SergeantError(f"cannot write {file}: {error.strerror or error}") from None
