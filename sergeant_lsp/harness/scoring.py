"""From judged cases to rates, overall and in parts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import sqrt
from statistics import fmean

from sergeant_lsp.core.findings import OFFICERS, Severity
from sergeant_lsp.harness.results import (
    Calibration,
    CaseResult,
    FindingResult,
    LabelResult,
    ModelUse,
    Scores,
)

WEIGHTS: dict[Severity, int] = {"critical": 3, "high": 3, "medium": 2, "low": 1, "info": 1}
_BANDS = ((90, "90-100"), (80, "80-89"), (70, "70-79"), (60, "60-69"), (0, "0-59"))
_Z = 1.96
_PLACES = 4


def _rate(part: float, whole: float) -> float | None:
    return round(part / whole, _PLACES) if whole else None


def _weight(labels: Iterable[LabelResult]) -> int:
    return sum(WEIGHTS[label.severity or "medium"] for label in labels)


def scores(cases: Sequence[CaseResult], officer: str | None = None) -> Scores:
    """A label belongs to its own officer, and a finding to the officer that made it."""
    expected = [it for case in cases for it in case.expected if officer in (None, it.officer)]
    clean = [it for case in cases for it in case.clean if officer in (None, it.officer)]
    outcomes = Counter(
        it.outcome for case in cases for it in case.findings if officer in (None, it.officer)
    )
    detected = [label for label in expected if label.flagged]
    clean_hit, findings = sum(label.flagged for label in clean), outcomes.total()
    wrong = findings - outcomes["matched"]
    youden = None
    if expected and clean:
        youden = round(len(detected) / len(expected) - clean_hit / len(clean), _PLACES)
    return Scores(
        expected=len(expected),
        detected=len(detected),
        findings=findings,
        unmatched=outcomes["unmatched"],
        clean_hits=outcomes["on-clean-line"],
        clean_labels=len(clean),
        clean_labels_hit=clean_hit,
        detection_rate=_rate(len(detected), len(expected)),
        severity_weighted_recall=_rate(_weight(detected), _weight(expected)),
        precision=_rate(outcomes["matched"], findings),
        unmatched_share=_rate(outcomes["unmatched"], findings),
        f1=_rate(2 * len(detected), len(detected) + len(expected) + wrong),
        youden=youden,
    )


def by_officer(cases: Sequence[CaseResult]) -> dict[str, Scores]:
    each = {officer: scores(cases, officer) for officer in OFFICERS}
    return {name: it for name, it in each.items() if it.expected or it.findings or it.clean_labels}


def by_group(cases: Sequence[CaseResult]) -> dict[str, Scores]:
    groups = defaultdict(list)
    for case in cases:
        groups[case.group].append(case)
    return {name: scores(group) for name, group in sorted(groups.items())}


def mean_youden(groups: Iterable[Scores]) -> float | None:
    """As OWASP takes it: a rate with nothing to divide by is 0."""
    each = [
        it.detected / (it.expected or 1) - it.clean_labels_hit / (it.clean_labels or 1)
        for it in groups
    ]
    return _rate(sum(each), len(each))


def by_band(cases: Sequence[CaseResult]) -> list[Calibration]:
    def band(found: FindingResult) -> str:
        return next(name for least, name in _BANDS if (found.confidence or 0) >= least)

    return _calibration(cases, band)


def by_rule(cases: Sequence[CaseResult]) -> list[Calibration]:
    return _calibration(cases, lambda found: found.rule)


def _calibration(
    cases: Sequence[CaseResult], name_of: Callable[[FindingResult], str]
) -> list[Calibration]:
    groups = defaultdict(list)
    doubtful = Counter(name_of(found) for case in cases for found in case.doubtful)
    for found in (it for case in cases for it in (*case.findings, *case.doubtful)):
        if found.confidence is not None:
            groups[name_of(found)].append(found)
    rows = []
    for name, findings in sorted(groups.items()):
        matched = sum(found.outcome == "matched" for found in findings)
        low, high = _wilson(matched, len(findings))
        rows.append(
            Calibration(
                name=name,
                findings=len(findings),
                doubtful=doubtful[name],
                matched=matched,
                confidence=round(fmean(it.confidence or 0 for it in findings) / 100, _PLACES),
                precision=round(matched / len(findings), _PLACES),
                low=round(max(low, 0), _PLACES),
                high=round(min(high, 1), _PLACES),
            )
        )
    return rows


def _wilson(matched: int, count: int) -> tuple[float, float]:
    centre = (matched + _Z**2 / 2) / (count + _Z**2)
    spread = _Z * sqrt(matched * (count - matched) / count + _Z**2 / 4) / (count + _Z**2)
    return centre - spread, centre + spread


def model_use(cases: Sequence[CaseResult]) -> ModelUse | None:
    spent = [case.usage for case in cases if case.usage]
    if not spent:
        return None
    return ModelUse(
        rejected_claims=sum(len(case.rejected) for case in cases),
        requests=sum(it.requests for it in spent),
        input_tokens=sum(it.input_tokens for it in spent),
        output_tokens=sum(it.output_tokens for it in spent),
        seconds=round(sum(it.seconds for it in spent), 2),
    )
