"""The live review of one workspace root: what to review next, and when to tell the editor."""

import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Protocol

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint, SergeantError, keep_going
from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.jobs import ChangeScope, Job, Result, perform
from sergeant_lsp.missions.runner import Run
from sergeant_lsp.operations.ages import Ages
from sergeant_lsp.operations.carrying import paths_of
from sergeant_lsp.operations.checks import HALF_TYPED_SECONDS, Checks
from sergeant_lsp.operations.documents import Document, Place
from sergeant_lsp.operations.engine import Engine
from sergeant_lsp.operations.garbage import give_back
from sergeant_lsp.operations.live_change import LiveChange
from sergeant_lsp.operations.marks import Counting, Mark, Remedy, Sheet
from sergeant_lsp.operations.remedies import Remedies
from sergeant_lsp.operations.showing import Showing
from sergeant_lsp.operations.tree import SavedTree
from sergeant_lsp.review.learning.learned import NOBODY, personal_learning
from sergeant_lsp.review.reviewer import Reviewer

# These decide when things show. None changes what a settled review finds.
_LISTING_WAIT_SECONDS = 0.3
_FIRST_OPENING_SECONDS = 0.3
_PAUSE_SECONDS = 0.05

_SWEEP_STEP_FILES = 8
_BULK_FILES = 50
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
        self._audience, self._post = audience, post
        self._checks, self._remedies = Checks(audience.crashed), Remedies(counting)
        self._engine: Engine | None = None
        self._begins = time.monotonic() + _FIRST_OPENING_SECONDS
        self._moved = True
        self._settled = False
        self._swept = False
        self._may_warm_up = True
        self._sound = True
        self._too_large = False
        self._explained: set[str] = set()
        self._typing_needs: set[str] = set()
        """The files that answers to typing had to parse."""
        self._personal = NOBODY
        self.relearn()

    def put(self, document: Document) -> None:
        path = document.place.path
        if path in self.documents:
            self._checks.typed_at[path] = time.monotonic()
        else:
            self.change.note_opening(document)
        self.documents[path] = document
        self._owe(path)

    def remove(self, path: str) -> None:
        self.documents.pop(path, None)
        self.change.note_closing(path)
        self.note_saved(path)

    def note_saved(self, path: str) -> None:
        self._checks.typed_at.pop(path, None)
        self.showing.followed.note_saved(path)
        if document := self.documents.get(path):
            self.change.stale.among({path: document.text})
        self._owe(path)

    def adopt(self, job: Job, result: Result) -> None:
        findings, source = result.placed, result.report.source
        if job.id is None and source and source == self.change.source:
            job = replace(job, scope=ChangeScope())  # It ran elsewhere, on the same change.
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

    def wants_model(self, path: str, basis: object) -> bool:
        """Whether the model may have something new to say of a saved file."""
        is_reviewed = path in self._current().reviewer.snapshot.versions
        is_known = self.showing.followed.bases.get(path) == basis
        return is_reviewed and self.tree.crawled and not (is_known or self._too_large)

    def adopt_saved(self, path: str, job: Job, result: Result, basis: object) -> None:
        self.showing.adopt_saved(path, job, result, basis, self._current().reviewer.snapshot)
        if result.placed:
            self.change.outdate()  # The change may have been committed meanwhile.
        self._tell(everywhere=True)

    def forget_saved(self) -> None:
        self.showing.followed.forget_saved()
        if self._engine:
            self._tell(everywhere=True)

    def remedies(self, marks: Sequence[Mark]) -> list[Remedy]:
        reviewer, held = self._current().reviewer, self.showing.held
        findings = self.showing.findings(reviewer.snapshot.buffers)
        shown = {finding.id: finding for finding in findings if finding.id not in held}
        return list(self._remedies.for_marks(marks, shown, reviewer, self.documents))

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

    def idle(self) -> None:
        self.rest()
        if self._engine:
            self._engine.reviewer.pack_away(self._checks.in_use)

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
            return [
                *change.introduced,
                *self.showing.introduced_by_model(),
            ], complete and self._sound
        shown = self.showing.findings(
            self._engine.reviewer.snapshot.buffers if self._engine else ()
        )
        return shown, self._swept and self._sound and not (self._is_flawed or self.tree.crawled)

    @property
    def _is_flawed(self) -> bool:
        return bool(self._checks.failed or (self._engine and self._engine.problem))

    @property
    def _can_compare(self) -> bool:
        is_listed = self.tree.crawled or not self._swept
        return is_listed and not self._is_flawed and not self._too_large

    def answer(self, checkpoint: Checkpoint) -> None:
        """Reviews the file that has waited longest, and whatever causes the findings it shows."""
        path = next(iter(self.owed))
        reviewer = self._current().reviewer
        sources, kept = reviewer.sources, reviewer.sources.kept
        is_exact = self._checks.check_or_sketch(reviewer, path, checkpoint)
        if path in self._checks.typed_at:
            self._typing_needs |= sources.kept - kept
        if is_exact:
            self._check_causes(path, checkpoint)
        self._update()
        # A file that was just opened has causes that were not known until now.
        if is_exact and self._check_causes(path, checkpoint):
            self._update()
        del self.owed[path]
        self._tell(owed=[path])
        if self.tree.crawled and path in self.documents:
            self.change.note_text(self.documents[path])

    def due(self) -> float | None:
        """When `catch_up` next has work, by the monotonic clock."""
        typed = self._checks.typed_at.values()
        if self._moved or self._unchecked():
            # A file that the editor is about to open comes before the rest of the project.
            return 0 if self._engine else self._begins
        if not self._settled and not self._is_waiting:
            return self._checks.last_typed + _PAUSE_SECONDS
        doubt_ends = min(typed) + HALF_TYPED_SECONDS if typed and self.showing.held else None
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
        pause = HALF_TYPED_SECONDS if self._checks.is_half_typed else pause
        return self._checks.last_typed + pause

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
            self.showing.followed.take_change(cache(partial(change.added_lines, reviewer.snapshot)))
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
        if self._too_large or not (pending := reviewer.pending - self._checks.failed):
            self.showing.recheck(reviewer, checkpoint)
            self._settled = self._swept = True
            self._may_warm_up = False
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

    def _owe(self, path: str) -> None:
        self.owed[path] = None
        self._moved, self._settled = True, False

    def _relist(self) -> None:
        self.tree.refresh([self.root])
        self._settled = False

    def _note_listing(self) -> None:
        if (misread := self.tree.take_misread()) and self._engine:
            self._engine.forget(misread)
            self.change.forget()
        if misread or not self._engine or self._engine.listing is not self.tree.listing:
            self._swept &= not self._checks.failed
            self._checks.failed.clear()
            self._moved = self._may_warm_up = True
            self._settled = False

    def _warmed(self, ending: object) -> None:
        """If the other process failed, the sweep goes on in this one."""
        self.warm_up, self._may_warm_up, self._settled = None, False, False
        if isinstance(ending, Result):
            self._current().restart(self._buffers())
            self._checks.done.clear()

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
            self._remedies.outdate()
            self._checks.done.clear()
        self._moved = False
        return self._engine

    @property
    def _is_waiting(self) -> bool:
        return bool(self.warm_up) or not self.tree.current.is_set()

    def _unchecked(self) -> set[str]:
        """Open files, and the causes of what they show, come before the rest of the project."""
        return set(self.documents).union(*self.showing.causes.values()) - self._checks.done

    def _check(self, path: str, checkpoint: Checkpoint) -> None:
        self._checks.check(self._current().reviewer, path, checkpoint)

    def _check_causes(self, path: str, checkpoint: Checkpoint) -> bool:
        causes = sorted(self.showing.causes.get(path, ()))[: limits.MAX_CAUSES_BEFORE_ANSWER]
        unchecked = [cause for cause in causes if cause not in self._checks.done]
        for cause in unchecked:
            self._check(cause, checkpoint)
        return bool(unchecked)

    def _update(self) -> None:
        reviewer = self._current().reviewer
        reviewed = frozenset(self.documents.keys() & reviewer.snapshot.buffers.keys())
        unread = self.documents.keys() - reviewed
        failures = self.showing.update(reviewer, reviewed, self._checks.doubts(reviewer))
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
