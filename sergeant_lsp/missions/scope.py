"""What an editor's review reads: the saved files, under the buffers that may stand in for them."""

import os
from pathlib import Path, PurePosixPath

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.limits import MAX_FILE_BYTES, MAX_UNMARKED_ENTRIES
from sergeant_lsp.core.settings import SETTINGS_FILES
from sergeant_lsp.core.text import Text
from sergeant_lsp.workspace.listing import why_unlisted
from sergeant_lsp.workspace.roots import MANIFESTS, is_project, is_repository
from sergeant_lsp.workspace.settings import folder_settings
from sergeant_lsp.workspace.snapshot import Disk, Snapshot

UNTITLED = "untitled:"
"""Starts the path of a buffer that has no file."""


def may_crawl(root: Path) -> bool:
    """Whether to list a folder unasked: it is marked as a project, or it is small."""
    if not root.is_dir() or not is_project(root):
        return False
    if is_repository(root) or any((root / name).exists() for name in MANIFESTS):
        return True
    entries = 0
    for _, folders, files in os.walk(root):
        # Installed packages are never listed, so they do not make a folder large.
        folders[:] = [name for name in folders if name not in ("node_modules", "venv", ".venv")]
        entries += len(folders) + len(files)
        if entries > MAX_UNMARKED_ENTRIES:
            return False
    return True


def uncrawled(root: Path) -> Snapshot:
    """A snapshot with the root's settings and no files."""
    settings = tuple(name for name in SETTINGS_FILES if os.path.isfile(root / name))  # noqa: PTH113
    return Snapshot(root, Disk(root), {}, unlisted_settings=settings)


def is_settings_file(path: str) -> bool:
    return PurePosixPath(path).name in SETTINGS_FILES


def why_left_out(saved: Snapshot, path: str) -> str | None:
    """Why an open file is not reviewed. It need not have been saved yet."""
    if path in saved.versions or path.startswith(UNTITLED):
        return None
    return why_unlisted(saved.root, path)


def stands_in(saved: Snapshot, path: str, buffer: Text) -> bool:
    """Settings apply once saved, as on the command line, and never while half typed."""
    if len(buffer.data) > MAX_FILE_BYTES:
        return False
    if not is_settings_file(path):
        return True
    try:
        typed = folder_settings([path], lambda _: str(buffer))
        return typed == folder_settings([path], lambda _: str(saved.text(path)))
    except SergeantError:
        return False
