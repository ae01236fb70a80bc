"""What a plain folder's files held before they were edited, and what agents did and were told.

It lives in the user's data folder.
"""

import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.limits import AGENT_EDIT_HOURS, MAX_FILE_BYTES
from sergeant_lsp.core.text import Text
from sergeant_lsp.workspace.changes.masked_secrets import MaskedFile, masked_file, restore
from sergeant_lsp.workspace.home import data_folder, project_key
from sergeant_lsp.workspace.listing import why_unlisted
from sergeant_lsp.workspace.roots import is_repository
from sergeant_lsp.workspace.snapshot import Snapshot

FORMAT_VERSION = 1
_LOCK_WAIT_SECONDS = 30
_TABLES = (
    "CREATE TABLE originals (path TEXT PRIMARY KEY, version TEXT, content BLOB)",
    "CREATE TABLE marks (time REAL NOT NULL)",
)
_AGENT_TABLES = (
    "CREATE TABLE agent_edits (path TEXT NOT NULL, time REAL NOT NULL)",
    "CREATE TABLE held (path TEXT PRIMARY KEY, name TEXT, content BLOB, time REAL NOT NULL)",
    "CREATE TABLE told (session TEXT, subject TEXT, time REAL, PRIMARY KEY (session, subject))",
)


@dataclass(frozen=True)
class _Database:
    file: Path
    tables: tuple[str, ...]
    is_durable: bool

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection | None]:
        if not self.file.exists():
            yield None
            return
        with self._opened("BEGIN") as (database, version):
            yield database if version else None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._opened("BEGIN IMMEDIATE") as (database, version):
            if not version:
                for statement in (*self.tables, f"PRAGMA user_version = {FORMAT_VERSION}"):
                    database.execute(statement)
            yield database

    @contextmanager
    def _opened(self, begin: str) -> Iterator[tuple[sqlite3.Connection, int]]:
        try:
            if not self.file.exists():
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            connection = sqlite3.connect(self.file, _LOCK_WAIT_SECONDS, isolation_level=None)
            with closing(connection) as database:
                database.execute("PRAGMA secure_delete = ON")
                if not self.is_durable:
                    database.execute("PRAGMA synchronous = OFF")
                database.execute(begin)
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT_VERSION:
                    raise SergeantError(f"A newer Sergeant wrote {self.file}; upgrade to read it.")
                yield database, version
                database.execute("COMMIT")
        except (sqlite3.Error, OSError, zlib.error, msgspec.DecodeError) as error:
            # This exact type means that the file is damaged. The next call starts afresh.
            if type(error) is sqlite3.DatabaseError and not self.is_durable:
                with suppress(OSError):
                    self.file.unlink()
            raise SergeantError(f"The edit log {self.file} cannot be used: {error}") from None


class EditLog:
    """Several processes may use one log at once. Methods raise SergeantError."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.file = data_folder() / "edits" / f"{project_key(root)}.sqlite"
        self._files = _Database(self.file, _TABLES, is_durable=True)
        # Hooks write this on every edit and it lasts a day, so they do not wait for the disk.
        self.agent_file = self.file.with_suffix(".agents.sqlite")
        self._agents = _Database(self.agent_file, _AGENT_TABLES, is_durable=False)

    def record(self, path: str, masked: Text, original: Text) -> None:
        """Call before an edit; only a file's first call counts. `original` is never stored."""
        if len(masked.data) <= MAX_FILE_BYTES:
            self._record(path, lambda: _packed(masked, original))

    def record_creation(self, path: str) -> None:
        """Call before a file is made, so that its first draft is not taken for its original."""
        self._record(path, lambda: None)

    def _record(self, path: str, content: Callable[[], bytes | None]) -> None:
        if is_repository(self.root) or not self._is_reviewed(path):
            return
        with self._files.writing() as database:
            # A mark recorded every file, so one that has no record since then is new.
            settled = "SELECT 1 FROM marks UNION SELECT 1 FROM originals WHERE path = ?"
            if not database.execute(settled, (path,)).fetchone():
                database.execute("INSERT INTO originals VALUES (?, NULL, ?)", (path, content()))

    def count_agent_edit(self, path: str) -> None:
        """For churn, in a repository too. Saves are not counted, since autosave inflates them."""
        if self._is_reviewed(path):
            with self._agents.writing() as database:
                database.execute("DELETE FROM agent_edits WHERE time < ?", (_recently(),))
                database.execute("INSERT INTO agent_edits VALUES (?, ?)", (path, time.time()))

    def agent_edits(self) -> dict[str, int]:
        """How often an agent edited each file lately."""
        with self._agents.reading() as database:
            counts = "SELECT path, COUNT(*) FROM agent_edits WHERE time >= ? GROUP BY path"
            return dict(database.execute(counts, (_recently(),))) if database else {}

    def hold(self, path: str, name: str, content: tuple[Text, Text] | None) -> None:
        """Keeps a file's masked and original text, as for `record`, while an edit is being made."""
        row = path, name, content and _packed(*content), time.time()
        with self._agents.writing() as database:
            database.execute("DELETE FROM held WHERE time < ?", (_recently(),))
            database.execute("INSERT OR REPLACE INTO held VALUES (?, ?, ?, ?)", row)

    def release(self, path: str, name: str, present: Text) -> list[Text | None]:
        """Forgets what was held under that name and returns it: None if there was no file."""
        with self._agents.writing() as database:
            which = "FROM held WHERE path = ? AND name = ?"
            rows = database.execute(f"SELECT content {which}", (path, name)).fetchall()
            database.execute(f"DELETE {which}", (path, name))
            return [content and _restored(content, present) for (content,) in rows]

    def tell_once(self, session: str, subjects: Iterable[str]) -> set[str]:
        """Those that an agent's session has not been told of lately. From now on, it has."""
        add = "INSERT OR IGNORE INTO told VALUES (?, ?, ?)"
        with self._agents.writing() as database:
            database.execute("DELETE FROM told WHERE time < ?", (_recently(),))
            return {
                it for it in subjects if database.execute(add, (session, it, time.time())).rowcount
            }

    def was_told(self, session: str, subject: str) -> bool:
        with self._agents.reading() as database:
            told = "SELECT 1 FROM told WHERE session = ? AND subject = ? AND time >= ?"
            return bool(
                database and database.execute(told, (session, subject, _recently())).fetchone()
            )

    def original(self, path: str, present: Text) -> Text | None:
        """None if the file is new, or has no record."""
        with self._files.reading() as database:
            recorded = "SELECT content FROM originals WHERE path = ? AND content IS NOT NULL"
            row = database and database.execute(recorded, (path,)).fetchone()
            return _restored(row[0], present) if row else None

    def mark_reviewed(self, present: Snapshot, mask: Callable[[str, Text], Text]) -> int:
        """Makes the present state the original of every file, and says how many there are."""
        if is_repository(self.root):
            raise SergeantError("In a git repository, commit the work to mark it as reviewed.")
        rows = []
        for path, version in present.versions.items():
            if path in present.buffers and not self._is_reviewed(path):
                continue
            try:
                text = present.text(path)
            except OSError:
                continue  # With no record, it is reviewed whole once it can be read.
            masked = mask(path, text)
            # A version may be the content's hash, which would confirm a guess at a secret.
            rows.append(
                (path, version if masked.data == text.data else None, _packed(masked, text))
            )
        with self._files.writing() as database:
            for table in ("originals", "marks"):
                database.execute(f"DELETE FROM {table}")
            database.executemany("INSERT INTO originals VALUES (?, ?, ?)", rows)
            database.execute("INSERT INTO marks VALUES (?)", (time.time(),))
        if self.agent_file.exists():
            with self._agents.writing() as database:
                database.execute("DELETE FROM agent_edits")
        return len(rows)

    def is_marked(self) -> bool:
        """Whether a file with no record is known to be new, and not merely taken to be."""
        with self._files.reading() as database:
            return bool(database and database.execute("SELECT 1 FROM marks").fetchone())

    def originals(self, present: Snapshot) -> dict[str, MaskedFile | None]:
        """Each recorded file's original; None for one that is known to be untouched."""
        with self._files.reading() as database:
            recorded = "SELECT path, version, content FROM originals WHERE content IS NOT NULL"
            return {
                path: None if version == present.versions.get(path, "") else _unpacked(content)
                for path, version, content in (database.execute(recorded) if database else ())
            }

    def _is_reviewed(self, path: str) -> bool:
        inside = not Path(path).is_absolute() and ".." not in Path(path).parts
        return inside and not why_unlisted(self.root, path)


def _recently() -> float:
    return time.time() - AGENT_EDIT_HOURS * 3600


def _packed(masked: Text, original: Text) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(masked_file(masked, original)))


def _unpacked(content: bytes) -> MaskedFile:
    return msgspec.msgpack.decode(zlib.decompress(content), type=MaskedFile)


def _restored(content: bytes, present: Text) -> Text:
    return Text(restore(_unpacked(content), present.data, anywhere=True))
