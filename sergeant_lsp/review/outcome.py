"""Merging what each file caused into one list, and filtering it once, with counts."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct, field
from msgspec.structs import replace

from sergeant_lsp.core.findings import SEVERITIES, Finding, Location, Officer
from sergeant_lsp.core.report import Gap, Hidden
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.core.strictness import THRESHOLDS, USUAL_OFFICERS, threshold
from sergeant_lsp.review.file_review import Candidate, FileReview, fingerprint
from sergeant_lsp.review.learning.learned import NOBODY, Personal
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.settings import ProjectSettings


class Outcome(Struct):
    findings: list[Finding] = []
    hidden: Hidden = field(default_factory=Hidden)
    skipped: list[Gap] = []
    failures: list[Gap] = []
    failed_rules: set[str] = set()
    minor: list[Finding] = []
    """The findings that were hidden only because nobody asked for them."""
    suppressed: list[Finding] = []
    unwanted: list[Finding] = []
    """Those that learning hid."""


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


def candidates_in(reviews: Mapping[str, FileReview]) -> list[Candidate]:
    """Without flows from the parameters of functions that only a framework calls."""
    candidates = [candidate for review in reviews.values() for candidate in review.candidates]
    if not any(candidate.caller for candidate in candidates):
        return candidates
    handlers = {name for review in reviews.values() for name in review.handlers}
    return [candidate for candidate in candidates if candidate.caller not in handlers]


def collect(
    reviews: Mapping[str, FileReview],
    settings: ProjectSettings,
    wanted: Collection[str] | None,
    officers: Collection[Officer] | None,
    personal: Personal = NOBODY,
) -> Outcome:
    """The baseline and most of learning are yet to apply."""
    outcome, candidates = Outcome(), candidates_in(reviews)
    if wanted is not None:
        files = {c.finding.path for c in candidates if _touches(c.finding, wanted)}
        candidates = [candidate for candidate in candidates if candidate.finding.path in files]
    for candidate in merged(candidates):
        if _touches(candidate.finding, wanted):
            local = settings.for_path(candidate.finding.path)
            sort_into(outcome, candidate, local, officers, personal)
    for path, review in reviews.items():
        if (review.skipped or review.unparsed or review.crashes) and is_within(path, wanted):
            _gaps(path, review, settings.for_path(path), officers, outcome)
    outcome.skipped.sort()
    outcome.failures = sorted(set(outcome.failures))
    return outcome


def _touches(finding: Finding, wanted: Collection[str] | None) -> bool:
    return any(is_within(place.path, wanted) for place in (finding, *finding.calls))


def sort_into(
    outcome: Outcome,
    candidate: Candidate,
    settings: Settings,
    asked: Collection[Officer] | None,
    personal: Personal,
) -> None:
    finding, hidden = candidate.finding, outcome.hidden
    chosen = settings.rules.get(finding.rule)
    is_wanted = finding.officer in officers_for(settings, asked) or (chosen and asked is None)
    if chosen == "off" or not is_wanted:
        return
    finding = replace(finding, severity=chosen) if chosen else finding
    is_minor = finding.rule in RULES and RULES[finding.rule].minor
    if not screen(outcome, replace(candidate, finding=finding), settings, personal):
        return
    if is_minor and not chosen and asked is None and settings.officers is None:
        hidden.not_asked_for += 1
        outcome.minor.append(finding)
    else:
        outcome.findings.append(finding)


def screen(outcome: Outcome, candidate: Candidate, settings: Settings, personal: Personal) -> bool:
    """Whether it is neither suppressed nor too doubtful. If it is either, it is counted.

    A threshold that has risen applies later, so that a dismissed finding counts as that.
    """
    finding = candidate.finding
    if candidate.suppressed:
        outcome.hidden.suppressed += 1
        outcome.suppressed.append(finding)
        return False
    is_doubtful = finding.confidence < threshold(settings, finding.officer)
    if is_doubtful and finding.confidence < personal.needed_by(finding, settings):
        outcome.hidden.below_threshold += 1
        return False
    return True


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
