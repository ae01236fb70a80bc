"""Takes a review from an agent of the user's own, and reports on the change."""

from collections.abc import Sequence
from pathlib import Path

from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.report import new_id
from sergeant_lsp.missions.conduct import Conducted, OnProgress, conduct
from sergeant_lsp.missions.definitions import MISSIONS
from sergeant_lsp.missions.gate import describe_holder, take_gate
from sergeant_lsp.missions.jobs import ChangeScope, Job
from sergeant_lsp.missions.submission import Submission
from sergeant_lsp.workspace.changes.scope import Scope


def submit(
    root: Path,
    scope: Scope,
    submission: Submission,
    officers: tuple[Officer, ...] | None = None,
    evidence: Sequence[Path] = (),
    cached: bool = True,
    progress: OnProgress | None = None,
) -> Conducted:
    """It is kept like a mission, so it raises MissionRunning while another holds the gate."""
    name = "pull-request" if scope.pr else "changes"
    job = Job(
        root,
        name,
        MISSIONS[name],
        scope.files or None,
        officers=officers,
        scope=ChangeScope(scope.staged, scope.base, scope.pr, scope.diff, scope.within),
        evidence=tuple(evidence),
        cached=cached,
        id=new_id(),
    )
    release = take_gate(root, describe_holder(name, job.id or ""))
    try:
        return conduct(job, progress, submission)
    finally:
        release()
