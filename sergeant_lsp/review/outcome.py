"""Merging what each file caused into one list, and filtering it once, with counts."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct, field
from msgspec.structs import replace

from sergeant_lsp.core.baseline import BASELINE_FILE
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import SEVERITIES, Finding, Location, Officer
from sergeant_lsp.core.report import Gap, Hidden
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.core.strictness import THRESHOLDS, USUAL_OFFICERS, threshold
from sergeant_lsp.review.baseline import accepted_ids
from sergeant_lsp.review.file_review import Candidate, FileReview, fingerprint
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.settings import ProjectSettings
from sergeant_lsp.workspace.snapshot import Snapshot


class Outcome(Struct):
    findings: list[Finding] = []
    hidden: Hidden = field(default_factory=Hidden)
    skipped: list[Gap] = []
    failures: list[Gap] = []
    failed_rules: set[str] = set()
    minor: list[Finding] = []
    """The findings that were hidden only because nobody asked for them."""
    suppressed: list[Finding] = []


def is_within(path: str, wanted: Collection[str] | None) -> bool:
    """Whether a path is one of these files, or in one of these folders."""
    while wanted is not None and path not in wanted:
        path, slash, _ = path.rpartition("/")
        if not slash:
            return False
    return True


def officers_for(settings: Settings, asked: Collection[Officer] | None) -> Collection[Officer]:
    chosen = asked if asked is not None else settings.officers
    return chosen if chosen is not None else USUAL_OFFICERS


def _strength(candidate: Candidate) -> tuple[object, ...]:
    """Least for the path that a finding should show."""
    finding = candidate.finding
    is_doubtful = finding.confidence < THRESHOLDS[finding.officer]
    trace = [step.span for step in finding.trace]
    severity = SEVERITIES.index(finding.severity)
    return (
        candidate.suppressed,
        is_doubtful,
        severity,
        -finding.confidence,
        len(trace),
        trace,
        finding.message,
    )


def merged(candidates: Iterable[Candidate]) -> list[Candidate]:
    """One for each flaw, however many paths reach it, with its id."""
    groups: dict[tuple[object, ...], list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault((*candidate.finding.span, candidate.finding.rule), []).append(candidate)
    alike: Counter[tuple[str, str, str]] = Counter()
    result = []
    for _, group in sorted(groups.items()):
        best = min(group, key=_strength)
        live = [c.finding for c in group if c.suppressed == best.suppressed]
        finding = best.finding
        identity = finding.path, finding.scope, finding.signature
        alike[identity] += 1
        calls = {call.span for found in live for call in found.calls}
        finding = replace(
            finding,
            id=fingerprint(*identity, alike[identity]),
            calls=tuple(Location(*span) for span in sorted(calls)),
            sources=tuple(sorted({source for found in live for source in found.sources})),
        )
        result.append(replace(best, finding=finding))
    return result


def collect(
    reviews: Mapping[str, FileReview],
    settings: ProjectSettings,
    wanted: Collection[str] | None,
    officers: Collection[Officer] | None,
    snapshot: Snapshot | None = None,
) -> Outcome:
    """Given the snapshot, it hides what the baseline accepts."""
    outcome = Outcome()
    candidates = [candidate for review in reviews.values() for candidate in review.candidates]
    if any(candidate.caller for candidate in candidates):
        handlers = {name for review in reviews.values() for name in review.handlers}
        candidates = [candidate for candidate in candidates if candidate.caller not in handlers]
    if wanted is not None:
        files = {c.finding.path for c in candidates if _touches(c.finding, wanted)}
        candidates = [candidate for candidate in candidates if candidate.finding.path in files]
    for candidate in merged(candidates):
        if _touches(candidate.finding, wanted):
            sort_into(outcome, candidate, settings.for_path(candidate.finding.path), officers)
    for path, review in reviews.items():
        if (review.skipped or review.unparsed or review.crashes) and is_within(path, wanted):
            _gaps(path, review, settings.for_path(path), officers, outcome)
    if snapshot is not None:
        hide_accepted(outcome, snapshot)
    outcome.skipped.sort()
    outcome.failures = sorted(set(outcome.failures))
    return outcome


def hide_accepted(outcome: Outcome, snapshot: Snapshot) -> None:
    try:
        accepted = accepted_ids(outcome.findings, snapshot)
    except SergeantError as error:
        outcome.failures.append(Gap(BASELINE_FILE, str(error)))
    else:
        outcome.findings = [found for found in outcome.findings if found.id not in accepted]
        outcome.hidden.baseline += len(accepted)


def _touches(finding: Finding, wanted: Collection[str] | None) -> bool:
    return any(is_within(place.path, wanted) for place in (finding, *finding.calls))


def sort_into(
    outcome: Outcome, candidate: Candidate, settings: Settings, asked: Collection[Officer] | None
) -> None:
    finding, hidden = candidate.finding, outcome.hidden
    chosen = settings.rules.get(finding.rule)
    is_wanted = finding.officer in officers_for(settings, asked) or (chosen and asked is None)
    if chosen == "off" or not is_wanted:
        return
    finding = replace(finding, severity=chosen) if chosen else finding
    is_minor = finding.rule in RULES and RULES[finding.rule].minor
    if candidate.suppressed:
        hidden.suppressed += 1
        outcome.suppressed.append(finding)
    elif finding.confidence < threshold(settings, finding.officer):
        hidden.below_threshold += 1
    elif is_minor and not chosen and asked is None and settings.officers is None:
        hidden.not_asked_for += 1
        outcome.minor.append(finding)
    else:
        outcome.findings.append(finding)


def _gaps(
    path: str,
    review: FileReview,
    settings: Settings,
    asked: Collection[Officer] | None,
    outcome: Outcome,
) -> None:
    if review.skipped:
        outcome.skipped.append(Gap(path, review.skipped))
    if review.unparsed:
        spans = [f"{s.line}" + f"-{s.end_line}" * (s.end_line > s.line) for s in review.unparsed]
        lines = ", ".join(list(dict.fromkeys(spans))[:8])
        outcome.skipped.append(Gap(path, f"does not parse at line {lines}"))
    for crash in review.crashes:
        rule = RULES.get(crash.rule or "")
        if rule is None:
            outcome.failures.append(Gap(path, crash.reason))
        elif rule.officer in officers_for(settings, asked) and settings.rules.get(rule.id) != "off":
            outcome.failures.append(Gap(path, f"the rule {rule.id} failed: {crash.reason}"))
            outcome.failed_rules.add(rule.id)
