"""What the rules found in the last mission, for as long as it holds."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.missions.jobs import Job, Result, lines_digest
from sergeant_lsp.operations.ages import needs_comparing
from sergeant_lsp.operations.carrying import paths_of
from sergeant_lsp.operations.followed import is_followed
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.workspace.snapshot import Snapshot


class Reported:
    """Most are checked against the live review. It cannot give the others, such as those of rules
    that compare. An edit anywhere may mend these, so they are pinned until their files change."""

    def __init__(self, job: Job, result: Result, now: Snapshot) -> None:
        self.job = job
        findings = [it for it in result.placed if not is_followed(it, job)]
        self.ids = {finding.id for finding in findings}
        self._digests = result.digests
        self._changed = {file.path for file in result.report.risk}
        is_local = result.is_local
        self.pinned = [it for it in findings if job.scope and (needs_comparing(it) or not is_local)]
        pinned = {finding.id for finding in self.pinned}
        checked = [finding for finding in findings if finding.id not in pinned]
        self._paths = {finding.path for finding in checked}
        # A finding in text that has been edited since the mission began waits for `recheck`.
        suspects = self._digests if self.pinned else {p for it in checked for p in paths_of(it)}
        edited = self._edited(now, suspects)
        self.checked = [it for it in checked if edited.isdisjoint(paths_of(it))]
        self._unpin(edited)

    def follow(self, old: Snapshot, new: Snapshot) -> None:
        if self.pinned:
            before, after = old.versions, new.versions
            suspects = (it for it in self._digests if before.get(it) != after.get(it))
            self._unpin(self._edited(new, suspects))

    def _edited(self, now: Snapshot, suspects: Iterable[str]) -> set[str]:
        edited = set()
        for path in self._digests.keys() & suspects:
            digest = None
            if self._digests[path] or path in now.versions:
                with suppress(OSError):
                    digest = lines_digest(now.text(path))
            if digest != self._digests[path]:
                edited.add(path)
        return edited

    def _unpin(self, edited: set[str]) -> None:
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
