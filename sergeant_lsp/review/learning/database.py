"""One project's SQLite database. It is opened for each reading or writing, and never held."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.learning import Dismissal, Kind, Note, Vote
from sergeant_lsp.review.learning.learned import DISMISSALS_FOR_A_STEP, NOBODY, Personal

SCHEMA_VERSION = 1
MAX_READER_WAIT_SECONDS = 3
MAX_WRITER_WAIT_SECONDS = 15

_SCHEMA = (
    "CREATE TABLE dismissals (id TEXT PRIMARY KEY, entry TEXT NOT NULL, counts INTEGER NOT NULL)",
    "CREATE TABLE votes (number INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL,"
    " officer TEXT NOT NULL, rule TEXT NOT NULL, finding TEXT NOT NULL)",
    "CREATE TABLE lessons (id TEXT PRIMARY KEY, entry TEXT NOT NULL)",
    "CREATE TABLE rejected (id TEXT PRIMARY KEY)",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
_NO_ACCESS = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
)


class _Damaged(Exception):
    pass


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    subject = f"the learning database {file}"
    try:
        yield
    except OSError as error:
        raise SergeantError(f"{subject} cannot be used: {error.strerror or error}") from None
    except (sqlite3.Error, msgspec.DecodeError, TypeError, _Damaged) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            raise SergeantError(f"{subject} is locked by another program") from None
        if code in _NO_ACCESS:
            raise SergeantError(f"{subject} cannot be used: {error}") from None
        advice = "it is left as it is (move it away to start again)"
        raise SergeantError(f"{subject} is damaged, and {advice}") from None


def _connect(file: Path, mode: str, patience: float) -> closing[sqlite3.Connection]:
    # Unlike `as_uri`, this keeps a Windows share's host in the path, where SQLite wants it.
    path = quote(os.fsencode(file.as_posix()), safe="/:")
    address = f"file://{'' if path.startswith('/') else '/'}{path}?mode={mode}"
    return closing(sqlite3.connect(address, timeout=patience, isolation_level=None, uri=True))


def _is_blank(connection: sqlite3.Connection, file: Path) -> bool:
    """Raises unless it is blank or of this version."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > SCHEMA_VERSION:
        advice = "it is left as it is (upgrade to use it)"
        raise SergeantError(f"a newer Sergeant wrote the learning database {file}, and {advice}")
    if version < SCHEMA_VERSION and file.stat().st_size:
        raise _Damaged
    return version < SCHEMA_VERSION


def _load(connection: sqlite3.Connection) -> Personal:
    def rows(columns: str, table: str) -> list[tuple[str, ...]]:
        return connection.execute(f"SELECT {columns} FROM {table} ORDER BY rowid").fetchall()

    dismissals = [
        (msgspec.json.decode(entry, type=Dismissal), counts)
        for entry, counts in rows("entry, counts", "dismissals")
    ]
    columns = Vote.__struct_fields__
    named = [dict(zip(columns, row, strict=True)) for row in rows(", ".join(columns), "votes")]
    votes = msgspec.convert(named, tuple[Vote, ...])
    dismissed = Counter((it.officer, it.rule) for it, counts in dismissals if counts)
    praised = Counter((it.officer, it.rule) for it in votes)
    raised: dict[Officer, dict[str, int]] = {}
    for (officer, rule), count in dismissed.items():
        if (steps := count // DISMISSALS_FOR_A_STEP - praised[officer, rule]) > 0:
            raised.setdefault(officer, {})[rule] = steps
    return Personal(
        tuple(dismissal for dismissal, _ in dismissals),
        votes,
        raised,
        tuple(msgspec.json.decode(entry, type=Note) for [entry] in rows("entry", "lessons")),
        frozenset(name for [name] in rows("id", "rejected")),
    )


def _read(file: Path, mode: str, patience: float) -> Personal:
    with _connect(file, mode, patience) as connection:
        connection.execute("BEGIN")
        if _is_blank(connection, file):
            return NOBODY
        if connection.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise _Damaged
        return _load(connection)


def read(file: Path, patience: float = MAX_READER_WAIT_SECONDS) -> Personal:
    """Raises SergeantError."""
    with _explained(file):
        try:
            return _read(file, "ro", patience)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_ROLLBACK:
                raise
        # A writer was killed part way, and only another can take its half back.
        return _read(file, "rw", patience)


class Ledger:
    """The database during one transaction, in which no other process can write."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._run = connection.execute

    def read(self) -> Personal:
        return _load(self._connection)

    def put_dismissal(self, dismissal: Dismissal) -> None:
        self._run(
            "INSERT INTO dismissals VALUES (?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET entry = excluded.entry",
            (dismissal.id, msgspec.json.encode(dismissal).decode(), dismissal.origin != "external"),
        )

    def drop_dismissal(self, name: str) -> None:
        self._run("DELETE FROM dismissals WHERE id = ?", (name,))

    def discount(self, name: str) -> None:
        """The dismissal stays, and no longer raises a threshold."""
        self._run("UPDATE dismissals SET counts = 0 WHERE id = ?", (name,))

    def put_vote(self, kind: Kind, officer: Officer, rule: str, finding: str) -> int:
        """Returns its number."""
        row = kind, officer, rule, finding
        return self._run("INSERT INTO votes VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0

    def drop_vote(self, number: int) -> None:
        self._run("DELETE FROM votes WHERE number = ?", (number,))

    def put_lesson(self, name: str, note: Note) -> None:
        entry = msgspec.json.encode(note).decode()
        self._run("INSERT OR IGNORE INTO lessons VALUES (?, ?)", (name, entry))

    def reject_lesson(self, name: str) -> None:
        self._run("DELETE FROM lessons WHERE id = ?", (name,))
        self._run("INSERT OR IGNORE INTO rejected VALUES (?)", (name,))

    def clear(self) -> None:
        for table in ("dismissals", "votes", "lessons", "rejected"):
            self._run(f"DELETE FROM {table}")


@contextmanager
def writing(file: Path) -> Iterator[Ledger]:
    """All of it is kept, or none. Raises SergeantError, and leaves an unusable database alone."""
    with _explained(file):
        if file.exists():
            read(file, MAX_WRITER_WAIT_SECONDS)
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _connect(file, "rwc", MAX_WRITER_WAIT_SECONDS) as connection:
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("BEGIN IMMEDIATE")
            for statement in _SCHEMA if _is_blank(connection, file) else ():
                connection.execute(statement)
            yield Ledger(connection)
            connection.execute("COMMIT")
