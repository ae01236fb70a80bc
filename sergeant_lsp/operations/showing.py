"""Which findings of one root the editor shows, and what has changed since it was last told."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from msgspec.structs import replace

from sergeant_lsp.core.errors import Checkpoint
from sergeant_lsp.core.findings import Finding, at_least
from sergeant_lsp.core.learning import Dismissal
from sergeant_lsp.core.report import Gap
from sergeant_lsp.missions.jobs import Job, Result
from sergeant_lsp.operations.ages import Ages, needs_comparing
from sergeant_lsp.operations.carrying import carried, paths_of
from sergeant_lsp.operations.documents import Document, Place
from sergeant_lsp.operations.followed import FollowedReviews
from sergeant_lsp.operations.marks import Counting, Look, Mark, Ruler, Sheet
from sergeant_lsp.operations.reported import Reported
from sergeant_lsp.review.baseline import is_no_worse
from sergeant_lsp.review.learning.learned import Personal
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.workspace.settings import ProjectSettings
from sergeant_lsp.workspace.snapshot import Snapshot


class Showing:
    """Those of the open files, wherever they sit, of the change, the last mission and the model."""

    def __init__(self, counting: Counting) -> None:
        self.live: list[Finding] = []
        self.held: set[str] = set()
        """The ids of live findings that are carried over, since their code is in doubt."""
        self.causes: dict[str, set[str]] = {}
        """For each file that took part in a live finding, all those that did so with it."""
        self.unwanted: list[Finding] = []
        """Those of the open files that learning hides."""
        self.followed = FollowedReviews()
        self._dismissed: set[str] = set()
        self._disowned: dict[str, Dismissal] = {}
        """The model's findings that were ever dismissed, as a review under way may repeat one."""
        self._doubtful: set[str] = set()
        """The ids that learning has hidden since a comparison or a mission gave them."""
        self._counting = counting
        self._ages = Ages()
        self._reported: Reported | None = None
        self._sinks: set[str] = set()
        self._told: dict[str, tuple[Mark, ...]] = {}

    def findings(self, reviewed: Collection[str]) -> list[Finding]:
        """In an open file that is under review, the live findings replace a mission's."""
        candidates = [*self.live, *(it for it in self._carried(reviewed) if not self._is_muted(it))]
        # A route that lost its guard is one flaw, although it now lacks its siblings' guard too.
        taken = {("authz", it.span) for it in candidates if it.rule == "guard-removed"}
        shown: dict[str, Finding] = {}
        for finding in candidates:
            place = finding.rule, finding.span
            if finding.id not in shown and (finding.origin != "rule" or place not in taken):
                shown[finding.id] = finding
                if not needs_comparing(finding):
                    taken.add(place)
        return self._with_voices(shown.values())

    def introduced_by_model(self) -> list[Finding]:
        """What a model says of the change."""
        introduced = self.followed.introduced
        said = (it for it in self.followed.findings() if it.origin == "model")
        return [it for it in said if it.id in introduced and not self._is_muted(it)]

    def _is_muted(self, finding: Finding) -> bool:
        if finding.origin == "model" and (entry := self._disowned.get(finding.id)):
            return is_no_worse(entry, finding)
        return finding.id in self._dismissed or finding.id in self._doubtful

    def _with_voices(self, findings: Iterable[Finding]) -> list[Finding]:
        voices = self.followed.voices
        return [replace(it, voices=voices[it.id]) if it.id in voices else it for it in findings]

    def _carried(self, reviewed: Collection[str]) -> Iterator[Finding]:
        yield from self._ages.introduced(reviewed)
        if reported := self._reported:
            yield from reported.pinned
            yield from (it for it in reported.checked if it.path not in reviewed)
        yield from self.followed.findings()

    def relearn(self, before: Personal, now: Personal, settings: ProjectSettings) -> None:
        """Hides, or shows again, the findings that no keystroke gives afresh."""
        self._disowned = {it.finding_id: it for it in now.dismissals if it.origin == "model"}
        self.followed.bases.clear()
        added = set(now.dismissals) - set(before.dismissals)
        self._dismissed.update(it.finding_id for it in added)
        self._dismissed.intersection_update(it.finding_id for it in now.dismissals)
        self._doubtful = {
            it.id
            for it in self._carried(())
            if it.confidence < now.needed_by(it, settings.for_path(it.path))
        }

    def follow(self, old: Snapshot, new: Snapshot) -> None:
        """Moves the findings with the text."""
        for path in {*old.buffers, *new.buffers}:
            is_marked = path in self.causes or self._ages.knows(path)
            if is_marked and old.versions.get(path) != new.versions.get(path):
                with suppress(OSError):
                    texts = old.text(path), new.text(path)
                    self.live = carried(self.live, path, *texts)
                    self._ages.follow(path, *texts)
        self.live = [finding for finding in self.live if finding.path in new.versions]
        if self._reported:
            self._reported.follow(old, new)
        self.followed.follow(old, new)

    def update(
        self, reviewer: Reviewer, paths: Collection[str], in_doubt: Callable[[Finding], bool]
    ) -> list[Gap]:
        """Takes the findings of the open files, and gives what failed in them."""
        if not paths:
            self.live, self.unwanted, self.held, self.causes = [], [], set(), {}
            return []
        outcome = reviewer.outcome(paths)
        self.followed.heed_comments(reviewer, paths)
        fresh = {finding.id: finding for finding in outcome.findings}
        if self._reported and self._reported.job.officers:
            fresh |= {it.id: it for it in self._reported.still_found(reviewer, paths)}
        self.unwanted = outcome.unwanted
        found = {it.id: it for it in self.unwanted} | fresh
        taken = {(finding.rule, finding.path, finding.line) for finding in found.values()}
        held = [
            finding
            for finding in self.live
            if finding.id not in found
            and (finding.rule, finding.path, finding.line) not in taken
            and any(at.path in paths for at in (finding, *finding.calls))
            and in_doubt(finding)
        ]
        self.live, self.held = [*fresh.values(), *held], {finding.id for finding in held}
        self.causes = {}
        for involved in map(paths_of, (*self.live, *self.unwanted)):
            for path in involved:
                self.causes.setdefault(path, set()).update(involved)
        return outcome.failures

    def adopt(self, job: Job, result: Result, now: Snapshot) -> None:
        self._reported = Reported(job, result, now)
        self.followed.adopt(job, result, now)
        self._dismissed = set()
        self._doubtful = (self._doubtful & self.followed.ids) - {it.id for it in result.placed}

    def adopt_saved(
        self, path: str, job: Job, result: Result, basis: object, now: Snapshot
    ) -> None:
        self.followed.adopt_saved(path, job, result, basis, now)
        self._doubtful -= {it.id for it in result.placed if it.origin == "model"}

    def recheck(self, reviewer: Reviewer, checkpoint: Checkpoint) -> None:
        self.followed.recheck(reviewer.snapshot, checkpoint)
        if self._reported:
            self._reported.recheck(reviewer)

    def take_ages(self, ages: Ages | None) -> None:
        """A comparison also supersedes the rules of a mission that reviewed the same change."""
        self._ages = ages or Ages()
        if ages and self._reported and self._reported.job.is_live_change:
            self._reported = None
        kept = self.followed.ids.union(self._reported.ids if self._reported else ())
        self._dismissed &= kept
        self._doubtful &= kept

    def _look(self, finding: Finding, is_old: bool) -> Look:
        """What a mission reports was asked for, and is new if that mission compared."""
        reported = self._reported
        if finding.origin != "rule":
            return "new"
        if reported and finding.id in reported.ids:
            return "old" if is_old and not reported.job.scope else "new"
        if not is_old:
            return "new"
        is_grave = finding.officer == "security" and at_least(finding.severity, "high")
        return "old" if is_grave else "quiet"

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

        Unless `everywhere`, closed files are passed over, since they may be many.
        """
        by_path: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in self.findings(snapshot.buffers):
            by_path[finding.path].append(finding)
        for finding in self._with_voices(self.live):
            for path in {call.path for call in finding.calls} - {finding.path}:
                by_path[path].append(finding)
        sinks, self._sinks = self._sinks, {finding.path for finding in self.live}
        others = [*by_path, *self._told] if everywhere else [*sinks, *self._sinks]
        ruler = Ruler(snapshot, self._counting)
        for path in dict.fromkeys([*owed, *documents, *others]):
            if path in unready:
                continue
            old = self._ages.old_ids(by_path[path])
            looks = ((it, self._look(it, it.id in old)) for it in by_path[path])
            marks = tuple(ruler.marks(looks, path, calls=path in documents))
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
