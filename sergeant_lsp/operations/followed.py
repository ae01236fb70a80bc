"""Findings that the live review cannot give again, which follow their lines through edits.

They come from a model, from outside evidence, or from officers that only a mission asked for.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sergeant_lsp.core.errors import Checkpoint, SergeantError
from sergeant_lsp.core.findings import Finding, Voice
from sergeant_lsp.core.strictness import USUAL_OFFICERS
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.jobs import Job, Result, line_sums, lines_digest, unpacked_sums
from sergeant_lsp.operations.carrying import paths_of
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.review.suppressions import is_suppressed, suppressions_in
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sergeant_lsp.operations.shifting import Shift

AddedLines = Callable[[str], Collection[int] | None]
"""The lines that the change adds to a file; None if the file is no part of it."""


def is_followed(finding: Finding, job: Job) -> bool:
    is_extra = bool(job.officers) and finding.officer not in USUAL_OFFICERS
    return finding.origin != "rule" or is_extra


class Followed:
    """Those of one review."""

    def __init__(self, job: Job, result: Result, findings: list[Finding], now: Snapshot) -> None:
        self._officers, self._compares = job.officers, job.scope is not None
        self._digests = result.digests
        self.voices = {
            it.id: it.voices for it in result.placed if it.origin == "rule" and it.voices
        }
        """What others said of the rules' findings."""
        self._reviewed = {it.id: it for it in findings}
        self._ids_in: dict[str, set[str]] = {}
        for finding in findings:
            for path in paths_of(finding):
                self._ids_in.setdefault(path, set()).add(finding.id)
        self._sums = {path: unpacked_sums(packed) for path, packed in result.sums.items()}
        self._shifts: dict[str, Shift] = {}
        self.placed: dict[str, Finding] = {}
        """By id, those whose lines are still there."""
        self.introduced = set(self._reviewed) if self._compares else set()
        """The ids of those that belong to the change."""
        self._mended: set[str] = set()
        self._saved: set[str] = set()
        self._place(self._ids_in, now)

    @property
    def ids(self) -> Collection[str]:
        return self._reviewed.keys()

    def findings(self) -> Iterator[Finding]:
        return (it for it in self.placed.values() if it.id not in self._mended)

    def drop(self, ids: Iterable[str]) -> None:
        for name in ids:
            self._reviewed.pop(name, None)
            self.placed.pop(name, None)

    def follow(self, old: Snapshot, new: Snapshot) -> None:
        edited = [it for it in self._ids_in if old.versions.get(it) != new.versions.get(it)]
        self._place(edited, new)
        self._saved.update(path for path in edited if path not in new.buffers)

    def note_saved(self, path: str) -> None:
        self._saved.add(path)

    def take_change(self, added: AddedLines) -> None:
        """A review of whole files also finds what was there before."""
        self.introduced = {
            it.id
            for it in self.placed.values()
            if it.origin == "model"
            and (lines := added(it.path)) is not None
            and (self._compares or any(n in lines for n in range(it.line, it.end_line + 1)))
        }

    def recheck(self, snapshot: Snapshot, checkpoint: Checkpoint) -> None:
        """A rule's finding may be mended on another line, as by a docstring: ask the rule."""
        reviewer = None
        for path in sorted(self._saved):
            ids = {
                it.id for it in self._reviewed.values() if it.path == path and it.origin == "rule"
            }
            if ids and path in snapshot.versions:
                reviewer = reviewer or Reviewer(snapshot, asked=self._officers, cached=False)
                reviewer.review_file(path, checkpoint)
                found = reviewer.outcome([path], self._officers, among=[path]).findings
                self._mended = (self._mended | ids) - {it.id for it in found}
            self._saved.discard(path)

    def _place(self, paths: Collection[str], now: Snapshot) -> None:
        if not paths:
            return
        from sergeant_lsp.operations.shifting import Shift, at_its_quote

        texts: dict[str, Text] = {}
        for path in paths:
            self._shifts.pop(path, None)
            with suppress(OSError):
                text = texts[path] = now.text(path)
                sums = line_sums(text)
                # A review's own sums are of masked text, and cover only some files.
                if lines_digest(text) == self._digests.get(path):
                    self._sums[path] = sums
                if path in self._sums:
                    self._shifts[path] = Shift(self._sums[path], sums)
        touched = {name for path in paths for name in self._ids_in[path]}
        for reviewed in (it for it in self._reviewed.values() if it.id in touched):
            finding = self._moved(reviewed)
            if finding and finding.path in texts:
                finding = at_its_quote(finding, texts[finding.path])
            if finding:
                self.placed[finding.id] = finding
            else:
                self.placed.pop(reviewed.id, None)

    def _moved(self, finding: Finding) -> Finding | None:
        shifts = self._shifts
        if not paths_of(finding) <= shifts.keys():
            return None
        moved = shifts[finding.path].moved(finding)
        trace = tuple(filter(None, (shifts[at.path].moved(at) for at in finding.trace)))
        calls = tuple(filter(None, (shifts[at.path].moved(at) for at in finding.calls)))
        is_whole = len(trace) == len(finding.trace)
        return replace(moved, trace=trace, calls=calls) if moved and is_whole else None


class FollowedReviews:
    """The last mission's, and the model's last review of each saved file."""

    def __init__(self) -> None:
        self._mission: Followed | None = None
        self._changed: list[str] = []
        """The files of the change that the mission reviewed, if that is the live one."""
        self._on_save: dict[str, Followed] = {}
        self.bases: dict[str, object] = {}
        """For each file that was reviewed in full on saving, what that review rested on."""
        self._suppressed: dict[str, set[str]] = {}

    @property
    def _all(self) -> list[Followed]:
        return [*self._on_save.values(), *filter(None, [self._mission])]

    @property
    def ids(self) -> set[str]:
        return {name for review in self._all for name in review.ids}

    @property
    def introduced(self) -> set[str]:
        return {name for review in self._all for name in review.introduced}

    @property
    def voices(self) -> dict[str, tuple[Voice, ...]]:
        return {name: said for review in self._all for name, said in review.voices.items()}

    def findings(self) -> Iterator[Finding]:
        for review in self._all:
            yield from (
                it for it in review.findings() if it.id not in self._suppressed.get(it.path, ())
            )

    def adopt(self, job: Job, result: Result, now: Snapshot) -> None:
        findings = [it for it in result.placed if is_followed(it, job)]
        self._mission = self._newest(job, result, findings, now)
        self._changed = [file.path for file in result.report.risk if job.is_live_change]

    def adopt_saved(
        self, path: str, job: Job, result: Result, basis: object, now: Snapshot
    ) -> None:
        findings = [it for it in result.placed if it.origin == "model"]
        self._on_save[path] = self._newest(job, result, findings, now)
        self.bases[path] = basis if result.report.semantic.status == "ran" else None

    def _newest(self, job: Job, result: Result, findings: list[Finding], now: Snapshot) -> Followed:
        """The latest word on a finding is the one that shows."""
        for review in self._all:
            review.drop(it.id for it in findings)
        return Followed(job, result, findings, now)

    def forget_saved(self) -> None:
        self._on_save, self.bases = {}, {}

    def follow(self, old: Snapshot, new: Snapshot) -> None:
        for review in self._all:
            review.follow(old, new)

    def note_saved(self, path: str) -> None:
        if self._mission:
            self._mission.note_saved(path)

    def recheck(self, snapshot: Snapshot, checkpoint: Checkpoint) -> None:
        if self._mission:
            with suppress(SergeantError):  # Settings can go bad on disk before the news arrives.
                self._mission.recheck(snapshot, checkpoint)

    def take_change(self, added: AddedLines) -> None:
        """What was said of a change goes when that is committed."""
        for path in [path for path in self._on_save if added(path) is None]:
            del self._on_save[path]
            self.bases.pop(path, None)
        if self._mission and self._changed and all(added(it) is None for it in self._changed):
            self._mission = None
        for review in self._all:
            review.take_change(added)

    def heed_comments(self, reviewer: Reviewer, paths: Collection[str]) -> None:
        """A suppression that is typed in an open file applies at once. None excuses a test."""
        by_path: dict[str, list[Finding]] = {}
        for finding in (it for review in self._all for it in review.placed.values()):
            if finding.path in paths and finding.rule != "failing-test":
                by_path.setdefault(finding.path, []).append(finding)
        for path, findings in by_path.items():
            source = reviewer.sources.source(path)
            comments = suppressions_in(source) if source else []
            self._suppressed[path] = {
                it.id
                for it in findings
                if source and is_suppressed(source, comments, it.rule, *source.text.span(it))
            }
