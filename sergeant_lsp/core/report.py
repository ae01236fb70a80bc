"""The report of a review. Its JSON form is the public one."""

import os
import time
from typing import Literal

from msgspec import Struct, field

from sergeant_lsp.core.battles import Battles
from sergeant_lsp.core.change import Source, Status
from sergeant_lsp.core.findings import Finding, Location, Officer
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


RunStatus = Literal["ran", "skipped", "failed"]


class ManifestEntry(Struct):
    """What one rule did."""

    rule: str
    officer: str
    status: RunStatus
    findings: int = 0
    seconds: float = 0.0
    """In its own checks, over all processes. What the cache knew took none."""
    reason: str = ""
    """Why it was skipped."""


class OfficerEntry(Struct):
    officer: Officer
    status: RunStatus
    findings: int
    seconds: float
    score: float | None
    """From 0 to 10, if it ran."""


def now() -> str:
    whole, part = divmod(time.time_ns(), 10**9)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(whole))}.{part // 10**6:03}Z"


def new_id() -> str:
    """Later ids sort later."""
    digits = "".join(filter(str.isdigit, now()))
    return f"{digits[:8]}-{digits[8:14]}-{digits[14:]}{os.urandom(2).hex()}"


class AuditEvent(Struct):
    event: str
    detail: str
    at: str = field(default_factory=now)


class Clause(Struct):
    """One thing that a gate asks for, and what was seen of it."""

    name: str
    title: str
    status: Literal["met", "unmet", "noted"]
    """What is `noted` was observed, and nothing is required of it."""
    evidence: str
    remedy: str = ""

    @classmethod
    def judged(cls, name: str, title: str, is_met: object, evidence: str, remedy: str) -> "Clause":
        return cls(name, title, "met" if is_met else "unmet", evidence, "" if is_met else remedy)


class EvidenceFile(Struct):
    """A file that one of the user's own runs produced."""

    path: str
    kind: Literal["junit", "cobertura", "lcov", "sarif"] | None
    status: Literal["fresh", "stale", "missing"]
    detail: str


class LanguageShare(Struct):
    language: str
    files: int
    lines: int
    parsed: bool


class Remark(Struct):
    path: str
    detail: str


class Overview(Struct, rename="camel"):
    languages: list[LanguageShare]
    entry_points: list[Remark]
    tests: list[Remark]
    """Each folder that holds tests, with their count."""
    riskiest: list[Remark]


class Stats(Struct):
    files: int = 0
    lines: int = 0
    seconds: float = 0.0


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
    title: str | None = None
    """The mission's. A plain review has none."""
    started: str = field(default_factory=now)
    verdict: Verdict | None
    complete: bool
    overview: Overview | None = None
    gate: list[Clause] = []
    battles: Battles | None = None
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
    evidence: list[EvidenceFile] = []
    strengths: list[str] = []
    """What the change did well."""
    officers: list[OfficerEntry] = []
    manifest: list[ManifestEntry] = []
    audit: list[AuditEvent] = []
    stats: Stats = field(default_factory=Stats)
    remaining: list[str] = []
    """What is still to do, the most important first."""


class Difference(Struct, rename="camel"):
    """Two reports' findings, side by side."""

    before: str
    after: str
    new: list[Finding] = []
    fixed: list[Finding] = []
    unchanged: list[Finding] = []
    not_checked: list[Finding] = []
    """In the earlier report, where the later mission did not look for them."""
