"""The live review of one workspace root: what to review next, and when to tell the editor."""

import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Protocol

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint, SergeantError, keep_going
from sergeant_lsp.core.findings import Finding, Fix
from sergeant_lsp.core.learning import WATCHMAN
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.jobs import Job, Result, perform
from sergeant_lsp.missions.runner import Run
from sergeant_lsp.operations.ages import Ages
from sergeant_lsp.operations.carrying import paths_of, touches
from sergeant_lsp.operations.documents import Document, Place
from sergeant_lsp.operations.engine import Engine
from sergeant_lsp.operations.garbage import give_back
from sergeant_lsp.operations.live_change import LiveChange
from sergeant_lsp.operations.marks import Counting, Mark, Remedy, Ruler, Sheet
from sergeant_lsp.operations.showing import Showing
from sergeant_lsp.operations.tree import SavedTree
from sergeant_lsp.review.learning.learned import NOBODY, personal_learning
from sergeant_lsp.review.reviewer import Reviewer

# These decide when things show. None changes what a settled review finds.
_LISTING_WAIT_SECONDS = 0.3
_FIRST_OPENING_SECONDS = 0.3
_PAUSE_SECONDS = 0.05
_HALF_TYPED_SECONDS = 2.0

_SWEEP_STEP_FILES = 8
_BULK_FILES = 50
_REASONS = ("false positive", "accepted risk")
_TOO_LARGE = "This project has too many files to follow its change: use the changes mission."


class Audience(Protocol):
    def show(self, sheet: Sheet) -> None: ...

    def warn(self, message: str) -> None: ...

    def crashed(self, error: Exception) -> None: ...


class LiveProject:
    """Belongs to the session's thread; `post` hands that thread a job from any other."""

    def __init__(
        self,
        root: Path,
        counting: Counting,
        audience: Audience,
        post: Callable[[Callable[[], None]], None],
    ) -> None:
        self.root = root
        self.tree = SavedTree(root, lambda: post(self._note_listing))
        self.documents: dict[str, Document] = {}
        self.owed: dict[str, None] = {}
        """The paths, in order, whose opening, edit or closing has had no answer."""
        self.showing = Showing(counting)
        self.warm_up: Run[Result] | None = None
        self.change = LiveChange(root, audience.warn, post, self._relist)
        self._counting, self._audience, self._post = counting, audience, post
        self._engine: Engine | None = None
        self._begins = time.monotonic() + _FIRST_OPENING_SECONDS
        self._moved = True
        self._settled = False
        self._swept = False
        self._may_warm_up = True
        self._sound = True
        self._half_typed = self._too_large = False
        self._checked: set[str] = set()
        """The files that have been reviewed since anything last changed."""
        self._failed: set[str] = set()
        self._explained: set[str] = set()
        self._typed_at: dict[str, float] = {}
        self._typing_needs: set[str] = set()
        """The files that answers to typing had to parse."""
        self._fixes: dict[str, list[tuple[Fix, bool]]] = {}
        self._personal = NOBODY
        self.relearn()

    def put(self, document: Document) -> None:
        path = document.place.path
        if path in self.documents:
            self._typed_at[path] = time.monotonic()
        else:
            self.change.note_opening(document)
        self.documents[path] = document
        self._owe(path)

    def remove(self, path: str) -> None:
        self.documents.pop(path, None)
        self.change.note_closing(path)
        self.note_saved(path)

    def note_saved(self, path: str) -> None:
        self._typed_at.pop(path, None)
        if document := self.documents.get(path):
            self.change.stale.among({path: document.text})
        self._owe(path)

    def adopt(self, job: Job, result: Result) -> None:
        findings = result.placed
        self.showing.adopt(job, result, self._current().reviewer.snapshot)
        # The sweep may not have reached the closed files that cause findings in the open ones.
        causes = {path for it in findings if it.path in self.documents for path in paths_of(it)}
        for path in sorted(causes)[: limits.MAX_CAUSES_BEFORE_ANSWER]:
            self._check(path, keep_going)
        self._relist()
        self.change.outdate()
        if job.is_live_change:
            self.change.show_all()
        self._update()
        self._tell(everywhere=True)

    def relearn(self) -> None:
        """What the user has taught may have changed, in this process or another."""
        before, now = self._personal, personal_learning(self.root, afresh=True)
        self._personal = now
        if now.problem:
            self._explain(now.problem, now.problem)
        if now != before and self._engine:
            self.showing.relearn(before, now, self._engine.reviewer.settings)
            self._moved, self._settled = True, False
            self.owed |= dict.fromkeys(self.documents)

    def present(self) -> tuple[Reviewer, list[Finding]]:
        """The Reviewer, and the findings that the user may name."""
        reviewer = self._current().reviewer
        return reviewer, [*self.showing.findings(reviewer.snapshot.buffers), *self.showing.unwanted]

    def mark_reviewed(self) -> Future[int]:
        self.tree.current.wait()
        if not self.tree.crawled:
            raise SergeantError(f"{self.root} is too large to be read, and is not a project.")
        buffers = self._current().reviewer.snapshot.buffers
        kept = {path: text for path, text in buffers.items() if self.documents[path].file}
        return self.change.saved.mark_reviewed(self.tree.listing.overlaid(kept))

    def rest(self) -> None:
        """Lets go of what the next keystroke will not need."""
        self.change.rest()
        if self._engine:
            self._engine.reviewer.sources.shed({*self.documents, *self._typing_needs}, 0)

    def close(self) -> None:
        self.tree.close()
        self.change.close()
        if self.warm_up:
            self.warm_up.cancel()
        for path in {*self.showing.withdrawn(), *self.owed}:
            self._audience.show(Sheet(Place(self.root, path), None, ()))

    def standing(self) -> tuple[list[Finding], bool]:
        """The findings that count, and whether their review is complete."""
        change = self.change
        if self._can_compare and not change.problem:
            complete = change.compared is not None and not change.compared.outcome.failures
            return change.introduced, complete and self._sound
        shown = self.showing.findings(
            self._engine.reviewer.snapshot.buffers if self._engine else ()
        )
        return shown, self._swept and self._sound and not (self._is_flawed or self.tree.crawled)

    @property
    def _is_flawed(self) -> bool:
        return bool(self._failed or (self._engine and self._engine.problem))

    @property
    def _can_compare(self) -> bool:
        is_listed = self.tree.crawled or not self._swept
        return is_listed and not self._is_flawed and not self._too_large

    def answer(self, checkpoint: Checkpoint) -> None:
        """Reviews the file that has waited longest, and whatever causes the findings it shows."""
        path = next(iter(self.owed))
        sources = self._current().reviewer.sources
        kept = sources.kept
        self._check(path, checkpoint)
        if path in self._typed_at:
            self._typing_needs |= sources.kept - kept
        self._check_causes(path, checkpoint)
        self._update()
        # A file that was just opened has causes that were not known until now.
        if self._check_causes(path, checkpoint):
            self._update()
        del self.owed[path]
        self._tell(owed=[path])
        if self.tree.crawled and path in self.documents:
            self.change.note_text(self.documents[path])

    def due(self) -> float | None:
        """When `catch_up` next has work, by the monotonic clock."""
        typed = self._typed_at.values()
        if self._moved or self._unchecked():
            # A file that the editor is about to open comes before the rest of the project.
            return 0 if self._engine else self._begins
        if not self._settled and not self._is_waiting:
            return max(typed, default=0) + _PAUSE_SECONDS
        doubt_ends = min(typed) + _HALF_TYPED_SECONDS if typed and self.showing.held else None
        return min(
            (it for it in (doubt_ends, self._comparison_due()) if it is not None), default=None
        )

    def _comparison_due(self) -> float | None:
        if not self._engine or not self._settled or self._is_waiting or not self._can_compare:
            return None
        pause = self.change.pause(self._engine.listing)
        if pause is None:
            return None
        # Code that is half typed seems to have lost its functions, and their findings.
        pause = _HALF_TYPED_SECONDS if self._half_typed else pause
        return max(self._typed_at.values(), default=0) + pause

    def catch_up(self, checkpoint: Checkpoint) -> None:
        """One step towards the results of a cold review."""
        just_moved, was_swept = self._moved, self._swept
        reviewer = self._current().reviewer
        self._too_large = len(reviewer.snapshot.versions) > limits.MAX_SWEPT_FILES
        is_listed = self.tree.current.is_set() and self._current().listing is self.tree.listing
        if is_listed and self.tree.crawled and not self._too_large:
            for document in self.documents.values():
                self.change.note_text(document)
            self.change.saved.follow(self._current().listing)
        may_sweep = is_listed and not just_moved and not self.warm_up
        if unchecked := self._unchecked():
            self._check(min(unchecked), checkpoint)
            if len(unchecked) > 1:
                return
        elif may_sweep and not self._sweep(reviewer, checkpoint):
            return
        self._update()
        self._tell(everywhere=self._settled)
        if self._swept and not was_swept:
            reviewer.sources.shed(self.documents, 0)
            give_back(set_aside_too=True)
        elif (due := self._comparison_due()) is not None and due <= time.monotonic():
            self._compare(reviewer, checkpoint)

    def _compare(self, reviewer: Reviewer, checkpoint: Checkpoint) -> None:
        change = self.change
        if not change.advance(reviewer, checkpoint):
            return
        ages = None
        if compared := change.compared:
            introduced = change.worth_showing(change.introduced, reviewer.snapshot)
            ages = Ages(introduced, compared.pre_existing, compared.fixed, self.showing.live)
        self.showing.take_ages(ages)
        self._tell(everywhere=True)
        # A larger change would parse all its files again at every pause.
        if change.is_small:
            self.rest()
        give_back()

    def _sweep(self, reviewer: Reviewer, checkpoint: Checkpoint) -> bool:
        """Works on the closed files, and says whether that has come to an end."""
        if self._too_large:
            self.change.give_up(_TOO_LARGE)
        if self._too_large or not (pending := reviewer.pending - self._failed):
            self._settled = self._swept = True
            self._may_warm_up = False
            self.showing.recheck(reviewer)
        elif self._may_warm_up and len(pending) > limits.MAX_SWEPT_IN_PROCESS:
            self._may_warm_up = False
            self.warm_up = Run(
                partial(perform, Job(self.root)), lambda end: self._post(lambda: self._warmed(end))
            )
        else:
            for path in sorted(pending)[:_SWEEP_STEP_FILES]:
                self._check(path, checkpoint)
                # What typing has parsed is kept, as the next keystroke will want it again.
                if not self._swept or len(pending) > _BULK_FILES:
                    reviewer.sources.shed(self.documents, limits.MAX_PARSED_BYTES_BETWEEN_STEPS)
        return self._settled

    def remedies(self, marks: Sequence[Mark]) -> list[Remedy]:
        ruler = Ruler(self._current().reviewer.snapshot, self._counting)
        shown = self.showing.findings(self._current().reviewer.snapshot.buffers)
        showing = {it.id: it for it in shown if it.origin == "rule" and it.rule != WATCHMAN}
        remedies = []
        for mark in {mark.finding.id: mark for mark in marks}.values():
            finding = showing.get(mark.finding.id)
            if finding is None or finding.id in self.showing.held:
                continue
            for fix, is_fix in self._fixes_for(finding):
                elsewhere = "" if fix.path == mark.span.place.path else f" (in {fix.path})"
                place, document = Place(self.root, fix.path), self.documents.get(fix.path)
                remedies.append(
                    Remedy(fix.title + elsewhere, mark, is_fix, place, document, ruler.edits(fix))
                )
        return remedies

    def _fixes_for(self, finding: Finding) -> list[tuple[Fix, bool]]:
        if finding.id not in self._fixes:
            reviewer = self._current().reviewer
            fixes = [(fix, True) for fix in reviewer.fixes(finding)]
            for reason in _REASONS:
                if comment := reviewer.suppression(finding, reason):
                    title = f"Suppress {finding.rule}: {reason}"
                    fixes.append((Fix(title, comment.path, comment.edits), False))
            self._fixes[finding.id] = fixes
        return self._fixes[finding.id]

    def _owe(self, path: str) -> None:
        self.owed[path] = None
        self._moved, self._settled = True, False

    def _relist(self) -> None:
        self.tree.refresh([self.root])
        self._settled = False

    def _note_listing(self) -> None:
        if not self._engine or self._engine.listing is not self.tree.listing:
            self._swept &= not self._failed
            self._failed.clear()
            self._moved = self._may_warm_up = True
            self._settled = False

    def _warmed(self, ending: object) -> None:
        """If the other process failed, the sweep goes on in this one."""
        self.warm_up, self._may_warm_up, self._settled = None, False, False
        if isinstance(ending, Result):
            self._current().restart(self._buffers())
            self._checked.clear()

    def _buffers(self) -> dict[str, Text]:
        return {path: document.text for path, document in self.documents.items()}

    def _current(self) -> Engine:
        """The engine, on the latest listing and buffers."""
        if self._engine is None:
            # A vast tree must not delay the first answer: its files join in when they are listed.
            self.tree.current.wait(_LISTING_WAIT_SECONDS)
            self._engine = Engine(self.tree.listing, self._buffers(), self._audience.warn)
        elif self._moved:
            before = self._engine.reviewer.snapshot
            self._engine.move_to(self.tree.listing, self._buffers())
            self.showing.follow(before, self._engine.reviewer.snapshot)
            self.change.outdate()
            self._fixes.clear()
            self._checked.clear()
        self._moved = False
        return self._engine

    @property
    def _is_waiting(self) -> bool:
        return bool(self.warm_up) or not self.tree.current.is_set()

    def _unchecked(self) -> set[str]:
        """Open files, and the causes of what they show, come before the rest of the project."""
        return set(self.documents).union(*self.showing.causes.values()) - self._checked

    def _check(self, path: str, checkpoint: Checkpoint) -> None:
        try:
            self._current().reviewer.review_file(path, checkpoint)
            self._failed.discard(path)
        except Exception as error:
            self._failed.add(path)
            self._audience.crashed(error)
        self._checked.add(path)

    def _check_causes(self, path: str, checkpoint: Checkpoint) -> bool:
        causes = sorted(self.showing.causes.get(path, ()))[: limits.MAX_CAUSES_BEFORE_ANSWER]
        unchecked = [cause for cause in causes if cause not in self._checked]
        for cause in unchecked:
            self._check(cause, checkpoint)
        return bool(unchecked)

    def _update(self) -> None:
        reviewer = self._current().reviewer
        buffers = reviewer.snapshot.buffers
        recently = time.monotonic() - _HALF_TYPED_SECONDS
        self._typed_at = {path: at for path, at in self._typed_at.items() if at > recently}

        self._half_typed = any(map(reviewer.unparsed, self._typed_at.keys() & buffers.keys()))

        def in_doubt(finding: Finding) -> bool:
            paths = paths_of(finding)
            typed = paths & self._typed_at.keys() & buffers.keys()
            half_typed = (span for path in typed for span in reviewer.unparsed(path))
            return not paths <= self._checked or touches(finding, half_typed)

        reviewed = frozenset(self.documents.keys() & buffers.keys())
        unread = self.documents.keys() - reviewed
        failures = self.showing.update(reviewer, reviewed, in_doubt)
        failures += [gap for gap in reviewer.snapshot.failures if gap.path in unread]
        self._sound = not failures
        for gap in failures:
            self._explain(gap.reason, f"{gap.path} was not fully reviewed: {gap.reason}")

    def _explain(self, cause: str, message: str) -> None:
        if cause not in self._explained:
            self._explained.add(cause)
            self._audience.warn(message)

    def _tell(self, owed: Collection[str] = (), everywhere: bool = False) -> None:
        snapshot = self._current().reviewer.snapshot
        for sheet in self.showing.sheets(
            snapshot, self.documents, owed=owed, unready=self.owed, everywhere=everywhere
        ):
            self._audience.show(sheet)
