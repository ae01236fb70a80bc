"""Tells a buffer that holds unsaved work from one that the disk has merely left behind.

After a branch switch, Neovim reloads a hidden buffer only when it is next shown. Taken for unsaved
work, its old text would seem to undo the new branch.
"""

from collections.abc import Mapping
from pathlib import Path

from sergeant_lsp.core.text import Text, decode


def saved_text(file: Path) -> Text | None:
    try:
        return Text.of(decode(file.read_bytes())) if file.is_file() else None
    except OSError:
        return None


def same_lines(saved: Text | None, buffer: Text) -> bool:
    return saved is not None and saved.data.splitlines() == buffer.data.splitlines()


class StaleBuffers:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._clean: dict[str, Text] = {}

    def forget(self, path: str) -> None:
        self._clean.pop(path, None)

    def among(self, buffers: Mapping[str, Text]) -> set[str]:
        """Those that were the same as their file, have not been edited since, and now differ.

        Ask at each opening and save too, as this is also how it learns which are the same.
        """
        stale = set()
        for path, buffer in buffers.items():
            if same_lines(saved_text(self._root / path), buffer):
                self._clean[path] = buffer
            elif self._clean.get(path) is buffer:
                stale.add(path)
        return stale
