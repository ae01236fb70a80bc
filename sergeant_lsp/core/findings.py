"""Findings, their evidence and their fixes."""

from typing import Literal, get_args

from msgspec import Struct

Severity = Literal["critical", "high", "medium", "low", "info"]
Officer = Literal[
    "security", "bugs", "errors", "performance", "tests", "architecture", "docs", "quality",
    "polish",
]  # fmt: skip
Origin = Literal["rule", "model", "external"]

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
OFFICERS: tuple[Officer, ...] = get_args(Officer)


def at_least(severity: Severity, floor: Severity) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(floor)


class Location(Struct, frozen=True, rename="camel"):
    """A path from the workspace root. Lines and character columns count from 1; ends are open."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int

    @property
    def span(self) -> tuple[str, int, int, int, int]:
        return self.path, self.line, self.column, self.end_line, self.end_column


class Step(Location, frozen=True):
    note: str


class Finding(Location, frozen=True, kw_only=True):
    """One problem at one place. A data-flow finding sits at its sink."""

    id: str
    """A fingerprint that survives moved lines and reformatting."""
    rule: str
    officer: Officer
    origin: Origin = "rule"
    severity: Severity
    confidence: int
    cwe: tuple[int, ...] = ()
    message: str
    trace: tuple[Step, ...] = ()
    """The strongest path, from its source to this place."""
    calls: tuple[Location, ...] = ()
    """The calls in other files through which data reaches this place."""
    scope: str = ""
    """The function that it stands in."""
    signature: str = ""
    """What is wrong and with which code, wherever that code stands: the id without its place."""
    sources: tuple[str, ...] = ()
    """A fingerprint for each source that reaches this place."""


class Edit(Struct, frozen=True):
    """Replaces the bytes from `start` to `end` of a Text."""

    start: int
    end: int
    text: str


class Fix(Struct, frozen=True):
    """Edits to one file, which do not overlap."""

    title: str
    path: str
    edits: tuple[Edit, ...]

    def applied_to(self, data: bytes) -> bytes:
        for edit in sorted(self.edits, key=lambda edit: (edit.start, edit.end))[::-1]:
            data = data[: edit.start] + edit.text.encode() + data[edit.end :]
        return data
