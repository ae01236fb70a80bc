"""The last mission's findings, for as long as they hold."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.strictness import USUAL_OFFICERS
from sergeant_lsp.missions.jobs import Job, Result, lines_digest
from sergeant_lsp.operations.ages import needs_comparing
from sergeant_lsp.operations.carrying import paths_of
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.workspace.snapshot import Snapshot


class Reported:
    """Most are checked against the live review. It cannot give the others, such as a pull
    request's comments, and these are pinned until the text that they rest on changes."""

    def __init__(self, job: Job, result: Result, now: Snapshot) -> None:
        self.job = job
        findings = result.placed
        self.ids = {finding.id for finding in findings}
        self._digests = result.digests
        self._changed = {file.path for file in result.report.risk}
        is_local = result.is_local
        self.pinned = [
            it
            for it in findings
            if it.origin != "rule"
            or it.officer not in USUAL_OFFICERS
            or (job.scope and (needs_comparing(it) or not is_local))
        ]
        pinned = {finding.id for finding in self.pinned}
        checked = [finding for finding in findings if finding.id not in pinned]
        self._paths = {finding.path for finding in checked}
        buffers = now.buffers
        # A finding in text that has been edited since the mission began waits for `recheck`.
        edited = {
            path
            for path, text in job.buffers.items()
            if path in buffers and buffers[path].data != text.data
        }
        self.checked = [it for it in checked if edited.isdisjoint(paths_of(it))]
        self._unpin(now, {*buffers, *job.buffers})

    def follow(self, old: Snapshot, new: Snapshot) -> None:
        if self.pinned:
            before, after = old.versions, new.versions
            self._unpin(new, (it for it in self._digests if before.get(it) != after.get(it)))

    def _unpin(self, now: Snapshot, suspects: Iterable[str]) -> None:
        edited = set()
        for path in self._digests.keys() & suspects:
            digest = None
            with suppress(OSError):
                digest = lines_digest(now.text(path))
            if digest != self._digests[path]:
                edited.add(path)
        # A caller that was left behind is also mended by restoring what it calls.
        undone = not edited.isdisjoint(self._changed)
        self.pinned = [
            it
            for it in self.pinned
            if edited.isdisjoint(paths_of(it)) and not (undone and it.path not in self._changed)
        ]

    def recheck(self, reviewer: Reviewer) -> None:
        """Drops the findings that are gone, and moves the others."""
        snapshot = reviewer.snapshot
        known = (self._paths & snapshot.versions.keys()) - reviewer.pending
        unknown = [
            finding
            for finding in self.checked
            if finding.path not in known and (snapshot.root / finding.path).exists()
        ]
        self.checked = [*self.still_found(reviewer, known), *unknown]

    def still_found(self, reviewer: Reviewer, paths: Collection[str]) -> list[Finding]:
        findings = reviewer.outcome(paths, self.job.officers).findings if paths else ()
        return [finding for finding in findings if finding.id in self.ids]
