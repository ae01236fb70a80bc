"""Makes reviewed text safe to show, and measures it in terminal cells."""

import re
from unicodedata import category, east_asian_width

# Controls, line separators, and the marks that reorder or hide what follows them.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
_BREAKS = re.compile(r"[\t\r\n]+")


def printable(text: str) -> str:
    """One line that a terminal shows and never obeys."""
    return _UNSAFE.sub(lambda unsafe: _spelled(unsafe[0]), _BREAKS.sub(" ", text))


def _spelled(character: str) -> str:
    code = ord(character)
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(character: str) -> int:
    if category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if east_asian_width(character) in "WF" else 1
