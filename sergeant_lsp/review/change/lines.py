"""Where a change took each file and line."""

from collections.abc import Iterable

from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.findings import Location


class Lines:
    def __init__(self, files: Iterable[ChangedFile]) -> None:
        self._by_old_path: dict[str, ChangedFile] = {}
        self._old_paths: dict[str, str] = {}
        self._removed: dict[str, set[int | None]] = {}
        self._added: dict[str, set[int | None]] = {}
        for file in files:
            if file.old_path:
                self._by_old_path[file.old_path], self._old_paths[file.path] = file, file.old_path
                self._removed[file.old_path] = {line.old_line for line in file.removed}
            if file.new_path:
                self._added[file.new_path] = {line.new_line for line in file.added}

    def path_after(self, old_path: str) -> str:
        file = self._by_old_path.get(old_path)
        return file.path if file else old_path

    def path_before(self, new_path: str) -> str:
        return self._old_paths.get(new_path, new_path)

    def start_after(self, old: Location) -> tuple[str, int, int] | None:
        """None if the line on which it starts was edited or removed."""
        file = self._by_old_path.get(old.path)
        if file is None:
            return old.span[:3]
        if old.line in self._removed[old.path] or not file.new_path:
            return None
        return file.path, file.line_after(old.line), old.column

    def was_removed(self, old: Location) -> bool:
        return _meets(self._removed.get(old.path), old)

    def was_added(self, new: Location) -> bool:
        return _meets(self._added.get(new.path), new)


def _meets(lines: set[int | None] | None, place: Location) -> bool:
    return bool(lines and not lines.isdisjoint(range(place.line, place.end_line + 1)))
