"""Runs the model pass on a route, and weighs grounded findings into a report."""

from collections.abc import Callable, Iterable, Sequence
from time import perf_counter
from typing import TYPE_CHECKING

from sergeant_lsp.core.errors import Checkpoint
from sergeant_lsp.core.findings import OFFICERS, SEVERITIES, Finding, Officer
from sergeant_lsp.core.report import AuditEvent
from sergeant_lsp.core.strictness import threshold
from sergeant_lsp.missions.material import material_of
from sergeant_lsp.review.consensus import merge
from sergeant_lsp.review.learning.lessons import confirmed_lessons
from sergeant_lsp.review.learning.sifting import sift, sifted
from sergeant_lsp.review.outcome import merged, officers_for
from sergeant_lsp.review.pipeline import Reviewed
from sergeant_lsp.review.verdict import blocks
from sergeant_lsp.semantic.asking.exchange import Exchange
from sergeant_lsp.semantic.asking.guidance import Guidance
from sergeant_lsp.semantic.asking.reading import Reader
from sergeant_lsp.semantic.asking.replies import Replies
from sergeant_lsp.semantic.asking.sitting import Sitting
from sergeant_lsp.semantic.likeness import overlap, same_class
from sergeant_lsp.semantic.material import Material
from sergeant_lsp.semantic.routes.channel import Channel
from sergeant_lsp.semantic.routes.models import Route
from sergeant_lsp.semantic.routes.settings import ModelSettings

if TYPE_CHECKING:
    from sergeant_lsp.missions.model_pass import ModelWish


def review_by_model(
    reviewed: Reviewed,
    wish: "ModelWish",
    route: Route,
    settings: ModelSettings,
    checkpoint: Checkpoint,
    progress: Callable[[int, int], None] | None,
    channel_to: Callable[[Route, ModelSettings], Channel] = Channel,
) -> None:
    started, report, request = perf_counter(), reviewed.report, reviewed.request
    key = [settings.key.value] if settings.key else []
    material = material_of(reviewed, wish.lines, key, checkpoint)
    officers = _officers(reviewed, material)
    guidance = Guidance(material, confirmed_lessons(material.snapshot, request.personal))
    replies = Replies(material.snapshot.root, material.disclosure.holds_secret)
    # Polish has a turn of its own, unless it is all that was asked for.
    polishes = wish.each_officer and "polish" in officers and len(officers) > 1
    first = tuple(it for it in officers if not (polishes and it == "polish"))
    teams = [(it,) for it in first] if wish.each_officer else [first]
    with channel_to(route, settings) as channel:
        exchange = Exchange(route, channel, replies if request.cached else None, checkpoint)
        reader = Reader(material, exchange, settings, guidance, wish.instruction, teams)
        sitting = Sitting(reader, settings.council, lambda it: admitted(it, reviewed), progress)
        add_findings(reviewed, sitting.review(teams))
        if polishes and any(blocks(it) for it in report.findings if it.counts):
            sitting.notes.append("Polish was left out, as something blocks.")
        elif polishes:
            add_findings(reviewed, sitting.review([("polish",)], is_challenged=False))
        report.semantic = sitting.account(perf_counter() - started)
    if request.cached:
        replies.trim()
    report.audit += (AuditEvent("council", note) for note in sitting.notes)


def _officers(reviewed: Reviewed, material: Material) -> tuple[Officer, ...]:
    """Any that the settings of some file under review ask for."""
    paths = [file.path for file in material.files] or [""]
    settings, asked = material.settings, reviewed.request.officers
    wanted = {it for path in paths for it in officers_for(settings.for_path(path), asked)}
    return tuple(officer for officer in OFFICERS if officer in wanted)


def admitted(findings: Iterable[Finding], reviewed: Reviewed) -> list[Finding]:
    """Those of a reviewer's findings that pass the filters. The report counts the others."""
    hidden, kept = reviewed.report.hidden, []
    for finding in findings:
        settings = reviewed.reviewer.settings.for_path(finding.path)
        if finding.officer not in officers_for(settings, reviewed.request.officers):
            hidden.not_asked_for += 1
        elif not _repeats_the_hidden(finding, reviewed):
            kept.append(finding)
    return sift(kept, reviewed, hidden)


def _repeats_the_hidden(finding: Finding, reviewed: Reviewed) -> bool:
    """A model must not bring back a rule's finding that is old, accepted, dismissed or off."""
    reviewer, report = reviewed.reviewer, reviewed.report

    def is_twin(other: Finding) -> bool:
        return overlap(other, finding) and same_class(other, finding)

    if any(map(is_twin, report.findings)):
        return False
    if any(map(is_twin, reviewed.pre_existing)):
        report.hidden.pre_existing += 1
        return True
    settings = reviewer.settings.for_path(finding.path)
    everyone = (it for review in reviewer.reviews.values() for it in review.candidates)
    for twin in (
        it.finding for it in merged(c for c in everyone if c.finding.path == finding.path)
    ):
        # A rule that was too unsure to speak has silenced nothing.
        if is_twin(twin) and twin.confidence >= threshold(settings, twin.officer):
            is_off = settings.rules.get(twin.rule) == "off"
            return is_off or not sifted([twin], reviewer, reviewed.request, report.hidden)
    return False


def add_findings(reviewed: Reviewed, findings: Sequence[Finding]) -> None:
    """Merges admitted findings with the report's. The caller then draws its conclusion."""
    if findings:
        report = reviewed.report
        report.findings = merge([*report.findings, *findings])
        if reviewed.change:
            report.findings.sort(key=lambda it: (not it.counts, SEVERITIES.index(it.severity)))
        else:
            report.findings.sort(key=lambda it: it.span)
