"""Source text, and the one place where byte, character and UTF-16 offsets convert."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Literal

import webencodings

from sergeant_lsp.core.findings import Location

Encoding = Literal["utf-8", "utf-16", "utf-32"]

_LONE_RETURN = re.compile(rb"\r(?!\n)")
_BLOCK_BYTES = 2_048
_CONTINUATIONS = bytes(range(0x80, 0xC0))


def decode(saved: bytes) -> str:
    """A saved file's text, honouring its byte-order mark."""
    text: str = webencodings.decode(saved, webencodings.UTF8)[0]
    return text


def units(text: str, encoding: Encoding) -> int:
    """How many code units of an editor's position encoding the text takes."""
    if encoding == "utf-32" or text.isascii():
        return len(text)
    if encoding == "utf-8":
        return len(text.encode(errors="surrogatepass"))
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2


def characters(line: str, count: int, encoding: Encoding) -> int:
    """How many characters of the line its first `count` code units cover."""
    if encoding == "utf-32" or line.isascii():
        return min(count, len(line))
    return bisect_right(list(accumulate(units(character, encoding) for character in line)), count)


def _count(data: bytes) -> int:
    """How many characters start in these bytes."""
    return len(data.translate(None, _CONTINUATIONS))


class Text:
    """UTF-8 text. Offsets count its bytes from 0; lines and columns count characters from 1."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @classmethod
    def of(cls, text: str) -> "Text":
        return cls(text.encode(errors="replace"))

    def __str__(self) -> str:
        return self.data.decode()

    @cached_property
    def _line_starts(self) -> list[int]:
        # bytes.splitlines, unlike str's, ends lines only where editors do: \n, \r\n and \r.
        starts = [0, *accumulate(map(len, self.data.splitlines(keepends=True)))]
        return starts[:-1] if self.data and not self.data.endswith((b"\n", b"\r")) else starts

    @property
    def line_count(self) -> int:
        return len(self._line_starts)

    @cached_property
    def newline(self) -> str:
        """The line end that text added to this file should use."""
        first = self.data[: self.line_start(2)]
        return "\r\n" if first.endswith(b"\r\n") else "\r" if first.endswith(b"\r") else "\n"

    def parsable(self) -> bytes:
        """The bytes with the same offsets, and only line ends that grammars know."""
        return _LONE_RETURN.sub(b"\n", self.data) if b"\r" in self.data else self.data

    def with_line_feeds(self) -> "Text":
        """`parsable` as a text, which still knows the file's own line end."""
        plain = Text(self.parsable())
        if plain.data == self.data:
            return self
        plain.newline = self.newline
        return plain

    def slice(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_start(self, line: int) -> int:
        return self._line_starts[line - 1] if line <= self.line_count else len(self.data)

    def line(self, line: int) -> str:
        """One line without its end; empty past the last."""
        start, end = self.line_start(line), self.line_start(line + 1)
        if end - start <= _BLOCK_BYTES:
            return self.slice(start, end).rstrip("\r\n")
        if line not in self._long_lines:
            self._long_lines[line] = self.slice(start, end).rstrip("\r\n")
        return self._long_lines[line]

    @cached_property
    def _long_lines(self) -> dict[int, str]:
        """A report asks for a line once for each finding on it."""
        return {}

    def position(self, offset: int) -> tuple[int, int]:
        line = self.line_of(offset)
        start = self.line_start(line)
        if offset - start > _BLOCK_BYTES:
            return line, self._characters_before(offset) - self._characters_before(start) + 1
        return line, len(self.slice(start, offset)) + 1

    def _characters_before(self, offset: int) -> int:
        """Without reading a very long line again for each place in it."""
        block = min(offset, len(self.data)) // _BLOCK_BYTES
        return self._block_starts[block] + _count(self.data[block * _BLOCK_BYTES : offset])

    @cached_property
    def _block_starts(self) -> list[int]:
        starts = range(0, len(self.data), _BLOCK_BYTES)
        return [0, *accumulate(_count(self.data[at : at + _BLOCK_BYTES]) for at in starts)]

    def offset(self, line: int, column: int) -> int:
        start, whole = self.line_start(line), self.line(line)
        if min(column, len(whole)) <= _BLOCK_BYTES:
            return start + len(whole[: column - 1].encode())
        wanted = self._characters_before(start) + min(column - 1, len(whole))
        block = bisect_left(self._block_starts, wanted) - 1
        # A character may lie across either end of the block.
        piece = self.data[block * _BLOCK_BYTES : (block + 1) * _BLOCK_BYTES + 3]
        aligned = piece.lstrip(_CONTINUATIONS)
        passed = aligned.decode(errors="ignore")[: wanted - self._block_starts[block]]
        return block * _BLOCK_BYTES + len(piece) - len(aligned) + len(passed.encode())

    def locate(self, path: str, start: int, end: int) -> Location:
        return Location(path, *self.position(start), *self.position(end))

    def span(self, location: Location) -> tuple[int, int]:
        return (
            self.offset(location.line, location.column),
            self.offset(location.end_line, location.end_column),
        )
