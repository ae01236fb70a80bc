"""Findings, their evidence and their fixes."""

from typing import Literal, get_args

from msgspec import UNSET, Struct, UnsetType

Severity = Literal["critical", "high", "medium", "low", "info"]
Officer = Literal[
    "security", "bugs", "errors", "performance", "tests", "architecture", "docs", "quality",
    "polish",
]  # fmt: skip
Origin = Literal["rule", "model", "external"]
Standing = Literal["upheld", "refuted", "advisory"]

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


class Voice(Struct, frozen=True, rename="camel", omit_defaults=True):
    """What one source said of a finding. A voice that refutes is dissent."""

    origin: Origin
    source: str
    """A model's name, or the id of the rule or of the outside check."""
    stance: Literal["reports", "upholds", "refutes"]
    message: str
    severity: Severity | None = None
    """As the source rated it, if it reports."""
    quote: str = ""
    """The masked code on which a challenger rests its answer."""


class Finding(Location, frozen=True, kw_only=True):
    """One problem at one place. A data-flow finding sits at its sink.

    A field that is UNSET is false, and is left out of JSON.
    """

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
    voices: tuple[Voice, ...] | UnsetType = UNSET
    """Who said what, the leading source first. Set for a model's finding, and for a merged one."""
    standing: Standing | UnsetType = UNSET
    """Only for a model's finding: a challenger's answer, or that nobody chose its model."""
    quote: str | UnsetType = UNSET
    """The masked code at a model's finding, exactly as the file has it, with \\n line ends."""
    draft: str | UnsetType = UNSET
    """A model's replacement for the quote. It holds no mask, and the result parses."""

    @property
    def counts(self) -> bool:
        """Whether it bears on the verdict. Those that do not are still listed."""
        return self.standing not in ("refuted", "advisory")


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
