"""The incremental engine for one project. Every front end reviews through it."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from time import perf_counter

from sergeant_lsp.analysis.memo import Answer, Table
from sergeant_lsp.analysis.program import PASSED_OVER, WORD, Program
from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint, EarlierCrash, keep_going
from sergeant_lsp.core.findings import Finding, Fix, Location, Officer
from sergeant_lsp.core.recursion import allow_deep_recursion
from sergeant_lsp.core.settings import SETTINGS_FILES
from sergeant_lsp.review import cache, fixes
from sergeant_lsp.review.cache import Knowledge
from sergeant_lsp.review.file_review import FileReview, review_file
from sergeant_lsp.review.inspection import Crash, inspect
from sergeant_lsp.review.learning.hiding import hide_accepted, hide_learned
from sergeant_lsp.review.learning.learned import learned_for
from sergeant_lsp.review.outcome import Outcome, collect, is_within
from sergeant_lsp.review.roster import Roster, width_of
from sergeant_lsp.review.sources import UNREAD, Sources, words_of
from sergeant_lsp.review.suppressions import suppressing
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.rules.facts import fact_answers
from sergeant_lsp.workspace.settings import ProjectSettings
from sergeant_lsp.workspace.snapshot import Snapshot


class Reviewer:
    """Not thread-safe. Once nothing is pending, its outcome equals a cold review's."""

    def __init__(
        self,
        snapshot: Snapshot,
        *,
        asked: Collection[Officer] | None = None,
        cached: bool = True,
        knowledge: Knowledge | None = None,
        kept_bytes: int = limits.MAX_PARSED_BYTES_LIVE,
    ) -> None:
        allow_deep_recursion()
        self._kept_bytes, self.asked = kept_bytes, asked
        settings = ProjectSettings(snapshot, RULES)
        saved = cache.load(snapshot.root, width_of(asked)) if cached and not knowledge else None
        self._start(snapshot, settings, knowledge or saved)

    def _start(
        self, snapshot: Snapshot, settings: ProjectSettings, known: Knowledge | None
    ) -> None:
        self.roster = roster = Roster(self.asked, settings.each())
        self.standard = settings.digest + roster.width
        """Reviewers with the same standard give the same answers."""
        if known is None or known.settings != self.standard:
            known = Knowledge(self.standard)
        self._known = known
        self._unread: dict[str, list[bytes]] = {}
        self.settings = settings
        self.sources = sources = Sources(snapshot, settings, self._kept_bytes)
        answers: dict[str, Answer] = {
            "review": lambda path, _: (review_file(self.program, sources, roster, path), None)
        }
        answers |= fact_answers(lambda: self.program)
        self.program: Program = Program(
            sources, partial(inspect, roster), answers, known.stamps, self._load
        )
        self._reviewed: set[str] = set()
        self._unsent: list[str] = []
        self._told: dict[str, float] = {}
        self._inherited = set(known.tables)
        self._layered: set[str] = set()
        """The paths whose new answers lie over old ones, and are to be packed as one."""
        self.has_learned = False
        """Whether it knows anything that the cache it started from does not."""
        # Unlike a crash, a failure to read says nothing of the file, and may well not recur.
        unread = {
            path
            for path, review in known.reviews.items()
            if review.crashes and review.crashes[0].reason.startswith(UNREAD)
        }
        known.versions |= dict.fromkeys(unread & known.versions.keys(), "")
        self._advance(snapshot, self._differences(snapshot))

    def _load(self, path: str) -> Table:
        """All of a path's answers, or those that have come since it was last loaded."""
        layers = self._unread.pop(path, None) or self._known.tables.get(path, [])
        return cache.decode_table(layers)

    @property
    def snapshot(self) -> Snapshot:
        return self.sources.snapshot

    def _differences(self, snapshot: Snapshot) -> set[str]:
        before, after = self._known.versions, snapshot.versions
        changed = {path for path, version in after.items() if before.get(path) != version}
        added = sum(path not in before for path in changed)
        return (
            changed if len(before) + added == len(after) else changed | before.keys() - after.keys()
        )

    def move_to(self, snapshot: Snapshot) -> None:
        """Raises SergeantError for bad settings, and then stays where it was."""
        changed = self._differences(snapshot)
        if snapshot.unlisted_settings or any(path.endswith(SETTINGS_FILES) for path in changed):
            settings = ProjectSettings(snapshot, RULES)
            if settings.digest != self.settings.digest:
                self._start(snapshot, settings, None)
                return
        self._advance(snapshot, changed)

    def _advance(self, snapshot: Snapshot, changed: set[str]) -> None:
        known, memo, versions = self._known, self.program.memo, snapshot.versions
        listed = [path for path in changed if (path in versions) != (path in known.versions)]
        words = {WORD + word for path in listed for word in words_of(path)}
        self.sources.move_to(snapshot, not listed)
        # Opening a file in an editor gives it another version, and no other content.
        for path in (changed & snapshot.buffers.keys() & known.reviews.keys()) - known.pending:
            if known.reviews[path].digest == versions[path]:
                known.versions[path] = versions[path]
                changed.remove(path)
        if known.passed_over != snapshot.skipped:
            known.passed_over = snapshot.skipped
            words.add(WORD + PASSED_OVER)
        elif not changed:
            return
        memo.advance(changed | words)
        self._reviewed, self._unsent, self.has_learned = set(), [], True
        known.touched |= words
        for path in changed:
            if path in versions:
                known.versions[path] = versions[path]
                known.pending.add(path)
                continue
            for kept in (
                known.versions,
                known.reviews,
                known.consulted,
                known.tables,
                memo.tables,
                memo.fresh,
                self._unread,
            ):
                kept.pop(path, None)
            known.pending.discard(path)
            known.touched.add(path)

    @property
    def pending(self) -> set[str]:
        """The files whose findings may be out of date. Reviewing one may bring up its callers."""
        known, memo = self._known, self.program.memo
        while touched := known.touched:
            known.touched, self.has_learned = set(), True
            users = {p for p, others in known.consulted.items() if not touched.isdisjoint(others)}
            suspects = (users | touched & known.versions.keys()) - known.pending - self._reviewed
            affected = {path for path in sorted(suspects) if memo.is_affected(path, touched)}
            # A package has answers but no findings, so it only hands the change on.
            packages = affected - known.versions.keys()
            known.touched |= packages
            self._reviewed |= packages
            known.pending |= affected - packages
            self._take_notes()
        return known.pending

    def review_file(self, path: str, checkpoint: Checkpoint = keep_going) -> None:
        """Brings the findings that a file causes up to date. Cancelling loses nothing."""
        known, program = self._known, self.program
        if path in self._reviewed or path not in known.versions:
            return
        checkpoint()
        program.checkpoint = checkpoint
        try:
            known.reviews[path] = program.ask(("review", path, ""))
        except EarlierCrash as crash:
            known.reviews[path] = FileReview(crashes=[Crash(None, f"the review failed: {crash}")])
        finally:
            program.checkpoint = keep_going
            self._take_notes()
        program.memo.tidy(path)
        self._reviewed.add(path)
        self._unsent.append(path)
        known.pending.discard(path)
        known.touched.add(path)
        self.has_learned = True

    def survey_file(self, path: str) -> None:
        for rule, survey in self.roster.surveys:
            started = perf_counter()
            with suppress(Exception):  # The review will meet it too, and report it.
                survey(self.program, path)
            self.roster.seconds[rule] += perf_counter() - started
        self._take_notes()

    def sketch_file(self, path: str, checkpoint: Checkpoint) -> None:
        """Gives a file provisional findings, and leaves it pending."""
        from sergeant_lsp.review.sketch import sketch

        with suppress(Exception):  # The full review will meet it too, and report it.
            self._known.reviews[path] = sketch(self.sources, self.roster, path, checkpoint)
        self._known.pending.add(path)

    def _take_notes(self) -> None:
        consulted = self._known.consulted
        altered, asked = self.program.memo.take_notes()
        self._known.touched |= altered
        for path, others in asked.items():
            if path in self._known.versions or path.endswith("/"):
                consulted.setdefault(path, set()).update(others)

    @property
    def reviews(self) -> dict[str, FileReview]:
        return self._known.reviews

    def candidates(self) -> list[Finding]:
        """All that the rules found, before merging and filtering."""
        return [each.finding for review in self.reviews.values() for each in review.candidates]

    def outcome(
        self,
        paths: Collection[str] | None = None,
        officers: Collection[Officer] | None = None,
        among: Iterable[str] | None = None,
        personal: bool = True,
    ) -> Outcome:
        """The findings that sit in `paths` or have a call there, as caused by the files `among`."""
        reviews = self.reviews if among is None else {path: self.reviews[path] for path in among}
        learned = learned_for(self.snapshot, personal)
        outcome = collect(reviews, self.settings, paths, officers, learned.personal)
        hide_accepted(outcome, self)
        hide_learned(outcome, self, learned, reviews)
        for gaps, listed in (
            (outcome.skipped, self.snapshot.skipped),
            (outcome.failures, self.snapshot.failures),
        ):
            gaps += [gap for gap in listed if is_within(gap.path.rstrip("/"), paths)]
            gaps.sort()
        return outcome

    def unparsed(self, path: str) -> list[Location]:
        """The spans with syntax errors, each widened to the function around it."""
        source = self.sources.source(path)
        if source is None or source.outline is None:
            return []
        module, found = source.outline.module, []
        for start, end in module.unparsed:
            for unit in module.units.values():
                if unit.start <= start <= unit.end:
                    start, end = unit.start, max(end, unit.end)
            found.append(source.text.locate(path, start, end))
        return found

    def fixes(self, finding: Finding) -> list[Fix]:
        """Only fixes that were tried in memory: the result parses, and the finding is gone."""
        return fixes.verified(self, finding)

    def suppression(self, finding: Finding, reason: str) -> Fix | None:
        source = self.sources.source(finding.path)
        return suppressing(source, finding, reason) if source else None

    def knowledge(self) -> Knowledge:
        """All that it knows, to save or to hand to another process."""
        known, memo = self._known, self.program.memo
        self._take_notes()
        for path in (memo.fresh.keys() & memo.tables.keys()) | self._layered:
            known.tables[path] = [cache.encode_table(memo.table(path))]
        memo.fresh.clear()
        self._unsent, self._layered, self._told = [], set(), dict(self.roster.seconds)
        return known

    def pack_away(self, keep: Collection[str]) -> None:
        """In a large project, keeps other files' answers only encoded, at a tenth of the size."""
        memo = self.program.memo
        if sum(map(len, memo.tables.values())) > limits.MAX_ANSWERS_AT_REST:
            self.knowledge()
            unused = memo.tables.keys() - keep
            memo.unload(unused)
            self._unread = {path: it for path, it in self._unread.items() if path not in unused}

    def news(self) -> Knowledge:
        """What it has worked out since it last told, for a Reviewer at the same revision."""
        known, fresh = self._known, self.program.memo.fresh
        paths = [*fresh, *self._unsent]
        news = Knowledge(
            known.settings,
            reviews={path: known.reviews[path] for path in self._unsent},
            touched=known.touched.intersection(paths),
            consulted={path: known.consulted[path] for path in fresh if path in known.consulted},
            tables={path: [cache.encode_table(table)] for path, table in fresh.items()},
            seconds={
                it: spent - self._told.get(it, 0) for it, spent in self.roster.seconds.items()
            },
        )
        self._told = dict(self.roster.seconds)
        self._add_layers(news)
        fresh.clear()
        self._unsent = []
        return news

    def absorb(self, news: Knowledge) -> None:
        known, memo = self._known, self.program.memo
        known.reviews |= news.reviews
        known.pending.difference_update(news.reviews)
        known.touched |= news.touched
        self._reviewed.update(news.reviews)
        for rule, seconds in news.seconds.items():
            self.roster.seconds[rule] += seconds
            self._told[rule] = self._told.get(rule, 0) + seconds
        for path, consulted in news.consulted.items():
            known.consulted.setdefault(path, set()).update(consulted)
        self._add_layers(news)
        for path in news.tables.keys() & memo.tables.keys():
            memo.outgrown.add(path)
            self._unread.setdefault(path, []).extend(news.tables[path])

    def _add_layers(self, news: Knowledge) -> None:
        for path, layers in news.tables.items():
            self._known.tables.setdefault(path, []).extend(layers)
            if path in self._inherited:
                self._layered.add(path)
