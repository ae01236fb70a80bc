"""The packet, whose JSON form is the public one, and the measure of its size."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from sergeant_lsp.core.change import Hunk, Source, Status
from sergeant_lsp.core.findings import Finding, Severity
from sergeant_lsp.core.report import Gap

Category = Literal[
    "security", "correctness", "concurrency", "performance", "maintainability", "style"
]
ExcerptKind = Literal["enclosing", "callee", "caller", "definition"]

BYTES_IN_A_TOKEN = 4
_GUTTER_BYTES, _HEADING_BYTES = 8, 40


class FileFacts(Struct, rename="camel", kw_only=True):
    """The counts are the whole file's, also where a bundle has only a part of it."""

    path: str
    previous_path: str | UnsetType = UNSET
    status: Status
    language: str | UnsetType = UNSET
    additions: int
    deletions: int
    binary: bool = False


class BundledFile(Struct):
    file: FileFacts
    hunks: list[Hunk]


class MatchedRule(Struct, rename="camel"):
    id: str
    category: Category
    severity_hint: Severity
    title: str
    guidance: str
    applies_to: tuple[str, ...]
    matched_paths: list[str]


class Excerpt(Struct, frozen=True, rename="camel", omit_defaults=True):
    """Code that helps to judge the hunks, and is not under review itself."""

    kind: ExcerptKind
    path: str
    name: str
    start_line: int
    end_line: int
    code: str
    of: str = ""
    """The function that a caller calls, or that a callee is called from."""


class Bundle(Struct, rename="camel"):
    id: str
    files: list[BundledFile]
    matched_rules: list[MatchedRule]
    token_estimate: int
    """Of its hunks, context and findings."""
    context: list[Excerpt]
    findings: list[Finding]

    @property
    def paths(self) -> list[str]:
        return [entry.file.path for entry in self.files]


class PacketStats(Struct):
    """Skipped files count among the files, the additions and the deletions."""

    files: int
    additions: int
    deletions: int
    bundles: int


class Packet(Struct, rename="camel", kw_only=True):
    schema_version: int = 1
    source: Source
    bundles: list[Bundle]
    skipped: list[Gap]
    stats: PacketStats
    rulebook_version: str


def line_size(content: str) -> int:
    """In bytes, as a reviewer is shown it."""
    return len(content if content.isascii() else content.encode()) + _GUTTER_BYTES


def heading_size(words: str) -> int:
    return line_size(words) + _HEADING_BYTES


def excerpt_size(excerpt: Excerpt) -> int:
    gutters = _GUTTER_BYTES * (excerpt.end_line - excerpt.start_line)
    return (
        heading_size(excerpt.path + excerpt.name + excerpt.of) + line_size(excerpt.code) + gutters
    )


def finding_size(finding: Finding) -> int:
    return heading_size(finding.path + finding.message)
