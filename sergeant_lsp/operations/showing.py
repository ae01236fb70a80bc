"""Which findings of one root the editor shows, and what has changed since it was last told."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress

from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.report import Gap
from sergeant_lsp.missions.jobs import Job
from sergeant_lsp.operations.carrying import carried, paths_of
from sergeant_lsp.operations.documents import Document, Place
from sergeant_lsp.operations.marks import Counting, Mark, Ruler, Sheet
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.workspace.snapshot import Snapshot


class Showing:
    """Those of the open files, wherever they sit, and those of the last mission while they last."""

    def __init__(self, counting: Counting) -> None:
        self.live: list[Finding] = []
        self.held: set[str] = set()
        """The ids of live findings that are carried over, since their code is in doubt."""
        self.causes: dict[str, set[str]] = {}
        """For each file that took part in a live finding, all those that did so with it."""
        self._counting = counting
        self._reported: list[Finding] = []
        self._reported_ids: set[str] = set()
        self._reported_paths: set[str] = set()
        self._reported_officers: tuple[Officer, ...] | None = None
        self._sinks: set[str] = set()
        self._told: dict[str, tuple[Mark, ...]] = {}

    def findings(self, reviewed: Collection[str]) -> list[Finding]:
        """In an open file that is under review, nothing of a mission's outlasts a keystroke."""
        live = {finding.id for finding in self.live}
        kept = (it for it in self._reported if it.path not in reviewed and it.id not in live)
        return [*self.live, *kept]

    def follow(self, old: Snapshot, new: Snapshot) -> None:
        """Moves the live findings with the text."""
        for path in self.causes.keys() & {*old.buffers, *new.buffers}:
            if old.versions.get(path) != new.versions.get(path):
                with suppress(OSError):
                    self.live = carried(self.live, path, old.text(path), new.text(path))
        self.live = [finding for finding in self.live if finding.path in new.versions]

    def update(
        self, reviewer: Reviewer, paths: Collection[str], in_doubt: Callable[[Finding], bool]
    ) -> list[Gap]:
        """Takes the findings of the open files, and gives what failed in them."""
        if not paths:
            self.live, self.held, self.causes = [], set(), {}
            return []
        outcome = reviewer.outcome(paths)
        fresh = {finding.id: finding for finding in outcome.findings}
        if self._reported_officers:
            fresh |= {finding.id: finding for finding in self._still_reported(reviewer, paths)}
        taken = {(finding.rule, finding.path, finding.line) for finding in fresh.values()}
        held = [
            finding
            for finding in self.live
            if finding.id not in fresh
            and (finding.rule, finding.path, finding.line) not in taken
            and any(at.path in paths for at in (finding, *finding.calls))
            and in_doubt(finding)
        ]
        self.live, self.held = [*fresh.values(), *held], {finding.id for finding in held}
        self.causes = {}
        for involved in map(paths_of, self.live):
            for path in involved:
                self.causes.setdefault(path, set()).update(involved)
        return outcome.failures

    def adopt(self, job: Job, findings: list[Finding], now: Snapshot) -> None:
        """A finding in text that has been edited since the mission began waits for `recheck`."""
        edited = {
            path
            for path, text in job.buffers.items()
            if path in now.buffers and now.buffers[path].data != text.data
        }
        self._reported = [it for it in findings if edited.isdisjoint(paths_of(it))]
        self._reported_ids = {finding.id for finding in findings}
        self._reported_paths = {finding.path for finding in findings}
        self._reported_officers = job.officers

    def recheck(self, reviewer: Reviewer) -> None:
        """Drops the mission's findings that are gone, and moves the others."""
        snapshot = reviewer.snapshot
        known = (self._reported_paths & snapshot.versions.keys()) - reviewer.pending
        unknown = [
            finding
            for finding in self._reported
            if finding.path not in known and (snapshot.root / finding.path).exists()
        ]
        self._reported = [*self._still_reported(reviewer, known), *unknown]

    def _still_reported(self, reviewer: Reviewer, paths: Collection[str]) -> list[Finding]:
        findings = reviewer.outcome(paths, self._reported_officers).findings if paths else ()
        return [finding for finding in findings if finding.id in self._reported_ids]

    def sheets(
        self,
        snapshot: Snapshot,
        documents: Mapping[str, Document],
        *,
        owed: Collection[str],
        unready: Collection[str],
        everywhere: bool,
    ) -> Iterator[Sheet]:
        """The files whose marks differ from what was last told, and the `owed` ones regardless.

        Unless `everywhere`, a mission's files are passed over, since they may be many.
        """
        by_path: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in self.findings(snapshot.buffers):
            by_path[finding.path].append(finding)
        for finding in self.live:
            for path in {call.path for call in finding.calls} - {finding.path}:
                by_path[path].append(finding)
        sinks, self._sinks = self._sinks, {finding.path for finding in self.live}
        others = [*by_path, *self._told] if everywhere else [*sinks, *self._sinks]
        ruler = Ruler(snapshot, self._counting)
        for path in dict.fromkeys([*owed, *documents, *others]):
            if path in unready:
                continue
            marks = tuple(ruler.marks(by_path[path], path, calls=path in documents))
            if path in owed or marks != self._told.get(path, ()):
                yield Sheet(Place(snapshot.root, path), documents.get(path), marks)
            if marks:
                self._told[path] = marks
            else:
                self._told.pop(path, None)

    def withdrawn(self) -> list[str]:
        """Forgets everything, and gives the paths that were showing something."""
        paths, self._told = list(self._told), {}
        return paths
