"""Whether code can fail a test on purpose: by an assertion of any style, or through a helper."""

from collections.abc import Iterator
from functools import lru_cache

from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.shapes import spelling_of
from sergeant_lsp.rules.surroundings import contains, options_of, statements
from sergeant_lsp.rules.tests.declared import forgives, is_asserting, is_vacuous
from sergeant_lsp.rules.words import terms_of, vocabulary, words_of

ASSERTS = "asserts"
"""The note of a helper that can fail the test which calls it."""

_ASSERTING = vocabulary(
    "assert asserts assertion assertions asserted expect expects expecting expectations should"
    " raises raised warns throws rejects fail snapshot golden approvals benchmark"
)
_HELPING = vocabulary(
    "check checks verify verifies ensure confirm compare test must match matches eq ne equal"
    " equals same"
)
_OPERATORS = vocabulary(
    "ok ok_ eq_ ne_ is_ is_not in_ not_in le_ is_true is_false is_none panic doesNotThrow"
    " doesNotReject"
)
_SUPPORT = vocabulary(
    "test testing testutil testhelper testkit helper support fixture mock spec assert assertion"
    " matcher snapshot"
)
_CONTROLLERS = vocabulary("t tt tb assert test done cb callback next reject c g")
_BOOKKEEPING = vocabulary(
    "Log Logf Helper Parallel Run Skip Skipf SkipNow Cleanup TempDir Setenv Name Context Chdir"
    " log diagnostic comment teardown after before timeout context test"
)
_MATCHING = vocabulary(
    "is to has have be not equal equals eql eqls deep contains includes exists true false truthy"
    " falsy falsey property instance above below within"
)
_SUBJECTS = vocabulary("expect assertThat assert_that")
_TRUTH = vocabulary("assertTrue assert assert_ ok True")


@lru_cache(maxsize=64)
def is_test_support(path: str) -> bool:
    """An `assert` in the code under test is no check of the test's."""
    return is_test(path) or not _SUPPORT.isdisjoint(terms_of(path))


def checks(seen: Observed, function: ir.Function, followed: tuple[str, ...] = ()) -> bool:
    """For the unit's own function, or a closure in it."""
    idle: set[int] | None = None
    for node in _candidates(seen, function, followed):
        if _is_forgiven(seen, function, node):
            continue
        if last_name(node) not in _SUBJECTS and not _is_constant(node):
            return True
        idle = {id(it) for it in idle_assertions(function)} if idle is None else idle
        if id(node) not in idle:
            return True
    return _hands_over(function)


def _candidates(
    seen: Observed, function: ir.Function, followed: tuple[str, ...]
) -> Iterator[ir.Node]:
    if function is seen.function:
        # Most tests end here, without a visit to their nodes.
        yield from (it.node for it in seen.calls if it.label.startswith("assert"))
        yield from (it for it in function.body if type(it) is ir.Assert)
    for node in walk(function.body):
        match node:
            case ir.Assert() | ir.Throw() | ir.Attribute(name="should" | "must"):
                yield node
            case ir.Call() if (
                _call_checks(seen, node)
                or (type(node.callee) is ir.Name and _closure_checks(seen, node.callee, followed))
                or any(_is_checking_function(seen, node, it, followed) for it in node.arguments)
            ):
                yield node


def _call_checks(seen: Observed, node: ir.Call) -> bool:
    call, name = seen.call_at.get(id(node)), last_name(node.callee)
    if name == "<unbound>":
        # A method reference holds its method's name as text.
        name = "".join(str(it.value) for it in node.arguments if type(it) is ir.Const)
    words = words_of(name)
    if call and call.summary and ASSERTS in (call.summary.notes or ()):
        return True
    if not _ASSERTING.isdisjoint(words) or name in _OPERATORS:
        return True
    if call and call.symbol and call.summary and not call.summary.is_abstract:
        return False
    if _is_fluent_assertion(node) or _is_told_what_to_expect(node):
        return True
    owner = node.callee.target if type(node.callee) is ir.Attribute else None
    if type(node.callee) is ir.Name and _local_function(seen, name):
        return False
    if call and any(it is call for _, it in seen.with_trait(ASSERTS)):
        return True
    spelled = dotted_name(owner) or last_name(owner)
    is_own = owner is None or spelled in ("this", "cls", "<super>", seen.function.receiver)
    if is_own and seen.language == "go" and owner is not None:
        # A suite has the assertions as its own methods.
        return True
    if is_own or not _SUPPORT.isdisjoint(terms_of(spelled)):
        return not _HELPING.isdisjoint(words) or is_asserting(node)
    return _is_library_check(call, words, spelled) or (
        is_asserting(node) and words[:1] not in (("check",), ("must",))
    )


def _is_fluent_assertion(node: ir.Call) -> bool:
    """Any library's `subject(value).is.equal(...)`, told by its shape."""
    words: list[str] = []
    link = node.callee
    while type(link) is ir.Attribute:
        words, link = [*words, *words_of(link.name)[:1]], link.target
    is_subject = type(link) is ir.Call and type(link.callee) is ir.Name and len(link.arguments) == 1
    is_unknown = last_name(link)[:1].islower() and last_name(link) not in _SUBJECTS
    return is_subject and is_unknown and not _MATCHING.isdisjoint(words)


def _is_told_what_to_expect(node: ir.Call) -> bool:
    """As in `run(command, { expectedOutput: "done" })`."""
    options = [it for it in node.arguments if type(it) is ir.Entries]
    names = [name for it in (node, *options) for name, _ in options_of(it)]
    return any("expect" in name.lower() for name in names)


def _is_library_check(call: Invocation | None, words: tuple[str, ...], owner: str) -> bool:
    is_query = words[:2] in (("get", "by"), ("get", "all"), ("find", "by"), ("find", "all"))
    is_page = owner in ("screen", "within", "page", "canvas")
    return (is_query and is_page) or bool(call and "testing-library" in call.name and is_query)


def _local_function(seen: Observed, name: str) -> ir.Function | None:
    if not seen.closures:
        return None
    made = (it for it in seen.tree.all(ir.Assign) if type(it.value) is ir.Function)
    found = next((it.value for it in made if last_name(it.target) == name), None)
    return found if type(found) is ir.Function else None


def _closure_checks(seen: Observed, name: ir.Name, followed: tuple[str, ...]) -> bool:
    label = last_name(name)
    function = None if label in followed else _local_function(seen, label)
    return function is not None and checks(seen, function, (*followed, label))


def _is_checking_function(
    seen: Observed, node: ir.Call, given: ir.Node, followed: tuple[str, ...]
) -> bool:
    """A helper that is passed on to be called, as in `rows.forEach(checkRow)`."""
    if type(given) is not ir.Name and type(given) is not ir.Attribute:
        return False
    call = seen.call_at.get(id(node))
    symbols = [it.symbol for it in call.arguments if it.symbol] if call else []
    summaries = [seen.program.summary(it) for it in symbols if it.kind == "function"]
    return (
        any(it and ASSERTS in (it.notes or ()) for it in summaries)
        or last_name(given).startswith(("assert", "fail"))
        or (type(given) is ir.Name and _closure_checks(seen, given, followed))
    )


def _is_forgiven(seen: Observed, function: ir.Function, node: ir.Node) -> bool:
    return any(
        contains(function, attempt)
        and any(contains(it, node) for it in attempt.body)
        and any(map(forgives, attempt.handlers))
        for attempt, _ in seen.tries
    )


def _hands_over(function: ir.Function) -> bool:
    """Whether it uses what the runner gave it to report with: `t`, or a `done` callback."""
    names = {
        it.name
        for it in function.parameters
        if (it.name in _CONTROLLERS and not it.type)
        or dotted_name(it.type).startswith("testing.")
        or last_name(it.type) in ("T", "TB", "C", "DoneCallback", "Done", "VertxTestContext")
    }
    if not names:
        # A runner's assertions may be taken apart in the parameter list, as in `({ is, end })`.
        return any(it.name.startswith("{") for it in function.parameters)
    # A bare `done()` at the end says only that the test got there.
    harmless = {id(it.callee) for it in function.body if type(it) is ir.Call and not it.arguments}
    for node in walk(function.body):
        if type(node) is ir.Attribute and node.name in _BOOKKEEPING:
            harmless.add(id(node.target))
        elif type(node) is ir.Call and _is_constant(node):
            harmless.update(map(id, node.arguments))
        elif type(node) is ir.Name and last_name(node) in names and id(node) not in harmless:
            return True
    return False


def idle_assertions(function: ir.Function) -> Iterator[ir.Node]:
    """Those that cannot fail: of constants, or with no matcher."""
    for node in walk(function.body):
        if _is_constant(node):
            yield node
    unfinished = {id(it) for it in _unfinished(function)}
    for node in walk(function.body):
        match node:
            case ir.Call() if id(node) in unfinished:
                yield node
            case ir.Call(callee=ir.Attribute(target=ir.Call(arguments=[given]) as subject)) if (
                last_name(subject) in _SUBJECTS and _always_matches(given, node)
            ):
                yield subject


def _always_matches(given: ir.Node, matcher: ir.Call) -> bool:
    if not matcher.arguments:
        is_true = type(given) is ir.Const and given.value is True
        return is_true and last_name(matcher) in ("toBeTruthy", "toBeTrue", "isTrue")
    is_equality = last_name(matcher) in ("toBe", "toEqual", "toStrictEqual", "isEqualTo")
    return is_equality and type(given) is ir.Const and _are_same([given, matcher.arguments[0]])


def _unfinished(function: ir.Function) -> Iterator[ir.Node]:
    for statement in statements(function.body):
        node = statement.value if type(statement) is ir.Await else statement
        # Jest's matchers are functions, where Chai's may be properties.
        if type(node) is ir.Attribute and node.name.startswith("to") and node.name[2:3].isupper():
            node = node.target
            node = node.target if type(node) is ir.Attribute else node
        is_bare = type(node) is ir.Call and type(node.callee) is ir.Name
        is_static = type(node) is ir.Call and last_name(node) == "assertThat"
        if type(node) is ir.Call and (is_bare or is_static) and len(node.arguments) == 1:
            is_count = type(first := node.arguments[0]) is ir.Const and type(first.value) is int
            if last_name(node) in _SUBJECTS and not is_count:
                yield node


def _are_same(operands: ir.Body) -> bool:
    is_plain = all(type(it) is ir.Const or type(it) is ir.Name for it in operands)
    return is_plain and len(operands) == 2 and spelling_of(operands[0]) == spelling_of(operands[1])


def _is_constant(node: ir.Node) -> bool:
    if type(node) is ir.Assert:
        test = node.test
        is_tuple = type(test) is ir.Items and len(test.items) > 1
        return is_tuple or is_vacuous(node)
    if type(node) is not ir.Call or not node.arguments or node.keywords:
        return False
    name = last_name(node)
    operands = [it for it in node.arguments if dotted_name(it) != "t"]
    first = operands[0] if operands else None
    if type(first) is not ir.Const or not is_asserting(node):
        return False
    if name in _TRUTH:
        return first.value is True
    if name in ("assertFalse", "False"):
        return first.value is False
    return name in ("assertEqual", "assertEquals", "equal", "strictEqual", "Equal") and _are_same(
        operands
    )
