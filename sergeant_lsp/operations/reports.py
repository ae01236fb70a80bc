"""Rendering and exporting the reports in the locker."""

from pathlib import Path
from typing import TYPE_CHECKING

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.reports.render import ENDINGS, render
from sergeant_lsp.rules.catalogue import RULES

if TYPE_CHECKING:
    from sergeant_lsp.missions.locker import Filed


def rendered(filed: "Filed", format: str, colour: bool = False) -> str:
    return render(filed.report, format, filed.read_text, RULES, colour)


def format_for(file: Path | None, asked: str | None, usual: str) -> str:
    """The one that was asked for, else the one that the file's name suggests."""
    suffix = file.suffix.lower() if file else ""
    return asked or next((name for name, it in ENDINGS.items() if it == suffix), usual)


def write_report(text: str, file: Path) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    except OSError as error:
        raise SergeantError(f"cannot write {file}: {error.strerror or error}") from None
