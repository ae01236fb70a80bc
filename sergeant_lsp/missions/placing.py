"""Which of a mission's findings an editor can show on the files that it has."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sergeant_lsp.core.missions import Mission
from sergeant_lsp.core.report import Report
from sergeant_lsp.missions.jobs import ChangeScope, Job, Result, line_sums, lines_digest
from sergeant_lsp.missions.locker import Filed
from sergeant_lsp.reports.frames import ReadText
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sergeant_lsp.missions.conduct import Conducted

_ELSEWHERE = ("pr", "staged", "diff")
"""The sources whose code need not be that of the working tree."""


def placed(done: "Conducted") -> Result:
    report = done.report
    sources = {path: done.read_text(path) for path in _named_in(report)}
    digests = digests_in(done.local, report)
    reviewed = digests if done.reviewed is done.local else digests_in(done.reviewed, report)
    foreign = {path for path, digest in digests.items() if digest != reviewed[path]}
    findings = [
        replace(
            finding,
            trace=tuple(step for step in finding.trace if step.path not in foreign),
            calls=tuple(call for call in finding.calls if call.path not in foreign),
        )
        for finding in report.findings
        if digests[finding.path] and finding.path not in foreign
    ]
    return Result(report, sources, findings, not foreign, digests, sums_of(report, done.read_text))


def as_kept(root: Path, filed: Filed) -> tuple[Job | None, Result]:
    """A mission that ran elsewhere. It has no job if it reviewed no code."""
    report, ground = filed.report, filed.ground
    sources = {path: filed.read_text(path) for path in _named_in(report)}
    if ground is None:
        return None, Result(report, sources, [])
    source, digests = report.source, ground.digests
    findings = [finding for finding in report.findings if digests.get(finding.path)]
    scope = ChangeScope(base=source.ref) if source else None
    paths = tuple(digests) if ground.is_narrowed else None
    mission = Mission(scope="changes" if source else "repository")
    job = Job(root, report.mission, mission, paths, None, ground.officers, scope=scope)
    is_local = not source or source.kind not in _ELSEWHERE
    return job, Result(report, sources, findings, is_local, digests, ground.sums)


def digests_in(snapshot: Snapshot, report: Report) -> dict[str, str | None]:
    paths = {*_named_in(report), *(file.path for file in report.risk)}
    return {path: _digest(snapshot, path) for path in paths}


def sums_of(report: Report, read_text: ReadText) -> dict[str, bytes]:
    paths = {finding.path for finding in report.findings if finding.origin != "rule"}
    return {path: b"".join(line_sums(text)) for path in paths if (text := read_text(path))}


def _named_in(report: Report) -> set[str]:
    return {at.path for it in report.findings for at in (it, *it.trace, *it.calls)}


def _digest(snapshot: Snapshot, path: str) -> str | None:
    """A pull request can name any path, so only listed files are read."""
    with suppress(OSError):
        return lines_digest(snapshot.text(path)) if path in snapshot.versions else None
    return None
