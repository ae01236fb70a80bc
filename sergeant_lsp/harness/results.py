"""What an evaluation found. These shapes are its JSON."""

from typing import Literal

from msgspec import Struct

from sergeant_lsp.core.findings import Officer, Origin, Severity
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.semantic import Rejection, Usage

Outcome = Literal["matched", "unmatched", "on-clean-line"]


class _Shape(Struct, rename="camel", kw_only=True):
    pass


class LabelResult(_Shape, kw_only=True, omit_defaults=True):
    path: str
    line: int
    """0 where a corpus labels a whole file or folder."""
    end_line: int | None = None
    kind: str
    """A rule, OFFICER:TAG, a corpus's category, or `any`."""
    officer: Officer | None = None
    severity: Severity | None = None
    flagged: bool


class FindingResult(_Shape, kw_only=True, omit_defaults=True):
    path: str
    line: int
    rule: str
    officer: Officer
    origin: Origin
    severity: Severity
    confidence: int | None = None
    """Another tool's log gives none."""
    message: str = ""
    outcome: Outcome


class CaseResult(_Shape, kw_only=True, omit_defaults=True):
    name: str
    group: str
    expected: list[LabelResult] = []
    clean: list[LabelResult] = []
    findings: list[FindingResult] = []
    doubtful: list[FindingResult] = []
    """Hidden for low confidence. They count only in the calibration."""
    rejected: list[Rejection] = []
    usage: Usage | None = None
    skipped: list[Gap] = []
    """What the review passed over, such as a line that does not parse."""
    failure: str | None = None
    """Why its review is incomplete."""

    @property
    def missed(self) -> list[LabelResult]:
        return [label for label in self.expected if not label.flagged]

    @property
    def extra(self) -> list[FindingResult]:
        return [found for found in self.findings if found.outcome != "matched"]


class Scores(_Shape, kw_only=True):
    """A rate is None where there is nothing to divide by."""

    expected: int
    detected: int
    findings: int
    unmatched: int
    clean_hits: int
    """Findings on lines that must stay clean."""
    clean_labels: int
    clean_labels_hit: int
    detection_rate: float | None
    severity_weighted_recall: float | None
    precision: float | None
    unmatched_share: float | None
    f1: float | None
    youden: float | None
    """The detection rate less the share of clean labels that were hit."""


class Calibration(_Shape, kw_only=True):
    """Of one band of confidence, or one rule. Doubtful findings are among its `findings`."""

    name: str
    findings: int
    doubtful: int
    matched: int
    confidence: float
    """The mean that they state, from 0 to 1."""
    precision: float
    low: float
    high: float
    """The 95% Wilson interval of the precision."""


class ModelUse(_Shape, kw_only=True):
    rejected_claims: int
    requests: int
    input_tokens: int
    output_tokens: int
    seconds: float


class Run(Scores, kw_only=True):
    id: str
    finished: str
    version: str
    subject: str
    """What was reviewed."""
    reviewer: str
    corpus: str | None = None
    """The format of the labels, if they are a public corpus's."""
    distance: int | None
    """None where a corpus's own rule decides."""
    complete: bool
    seconds: float
    mean_youden: float | None
    """Over the groups: OWASP's score."""
    unjudged: int = 0
    """Findings of which the labels say nothing, or in files that are not under test."""
    model: ModelUse | None = None
    officers: dict[str, Scores]
    groups: dict[str, Scores]
    bands: list[Calibration]
    rules: list[Calibration]
    cases: list[CaseResult]
