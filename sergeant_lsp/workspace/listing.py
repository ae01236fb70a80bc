"""Lists a project's files on disk. It runs on every review, so it works on plain strings."""

import os
import stat
import sys
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from sergeant_lsp.core.forking import alongside
from sergeant_lsp.core.limits import HEADER_BYTES, MAX_FILE_BYTES
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.settings import SETTINGS_FILES
from sergeant_lsp.core.text import Text, decode
from sergeant_lsp.workspace.exclusions import (
    IGNORED,
    STEERING_FILES,
    Exclusions,
    Folder,
    excluded_by_path,
    passed_over,
)
from sergeant_lsp.workspace.home import chosen_home
from sergeant_lsp.workspace.kinds import is_source
from sergeant_lsp.workspace.reading import NOT_REGULAR, larger_than, read_file
from sergeant_lsp.workspace.roots import is_project
from sergeant_lsp.workspace.snapshot import Disk, Snapshot, content_version

_VERSION_CONTROL = frozenset({".git", ".hg", ".svn", ".jj"})
_COARSEST_TIMESTAMP_NS = 2_000_000_000
_JUNCTION_TAG = 0xA0000003

Entries = dict[str, os.DirEntry[str]]


class _Listed(Struct, array_like=True):
    root: str
    versions: dict[str, str]
    skipped: tuple[Gap, ...]
    failures: tuple[Gap, ...]
    named: tuple[str, ...]
    unlisted_settings: tuple[str, ...]


def list_files(root: Path, named: Iterable[str | Path] = ()) -> Snapshot:
    """Every file to review. `named` paths are absolute or from the root.

    In a folder that is no project, such as a home folder, only what is named gets listed.
    """
    paths = tuple(_relative(root, path) for path in named)
    walk = _Walk(root, paths)
    try:
        entries = _entries(str(root))
    except OSError as error:
        walk.fail("./", error)
    else:
        only_named = bool(paths) and "." not in paths and not is_project(root)
        walk.visit(walk.exclusions.top(entries), entries, only_named)
    return Snapshot(
        root,
        Disk(root),
        dict(sorted(walk.versions.items())),
        skipped=tuple(sorted(walk.skipped, key=lambda gap: gap.path)),
        failures=tuple(sorted(walk.failures)),
        named=paths,
        unlisted_settings=tuple(sorted(walk.unlisted_settings)),
    )


def listed_during(work: Callable[[], object], listing: Callable[[], Snapshot]) -> Snapshot:
    """Lists the disk on a second core, if there is one, while this one does the work."""

    def packed() -> _Listed:
        made = listing()
        found = made.skipped, made.failures, made.named, made.unlisted_settings
        return _Listed(str(made.root), dict(made.versions), *found)

    fields = asdict(alongside(work, packed, _Listed))
    root = Path(fields.pop("root"))
    return Snapshot(root, Disk(root), **fields)


def relisted(snapshot: Snapshot, paths: Iterable[str | Path]) -> Snapshot:
    """The listing after these files or folders were created, changed or deleted."""
    root, versions = snapshot.root, dict(snapshot.versions)
    exclusions = _on_disk(root, snapshot.named)
    for path in (_relative(root, path) for path in paths):
        if not _update(snapshot, path, versions, exclusions):
            return list_files(root, snapshot.named).overlaid(snapshot.buffers)
    return replace(snapshot, versions=versions)


def why_unlisted(root: Path, path: str | Path) -> str | None:
    """Why a listing would leave this file out by its path. The file need not exist."""
    return excluded_by_path(_relative(root, path), _on_disk(root))


def _update(
    snapshot: Snapshot, path: str, versions: dict[str, str], exclusions: Exclusions
) -> bool:
    """Handles the two common events, a save and a change in an ignored folder; False for others."""
    above, slash, name = path.rpartition("/")
    if name in STEERING_FILES or name == "pyvenv.cfg" or path in snapshot.buffers:
        return False
    if path not in versions:
        if ".git" in above.split("/"):
            return name not in ("exclude", "config")
        return not snapshot.named and exclusions.folder(above + slash).shut == IGNORED
    with suppress(OSError):
        status = (snapshot.root / path).lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
            versions[path] = _version(str(snapshot.root / path), status, time.time_ns())
            return True
    return False


class _Walk:
    def __init__(self, root: Path, named: Collection[str]) -> None:
        self.root, self.named, self.started = root, frozenset(named), time.time_ns()
        self.ways = {parent.as_posix() for path in named for parent in Path(path).parents}
        self.own_home = str(chosen_home())
        self.exclusions = _on_disk(root, self.named)
        self.versions: dict[str, str] = {}
        self.skipped: list[Gap] = []
        self.failures: list[Gap] = []
        self.unlisted_settings: list[str] = []

    def visit(self, folder: Folder, entries: Entries, only_named: bool) -> None:
        for name, entry in entries.items():
            path = folder.prefix + name
            wanted = not only_named or path in self.named
            if name in _VERSION_CONTROL:
                continue
            try:
                if entry.is_dir(follow_symlinks=False) and not _is_junction(entry):
                    if wanted or path in self.ways:
                        self._folder(folder, entry, path, not wanted)
                    continue
                if wanted:
                    self._file(folder, entry, path)
                governs = name in SETTINGS_FILES and not folder.reason
                if (
                    governs
                    and path not in self.versions
                    and (entry.is_file() or _is_special(entry.path))
                ):
                    self.unlisted_settings.append(path)
            except FileNotFoundError:
                continue  # Deleted since its folder was read.
            except OSError as error:
                self.fail(path, error)

    def fail(self, path: str, error: OSError) -> None:
        self.failures.append(Gap(reportable(path), f"cannot be read: {error.strerror or error}"))

    def _folder(self, parent: Folder, entry: os.DirEntry[str], path: str, only_named: bool) -> None:
        asked = path in self.named or path in self.ways
        if not asked and (parent.ignore.match(entry.name, True) or entry.path == self.own_home):
            return
        try:
            entries = _entries(entry.path)
        except PermissionError:
            if not self.exclusions.enter(parent, entry.name, ()).reason:
                raise
            entries = {}
        folder = self.exclusions.enter(parent, entry.name, entries)
        listed, gaps = len(self.versions), len(self.skipped)
        if asked or folder.may_hold_source:
            self.visit(folder, entries, only_named or not folder.may_hold_source)
        said_why = asked and len(self.skipped) > gaps
        if folder.reason and len(self.versions) == listed and not said_why:
            self.skipped[gaps:] = [Gap(reportable(folder.prefix), folder.reason)]

    def _file(self, folder: Folder, entry: os.DirEntry[str], path: str) -> None:
        named = path in self.named
        if reason := folder.leaves_out(entry.name, named):
            if named or reason != IGNORED:
                self._skip(path, reason)
        elif named and not entry.is_file() and _is_special(entry.path):
            self.failures.append(Gap(reportable(path), NOT_REGULAR))
        elif entry.is_symlink() or _is_junction(entry):
            inside = Path(os.path.realpath(entry.path)).is_relative_to(self.root.resolve())
            self._skip(path, "link" if inside else "link that leaves the workspace")
        elif not entry.is_file():
            self._skip(path, NOT_REGULAR)
        elif not path.isascii() and reportable(path) != path:
            self.failures.append(Gap(reportable(path), "its name is not valid UTF-8"))
        elif (status := entry.stat()).st_size > MAX_FILE_BYTES:
            self._oversized(entry.path, path)
        else:
            self.versions[path] = _version(entry.path, status, self.started)

    def _oversized(self, file: str, path: str) -> None:
        """Data that is too large is a known limit; hand-written source is a hole in the review."""
        reason = larger_than(MAX_FILE_BYTES)
        if not is_source(path):
            return self._skip(path, reason)
        with Path(file).open("rb") as stream:
            head = Text.of(decode(stream.read(HEADER_BYTES * 32)))
        if kind := passed_over(path, head, included=False):
            return self._skip(path, kind)
        return self.failures.append(Gap(path, f"{reason}; exclude it in the settings"))

    def _skip(self, path: str, reason: str) -> None:
        self.skipped.append(Gap(reportable(path), reason))


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows' usual link to a folder, which Python takes for the folder itself."""
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == _JUNCTION_TAG
    return False


def _is_special(path: str) -> bool:
    """Whether it is, or leads to, a pipe, a socket or a device."""
    return Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir())


def _version(file: str, status: os.stat_result, now: int) -> str:
    """A file written just now can change again under the same timestamp, so its content counts."""
    if now - max(status.st_mtime_ns, status.st_ctime_ns) < _COARSEST_TIMESTAMP_NS:
        with suppress(OSError):
            return content_version(read_file(file))
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def _entries(folder: str) -> Entries:
    with os.scandir(folder) as entries:
        return {entry.name: entry for entry in entries}


def _on_disk(root: Path, named: Collection[str] = ()) -> Exclusions:
    def entries(prefix: str) -> Collection[str]:
        try:
            return _entries(str(root / prefix))
        except OSError:
            return ()

    def read(path: str) -> str:
        return decode(read_file(root / path))

    return Exclusions(root, entries, read, named)


def _relative(root: Path, path: str | Path) -> str:
    return (root / path).relative_to(root).as_posix()


def reportable(path: str) -> str:
    """As a report spells a name that is not UTF-8."""
    return path if path.isascii() else path.encode(errors="replace").decode()
