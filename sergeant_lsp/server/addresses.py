"""The editor's URIs and positions, to and from files and spans."""

from pathlib import Path
from urllib.parse import urlsplit

from lsprotocol import types
from pygls.uris import to_fs_path

from sergeant_lsp.operations.documents import Desk, Place, Position
from sergeant_lsp.operations.marks import Span


def file_of(uri: str) -> Path | None:
    """None for a buffer with no file of its own: `untitled:`, `git:`, Neovim's bare `file://`."""
    try:
        path = to_fs_path(uri.replace("file://localhost/", "file:///", 1))
        return Path(path) if path and urlsplit(uri).path and "\0" not in path else None
    except ValueError:
        return None


def uri_of(desk: Desk, place: Place) -> str:
    """The editor's own spelling, if it has ever given one."""
    if document := desk.document_at(place):
        return document.name
    return desk.names.get(place) or desk.as_the_editor_sees(place).as_uri()


def range_of(span: Span) -> types.Range:
    return types.Range(
        start=types.Position(line=span.start[0], character=span.start[1]),
        end=types.Position(line=span.end[0], character=span.end[1]),
    )


def position_of(position: types.Position) -> Position:
    return position.line, position.character
