"""Code without its comments, for searches that must not cost a parse. Offsets stay as they are."""

import re
from functools import cache

_QUOTED = rb'"[^"\\\r\n]*+(?:\\(?:\r\n|.)[^"\\\r\n]*+)*+"'
_STRINGS = _QUOTED + b"|" + _QUOTED.replace(b'"', b"'")
_BLOCK = rb'"""(?:[^"\\]++|\\.|"(?!""))*+(?:"""|\Z)'
_SLASHED = rb"//[^\r\n]*|/\*.*?(?:\*/|\Z)"
_PATTERN = rb"/(?<=[(=,:] /|.[(=,:!]/)(?:[^/\\\[\r\n]|\\.|\[(?:[^\]\\\r\n]|\\.)*+\])++/"
_PIECES = {
    "python": (_BLOCK, _BLOCK.replace(b'"', b"'"), _STRINGS, rb"#[^\r\n]*"),
    "javascript": (_SLASHED, _STRINGS, rb"`(?:[^`\\]++|\\.)*+`", _PATTERN),
    "java": (_SLASHED, _BLOCK, _STRINGS),
    "go": (_SLASHED, _STRINGS, rb"`[^`]*`"),
}
_COMMENTS = (b"#", b"//", b"/*")
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


@cache
def _pieces(language: str) -> re.Pattern[bytes]:
    return re.compile(b"|".join(_PIECES[language]), re.DOTALL)


def without_comments(language: str, code: bytes) -> bytes:
    return _pieces(language).sub(lambda it: _blanked(it[0], it[0].startswith(_COMMENTS)), code)


def without_prose(language: str, code: bytes) -> bytes:
    """Blanks docstrings and strings of several lines too."""
    prose = (*_COMMENTS, b'"""', b"'''")
    return _pieces(language).sub(
        lambda it: _blanked(it[0], it[0].startswith(prose) or b"\n" in it[0]), code
    )


def _blanked(piece: bytes, is_unwanted: bool) -> bytes:
    return piece.translate(_BLANKS) if is_unwanted else piece
