from collections.abc import Hashable

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import walk
from sergeant_lsp.rules.bugs.constant_condition.comparisons import always
from sergeant_lsp.rules.bugs.constant_condition.decided import by_earlier, leaves, root_of
from sergeant_lsp.rules.bugs.constant_condition.slips import is_choice, is_never_empty, slip_in
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.spelling import written

MAX_KNOWN_TESTS = 24
_Known = tuple[tuple[Hashable, ir.Node, bool], ...]
"""The tests that have been made on the way here: what each starts from, and its outcome."""
_HOLDS_BODY = frozenset({ir.ForEach, ir.With, ir.Do, ir.Class})
_HOLDS_NO_TEST = frozenset({ir.Call, ir.Throw, ir.Break, ir.Continue})
_OPERATIONS = frozenset({ir.Binary, ir.Unary})


def _check(seen: Observed) -> list[Hit]:
    hits: list[Hit | None] = []
    _visit(seen, seen.function.body, (), hits)
    for closure in {id(it): it for it in seen.closures}.values():
        _visit(seen, closure.body, (), hits)
    for branch in seen.branches:
        # A comprehension's filter and what it guards have one span.
        if type(branch) is ir.Conditional or (
            type(branch) is ir.If and branch.then and branch.then[0].start == branch.start
        ):
            hits.append(_judged(seen, branch.test, branch))
    found = [hit for hit in hits if hit]
    # Tests compare a value with itself, or with NaN, to see that it behaves.
    if found and is_test(seen.path):
        return [hit for hit in found if hit.confidence >= 95]
    return found


def _visit(
    seen: Observed, body: ir.Body, known: _Known, hits: list[Hit | None], chain: int = 0
) -> None:
    """The last `chain` of the known tests are earlier links of an `else if` chain."""
    for node in body:
        kind = type(node)
        if kind is ir.Call:
            continue
        if type(node) is ir.Assign or type(node) is ir.Return:
            value = node.value
            if value and (
                type(value) in _OPERATIONS or (kind is ir.Return and type(value) is ir.Call)
            ):
                hits.append(slip_in(seen, value, False))
            elif type(value) is ir.Do:
                _visit(seen, value.body, (), hits)
        elif type(node) is ir.If:
            known = _visit_if(seen, node, known, hits, chain)
        elif kind in _HOLDS_BODY:
            _visit(seen, node.body, known, hits)  # type: ignore[attr-defined]
        elif type(node) is ir.Try:
            for part in (node.body, *(h.body for h in node.handlers), node.otherwise, node.final):
                _visit(seen, part, known, hits)
        elif type(node) is ir.Loop:
            if node.test and type(node.test) is not ir.Const:
                hits.append(slip_in(seen, node.test, True))
            _visit(seen, node.body, known, hits)
        elif type(node) is ir.Assert:
            hits.append(_asserted(seen, node.test))
        elif type(node) is ir.Switch:
            for case in node.cases:
                message = "Only one of these values selects this case. Give each its own `case`."
                hits += [Hit(it.start, it.end, message, 90) for it in case.tests if is_choice(it)]
                _visit(seen, case.body, known, hits)


def _visit_if(
    seen: Observed, node: ir.If, known: _Known, hits: list[Hit | None], chain: int
) -> _Known:
    """Gives what is known after it."""
    test, otherwise = node.test, node.otherwise
    hit, root = _judged(seen, test, node), root_of(test)
    if hit is None and known and root is not None:
        related = [(earlier, holds) for about, earlier, holds in known if about == root]
        if related:
            links = [(earlier, holds) for _, earlier, holds in known[len(known) - chain :]]
            hit = by_earlier(seen, node, related, links)
    hits.append(hit)
    known, then = known[-MAX_KNOWN_TESTS:], node.then
    if len(then) != 1 or type(then[0]) not in _HOLDS_NO_TEST:
        _visit(seen, then, (*known, (root, test, True)), hits)
    if otherwise:
        links_made = min(chain, len(known)) + 1 if len(otherwise) == 1 else 0
        _visit(seen, otherwise, (*known, (root, test, False)), hits, links_made)
    return (*known, (root, test, False)) if leaves(then) else known


def _judged(seen: Observed, test: ir.Node, branch: ir.If | ir.Conditional) -> Hit | None:
    if type(test) is not ir.Const:
        return slip_in(seen, test, True)
    # Imports for a type checker, and a `yield` that only makes a generator, are switched off so.
    is_idiom = written(seen, branch).startswith(b"case") or (
        not test.value and any(isinstance(it, ir.Yield | ir.Import) for it in walk(branch.then))
    )
    message = f"This test is a literal, so it is {always(bool(test.value))}. Restore or remove it."
    return None if is_idiom else Hit(test.start, test.end, message, 85)


def _asserted(seen: Observed, test: ir.Node) -> Hit | None:
    if is_never_empty(test) and written(seen, test).startswith(b"("):
        message = "This asserts a tuple, which is always true. Remove the brackets."
    elif type(test) is ir.Const and type(test.value) is str and test.value:
        message = "This asserts a string, which is always true. Put the test before it."
    else:
        return slip_in(seen, test, True)
    return Hit(test.start, test.end, message, 95)


RULE = Rule(
    id="constant-condition",
    officer="bugs",
    severity="medium",
    cwe=(570, 571),
    in_tests=True,
    title="A test can come out only one way",
    explanation="""\
A test that cannot vary either lets everything through or guards code that never runs, and it
usually reads like the test that was meant.

The rule reports:

- an alternative that stands alone, as in `x == 1 or 2`, and a literal as a test;
- parts that every value passes or none can, as in `x != 1 or x != 2`, and a repeated part;
- a value compared with itself or with NaN, a length below zero, a misspelt `typeof`;
- an assignment as a test, an asserted tuple, a tested `filter`, and a function that is tested
  without being called;
- a test that an enclosing or earlier one has decided, where nothing between can change the value.

It leaves alone `while True`, named flags, `TYPE_CHECKING`, `x != x` as a test for NaN, an
assignment that fetches a value, and a second check under a lock. In test files it reports only
lone alternatives and assertions that cannot fail.

Write the test that was meant, or remove it.
""",
    example=Example(
        path="roles.py",
        bad="""\
def may_edit(role):
    if role == "admin" or "editor":
        return True
    return False
""",
        good="""\
def may_edit(role):
    if role in ("admin", "editor"):
        return True
    return False
""",
    ),
    check_unit=_check,
)
