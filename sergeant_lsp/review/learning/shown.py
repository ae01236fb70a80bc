"""What reviews have lately shown, kept in the cache so that an id can be looked up afterwards."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.workspace.home import cache_folder, project_key, write_atomically

MAX_EARLIER_FINDINGS = 1000
MAX_SHOWN_PROJECTS = 50
COMMENT = "review-comment"


class Shown(Struct):
    root: bytes
    findings: list[Finding]
    """The latest first."""


def _folder() -> Path:
    return cache_folder() / "shown"


def _read(file: Path) -> Shown | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(file.read_bytes(), type=Shown)
    return None


def _newest_first() -> list[Path]:
    with suppress(OSError):
        return sorted(_folder().glob("*.shown"), key=lambda file: -file.stat().st_mtime)
    return []


def _file(root: Path) -> Path:
    return _folder() / f"{project_key(root)}.shown"


def shown_in(root: Path) -> list[Finding]:
    shown = _read(_file(root))
    return shown.findings if shown else []


def shown_anywhere() -> Iterator[Shown]:
    return filter(None, map(_read, _newest_first()))


def note_shown(root: Path, findings: Sequence[Finding]) -> None:
    """Only a comment keeps its words, which may become a lesson."""
    if not findings:
        return
    latest = {
        it.id: replace(it, trace=(), calls=(), message=it.message * (it.rule == COMMENT))
        for it in findings
    }
    earlier = {it.id: it for it in shown_in(root)}
    if all(earlier.get(name) == finding for name, finding in latest.items()):
        return
    others = islice((it for it in earlier.values() if it.id not in latest), MAX_EARLIER_FINDINGS)
    with suppress(OSError):
        kept = Shown(bytes(root), [*latest.values(), *others])
        write_atomically(_file(root), msgspec.msgpack.encode(kept))
        for file in [] if earlier else _newest_first()[MAX_SHOWN_PROJECTS:]:
            file.unlink()
