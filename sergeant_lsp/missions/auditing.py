"""The first events of a report's audit trail."""

from pathlib import Path
from typing import TYPE_CHECKING

from sergeant_lsp import __version__
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import AuditEvent
from sergeant_lsp.core.wording import counted, some_of
from sergeant_lsp.missions.jobs import Job
from sergeant_lsp.review.pipeline import Reviewed
from sergeant_lsp.workspace.settings import ProjectSettings
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sergeant_lsp.workspace.changes.change import Change


def scope_event(job: Job, change: "Change | None") -> AuditEvent:
    if change is not None:
        source = change.source
        sides = (("base", source.base_sha), ("head", source.head_sha))
        parts = [f"{source.kind}: {source.ref}", *(f"{side} {sha}" for side, sha in sides if sha)]
        parts.append(f"{counted(len(change.files), 'file')} changed")
    else:
        parts = [some_of(job.paths or (job.scope and job.scope.within) or ["the whole project"])]
        if job.scope:
            lacking = "earlier tag" if job.mission.scope == "release" else "change"
            parts[0] += f", as there is no {lacking}"
        parts += filter(None, [_revision(job.root) if job.id else None])
    if job.buffers:
        parts.append(f"as the editor has {some_of(sorted(job.buffers))}")
    return AuditEvent("scope", "; ".join(parts))


def _revision(root: Path) -> str | None:
    from sergeant_lsp.workspace.git.repository import open_repository

    try:
        repository = open_repository(root)
    except SergeantError as error:
        return f"the revision is unknown: {error}"
    return f"head {repository.head}" if repository and repository.head else None


def settings_event(job: Job, local: Snapshot, change: "Change | None") -> AuditEvent:
    standard = change.standard if change else local
    settings = ProjectSettings(standard)
    origin = some_of(settings.files) or "the defaults"
    origin += " at the base" if change and change.source.kind == "pr" else ""
    learning = "ignored" if job.mission.gate else "applied"
    detail = (
        f"Sergeant {__version__}; {origin} ({settings.digest[:12]}); personal learning {learning}"
    )
    return AuditEvent("settings", detail)


def rules_event(reviewed: Reviewed) -> AuditEvent:
    stats, ran = reviewed.report.stats, sum(it.status == "ran" for it in reviewed.report.manifest)
    read = f"{counted(stats.files, 'file')} and {counted(stats.lines, 'line')}"
    cache = "with the cache" if reviewed.request.cached else "without the cache"
    return AuditEvent("rules", f"{counted(ran, 'rule')} on {read}, {cache}, in {stats.seconds} s")
