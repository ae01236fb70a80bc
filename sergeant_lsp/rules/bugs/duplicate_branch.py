from collections.abc import Iterator
from itertools import pairwise

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.errors.dropped_results import tested_error
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.spelling import is_repeat, operands_of, written
from sergeant_lsp.rules.words import vocabulary, words_of

MAX_COMPARED_TESTS = 300
# A call with one of these in its name may answer differently the next time.
_UNSTEADY = vocabulary("""
    next read readline pop shift poll take receive recv input random rand randint choice try retry
    attempt connect reconnect acquire lock wait now time scan accept consume eat skip advance exec
    send ping
""")
_ADVICE = "One was probably meant to differ; if not, drop the test."


def _check(seen: Observed) -> Iterator[Hit]:
    done: set[int] = set()
    for node in seen.branches:
        if type(node) is ir.If and not node.otherwise:
            if len(node.then) == 1 and type(node.then[0]) is ir.Return and _same_after(seen, node):
                yield _pointless(node)
            continue
        if id(node) in done:
            continue
        done.add(id(node))
        if isinstance(node, ir.Switch):
            yield from _switch(seen, node)
            continue
        links = [node]
        while (link := _next_link(links[-1])) is not None:
            links.append(link)
            done.add(id(link))
        if _all_same(seen, [*(_body(link.then) for link in links), _body(links[-1].otherwise)]):
            yield _pointless(node)
        elif len(links) > 1:
            yield from _repeated_tests(seen, [link.test for link in links])


def _pointless(node: ir.If | ir.Conditional) -> Hit:
    message = f"The same code runs whichever way this test goes. {_ADVICE}"
    return Hit(node.start, max(node.test.end, node.start + 1), message, 90)


def _same_after(seen: Observed, guard: ir.If) -> bool:
    """A function's two returns are the same, and this test only chooses between them."""
    first, last = guard.then[0], seen.function.body[-1]
    if last.end - last.start != first.end - first.start or seen.function.body[-2:-1] != [guard]:
        return False
    is_same = type(first) is ir.Return and first.value and is_repeat(seen, first, last)
    # An error that turns into success is another rule's to report.
    is_same = is_same and not (seen.language == "go" and tested_error(guard.test))
    return bool(is_same) and len(seen.tree.all(ir.Return)) == 2 and not _calls(guard.test)


def _calls(test: ir.Node) -> bool:
    return any(isinstance(node, ir.Call | ir.Assign) for node in walk(test))


def _body(branch: ir.Node | ir.Body) -> ir.Body:
    return [branch] if isinstance(branch, ir.Node) else branch


def _next_link(node: ir.If | ir.Conditional) -> ir.If | ir.Conditional | None:
    rest = _body(node.otherwise)
    only = rest[0] if len(rest) == 1 else None
    return only if isinstance(only, ir.If | ir.Conditional) and type(only) is type(node) else None


def _all_same(seen: Observed, bodies: list[ir.Body]) -> bool:
    for first, second in pairwise(bodies):
        if len(first) != len(second) or not first or type(first[0]) is not type(second[0]):
            return False
        if not all(is_repeat(seen, *pair) for pair in zip(first, second, strict=True)):
            return False
    return any(type(statement) not in (ir.Unknown, ir.Break) for statement in bodies[0])


def _repeated_tests(seen: Observed, tests: list[ir.Node]) -> Iterator[Hit]:
    failed: dict[bytes, ir.Node] = {}
    for test in tests[:MAX_COMPARED_TESTS]:
        choices = operands_of(test, "or")
        for choice in choices if failed else ():
            parts = [choice, *operands_of(choice, "and")] if type(choice) is ir.Binary else [choice]
            earlier = next(filter(None, (_among(seen, failed, part) for part in parts)), None)
            if earlier and not any(map(_has_effect, (t for t in tests if t.start <= test.start))):
                what = "this branch never runs" if choice is test else "this part never holds"
                message = f"An earlier branch has the same test, so {what}. Correct the test."
                trace = (seen.hop(earlier, "is tested first"),)
                yield Hit(choice.start, choice.end, message, 90, trace=trace)
        failed |= {_key(seen, choice): choice for choice in choices}


def _key(seen: Observed, test: ir.Node) -> bytes:
    return written(seen, test).translate(None, b" \t\r\n'\"")


def _among(seen: Observed, earlier: dict[bytes, ir.Node], test: ir.Node) -> ir.Node | None:
    found = earlier.get(_key(seen, test))
    return found if found and is_repeat(seen, found, test) else None


def _has_effect(test: ir.Node) -> bool:
    return any(
        type(node) in (ir.Assign, ir.Await, ir.Yield)
        or (type(node) is ir.Call and not _UNSTEADY.isdisjoint(words_of(last_name(node))))
        or (type(node) is ir.Call and last_name(node) == "find" and not node.arguments)
        for node in walk(test)
    )


def _switch(seen: Observed, node: ir.Switch) -> Iterator[Hit]:
    # With no subject it is a labelled block, or waits on channels, where a repeat adds weight.
    if type(node.subject) is ir.Unknown:
        return
    earlier: dict[bytes, ir.Node] = {}
    for test in (test for case in node.cases for test in case.tests):
        if (first := _among(seen, earlier, test)) and not _has_effect(test):
            message = "An earlier case has the same value, so this one is never chosen. Correct it."
            yield Hit(test.start, test.end, message, 95, trace=(seen.hop(first, "is chosen"),))
        earlier.setdefault(_key(seen, test), test)
    if len(node.cases) < 2 or all(case.tests for case in node.cases):
        return
    bodies = [_alone(case, case is node.cases[-1]) for case in node.cases]
    if _all_same(seen, bodies):
        message = f"Every case of this switch runs the same code. {_ADVICE}"
        yield Hit(node.start, max(node.subject.end, node.start + 1), message, 90)


def _alone(case: ir.Case, is_last: bool) -> ir.Body:
    """Its statements without the closing `break`, or none if it runs on into the next case."""
    last = type(case.body[-1]) if case.body else None
    if last is ir.Break:
        return case.body[:-1]
    return case.body if is_last or not case.falls_through or last in (ir.Return, ir.Throw) else ()


RULE = Rule(
    id="duplicate-branch",
    officer="bugs",
    severity="medium",
    cwe=(561,),
    title="Two branches have the same code or the same test",
    explanation="""\
A branch that was copied and not changed either makes its test pointless or can never run.

The rule reports an `if`, a conditional expression or a `switch` whose branches are all the same, a
test that an earlier branch of its `else if` chain has already made, and a repeated `case`. It
leaves alone a chain in which only some branches are the same, and a test with an effect, such as
one that reads input or tries again.

Change the copy to what it was meant to be, or remove it.
""",
    example=Example(
        path="shipping.py",
        bad="""\
def rate(zone):
    if zone == "home":
        return 5
    elif zone == "home":
        return 12
    return 20
""",
        good="""\
def rate(zone):
    if zone == "home":
        return 5
    elif zone == "europe":
        return 12
    return 20
""",
    ),
    check_unit=_check,
)
