"""Which settings govern each file of a snapshot: the nearest settings file wins."""

import os
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.settings import SETTINGS_FILES, Settings
from sergeant_lsp.core.text import decode
from sergeant_lsp.workspace.patterns import Patterns, parse
from sergeant_lsp.workspace.reading import read_file
from sergeant_lsp.workspace.settings_file import read_settings
from sergeant_lsp.workspace.snapshot import Snapshot, content_version


class Scope(NamedTuple):
    """A folder's settings, with their patterns as they apply at that folder."""

    settings: Settings
    exclude: Patterns
    include: Patterns


def scope_of(settings: Settings, down: Iterable[str] = ()) -> Scope:
    """`down` names the folders that lead from the settings file to the scope's own."""
    exclude, include = (
        Patterns(parse(_anchored(pattern) for pattern in patterns)).below(down)
        for patterns in (settings.exclude, settings.include)
    )
    return Scope(settings, exclude, include)


def _anchored(pattern: str) -> str:
    """People write `./build` and `src\\old`, which as .gitignore patterns would match nothing."""
    if "/" not in pattern and "\\" in pattern.strip("\\") and "\\[" not in pattern:
        pattern = pattern.replace("\\", "/")
    return pattern[1:] if pattern.startswith("./") else pattern


def folder_settings(
    paths: Iterable[str], read: Callable[[str], str], known_rules: Collection[str] | None = None
) -> Settings | None:
    """The settings in one folder's settings files, if any."""
    files = {}
    for path in paths:
        try:
            files[path] = read(path)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise SergeantError(f"{path}: cannot be read: {error.strerror or error}") from None
    return read_settings(files, known_rules)


def inherited_scope(root: Path, known_rules: Collection[str] | None = None) -> Scope:
    """What governs a root that has no settings of its own."""
    for folder in root.parents:
        paths = filter(os.path.isfile, (str(folder / name) for name in SETTINGS_FILES))
        if settings := folder_settings(paths, lambda p: decode(read_file(p)), known_rules):
            return scope_of(settings, root.relative_to(folder).parts)
    return scope_of(Settings())


class ProjectSettings:
    """Reads every settings file at once, so only the constructor raises SergeantError."""

    def __init__(self, snapshot: Snapshot, known_rules: Collection[str] | None = None) -> None:
        self._anyway, snapshot = snapshot.reviewed_anyway, snapshot.standard or snapshot
        listed = (path for path in snapshot.versions if path.endswith(SETTINGS_FILES))
        present = {*listed, *snapshot.unlisted_settings}
        self._scopes: dict[str, Scope] = {}
        self.files: list[str] = []
        """The settings files of each folder that has settings."""
        for prefix in sorted({path[: path.rfind("/") + 1] for path in present}):
            paths = [prefix + name for name in SETTINGS_FILES if prefix + name in present]
            if settings := folder_settings(paths, lambda p: str(snapshot.text(p)), known_rules):
                self._scopes[prefix] = scope_of(settings)
                self.files += paths
        if "" not in self._scopes:
            self._scopes[""] = inherited_scope(snapshot.root, known_rules)

    def for_path(self, path: str) -> Settings:
        return self._scopes[self.nearest(path)].settings

    def each(self) -> list[Settings]:
        return [scope.settings for scope in self._scopes.values()]

    def includes(self, path: str) -> bool:
        """Whether the file is to be reviewed even if it looks vendored, generated or minified."""
        if path in self._anyway:
            return True
        prefix = self.nearest(path)
        include = self._scopes[prefix].include
        return bool(include.patterns) and include.covers(path[len(prefix) :])

    @cached_property
    def digest(self) -> str:
        effective = {
            prefix: (settings, exclude.patterns, include.patterns)
            for prefix, (settings, exclude, include) in self._scopes.items()
        }
        encoded = msgspec.json.encode((effective, self._anyway), order="deterministic")
        return content_version(encoded)

    def nearest(self, path: str) -> str:
        prefix = path[: path.rfind("/") + 1] if len(self._scopes) > 1 else ""
        while prefix not in self._scopes:
            prefix = prefix[: prefix.rfind("/", 0, -1) + 1]
        return prefix
