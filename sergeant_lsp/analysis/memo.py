"""Remembered answers that are worked out again only when something that they used has changed.

A question is a kind, a path and a name. Each answer records the questions that it asked. After a
change it still stands if each of those has the same answer, so work stops where a summary is
unchanged. Questions that ask each other are solved together, in a way that does not depend on
which of them was asked first.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import EarlierCrash, describe

Question = tuple[str, str, str]
Table = dict[Question, "Record"]
Answer = Callable[[str, str], tuple[Any, Any]]
"""From a path and a name to a value, and to any output that its askers do not depend on."""

_LARGE_CYCLE = 4
_KEPT_ATTEMPTS = limits.MAX_CYCLE_ROUNDS + 3
_CYCLE = "cycle"
_BUCKETS = 509
_SHALLOW = 100
_FRAMES_FOR_A_QUESTION = 40


class Record(Struct, gc=False):
    value: Any
    output: Any
    needs: tuple[Question, ...]
    changed: int
    """The revision at which the value last differed."""
    altered: int
    """The revision at which the value or the output did."""
    computed: int
    verified: int = -1
    reach: int = 0
    """A bit for each input that it rests on, by hash, to pass over edits elsewhere at once."""


class Failure(Struct, array_like=True, tag=5):
    """The value of a question whose answering crashed. It is raised in each asker."""

    reason: str


class _Open(Struct, eq=False):
    """A question that is being answered, or that waits for the rest of its cycle."""

    question: Question
    index: int
    low: int
    needs: dict[Question, None] = {}
    value: Any = None
    output: Any = None
    shown: Any = None
    verifying: bool = False


class _Attempt(Struct):
    """What a member of a cycle came to, from the answers that it was shown."""

    seen: dict[Question, Any]
    value: Any
    output: Any


class _Unverifiable(BaseException):
    """A question came up again while its old answer was being verified."""

    def __init__(self, entry: _Open) -> None:
        self.entry = entry


def _bit(path: str) -> int:
    return 1 << hash(path) % _BUCKETS


class Memo:
    def __init__(
        self,
        answers: dict[str, Answer],
        inputs: frozenset[str],
        readers: frozenset[str],
        stamps: dict[str, int],
        load: Callable[[str], Table] = lambda path: {},
    ) -> None:
        """`inputs` and `readers` are the kinds that read the world, and others' outputs."""
        self.readers = readers
        self.answers: dict[str, Answer] = {**answers, _CYCLE: self._cycle}
        self.inputs = inputs
        self.stamps = stamps
        """The revision at which the inputs at each path last changed."""
        self.revision = max(stamps.values(), default=0)
        self.tables: dict[str, Table] = {}
        self.fresh: dict[str, Table] = defaultdict(dict)
        """The records that were computed since this was last emptied."""
        self.outgrown: set[str] = set()
        """The paths for which there is now more to load than their tables hold."""
        self._load = load
        self._altered: set[str] = set()
        self._consulted: dict[str, set[str]] = defaultdict(set)
        self._current: dict[Question, Record] = {}
        self._edits: dict[int, int] = {}
        self._edited_since: dict[int, int] = {}
        self._stale: set[Question] = set()
        self._stack: list[_Open] = []
        self._open: dict[Question, _Open] = {}
        self._asker = _Open(("", "", ""), -1, 0)
        self._attempts: dict[Question, list[_Attempt]] = {}
        """So that solving a large cycle again runs only the members that see something new."""

    def _cycle(self, path: str, name: str) -> tuple[int, None]:
        """Asked again only when something that the cycle used has changed, so it always differs."""
        return self.revision, None

    def advance(self, paths: Iterable[str]) -> None:
        """Starts a revision in which the inputs at these paths may differ."""
        self.revision += 1
        for path in paths:
            self.stamps[path] = self._edits[_bit(path)] = self.revision
        self._current, self._edited_since, self._stale = {}, {}, set()
        self._asker.needs.clear()

    def table(self, path: str) -> Table:
        table = self.tables.get(path)
        if table is None:
            table = self.tables[path] = self._load(path)
        elif self.outgrown and path in self.outgrown:
            self.outgrown.remove(path)
            for question, record in self._load(path).items():
                if question not in table or table[question].computed < record.computed:
                    table[question] = record
        return table

    def ask(self, question: Question) -> Any:
        self._asker.needs[question] = None
        record = self._current.get(question) or self._refresh(question)
        if record is not None:
            if type(record.value) is Failure:
                raise EarlierCrash(record.value.reason)
            return record.value
        entry = self._open[question]
        self._asker.low = min(self._asker.low, entry.index, entry.low)
        return None if type(entry.shown) is Failure else entry.shown

    def record(self, question: Question) -> Record:
        """The current record of a question that nothing can ask in a cycle with the caller."""
        self._asker.needs[question] = None
        record = self._current.get(question) or self._refresh(question)
        assert record is not None, question
        return record

    def is_affected(self, path: str, by: Container[str]) -> bool:
        """Whether any answer for a path used one, for those paths, that has changed since."""
        table = self.table(path)
        for (kind, _, _), record in list(table.items()):
            for need in record.needs:
                if need[1] in by:
                    is_own = need[1] == path and need[0] not in self.inputs
                    now = table.get(need) if is_own else self.record(need)
                    reads_output = kind in self.readers
                    if not now or (now.altered if reads_output else now.changed) > record.computed:
                        return True
        return False

    def take_notes(self) -> tuple[set[str], dict[str, set[str]]]:
        """Since the last call: the paths whose answers changed, and those that each asked about."""
        notes = self._altered, self._consulted
        self._altered, self._consulted = set(), defaultdict(set)
        return notes

    def paths_in_use(self) -> set[str]:
        """Those whose answers this revision has asked for so far."""
        return {question[1] for question in self._current}

    def unload(self, paths: Iterable[str]) -> None:
        """Their answers must be ready to load again."""
        for path in paths:
            del self.tables[path]
            self.outgrown.discard(path)
        self._current = {}
        self._asker.needs.clear()

    def tidy(self, path: str) -> None:
        """Forgets a path's unused answers once they pile up, as half-typed names make them do."""
        if not self._edits or self.revision == 1:
            return
        table = self.table(path)
        unused = [question for question in table if question not in self._current]
        if len(unused) > max(len(table) // 2, limits.MAX_UNUSED_ANSWERS):
            for question in unused:
                is_cyclic = [question[0], *(need[0] for need in table[question].needs[:1])]
                if _CYCLE not in is_cyclic:
                    del table[question]
                    self.fresh[path].pop(question, None)

    def _refresh(self, question: Question) -> Record | None:
        """None while the question is open."""
        if question in self._open:
            if self._open[question].verifying:
                raise _Unverifiable(self._open[question])
            return None
        kind, path, name = question
        if kind in self.inputs:
            value, stamp = self.answers[kind](path, name)[0], self.stamps.get(path, 0)
            self._current[question] = Record(
                value, None, (), stamp, stamp, stamp, stamp, _bit(path)
            )
            return self._current[question]
        old = self.table(path).get(question)
        if old is not None:
            if old.verified < 0 and old.computed == self.revision:
                # Another process worked it out just now, from inputs that are not known here.
                old.verified, old.reach = self.revision, -1
            if old.verified >= 0 and not old.reach & self._edited(old.verified):
                old.verified = self.revision
                self._current[question] = old
                return old
        depth = len(self._stack)
        entry = self._open[question] = _Open(question, depth, depth + 1)
        self._stack.append(entry)
        # A long chain of calls must not use up the frames that one function's nesting needs.
        room = _FRAMES_FOR_A_QUESTION if _SHALLOW < depth < limits.MAX_CALL_DEPTH else 0
        if room:
            sys.setrecursionlimit(sys.getrecursionlimit() + room)
        try:
            if old is not None and self._still_holds(entry, old):
                self._drop(entry.index)
                self._current[question] = old
                return old
            self._run(entry)
            if entry.low == entry.index:
                self._solve(entry)
        except BaseException:
            self._drop(entry.index)
            raise
        finally:
            if room:
                sys.setrecursionlimit(sys.getrecursionlimit() - room)
        if entry.low > entry.index and self._stack[-1] is entry:
            del self._open[question], self._stack[-1]
            return self._keep(question, entry.value, entry.output, tuple(entry.needs))
        if entry.low < entry.index:
            return None
        self._close(entry)
        return self._current[question]

    def _edited(self, since: int) -> int:
        bits = self._edited_since.get(since)
        if bits is None:
            bits = sum(bit for bit, revision in self._edits.items() if revision > since)
            self._edited_since[since] = bits
        return bits

    def _still_holds(self, entry: _Open, old: Record) -> bool:
        if entry.question in self._stale:
            return False
        entry.verifying = True
        reach, current, computed = 0, self._current, old.computed
        reads_output = entry.question[0] in self.readers
        try:
            for need in old.needs:
                record = current.get(need) or self._refresh(need)
                if (
                    record is None
                    or (record.altered if reads_output else record.changed) > computed
                ):
                    break
                reach |= record.reach
            else:
                old.reach, old.verified = reach, self.revision
                return True
        except _Unverifiable as signal:
            if signal.entry is not entry:
                raise
        # The new answer may not ask what the old one did, so what stayed open is no part of it.
        self._drop(entry.index + 1)
        self._stale.add(entry.question)
        entry.verifying = False
        return False

    def _run(self, entry: _Open) -> None:
        asker, self._asker = self._asker, entry
        kind, path, name = question = entry.question
        earlier = entry.needs
        if earlier:
            entry.needs = {}
        try:
            if question not in self._attempts or not self._repeat(entry):
                entry.value, entry.output = self.answers[kind](path, name)
                if entry.low <= entry.index:
                    self._note_attempt(entry)
        except Exception as crash:
            entry.value, entry.output = Failure(describe(crash)), None
        finally:
            self._asker = asker
            if earlier:
                entry.needs = earlier | entry.needs

    def _note_attempt(self, entry: _Open) -> None:
        seen = {
            need: self._current[need].value if need in self._current else self._open[need].shown
            for need in entry.needs
        }
        if Failure not in map(type, seen.values()):
            attempts = self._attempts.setdefault(entry.question, [])
            attempts.insert(0, _Attempt(seen, entry.value, entry.output))
            del attempts[_KEPT_ATTEMPTS:]

    def _repeat(self, entry: _Open) -> bool:
        """Up to its first difference, an attempt asks just what a new run would."""
        attempts, ask = self._attempts[entry.question], self.ask
        for index, attempt in enumerate(attempts):
            with suppress(EarlierCrash):
                if all((now := ask(it)) is old or now == old for it, old in attempt.seen.items()):
                    entry.value, entry.output = attempt.value, attempt.output
                    attempts.insert(0, attempts.pop(index))
                    return True
        return False

    def _solve(self, head: _Open) -> None:
        """Each round shows every member the answers of the round before, and the first, none."""
        while True:
            members = self._stack[head.index :]
            for _ in range(limits.MAX_CYCLE_ROUNDS):
                moved = {m.question for m in members if m.shown != m.value}
                for member in members:
                    member.shown = member.value
                for member in members:
                    if not moved.isdisjoint(member.needs):
                        self._run(member)
            grown = self._stack[head.index :]
            head.low = min(member.low for member in grown)
            if len(grown) == len(members) and head.low == head.index:
                return
            for member in grown:
                member.shown = None
            for member in grown:
                self._run(member)
            if head.low < head.index:
                return

    def _close(self, head: _Open) -> None:
        members = self._stack[head.index :]
        self._drop(head.index)
        # One record stands for the cycle, so that what is stored has none.
        needs = {need: None for member in members for need in member.needs}
        for member in members:
            needs.pop(member.question, None)
        kind, path, name = min(member.question for member in members)
        cycle = (_CYCLE, path, f"{kind} {name}")
        self._keep(cycle, self.revision, None, tuple(needs))
        for member in members:
            self._keep(member.question, member.value, member.output, (cycle,))
            if len(members) < _LARGE_CYCLE:
                self._attempts.pop(member.question, None)

    def _keep(
        self, question: Question, value: Any, output: Any, needs: tuple[Question, ...]
    ) -> Record:
        path, current, now = question[1], self._current, self.revision
        reach = 0
        for need in needs:
            try:
                reach |= current[need].reach
            except KeyError:  # The stack ran out before its answer, or its failure, was kept.
                reach = -1
            if need[1] != path:
                self._consulted[path].add(need[1])
        table = self.table(path)
        old = table.get(question)
        record = table[question] = current[question] = Record(
            value, output, needs, now, now, now, now, reach
        )
        if old is not None and old.value == value:
            record.changed = old.changed
            record.altered = old.altered if old.output == output else now
        if record.altered == now:
            self._altered.add(path)
        self.fresh[path][question] = record
        return record

    def _drop(self, index: int) -> None:
        while len(self._stack) > index:
            del self._open[self._stack.pop().question]
