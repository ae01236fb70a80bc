"""Which of a mission's findings an editor can show on the files that it has."""

from contextlib import suppress

from msgspec.structs import replace

from sergeant_lsp.missions.conduct import Conducted
from sergeant_lsp.missions.jobs import Result, lines_digest
from sergeant_lsp.workspace.snapshot import Snapshot


def placed(done: Conducted) -> Result:
    named = {at.path for it in done.report.findings for at in (it, *it.trace, *it.calls)}
    sources = {path: done.read_text(path) for path in named}
    paths = {*sources, *(it.path for it in done.report.risk)}
    digests = {path: _digest(done.local, path) for path in paths}
    foreign = {
        path
        for path, digest in digests.items()
        if done.reviewed is not done.local and digest != _digest(done.reviewed, path)
    }
    findings = [
        replace(
            finding,
            trace=tuple(step for step in finding.trace if step.path not in foreign),
            calls=tuple(call for call in finding.calls if call.path not in foreign),
        )
        for finding in done.report.findings
        if digests[finding.path] and finding.path not in foreign
    ]
    return Result(done.report, sources, findings, not foreign, digests)


def _digest(snapshot: Snapshot, path: str) -> str | None:
    """A pull request can name any path, so only listed files are read."""
    with suppress(OSError):
        return lines_digest(snapshot.text(path)) if path in snapshot.versions else None
    return None
