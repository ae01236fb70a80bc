import re
from collections.abc import Iterator

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.surroundings import statements
from sergeant_lsp.rules.tests.checking import ASSERTS, checks, idle_assertions, is_test_support
from sergeant_lsp.rules.tests.declared import is_declared_test, registered_tests, tests_in
from sergeant_lsp.rules.words import terms_of, vocabulary, words_of

_MANY_ASSERTIONS = 15
_DOUBTFUL = 60
_LIKELY = 80
_MISHAP = "(?:rais|throw|thrown|crash|panic|error|exception|fail|warn|hang|block|deadlock|leak|blow|break|chok|explod|complain|reject|npe|loop|overflow|recurs)"  # noqa: E501
_SAYS_IT_SURVIVES = (
    rf"\b(?:no|not|never|without|\w+n ?t|cannot)\b(?: \w+){{0,4}} {_MISHAP}"
    r"|\b(?:smoke|sanity|no ?op|races?|compiles?|context loads|does nothing|for coverage)\b"
    r"|\b(?:just|only) (?:ensure|check|make sure|verify)\w*(?: \w+){0,4} (?:works|runs)\b"
    rf"|\b(?:would|will|used to) {_MISHAP}|\b(?:raises|throws|panics|fails) (?:if|on|when|unless)\b"
)
_TOLERANT = vocabulary(
    "valid allow allowed accept accepted tolerate ignore ignored safe safely idempotent twice"
    " concurrent concurrently concurrency import importable support supported ok can pass"
    " passes passing succeed"
)
_VALIDATING = vocabulary("validate validator verify check ensure require clean must authorize")
_PLAIN_MARKS = vocabulary(
    "patch object dict multiple Test ParameterizedTest RepeatedTest DisplayName Tag Order Override"
    " SuppressWarnings Transactional ValueSource CsvSource MethodSource EnumSource WithMockUser"
    " override_settings freeze_time parametrize asyncio anyio django_db slow unit integration"
    " usefixtures skipif skipIf skipUnless expand"
)
_SHOWING = vocabulary("print println printf pprint log Println Printf Log Logf")
_WHOLE_SYSTEM = vocabulary("integration smoke cypress playwright selenium acceptance")
_RUNNING = vocabulary("once exec execSync execa spawnSync check_call check_output")
_NOT_RUN = vocabulary("fixture fixtures testdata conftest benchmark benchmarks bench perf examples")


def _check(seen: Observed) -> Iterator[Hit]:
    if not is_test_support(seen.path):
        return
    function = seen.function
    if seen.language == "javascript" and is_test(seen.path):
        for test in registered_tests(seen.program, seen.path, function.body):
            is_own = test.span[0] <= test.function.start < test.function.end <= test.span[1]
            if is_own and not test.skip and not checks(seen, test.function):
                heading = test.span[0], _line_end(seen, test.span[0])
                yield from _judged(seen, test.function, test.title, heading)
    may_assert = is_test(seen.path) or re.search(rb"(?i)assert|expect|testing\.", seen.code)
    if seen.unit == TOP_LEVEL or not may_assert:
        return
    if checks(seen, function):
        seen.notes[ASSERTS] = Note()
    elif _is_run(seen):
        name = function.name.encode()
        found = re.search(rb"\b" + re.escape(name) + rb"(?=\s*[(\[])", seen.code)
        yield from _judged(seen, function, function.name, found.span() if found else (0, 0))


def _line_end(seen: Observed, start: int) -> int:
    return start + len(seen.code[start : start + 200].splitlines()[0])


def _is_run(seen: Observed) -> bool:
    """Whether a runner collects this function, and nothing about it expects a failure."""
    function, (owner, _, _) = seen.function, seen.unit.rpartition(".")
    if not is_test(seen.path) or function.is_abstract or function.is_generator:
        return False
    if not is_declared_test(function.name, function) or seen.language == "javascript":
        return False
    marks = function.decorators
    keywords = [name or "" for it in marks if type(it) is ir.Call for name, _ in it.keywords]
    if not _PLAIN_MARKS.issuperset(map(last_name, marks)) or any(
        name.startswith(("expected", "timeout", "timeOut")) for name in keywords
    ):
        return False
    if seen.language == "go":
        takes = [dotted_name(it.type) for it in function.parameters]
        is_collected = takes == ["testing.T"] or (bool(owner) and not takes)
        is_collected &= function.name[0].isupper()
    elif seen.language == "java":
        is_marked = any(last_name(it).endswith("Test") for it in marks)
        is_collected = is_marked or (not function.parameters and bool(_bases(seen, owner)))
        # Without `@Nested`, an inner class is a specimen that some other test runs.
        marks_of = seen.program.names.decorators(Symbol("class", seen.path, owner))
        is_collected &= "." not in owner or any("Nested" in (it.name or "") for it in marks_of)
    else:
        is_named = "test" in terms_of(owner or seen.path.rpartition("/")[2])
        is_collected = is_named and not function.name.startswith(("testing", "tester"))
        is_collected &= not any(type(it) is ir.Return and it.value for it in function.body[-1:])
    return is_collected and seen.unit not in _tests_that_do_not_run(seen.program, seen.path, "")


def _bases(seen: Observed, owner: str) -> list[Symbol | None]:
    found = seen.program.names.bases(Symbol("class", seen.path, owner)) if owner else ()
    return [it.symbol for it in found]


@remembered(list[str])
def _tests_that_do_not_run(program: Program, path: str, _: str) -> list[str]:
    """Those that are skipped, and those that are still being typed."""
    outline = program.outline(path)
    units = outline.module.units.values() if outline else ()
    skipped = [test.name for test in tests_in(program, path) if test.skip]
    return [*skipped, *(unit.name for unit in units if unit.broken)]


@remembered(int)
def _assertions_in_file(program: Program, path: str, _: str) -> int:
    """By their spelling, and no further than to many."""
    text = program.text(path)
    found = (
        re.findall(rb"(?i)assert|expect|require\.|should\.|\bt\.[ef]", text.data) if text else ()
    )
    return min(len(found), _MANY_ASSERTIONS)


def _judged(
    seen: Observed, function: ir.Function, title: str, span: tuple[int, int]
) -> Iterator[Hit]:
    code = seen.code[function.start : function.end].decode(errors="replace")
    remarks = re.findall(r"(?s)(?:#|//)[^\n]*|/\*.*?\*/|\"\"\".*?\"\"\"", code)
    said = [" ".join(words_of(it[:400])) for it in (title, *remarks)]
    checks_types = "@ts-expect-error" in code or ") satisfies " in code or "-d.ts" in seen.path
    if checks_types or not _NOT_RUN.isdisjoint(words_of(seen.path)):
        return
    is_meant = "smoke" in words_of(seen.path) or any(
        re.search(_SAYS_IT_SURVIVES, it) for it in said
    )
    advice = "Assert on the result, or name the test for the failure that it guards against."
    if next(idle_assertions(function), None):
        problem = "No assertion in this test can fail: each is constant or has no matcher"
        advice, confidence = "Assert on what the code gives or does.", 90
    elif any(map(_is_comparison, function.body)):
        problem = "This test compares values and drops the answer, so it cannot fail"
        advice, confidence = "Assert the comparison.", 90
    else:
        problem = "This test checks nothing, so it passes whatever the code gives"
        confidence = _confidence(seen, function, title, bool(remarks))
    is_minor = confidence == _LIKELY and _may_be_meant(seen, function, code)
    confidence = _DOUBTFUL if is_meant else confidence
    yield Hit(
        *span, f"{problem}. {advice}", confidence, "low" if is_minor else None, identity=title
    )


def _may_be_meant(seen: Observed, function: ir.Function, code: str) -> bool:
    """In a file that asserts often, or as an empty specimen for a runner to find."""
    assertions = _assertions_in_file(seen.program, seen.path, "")
    callees = {dotted_name(it.callee) for it in walk(function.body) if type(it) is ir.Call}
    is_specimen = not assertions and callees <= {"done"} and not re.search(r"TODO|FIXME", code)
    return is_specimen or assertions == _MANY_ASSERTIONS


def _is_comparison(statement: ir.Node) -> bool:
    return type(statement) is ir.Binary and statement.operator in ("==", "!=", "in", "not in")


def _confidence(seen: Observed, function: ir.Function, title: str, is_explained: bool) -> int:
    """Against the chance that the test means only that the code runs."""
    calls = [it for it in statements(function.body) for it in _called(it)]
    if not any(type(it) is ir.Call for it in walk(function.body)):
        inherited = _bases(seen, seen.unit.rpartition(".")[0])
        overrides = any(it and seen.program.names.member(it, title) for it in inherited)
        has_work = any(type(it) is not ir.Const for it in function.body)
        return _DOUBTFUL if overrides or has_work else _LIKELY
    if _drops_result(function) or (calls and last_name(calls[-1]) in _SHOWING):
        return _LIKELY if is_explained else 85
    validates = bool(calls) and not _VALIDATING.isdisjoint(words_of(last_name(calls[-1])))
    is_whole_system = "e2e" in seen.path or not _WHOLE_SYSTEM.isdisjoint(terms_of(seen.path))
    if (
        validates
        or is_whole_system
        or any(map(_can_time_out, calls))
        or not _TOLERANT.isdisjoint(terms_of(title))
    ):
        return _DOUBTFUL
    return _LIKELY


def _can_time_out(call: ir.Call) -> bool:
    """Waiting for an event, or for a program to succeed, is a check of a kind."""
    name = last_name(call)
    return (
        name.startswith(("wait", "await"))
        or name in _RUNNING
        or (name == "Promise" and call.constructs)
    )


def _called(statement: ir.Node) -> Iterator[ir.Call]:
    while isinstance(statement, ir.Await | ir.Return) and statement.value:
        statement = statement.value
    if type(statement) is ir.Call:
        yield statement


def _drops_result(function: ir.Function) -> bool:
    """Whether it ends by keeping a result, as if for an assertion that never came."""
    match function.body[-1]:
        case ir.Assign(target=ir.Name(id=name), value=ir.Call() | ir.Await()):
            return not name.startswith(("_", "unused", "ignore"))
    return False


RULE = Rule(
    id="test-asserts-nothing",
    officer="tests",
    severity="medium",
    title="A test checks nothing",
    explanation="""\
A test with no assertion passes whatever the code returns. It adds to the coverage, and to the
belief that the code is tested.

The rule reports a test that has no assertion, or only ones that cannot fail: `assert True`, an
asserted tuple, `expect(x)` with no matcher. These all count as checks: a helper in any file that
asserts, a mock's verification, an expected exception, a snapshot, and passing on `t` or `done`.
A helper that cannot be found is judged by its name.

It leaves alone a skipped test, and one whose name or comment says that the code must only not
fail. A test that just makes calls is taken for such a smoke test if it ends in a validator, waits
for an event or is an integration test, and is low if its file has many assertions. So is an empty
test in a file that has none. One that ends by keeping or printing a result is always reported.

Assert on the result or the effect. If running without an error is the point, say so in the name.
""",
    example=Example(
        path="test_prices.py",
        bad="""\
def test_total():
    result = total([2, 3])
""",
        good="""\
def test_total():
    result = total([2, 3])
    assert result == 5
""",
    ),
    in_tests=True,
    check_unit=_check,
)
