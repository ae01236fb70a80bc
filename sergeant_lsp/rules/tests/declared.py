"""The tests that a file declares, with their assertions and whether they are skipped."""

import re
from collections.abc import Iterator

from msgspec import Struct

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.words import vocabulary, words_of

Span = tuple[int, int]

_TEST_NAME = re.compile(r"test|(?:Test|Fuzz)(?![a-z]|Main$)")
_TEST_MARKS = frozenset({"Test", "ParameterizedTest", "RepeatedTest", "TestFactory"})
_SKIP_MARKS = frozenset({"skip", "xfail", "expectedFailure", "Disabled", "Ignore"})
_SKIP_CALLS = re.compile(
    r"(?:pytest|this|self|t|ctx|context)\.(?:skip|xfail|skipTest|Skip|Skipf|SkipNow)|pending"
    r"|(?:unittest\.)?SkipTest"
)
SUITES = frozenset({"describe", "context", "suite"})
CASES = frozenset({"it", "test", "specify"})
_NOT_TESTS = frozenset(
    {
        "mock",
        "step",
        "extend",
        "before",
        "after",
        "beforeEach",
        "afterEach",
        "beforeAll",
        "afterAll",
    }
)
_SKIPPING = frozenset({"skip", "todo", "fixme", "failing", "fails"})
_OPTIONS = vocabulary("option options opt opts config settings details skip timeout tags")
_ASSERTING = re.compile(
    r"""(?:\w*\.)*_?(?: (?:assert|expect|verify|should|check|must)(?:[A-Z_]\w*)? | fail
                     | andExpect\w* | raises | warns | deprecated_call )
      | (?:\w*\.)*(?:assert|require|should|expect)\.[\w.]+
      | t\.(?: Errorf? | Fatalf? | Fail(?:Now)? | is | not | (?:not)?[oO]k | true | false | truthy
             | falsy | \w*[eE]qual | \w*[sS]ame | \w*[tT]hrows\w* | rejects | match | like | regex )
    """,
    re.VERBOSE,
)
_FAILURES = frozenset({"AssertionError", "BaseException", "Throwable"})
_PRESENCE = frozenset({"assertIsNotNone", "assertNotNull", "isNotNull", "toBeDefined", "NotNil"})
_VOCABULARY = frozenset({"self", "this", "t", "expect", "assert", "require", "assertThat"})


class Test(Struct):
    name: str
    """With the names of the classes or suites around it."""
    title: str
    span: Span
    function: ir.Function
    skip: Span | None
    """What stops it from running, whatever the circumstances."""


def tests_in(program: Program, path: str) -> list[Test]:
    outline = program.outline(path)
    if outline is None:
        return []
    marks = [it.value for it in outline.assignments.get("pytestmark", ()) if it.value]
    marks = [m for it in marks for m in (it.items if type(it) is ir.Items else [it])]
    found = list(registered_tests(program, path, outline.module.body))
    for name, unit in outline.module.units.items():
        lowered = program.function(path, name)
        if lowered is None:
            continue
        function = lowered[0]
        title = name.partition("#")[0].rpartition(".")[2]
        if is_declared_test(title, function):
            owner = outline.classes.get(unit.owner or "")
            skip = _skip_mark([*marks, *(owner.decorators if owner else ())], 0)
            skip = skip or _skip_mark(function.decorators, unit.start)
            span = unit.start, unit.end
            found.append(Test(name, title, span, function, skip or _stop(function, unit.start)))
    return found


def is_declared_test(title: str, function: ir.Function) -> bool:
    marks = map(last_name, function.decorators)
    return bool(_TEST_NAME.match(title)) or not _TEST_MARKS.isdisjoint(marks)


def registered_tests(
    program: Program,
    path: str,
    code: object,
    base: int = 0,
    suite: str = "",
    skip: Span | None = None,
) -> Iterator[Test]:
    """Tests that are callbacks, as in `it("adds", () => ...)`."""
    for call in walk(code, skip=(ir.Call,)):
        if type(call) is not ir.Call:
            continue
        callee = call.callee.callee if type(call.callee) is ir.Call else call.callee
        words = dotted_name(callee).split(".")
        kind = words[0].removeprefix("x").removeprefix("f")
        body = call.arguments and _callback(program, path, call, base)
        if not body or kind not in SUITES | CASES or _NOT_TESTS.intersection(words):
            yield from registered_tests(
                program, path, [call.callee, call.arguments], base, suite, skip
            )
            continue
        function, offset = body
        first = call.arguments[0]
        title = "".join(str(node.value) for node in walk(first) if type(node) is ir.Const)
        title = "" if type(first) is ir.Function else title
        is_off = (
            words[0].startswith("x")
            or _SKIPPING & set(words)
            or any(map(_says_skip, call.arguments))
        )
        own = skip or ((base + callee.start, base + callee.end) if is_off else None)
        if kind in SUITES or SUITES & set(words):
            yield from registered_tests(
                program, path, function.body, offset, f"{suite}{title} ", own
            )
        else:
            span = base + call.start, base + call.end
            yield Test(suite + title, title, span, function, own or _stop(function, offset))


def _callback(
    program: Program, path: str, call: ir.Call, base: int
) -> tuple[ir.Function, int] | None:
    """With the offset that its own count from."""
    for argument in call.arguments:
        if argument is not call.arguments[0] and _is_macro(program, path, argument):
            return None
        if type(argument) is ir.Function:
            return argument, base
        if type(argument) is ir.UnitRef and (outline := program.outline(path)):
            lowered = program.function(path, argument.name)
            return lowered and (lowered[0], outline.module.units[argument.name].start)
    return None


def _is_macro(program: Program, path: str, argument: ir.Node) -> bool:
    """In `test("adds", checkSum, () => 1)` the named function is the test, and the rest data."""
    name = dotted_name(argument)
    if not name or not _OPTIONS.isdisjoint(words_of(last_name(argument))):
        return False
    known = program.names.binding(path, name)
    return known is None or (known.fields is None and known.const is None)


def _says_skip(options: ir.Node) -> bool:
    return type(options) is ir.Entries and any(
        type(key) is ir.Const and key.value in _SKIPPING and type(it) is ir.Const and it.value
        for key, it in options.entries
    )


def _skip_mark(marks: ir.Body, base: int) -> Span | None:
    for mark in marks:
        given = mark.arguments if type(mark) is ir.Call else ()
        keywords = dict(mark.keywords) if type(mark) is ir.Call else {}
        condition = keywords.get("condition") or next(iter(given), None)
        name, enabled = last_name(mark), keywords.get("enabled")
        is_always = type(condition) is ir.Const and bool(condition.value)
        if (
            (name in _SKIP_MARKS and (name != "xfail" or condition is None))
            or (name.lower() in ("skipif", "xfail") and is_always)
            or (name == "Test" and type(enabled) is ir.Const and enabled.value is False)
        ):
            return base + mark.start, base + mark.end
    return None


def _stop(function: ir.Function, base: int) -> Span | None:
    """A statement that always ends the test before its last."""
    for statement in function.body:
        call = statement.value if isinstance(statement, ir.Throw | ir.Return) else statement
        skips = type(call) is ir.Call and _SKIP_CALLS.fullmatch(dotted_name(call.callee))
        leaves = type(statement) is ir.Return and statement.value is None
        if skips or (leaves and statement is not function.body[-1]):
            return base + statement.start, base + statement.end
    return None


def assertions_in(code: object) -> list[ir.Node]:
    """Those that can fail. Each link of a chain counts, as in `.expect(200).expect("ok")`."""
    found: list[ir.Node] = []
    caught: set[int] = set()
    for node in walk(code):
        if type(node) is ir.Try and any(map(forgives, node.handlers)):
            caught.update(map(id, walk(node.body)))
        elif (type(node) is ir.Assert or is_asserting(node)) and id(node) not in caught:
            found += [] if is_vacuous(node) else [node]
    return found


def forgives(handler: ir.Handler) -> bool:
    """Whether it catches a failed assertion and does nothing about it."""
    kinds = {last_name(node) for node in walk(handler.types)}
    acts = any(
        isinstance(node, ir.Call | ir.Throw | ir.Assert | ir.Assign) for node in walk(handler.body)
    )
    return not acts and (not kinds or not kinds.isdisjoint(_FAILURES))


def presence_checks(code: object) -> int:
    """How many assertions ask only that there is a value."""
    return sum(map(_asks_presence, walk(code)))


def _asks_presence(node: ir.Node) -> bool:
    match node:
        case ir.Assert(test=ir.Binary(operator="!=" | "is not", right=ir.Const(value=None))):
            return True
        case ir.Call():
            return last_name(node) in _PRESENCE
    return False


def is_asserting(node: ir.Node) -> bool:
    if type(node) is not ir.Call:
        return False
    callee = node.callee
    owner = callee.target if type(callee) is ir.Attribute else None
    spelled = dotted_name(callee) or f"{last_name(owner)}.{last_name(callee)}"
    # A matcher belongs to the `expect(...)` before it, which has been counted.
    is_matcher = type(owner) is ir.Call and not _ASSERTING.fullmatch(last_name(callee))
    return not is_matcher and bool(_ASSERTING.fullmatch(spelled))


def is_vacuous(node: ir.Node) -> bool:
    """`assert True`, and the like."""
    if type(node) is ir.Assert:
        return all(isinstance(part, ir.Const | ir.Binary) for part in walk(node.test)) and not (
            type(node.test) is ir.Const and not node.test.value
        )
    assert type(node) is ir.Call
    operands = [it for it in node.arguments if dotted_name(it) not in _VOCABULARY]
    is_direct = dotted_name(node.callee).partition(".")[0] in _VOCABULARY - {"t"} or (
        type(node.callee) is ir.Name and node.callee.id.startswith("assert")
    )
    literals = [it.value for it in operands if type(it) is ir.Const]
    is_constant = bool(operands) and len(literals) == len(operands)
    return is_direct and is_constant and not isinstance(literals[0], str)
