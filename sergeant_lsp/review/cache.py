"""What a Reviewer knows, as it is kept on disk and passed between processes.

The file is named after the engine's own code, so it needs no migration, and losing it costs only
time. It holds nothing but what was read from masked text.
"""

import contextlib
import os
import sys
from collections.abc import Collection
from functools import cache
from hashlib import blake2b
from itertools import chain, count
from pathlib import Path
from typing import TypeVar
from zlib import crc32

import lz4.block
import msgspec
from ahocorasick_rs import BytesAhoCorasick
from msgspec import Struct
from msgspec.structs import replace

import sergeant_lsp
from sergeant_lsp.analysis.flows import Summary
from sergeant_lsp.analysis.memo import Failure, Question, Record, Table
from sergeant_lsp.analysis.names import Index
from sergeant_lsp.analysis.program import Words
from sergeant_lsp.analysis.values import Value
from sergeant_lsp.core import limits
from sergeant_lsp.core.report import Gap
from sergeant_lsp.review.file_review import FileReview
from sergeant_lsp.review.inspection import Inspection
from sergeant_lsp.workspace.home import cache_folder, project_key, write_atomically

_Answer = Value | Summary | Words | Index | FileReview | Failure | str | int | None
_Row = tuple[_Answer, Inspection | None, list[int], int, int, int]
_Kept = TypeVar("_Kept")
_ENGINE_FOLDERS = ("analysis", "core", "ir", "languages", "review", "rules", "workspace")


class Knowledge(Struct, array_like=True):
    settings: str
    """The digest of the settings that all of this was worked out under."""
    stamps: dict[str, int] = {}
    """The revision at which each file, or the list of those with a name, last changed."""
    versions: dict[str, str] = {}
    reviews: dict[str, FileReview] = {}
    pending: set[str] = set()
    """Files to review again."""
    touched: set[str] = set()
    """Files that were reviewed again, whose dependents have not been asked whether they care."""
    consulted: dict[str, set[str]] = {}
    """For each file, the others that its answers rest on directly."""
    tables: dict[str, list[bytes]] = {}
    """Each path's remembered answers, still encoded. Several processes each add their own."""
    passed_over: tuple[Gap, ...] = ()
    seconds: dict[str, float] = {}
    """Between processes, the time that each rule took since the last news."""


@cache
def _table_decoder() -> msgspec.msgpack.Decoder[tuple[list[Question], list[_Row]]]:
    return msgspec.msgpack.Decoder(tuple[list[Question], list[_Row]])


def encode_table(table: Table) -> bytes:
    """Each question is spelled once, and the records give its place in that list."""
    questions = dict.fromkeys(chain(table, *[record.needs for record in table.values()]))
    place = dict(zip(questions, count())).__getitem__
    rows = [
        (r.value, r.output, [*map(place, r.needs)], r.changed, r.altered, r.computed)
        for r in table.values()
    ]
    packed: bytes = lz4.block.compress(msgspec.msgpack.encode(([*questions], rows)))
    return packed


def decode_table(layers: list[bytes]) -> Table:
    table: Table = {}
    for layer in layers:
        questions, rows = _table_decoder().decode(lz4.block.decompress(layer))
        at = questions.__getitem__
        for question, row in zip(questions, rows, strict=False):
            value, output, needs, changed, altered, computed = row
            if question not in table or table[question].computed < computed:
                table[question] = Record(
                    value, output, (*map(at, needs),), changed, altered, computed
                )
    return table


def without(known: Knowledge, secrets: Collection[bytes]) -> Knowledge:
    """Leaves out, to be worked out again, the answers for files that repeat another's secret."""
    if not secrets:
        return known
    search = BytesAhoCorasick(list(secrets))
    telling = {
        path
        for path, layers in known.tables.items()
        if any(search.find_matches_as_indexes(lz4.block.decompress(layer)) for layer in layers)
    }
    tables = {path: layers for path, layers in known.tables.items() if path not in telling}
    pending = known.pending | telling & known.versions.keys()
    return replace(known, tables=tables, pending=pending, touched=known.touched | telling)


def encode(knowledge: Knowledge) -> bytes:
    return msgspec.msgpack.encode(knowledge)


def decode(data: bytes | memoryview) -> Knowledge:
    return msgspec.msgpack.decode(data, type=Knowledge)


@cache
def _engine() -> str:
    """Changes with any of the engine's files, and when it is installed again."""
    digest = blake2b(sys.version.encode(), digest_size=6)
    package = Path(sergeant_lsp.__file__).parent
    folders = [str(package / name) for name in _ENGINE_FOLDERS]
    for folder in folders:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.name.endswith((".py", ".toml")):
                status = entry.stat()
                digest.update(f"{entry.name} {status.st_size} {status.st_mtime_ns}".encode())
            elif entry.name != "__pycache__" and entry.is_dir():
                folders.append(entry.path)
    return digest.hexdigest()


def _file(root: Path, part: str) -> Path:
    return cache_folder() / "reviews" / f"{project_key(root)}{part}.{_engine()}"


def exists(root: Path, part: str = "") -> bool:
    return os.path.exists(_file(root, part))  # noqa: PTH110 - never raises


def load(root: Path, part: str = "") -> Knowledge | None:
    return read(root, Knowledge, part)


def read(root: Path, kind: type[_Kept], part: str = "") -> _Kept | None:
    try:
        data = memoryview(_file(root, part).read_bytes())
        is_whole = crc32(data[4:]).to_bytes(4) == data[:4]
        return msgspec.msgpack.decode(data[4:], type=kind) if is_whole else None
    except (OSError, msgspec.DecodeError):
        return None


def save(root: Path, kept: Struct, part: str = "") -> None:
    data, file = msgspec.msgpack.encode(kept), _file(root, part)
    with contextlib.suppress(OSError):
        is_new = not file.exists()
        write_atomically(file, crc32(data).to_bytes(4) + data)
        if is_new:
            _make_room(file)


def _make_room(newest: Path) -> None:
    """Drops what other engines kept of this project, then the least recently written."""
    kept = 0
    for file in sorted(newest.parent.iterdir(), key=lambda file: -file.stat().st_mtime):
        kept += file.stat().st_size
        if file != newest and (file.stem == newest.stem or kept > limits.MAX_CACHE_BYTES):
            file.unlink()
