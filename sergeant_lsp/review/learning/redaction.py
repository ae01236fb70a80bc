"""Takes secrets out of what a user writes, before it is stored."""

import re
from collections.abc import Iterable
from contextlib import suppress

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.text import Text
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.snapshot import Snapshot

MAX_NOTE_CHARACTERS = 1000
_MASK = "[secret]"
# A shorter value is masked only where it stands as a word.
_DISTINCTIVE = 8
# The same words hold a secret or not by the kind of file that they are read as.
_READ_AS = ("note.py", "note.yaml", ".env")


def _secrets_in(path: str, text: Text) -> set[str]:
    """A secret of several lines counts line by line too."""
    values = {text.slice(hit.start, hit.end) for hit in scan(path, text).hits}
    lines = {line.strip(" \t\"'") for value in values for line in value.splitlines()}
    return values | {line for line in lines if len(line) >= _DISTINCTIVE}


def redacted(note: str, snapshot: Snapshot, suspects: Iterable[str]) -> str:
    """On one line, without its own secrets or those of these files. Raises SergeantError."""
    text = Text.of(note)
    if not note.strip():
        return ""
    values = {value for name in _READ_AS for value in _secrets_in(name, text)}
    for path in suspects:
        with suppress(OSError):
            values |= _secrets_in(path, snapshot.text(path))
    note = str(text)
    for value in sorted((it for it in values if it and it in note), key=len, reverse=True):
        word = re.escape(value)
        note = re.sub(word if len(value) >= _DISTINCTIVE else rf"(?<!\w){word}(?!\w)", _MASK, note)
    note = " ".join(str(scan("note.md", Text.of(note)).masked).split())
    if len(note) > MAX_NOTE_CHARACTERS:
        raise SergeantError(f"a reason or a lesson has at most {MAX_NOTE_CHARACTERS:,} characters")
    return note
