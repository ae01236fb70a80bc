"""Marks a plain folder's state as reviewed."""

from pathlib import Path

from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.edit_log import EditLog
from sergeant_lsp.workspace.listing import list_files


def mark_reviewed(root: Path) -> int:
    """Later changes are measured from the present state. Returns how many files that holds."""
    return EditLog(root).mark_reviewed(list_files(root), lambda path, text: scan(path, text).masked)
