"""A job from start to end: scope, rules, outside evidence, the model, the gate and the locker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from time import perf_counter
from typing import TYPE_CHECKING

from sergeant_lsp.core.errors import keep_going
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.core.report import AuditEvent, Report, now
from sergeant_lsp.missions.auditing import rules_event, scope_event, settings_event
from sergeant_lsp.missions.definitions import title_of
from sergeant_lsp.missions.evidence.gathering import gather
from sergeant_lsp.missions.jobs import Job, Progress
from sergeant_lsp.missions.model_pass import ModelWish, add_model_review
from sergeant_lsp.missions.scope import uncrawled
from sergeant_lsp.missions.subject import by_the_rules, change_for, keep_rules, local_files
from sergeant_lsp.reports.frames import ReadText
from sergeant_lsp.review.conclusion import conclude
from sergeant_lsp.review.pipeline import Reviewed
from sergeant_lsp.review.secrecy import quoting
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sergeant_lsp.missions.submission import Submission

OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Conducted:
    report: Report
    read_text: ReadText
    local: Snapshot
    reviewed: Snapshot
    """Where the findings sit. A patch or a pull request may differ from the local files."""


def conduct(
    job: Job, on_progress: OnProgress | None = None, submission: "Submission | None" = None
) -> Conducted:
    """With a submission, no model is asked, whatever the policy."""
    began, started = perf_counter(), now()
    reviewed: Reviewed | None = None
    if job.battle:
        from sergeant_lsp.missions.battle import run_battles

        report = run_battles(job, job.battle, _stage(on_progress, "battle"))
        local = after = uncrawled(job.root)
    elif job.mission.scope == "installation":
        from sergeant_lsp.missions.installation import check_installation

        report = check_installation(job.root, job.caller)
        local = after = uncrawled(job.root)
    else:
        local = local_files(job)
        reviewed = _review(job, local, on_progress, submission)
        report, after = reviewed.report, reviewed.change.after if reviewed.change else local
    report.audit += (AuditEvent("gate", f"{c.name} {c.status}: {c.evidence}") for c in report.gate)
    report.started, report.stats.seconds = started, round(perf_counter() - began, 3)
    conclude(report)
    known = reviewed.reviewer.candidates() if reviewed else ()
    done = Conducted(report, cache(quoting(after, known)), local, after)
    if job.id:
        from sergeant_lsp.missions.keeping import keep

        report.id, report.title = job.id, title_of(job.name, job.mission)
        keep(job.root, report, done.read_text, reviewed)
    return done


def _review(
    job: Job, local: Snapshot, on_progress: OnProgress | None, submission: "Submission | None"
) -> Reviewed:
    mission, stage = job.mission, partial(_stage, on_progress)
    # Read first, so that a malformed file costs no review.
    outside = gather(job, local)
    change = change_for(job, local, outside.holds)
    opening = [scope_event(job, change), settings_event(job, local, change)]
    reviewed = by_the_rules(job, local, change, stage("rules"))
    report = reviewed.report
    report.audit = [*opening, rules_event(reviewed)]
    if outside.exhibits or outside.missing:
        from sergeant_lsp.missions.evidence.weighing import add_evidence

        add_evidence(reviewed, outside, job, local)
    if submission:
        from sergeant_lsp.missions.submission import add_submission

        add_submission(reviewed, submission)
    elif mission.policy == "disabled":
        report.audit.append(AuditEvent("route", "none: this mission asks no model"))
    else:
        wish = ModelWish(
            job.caller.settings if job.caller else {},
            required=mission.policy == "required",
            each_officer=mission.officers == OFFICERS,
            instruction="\n".join(filter(None, (mission.instruction, job.instruction))),
            lines=job.lines,
        )
        add_model_review(reviewed, wish, keep_going, stage("model"))
    if mission.rules:
        keep_rules(report, mission.rules)
    if mission.gate:
        from sergeant_lsp.missions.gates.judging import judge

        judge(job, reviewed, outside, local)
    if job.id and mission.scope == "repository" and not mission.gate:
        from sergeant_lsp.missions.overview import overview

        report.overview = overview(reviewed)
    return reviewed


def _stage(on_progress: OnProgress | None, name: str) -> Callable[[int, int], None]:
    told = -1

    def progress(done: int, total: int) -> None:
        nonlocal told
        if on_progress and (step := Progress(done, total, name)).percent > told:
            told = step.percent
            on_progress(step)

    return progress
