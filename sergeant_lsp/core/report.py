"""The report of a review. Its JSON form is the public one."""

from typing import Literal

from msgspec import Struct, field

from sergeant_lsp.core.change import Source, Status
from sergeant_lsp.core.findings import Finding, Location
from sergeant_lsp.core.semantic import Semantic

Verdict = Literal["PASS", "NEEDS WORK", "BLOCK"]
Tier = Literal["critical", "high", "medium", "low"]


class Hidden(Struct, rename="camel"):
    """How many findings each filter hid."""

    suppressed: int = 0
    dismissed: int = 0
    baseline: int = 0
    below_threshold: int = 0
    pre_existing: int = 0
    not_asked_for: int = 0
    """Minor findings, which show on changed lines or when their officer is asked for."""


class Gap(Struct, frozen=True, order=True):
    """A file, folder or span that was not reviewed, and why."""

    path: str
    reason: str


class ManifestEntry(Struct):
    """What one rule did."""

    rule: str
    officer: str
    status: Literal["ran", "skipped", "failed"]
    findings: int


class AuditEvent(Struct):
    event: str
    detail: str


class Stats(Struct):
    files: int = 0
    lines: int = 0
    seconds: float = 0


class Risk(Struct, frozen=True, rename="camel", omit_defaults=True):
    """How closely a changed file deserves to be read, and why."""

    path: str
    status: Status
    additions: int
    deletions: int
    tier: Tier
    reasons: tuple[str, ...]
    previous_path: str | None = None


class AddedSuppression(Location, frozen=True):
    rules: tuple[str, ...]
    reason: str


class Report(Struct, rename="camel", kw_only=True):
    schema_version: int = 1
    id: str
    mission: str
    verdict: Verdict | None
    complete: bool
    source: Source | None = None
    """What was compared, in a change review."""
    risk: list[Risk] = []
    """Every changed file, the riskiest first."""
    findings: list[Finding]
    fixed: list[Finding] = []
    """Placed as they were before the change."""
    suppressions_added: list[AddedSuppression] = []
    newly_excluded: list[Gap] = []
    hidden: Hidden = field(default_factory=Hidden)
    skipped: list[Gap] = []
    """Known limits. They leave the review complete."""
    failures: list[Gap] = []
    """Source that should have been analysed and was not. Any makes the review incomplete."""
    semantic: Semantic = field(default_factory=Semantic)
    manifest: list[ManifestEntry] = []
    audit: list[AuditEvent] = []
    stats: Stats = field(default_factory=Stats)
