"""Sergeant's own folders, which are never inside the project."""

import os
import re
import sys
import time
from hashlib import blake2b
from pathlib import Path
from typing import Literal

from sergeant_lsp.workspace.roots import folded

MAX_REPLACE_TRIES = 20
_RETRY_SECONDS = 0.025


def chosen_home() -> Path | None:
    chosen = os.environ.get("SERGEANT_HOME")
    return Path(chosen).expanduser().resolve() if chosen else None


def _folder(kind: Literal["cache", "config", "data"]) -> Path:
    if home := chosen_home():
        return home / kind
    from platformdirs import PlatformDirs

    folder: Path = getattr(PlatformDirs("sergeant", appauthor=False), f"user_{kind}_path")
    return folder


def cache_folder() -> Path:
    """Holds what costs only time to lose. Like the other folders, it may not exist yet."""
    return _folder("cache")


def config_folder() -> Path:
    return _folder("config")


def data_folder() -> Path:
    return _folder("data")


def project_key(root: Path) -> str:
    """A folder name that is the same for every spelling of one root, and differs between roots."""
    resolved = Path(os.path.normcase(root.resolve()))
    if sys.platform == "darwin":
        resolved = Path(folded(str(resolved)))
    digest = blake2b(os.fsencode(resolved), digest_size=8).hexdigest()
    return f"{re.sub(r'[^A-Za-z0-9_]+', '-', resolved.name)[:40].strip('-') or 'root'}-{digest}"


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old content or the new, which only its owner may read. Raises OSError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        draft.touch(mode=0o600, exist_ok=False)
        draft.write_bytes(data)
        _replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while a reader or a virus scanner has either file open."""
    for _ in range(MAX_REPLACE_TRIES - 1 if sys.platform == "win32" else 0):
        try:
            draft.replace(path)
            return
        except PermissionError:
            time.sleep(_RETRY_SECONDS)
    draft.replace(path)
