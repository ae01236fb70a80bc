import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.comparing import ChangeHit, Comparison, Side
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.shapes import Shape, spelling_of
from sergeant_lsp.rules.tests.declared import Test, assertions_in, presence_checks, tests_in
from sergeant_lsp.rules.vanished import DECISION, WORD, vanished_words, words_in

_MAY_SKIP = re.compile(r"(?i)skip|xfail|expectedFailure|disabled|ignore|return|pending")
_NO_SUBSTITUTE = re.compile(r"(?i)print|log|debug|assert|expect|to[A-Z]|true|ok$")
_HOOK = re.compile(r"(?i)set_?up|tear_?down|runTest|Benchmark|Example")
_ADVICE = "The code under test is still there, so mend the code or the expectation."


def _check(change: Comparison) -> Iterator[ChangeHit]:
    files = [file for file in change.code if is_test(file.old_path or file.path)]
    suspects = [
        file
        for file in files
        if file.old_path
        and (file.removed or any(_MAY_SKIP.search(line.content) for line in file.added))
        and _parses(change.after, file.new_path)
    ]
    edit = _TestEdit(change, files)
    for file in suspects:
        yield from (ChangeHit(file.path, hit) for hit in edit.weakenings(file))


def _parses(side: Side, path: str | None) -> bool:
    """Half-typed code hides the assertions after it."""
    outline = side.program.outline(path) if path else None
    return not path or (outline is not None and not outline.module.unparsed)


def _asserted(code: object) -> Counter[Shape]:
    """Counted, since Go's tests often fail with the same words."""
    return Counter(map(spelling_of, assertions_in(code)))


def _everything_asserted(side: Side, path: str | None) -> Counter[Shape]:
    """In helpers and fixtures too."""
    outline = side.program.outline(path) if path else None
    if path is None or outline is None:
        return Counter()
    functions = (side.program.function(path, name) for name in outline.module.units)
    return _asserted([outline.module.body, *(found[0] for found in functions if found)])


def _subjects(function: ir.Function) -> set[str]:
    """The names and the words of strings by which a test reaches its code."""
    found: set[str] = set()
    for node in walk(function):
        if type(node) is ir.Const and isinstance(node.value, str):
            found.update(word for word in WORD.findall(node.value) if len(word) > 2)
        elif type(node) is ir.Call:
            found.update((last_name(node), *(name for name, _ in node.keywords if name)))
        elif type(node) is ir.Attribute or (type(node) is ir.Name and not node.id.islower()):
            found.add(last_name(node))
    return found


def _called(function: ir.Function) -> set[str]:
    names = {last_name(node) for node in walk(function.body) if type(node) is ir.Call}
    return {name for name in names if not _NO_SUBSTITUTE.match(name)}


def _content(function: ir.Function) -> set[str]:
    """All that a test calls and spells out, in any order."""
    literals = (str(node.value).lower() for node in walk(function) if type(node) is ir.Const)
    return {*literals, *(last_name(node) for node in walk(function) if type(node) is ir.Call)}


class _TestEdit:
    def __init__(self, change: Comparison, files: list[ChangedFile]) -> None:
        self.change, self.files = change, files

    @cached_property
    def _asserted(self) -> dict[str, tuple[Counter[Shape], Counter[Shape]]]:
        before, after = self.change.before, self.change.after
        return {
            it.path: (
                _everything_asserted(before, it.old_path),
                _everything_asserted(after, it.new_path),
            )
            for it in self.files
        }

    @cached_property
    def _lost(self) -> set[Shape]:
        """What the tests assert less often than before. An assertion that moved is not lost."""
        total: Counter[Shape] = Counter()
        for old, new in self._asserted.values():
            total.update(old)
            total.subtract(new)
        return set(+total)

    @cached_property
    def _gone(self) -> set[str]:
        """Words that left the code under test."""
        change = self.change
        product = [file for file in change.code if not is_test(file.old_path or file.path)]
        gone = {word for file in product for word in vanished_words(change, file)}
        gone.update(
            word
            for file in change.files
            if file.status == "deleted" and not is_test(file.path)
            for word in WORD.findall(file.path.rpartition("/")[2].partition(".")[0])
        )
        return gone - words_in(line.content for file in product for line in file.added)

    def weakenings(self, file: ChangedFile) -> Iterator[Hit]:
        change = self.change
        old = tests_in(change.before.program, file.old_path or file.path)
        new = tests_in(change.after.program, file.path) if file.new_path else []
        removed: list[Test] = []
        skips: set[tuple[int, int]] = set()
        for was, now in _paired(old, new):
            if was.skip:
                continue
            if now is None and (span := self._disowned(file, was)):
                message = (
                    f"This is no longer named or marked as a test, so it never runs. {_ADVICE}"
                )
                yield Hit(*span, message, 85, identity=f"skip {was.name}")
            elif now is None:
                removed += [was] if self._is_missed(file, was, new) else []
            elif (
                now.skip
                and now.skip not in skips
                and self._gone.isdisjoint(_subjects(was.function))
            ):
                skips.add(now.skip)
                message = f"This turns off a test that used to run. {_ADVICE}"
                yield Hit(*now.skip, message, 90, identity=f"skip {was.name}")
            elif not now.skip and (count := self._assertions_lost(was, now)):
                what = "an assertion" if count == 1 else f"{count} assertions"
                span = change.line_span(file.path, self._line(change.after, file.path, now))
                message = f"This test lost {what}, and gained none. {_ADVICE}"
                yield Hit(*span, message, 85, identity=f"assertion {was.name}")
            elif not now.skip and self._is_loosened(was, now):
                span = change.line_span(file.path, self._line(change.after, file.path, now))
                message = f"This test checked a value, and now only that there is one. {_ADVICE}"
                yield Hit(*span, message, 80, identity=f"assertion {was.name}")
        if removed:
            what = "A test was" if len(removed) == 1 else f"{len(removed)} tests were"
            line = self._line(change.before, file.old_path or file.path, removed[0])
            message = f"{what} removed here, and nothing checks the same. {_ADVICE}"
            yield Hit(*change.place_of(file, line), message, 80, identity="removed")

    @staticmethod
    def _line(side: Side, path: str, test: Test) -> int:
        text = side.program.text(path)
        return text.line_of(test.span[0]) if text else 1

    def _assertions_lost(self, was: Test, now: Test) -> int:
        """A test that also asserts or calls something new was rewritten, which may be no loss."""
        if len(assertions_in(now.function)) >= len(assertions_in(was.function)):
            return 0
        old, new = _asserted(was.function), _asserted(now.function)
        kept = {spelling_of(_own_link(node)) for node in assertions_in(was.function)}
        gained = [
            it for it in assertions_in(now.function) if spelling_of(_own_link(it)) not in kept
        ]
        dropped = _subjects(was.function) - _subjects(now.function)
        if (
            gained
            or _called(now.function) - _called(was.function)
            or not self._gone.isdisjoint(dropped)
        ):
            return 0
        lost = len(assertions_in(was.function)) - len(assertions_in(now.function))
        return min(lost, sum(n for shape, n in (old - new).items() if shape in self._lost))

    def _is_loosened(self, was: Test, now: Test) -> bool:
        """Whether every assertion that it gained only asks for presence, in place of another."""
        gained = presence_checks(now.function) - presence_checks(was.function)
        old, new = _content(was.function), _content(now.function)
        return (
            gained > 0
            and len(assertions_in(now.function)) <= len(assertions_in(was.function))
            and len(new - old - {"none"}) <= 1
            and self._gone.isdisjoint(_subjects(was.function))
        )

    def _disowned(self, file: ChangedFile, test: Test) -> tuple[int, int] | None:
        """Where its body still stands, in a function that nothing calls."""
        change, body = self.change, spelling_of(test.function.body)
        program = change.after.program
        text, outline = program.text(file.path), program.outline(file.path)
        if text is None or outline is None or not assertions_in(test.function):
            return None
        for unit in filter(None, (edit.new for edit in change.edited_units(file))):
            found = program.function(file.path, unit)
            if not found or spelling_of(found[0].body) != body:
                continue
            name = found[0].name
            if found[0].decorators or _HOOK.match(name) or WORD.findall(str(text)).count(name) > 1:
                continue
            if name == test.title or change.after.mentioning([name], is_test)[name] == [file.path]:
                return change.line_span(file.path, text.line_of(outline.module.units[unit].start))
        return None

    def _is_missed(self, file: ChangedFile, test: Test, others: list[Test]) -> bool:
        """Unless it was a copy, or other tests took its place, or its code went too."""
        old, new = self._asserted[file.path]
        rewritten = new - old if file.new_path else any(n - o for o, n in self._asserted.values())
        unique = (_asserted(test.function).keys() & self._lost) - new.keys()
        if not unique or rewritten or self._drops_behaviour:
            return False
        content = _content(test.function)
        is_copy = any(content <= _content(other.function) for other in others if not other.skip)
        return not is_copy and self._gone.isdisjoint(_subjects(test.function))

    @cached_property
    def _drops_behaviour(self) -> bool:
        """Whether the code under test lost a branch, which a deleted test may have been for."""
        return any(
            sum(bool(DECISION.match(line.content)) for line in file.removed)
            > sum(bool(DECISION.match(line.content)) for line in file.added)
            for file in self.change.code
            if not is_test(file.old_path or file.path)
        )


def _own_link(assertion: ir.Node) -> object:
    """A chained assertion without the links before it."""
    if type(assertion) is ir.Call and type(assertion.callee) is ir.Attribute:
        return assertion.arguments
    return assertion


def _paired(old: list[Test], new: list[Test]) -> Iterator[tuple[Test, Test | None]]:
    """Namesakes pair by their code first, so that deleting one does not shift the rest."""
    for key in (
        lambda test: (test.name, spelling_of(test.function.body)),
        lambda test: test.name,
        lambda test: spelling_of(test.function.body),
        lambda test: test.title,
    ):
        waiting: dict[object, list[Test]] = {}
        for test in reversed(new):
            waiting.setdefault(key(test), []).append(test)
        left = []
        for test in old:
            if alike := waiting.get(key(test)):
                yield test, alike.pop()
            else:
                left.append(test)
        old, new = left, [test for alike in waiting.values() for test in reversed(alike)]
    yield from ((test, None) for test in old)


RULE = Rule(
    id="test-weakened",
    officer="tests",
    severity="medium",
    title="A test checks less than it did",
    explanation="""\
The quickest way to make a failing test pass is to stop it from checking. The suite is green again
and the fault stays.

The rule reports a test that lost an assertion and gained none, or now asks only that a value
exists; one that is always skipped, or no longer named or marked as a test; and one that was deleted
with nothing in its place. It is silent when the assertion moved, when a skip has a condition, and
when the code under test went too.

Mend the code, or change the expectation to the right one.
""",
    example=Example(
        path="test_prices.py",
        before="""\
def test_total():
    assert total([]) == 0
    assert total([2, 3]) == 5
""",
        bad="""\
def test_total():
    assert total([]) == 0
""",
        good="""\
def test_total():
    assert total([]) == 0
    assert total([2, 3], tax=1) == 6
""",
    ),
    in_tests=True,
    compares=True,
    check_change=_check,
)
