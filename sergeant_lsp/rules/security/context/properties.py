"""The entries of a .properties file, or of a YAML file that spells the same dotted keys."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sergeant_lsp.core.text import Text

_LINE = rb"(?m)^(?:---|([ \t]*)([\w.\-]+)[ \t]*[=:][ \t]*([^\r\n#]*))"


class Entry(NamedTuple):
    key: str
    value: str
    start: int
    end: int
    document: int


def entries(path: str, text: Text) -> Iterator[Entry]:
    above: list[tuple[int, str]] = []
    document = 0
    for line in re.finditer(_LINE, text.parsable()):
        if line[2] is None:
            document += 1
            continue
        depth = 0 if path.endswith(".properties") else len(line[1])
        above = [outer for outer in above if outer[0] < depth] + [(depth, line[2].decode())]
        if value := line[3].rstrip():
            key, end = ".".join(name for _, name in above), line.start(3) + len(value)
            yield Entry(key, value.decode().strip("\"'"), line.start(2), end, document)
