"""What a report says of battle tests: real history, replayed and held against its labels."""

from typing import Literal

from msgspec import Struct

from sergeant_lsp.core.findings import Finding

Labeller = Literal["reviewers", "fix", "model"]
"""Where a fixture's labels come from: review comments, a fix's lines, or a model's reading."""


class Sought(Struct, frozen=True, rename="camel"):
    """A fault that the reviewer should find, placed at the fixture's head."""

    path: str
    line: int
    end_line: int
    says: str


class Agreement(Struct, frozen=True):
    expected: Sought
    finding: Finding
    likeness: str
    """What the two share: the `rule`, a `cwe`, the `officer`, a `category` or just the `place`."""
    distance: int
    """In lines."""


class Battle(Struct, kw_only=True):
    name: str
    repository: str | None
    base: str
    head: str
    about: str
    labelled: Labeller
    status: Literal["won", "lost", "failed"]
    """One that `failed` could not be replayed, and has no score."""
    detail: str
    """Where it was read from and what limited the review, or why it failed."""
    agreed: list[Agreement] = []
    missed: list[Sought] = []
    extra: list[Finding] = []


class BattleScore(Struct):
    fixtures: int
    won: int
    expected: int
    agreed: int
    missed: int
    extra: int
    agreement: float | None
    """The share of the expected findings that were found, from 0 to 1, if any were expected."""


class Battles(Struct):
    distance: int
    """How many lines from its label a finding may start."""
    score: BattleScore | None
    """None unless every fixture was replayed."""
    fixtures: list[Battle]
