"""What a user has taught, and the file in which a team shares it. The file merges well."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

import msgspec
from msgspec import Struct

from sergeant_lsp.core.baseline import Accepted
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Officer, Origin

TEAM_FILE = "sergeant-learning.json"
FORMAT_VERSION = 1
WATCHMAN = "review-weakened"
"""The rule that a change must not be able to silence for itself."""

Kind = Literal["useful", "too-noisy", "show-more"]


class Dismissal(Accepted, frozen=True, kw_only=True, omit_defaults=True):
    """A finding that is not a problem. Its code is known by digests alone."""

    id: str
    """The finding's. One that another dismissal has already gets a `~` and a number."""
    officer: Officer
    origin: Origin = "rule"
    reason: str = ""
    routes: tuple[str, ...] = ()
    """For each way that data reached it, what was read and the literals on the way."""
    signs: str = ""
    """Its operators and punctuation, which the signature leaves out."""
    shape: str = ""
    """Its statement, whatever the variables are called."""
    neighbours: tuple[str, ...] = ()
    """The lines above and below, which tell it from a look-alike in the same function."""
    crowd: int = 1
    """How many such findings its function had."""
    twins: tuple[str, ...] = ()
    """The look-alikes that stood elsewhere, to which it never passes."""

    @property
    def finding_id(self) -> str:
        return self.id.partition("~")[0]


class Note(Struct, frozen=True, omit_defaults=True):
    """A lesson as it is stored."""

    text: str
    paths: tuple[str, ...] = ()
    """Patterns as in .gitignore, from the root. None means everywhere."""


class Vote(Struct, frozen=True):
    """One step of a threshold: the rule's if it names one, else the officer's."""

    number: int
    kind: Kind
    officer: Officer
    rule: str = ""
    finding: str = ""


class _Versioned(Struct, frozen=True):
    version: int


class Team(_Versioned, frozen=True, forbid_unknown_fields=True):
    dismissals: tuple[Dismissal, ...] = ()
    lessons: tuple[Note, ...] = ()


NO_TEAM = Team(FORMAT_VERSION)


@lru_cache(maxsize=2)
def parse_team(text: str) -> Team:
    """Raises SergeantError."""
    if not text.strip():
        return NO_TEAM
    try:
        if msgspec.json.decode(text, type=_Versioned).version > FORMAT_VERSION:
            raise SergeantError("a newer Sergeant wrote it; upgrade to read it")
        return msgspec.json.decode(text, type=Team)
    except msgspec.DecodeError as error:
        advice = "mend it, or delete it and run `sergeant feedback export`"
        raise SergeantError(f"not a team's learning ({error}); {advice}") from None


def team_text(dismissals: Iterable[Dismissal], lessons: Iterable[Note]) -> str:
    """Sorted, with one entry a line."""

    def listed(entries: Iterable[Struct]) -> str:
        lines = {msgspec.json.format(msgspec.json.encode(it), indent=0) for it in entries}
        return "[" + ",".join(f"\n    {line.decode()}" for line in sorted(lines)) + "\n  ]"

    parts = f'"dismissals": {listed(dismissals)},\n  "lessons": {listed(lessons)}'
    return f'{{\n  "version": {FORMAT_VERSION},\n  {parts}\n}}\n'
