"""What may be shown to a reviewer. Every word that is sent or put in a packet comes from here."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ahocorasick_rs import BytesAhoCorasick
from msgspec.structs import replace

from sergeant_lsp.core.change import ChangedFile, DiffLine, Hunk
from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.core.limits import MAX_FILE_BYTES
from sergeant_lsp.core.text import Text, decode
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.rules.security.secrets.values import is_random
from sergeant_lsp.workspace.changes.change import Change
from sergeant_lsp.workspace.exclusions import IGNORED
from sergeant_lsp.workspace.kinds import is_environment_file
from sergeant_lsp.workspace.listing import why_unlisted
from sergeant_lsp.workspace.snapshot import Snapshot

ENVIRONMENT, CREDENTIALS = "environment file", "credentials file"
OUTSIDE = "link that leaves the workspace"

_CREDENTIALS_FILE = re.compile(
    r"""(?ix) .*\.(?:pem|key|ppk|p8|p12|pfx|jks|keystore|tfstate) | id_(?:rsa|dsa|ecdsa|ed25519)
      | [._]netrc | \.(?:pgpass|htpasswd|pypirc|git-credentials) | credentials"""
)
# A hunk may hold the middle of a private key, without the header by which a scan knows one.
_KEY_LINE = re.compile(rb"(?m)^[ \t\"'+#]*([A-Za-z0-9+/]{64,76})(?:\\n)?[ \t\"'+,\\]*\r?$")
_MASK = re.compile(rb"\*+")
_LINE_END = re.compile(rb"[\r\n]")
# A shorter value is as likely to be an ordinary word elsewhere.
_SHORTEST_IN_CODE, _SHORTEST_IN_PROSE = 8, 4


class Disclosure:
    """Masks keep each byte's offset. A secret that one file gives away is masked in all of them."""

    def __init__(
        self,
        snapshot: Snapshot,
        change: Change | None = None,
        also: Iterable[str] = (),
        checkpoint: Checkpoint = keep_going,
    ) -> None:
        """`also` holds other values that must never be shown, such as the user's own key."""
        self._snapshot, self._change, self._checkpoint = snapshot, change, checkpoint
        self._also = {value.encode() for value in also if len(value) >= _SHORTEST_IN_CODE}
        self._changed = {file.path: file for file in change.files} if change else {}
        self._texts: dict[str, Text | None] = {}
        self._withheld: dict[str, str | None] = {}

    def withheld(self, path: str) -> str | None:
        """Why a file is never shown, even if git tracks it or the user names it."""
        if path not in self._withheld:
            file = self._changed.get(path)
            earlier = file and file.previous_path and self._why(file.previous_path)
            self._withheld[path] = self._why(path) or earlier or None
        return self._withheld[path]

    def _why(self, path: str) -> str | None:
        root, name = self._snapshot.root, path.rpartition("/")[2]
        if is_environment_file(name):
            return ENVIRONMENT
        if _CREDENTIALS_FILE.fullmatch(name):
            return CREDENTIALS
        if not Path(os.path.realpath(root / path)).is_relative_to(self._real_root):
            return OUTSIDE
        return IGNORED if why_unlisted(root, path) == IGNORED else None

    @cached_property
    def _real_root(self) -> Path:
        return self._snapshot.root.resolve()

    def text(self, path: str) -> Text | None:
        """A file as it is now. None if it is withheld, or is not among those reviewed."""
        if path not in self._texts:
            self._texts[path] = self._present(path)
        return self._texts[path]

    def _present(self, path: str) -> Text | None:
        text, file = self.text_in(self._snapshot, path), self._changed.get(path)
        earlier = self._earlier(file) if text and file else None
        if not (text and file and earlier and b"*" in earlier.data):
            return text
        # The change may have removed the name that showed a kept line to be a secret.
        data = bytearray(text.data)
        for line in (line for hunk in file.hunks for line in hunk.lines):
            if line.old_line and line.new_line:
                was, start = earlier.line(line.old_line).encode(), text.line_start(line.new_line)
                if len(was) == len(text.line(line.new_line).encode()):
                    for run in _MASK.finditer(was):
                        data[start + run.start() : start + run.end()] = run[0]
        return Text(bytes(data))

    def _earlier(self, file: ChangedFile) -> Text | None:
        if self._change is None or file.old_path is None:
            return None
        return self.text_in(self._change.before, file.old_path)

    def text_in(self, snapshot: Snapshot, path: str) -> Text | None:
        if path not in snapshot.versions or self.withheld(path):
            return None
        with suppress(OSError):
            return self._masked(path, snapshot.text(path))
        return None

    def hunks(self, file: ChangedFile) -> tuple[Hunk, ...]:
        """Each line is masked as part of its whole file, since a secret may span several."""
        now, earlier = self.text(file.path), self._earlier(file)

        def masked(line: DiffLine) -> DiffLine:
            side, number = (now, line.new_line) if line.new_line else (earlier, line.old_line)
            shown = side.line(number) if side and number else None
            if shown == line.content:
                return line
            if shown is None or not _is_mask_of(shown, line.content):
                shown = str(self._masked(file.path, Text.of(line.content)))
            return replace(line, content=shown)

        return tuple(replace(hunk, lines=tuple(map(masked, hunk.lines))) for hunk in file.hunks)

    def prose(self, words: str) -> str:
        """A title, a note, an instruction, or whatever a reviewer wrote."""
        data = self._masked("words.md", Text.of(words)).data
        for value in self._values[1]:
            if value in data:
                data = re.sub(rb"(?<!\w)%b(?!\w)" % re.escape(value), b"*" * len(value), data)
        return data.decode(errors="replace")

    def holds_secret(self, words: str) -> bool:
        """Whether a reviewer's words have a secret of the project's, or anything like a token."""
        text = Text.of(words)
        is_known = self._finder and self._finder.find_matches_as_indexes(text.data)
        is_short = any(value in text.data for value in self._values[1])
        return bool(is_known or is_short or scan("words.md", text).hits)

    def _masked(self, path: str, text: Text) -> Text:
        data = bytearray(scan(path, text).masked.data)
        if data != text.data:
            for line_end in _LINE_END.finditer(text.data):
                data[line_end.start()] = line_end[0][0]
        spans = [line.span(1) for line in _KEY_LINE.finditer(text.data) if _is_encoded(line[1])]
        if self._finder:
            repeats = self._finder.find_matches_as_indexes(text.data, overlapping=True)
            spans += ((start, end) for _, start, end in repeats)
        for start, end in spans:
            data[start:end] = b"*" * (end - start)
        return text if data == text.data else Text(bytes(data))

    @cached_property
    def _finder(self) -> BytesAhoCorasick | None:
        return BytesAhoCorasick(sorted(self._values[0])) if self._values[0] else None

    @cached_property
    def _values(self) -> tuple[set[bytes], list[bytes]]:
        """Those to mask wherever they stand, and the changed files' others, to mask in prose."""
        anywhere, in_prose = set(self._also), set()
        for path, text, is_changed in self._everything():
            self._checkpoint()
            for value, is_reported in _secrets_in(path, text):
                is_distinct = len(value) >= _SHORTEST_IN_CODE and not value.isalpha()
                if is_distinct and (is_reported or is_random(value)):
                    anywhere.add(value)
                elif is_changed and is_reported and len(value) >= _SHORTEST_IN_PROSE:
                    in_prose.add(value)
        return anywhere, sorted(in_prose, reverse=True)

    def _everything(self) -> Iterator[tuple[str, Text, bool]]:
        for path in self._snapshot.versions:
            with suppress(OSError):
                yield path, self._snapshot.text(path), path in self._changed or not self._change
        for file in self._changed.values():
            if self._change and file.old_path and file.old_path in self._change.before.versions:
                with suppress(OSError):
                    yield file.old_path, self._change.before.text(file.old_path), True
        # Ignored, and so in no snapshot, yet the likeliest home of a value that code repeats.
        with suppress(OSError):
            for entry in list(os.scandir(self._snapshot.root)):
                with suppress(OSError):
                    is_file = is_environment_file(entry.name) and entry.is_file()
                    if is_file and entry.stat().st_size <= MAX_FILE_BYTES:
                        yield entry.name, Text.of(decode(Path(entry).read_bytes())), False


def _secrets_in(path: str, text: Text) -> Iterator[tuple[bytes, bool]]:
    """Each masked value, and whether the scan was sure enough to report it."""
    scanned = scan(path, text)
    if scanned.masked is text:
        return
    for run in _MASK.finditer(scanned.masked.data):
        if (value := text.data[run.start() : run.end()]) != run[0]:
            is_reported = any(it.start < run.end() and run.start() < it.end for it in scanned.hits)
            yield from ((line, is_reported) for line in value.splitlines())


def _is_encoded(line: bytes) -> bool:
    """Base64, and not a digest in hexadecimal or a long name."""
    return line != line.lower() and line != line.upper() and is_random(line)


def _is_mask_of(shown: str, content: str) -> bool:
    masked, plain = shown.encode(), content.encode(errors="replace")
    pairs = zip(masked, plain, strict=False)
    return len(masked) == len(plain) and all(one in (other, ord("*")) for one, other in pairs)
