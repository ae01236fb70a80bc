"""A new fixture, and words for it that hold no code and no secret."""

import re
from typing import NamedTuple

from sergeant_lsp.core.text import Text
from sergeant_lsp.harness.battle.fixtures import Fixture
from sergeant_lsp.rules.security.secrets.scan import scan

MAX_LABEL_CHARACTERS = 240

_BLOCK = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_QUOTED_OR_INDENTED = re.compile(r"^(?: {0,3}>| {4}|\t).*", re.MULTILINE)
_SPAN = re.compile(r"(`+)(.+?)\1", re.DOTALL)
_NAME = re.compile(r"[\w.$/-]+(?:\(\))?")


class Draft(NamedTuple):
    name: str
    fixture: Fixture
    notes: list[str]
    """What was left out, and why."""


def gist(markdown: str) -> str:
    """One line of prose, in which only names are left of any code."""
    masked = str(scan("words.md", Text.of(markdown)).masked)
    prose = _QUOTED_OR_INDENTED.sub("", _BLOCK.sub("", masked))
    prose = _SPAN.sub(lambda span: span[0] if _NAME.fullmatch(span[2]) else "…", prose)
    words = "".join(filter(str.isprintable, " ".join(prose.split())))
    return words if len(words) <= MAX_LABEL_CHARACTERS else f"{words[:MAX_LABEL_CHARACTERS]}…"
