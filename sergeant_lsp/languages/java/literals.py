"""Reading Java's string literals."""

import re

_ESCAPE = re.compile(r"\\(?:u+(?![dD][89a-fA-F])([0-9a-fA-F]{4})|([0-3]?[0-7]{1,2})|([^u]))")
_LETTERS = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", "s": " ", "\n": ""}
_BLOCK = '"""'


def _unescaped(escape: re.Match[str]) -> str:
    if escape[3]:
        return _LETTERS.get(escape[3], escape[3])
    return chr(int(escape[1], 16) if escape[1] else int(escape[2], 8))


def string_value(spelled: str) -> str:
    """What a string, a text block or a character stands for."""
    if spelled.startswith(_BLOCK):
        lines = spelled[3:-3].replace("\r\n", "\n").split("\n")[1:] or [""]
        significant = [*filter(str.strip, lines), lines[-1]]
        margin = min(len(line) - len(line.lstrip()) for line in significant)
        text = "\n".join(line[margin:].rstrip() for line in lines)
    else:
        text = spelled[1:-1]
    return _ESCAPE.sub(_unescaped, text) if "\\" in text else text
