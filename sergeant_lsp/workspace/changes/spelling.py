"""Git's names for files, where the disk lists them under others.

Windows and macOS open a file by any case of its name, and macOS by either form of its accents. Git
keeps the case that it first saw, and on macOS composes accents.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from sergeant_lsp.workspace.roots import folded

_Value = TypeVar("_Value")


def listed_names(root: Path, names: Iterable[str], listed: Collection[str]) -> dict[str, str]:
    """For each of git's names that opens a listed file of another name, that name."""
    alike = {folded(path): path for path in listed}
    found = {}
    for name in names if alike else ():
        if (other := alike.get(folded(name))) and name not in listed:
            with suppress(OSError):
                if os.path.samestat((root / name).lstat(), (root / other).lstat()):
                    found[name] = other
    return found


def respelled(by_path: dict[str, _Value], names: Mapping[str, str]) -> dict[str, _Value]:
    """In place. Two names that git holds side by side stay two."""
    for name, listed in names.items():
        if name in by_path and listed not in by_path:
            by_path[listed] = by_path.pop(name)
    return by_path
