"""Finds a recorded file's masked secrets again in its present text, without storing them."""

import re
from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

from sergeant_lsp.core.text import Text

_MASK = re.compile(rb"\*+")
_LINE_END = re.compile(rb"\r\n|\r|\n")
_WORD_START = re.compile(rb"(?<!\w)")


class _Place(NamedTuple):
    line: int
    column: int
    length: int
    check: bytes
    """Two bytes: enough to notice another secret in its place, too few to confirm a guess."""


class MaskedFile(NamedTuple):
    data: bytes
    """With \\n line ends."""
    secrets: list[_Place]


def masked_file(masked: Text, original: Text) -> MaskedFile:
    data = bytearray(masked.data)
    if data != original.data and len(data) == len(original.data):
        # A mask over several lines may have covered their ends.
        for end in _LINE_END.finditer(original.data):
            data[end.start() : end.end()] = end[0]
    lines = _LINE_END.split(bytes(data))
    pairs = zip(lines, _LINE_END.split(original.data), strict=False)
    places = [
        _Place(number, run.start(), len(run[0]), _check(secret))
        for number, (line, plain) in enumerate(pairs)
        if line != plain
        for run in _MASK.finditer(line)
        if (secret := plain[run.start() : run.end()]) != run[0]
    ]
    return MaskedFile(b"\n".join(lines), places)


def restore(file: MaskedFile, present: bytes, anywhere: bool) -> bytes:
    """Puts back each secret that is still there. One that was removed or replaced stays masked.

    Without `anywhere`, a secret counts only after the same start of a line.
    """
    lines = file.data.split(b"\n")
    unchanged = set(lines)
    fresh = [line for line in present.splitlines() if line not in unchanged]
    for number, column, length, check in file.secrets:
        start, rest = lines[number][:column], lines[number][column + length :]
        for secret in _candidates(fresh, start, rest, length, anywhere):
            if len(secret) == length and _check(secret) == check:
                lines[number] = start + secret + rest
                break
    return b"\n".join(lines)


def _candidates(
    lines: list[bytes], start: bytes, rest: bytes, length: int, anywhere: bool
) -> Iterator[bytes]:
    """Likeliest first, since so short a check lets a wrong one through now and then."""
    column = len(start)
    aligned = [line for line in lines if line.startswith(start)]
    aligned.sort(key=lambda line: line[column + length :] != rest)
    yield from (line[column : column + length] for line in aligned)
    for line in lines if anywhere else ():
        for word in _WORD_START.finditer(line):
            end = word.start() + length
            if not line[end : end + 1].isalnum():
                yield line[word.start() : end]


def _check(secret: bytes) -> bytes:
    return blake2b(secret, digest_size=2).digest()
