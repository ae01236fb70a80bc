"""Runs a review or a mission in this process, for a caller that waits for it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.report import new_id
from sergeant_lsp.missions.conduct import Conducted, OnProgress, conduct
from sergeant_lsp.missions.definitions import MISSIONS
from sergeant_lsp.missions.gate import describe_holder, take_gate
from sergeant_lsp.missions.jobs import ChangeScope, Job
from sergeant_lsp.workspace.changes.scope import Scope


def review_change(
    root: Path,
    scope: Scope,
    officers: tuple[Officer, ...] | None = None,
    evidence: Sequence[Path] = (),
    cached: bool = True,
    progress: OnProgress | None = None,
) -> Conducted:
    """It never waits for the gate, and is not kept."""
    name = "pull-request" if scope.pr else "changes"
    wanted = ChangeScope(scope.staged, scope.base, scope.pr, scope.diff, scope.within)
    job = Job(root, name, MISSIONS[name], scope.files or None, None, officers, scope=wanted)
    return conduct(replace(job, evidence=tuple(evidence), cached=cached), progress)


def run_mission(job: Job, progress: OnProgress | None = None) -> Conducted:
    """Raises MissionRunning while another holds the gate."""
    name = new_id()
    release = take_gate(job.root, describe_holder(job.name, name))
    try:
        return conduct(replace(job, id=name), progress)
    finally:
        release()
