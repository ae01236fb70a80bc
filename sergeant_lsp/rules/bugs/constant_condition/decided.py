"""Tests that their own parts decide, or the tests that came before them."""

from collections.abc import Hashable, Sequence

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.bugs.constant_condition.claims import Claim, claims_of, conflict, key_of
from sergeant_lsp.rules.bugs.constant_condition.comparisons import always
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.sequels import JUMPS, LOOPS, targets_of
from sergeant_lsp.rules.spelling import is_repeat
from sergeant_lsp.rules.surroundings import contains

MAX_OPERANDS = 40
_EXITS = {
    "exit": ("sys", "process", "System"),
    "Exit": ("os",),
    **dict.fromkeys(("Fatal", "Fatalf", "Fatalln"), ("log",)),
}
Known = Sequence[tuple[ir.Node, bool]]
"""Earlier tests, each with its outcome."""


def root_of(node: ir.Node) -> Hashable:
    """What a simple test starts from. It is cheap, and rules out most pairs of tests."""
    while True:
        if type(node) is ir.Name:
            return node.id
        if type(node) is ir.Attribute:
            return node.name
        if type(node) is ir.Unary:
            node = node.operand
        elif type(node) is ir.Binary:
            node = node.right if type(node.left) is ir.Const else node.left
        elif type(node) is ir.Index:
            node = node.target
        elif type(node) is ir.Call:
            callee = node.callee
            if type(callee) is not ir.Attribute:
                node = node.arguments[0] if node.arguments else callee
            elif node.arguments and (
                type(callee.target) is ir.Const or _is_constant(callee.target)
            ):
                node = node.arguments[0]
            else:
                node = callee.target if node.arguments else callee
        else:
            return None


def _is_constant(node: ir.Node) -> bool:
    return last_name(node).isupper()


def by_its_parts(seen: Observed, test: ir.Binary, operands: list[ir.Node]) -> Hit | None:
    """Of an `and` or an `or`."""
    is_all = test.operator == "and"
    claims = claims_of(test, is_all)[:MAX_OPERANDS]
    if len({claim.subject for claim in claims}) == len(claims) or _acts(test):
        return None
    for subject in dict.fromkeys(claim.subject for claim in claims):
        about = [claim for claim in claims if claim.subject == subject]
        if len(about) > 1 and conflict(seen, about):
            problem = "No value passes all of these tests, so this is never true"
            problem = (
                problem if is_all else "Every value passes one of these, so this is always true"
            )
            advice = f"Did you mean `{_spelled(seen, 'or' if is_all else 'and')}`?"
            return Hit(test.start, test.end, f"{problem}. {advice}", 90)
    for index, operand in enumerate(operands[:MAX_OPERANDS]):
        key = key_of(operand)
        if key and any(key_of(o) == key and is_repeat(seen, o, operand) for o in operands[:index]):
            message = "This repeats an earlier part of the test, so it decides nothing. Correct it."
            return Hit(operand.start, operand.end, message, 85)
    return None


def _spelled(seen: Observed, operator: str) -> str:
    return operator if seen.language == "python" else {"or": "||", "and": "&&"}[operator]


def _acts(test: ir.Node) -> bool:
    """Whether a part of it may change what another part reads."""
    return any(
        type(node) in (ir.Assign, ir.Await) or (type(node) is ir.Call and key_of(node) is None)
        for node in walk(test)
    )


def by_earlier(seen: Observed, branch: ir.If, known: Known, chain: Known) -> Hit | None:
    """`chain` has the tests of the `else if` chain that the branch continues."""
    test = branch.test
    facts = [(earlier, holds, claims_of(earlier, holds)) for earlier, holds in reversed(known)]
    # Spelling out what is left after a failed test does no harm.
    for outcome in (True, False) if any(holds for _, holds in known) else (True,):
        for claim in claims_of(test, outcome):
            for earlier, holds, claims in facts:
                about = [c for c in claims if c.subject == claim.subject]
                if not about or not conflict(seen, [*about, claim]) or conflict(seen, about):
                    continue
                is_link = any(earlier is link for link, _ in chain)
                if is_link and any(is_repeat(seen, c.test, claim.test) for c in about):
                    return None  # It is a duplicate branch, or spells out its `else`.
                if not (outcome or (holds and _is_all_of(test, claim))):
                    continue
                if not _may_change(seen, claim, earlier, branch):
                    return _hit(seen, test, earlier, not outcome)
    return None


def _is_all_of(test: ir.Node, claim: Claim) -> bool:
    return claim.test is (test.operand if type(test) is ir.Unary else test)


def _hit(seen: Observed, test: ir.Node, earlier: ir.Node, is_true: bool) -> Hit:
    message = (
        f"An earlier test has decided this one: it is {always(is_true)} here. "
        "Test the value that was meant, or remove the test."
    )
    trace = (seen.hop(earlier, "is already known"),)
    return Hit(test.start, test.end, message, 80 if is_true else 85, trace=trace)


def _may_change(seen: Observed, claim: Claim, earlier: ir.Node, branch: ir.If) -> bool:
    tree = seen.tree
    start, end = earlier.start, branch.test.end
    for outer in tree.around(branch):
        if type(outer) in LOOPS and not contains(outer, earlier):
            end = max(end, outer.end)
    guard = tree.parent(earlier)
    # A guard's own body leaves, and an `else` does not come after its `then`.
    skipped = guard.then if type(guard) is ir.If and guard.then else ()
    if skipped and skipped[0].start <= branch.test.start <= skipped[-1].end:
        skipped = ()

    def is_between(node: ir.Node) -> bool:
        is_skipped = skipped and skipped[0].start <= node.start and node.end <= skipped[-1].end
        return start <= node.start < end and not is_skipped

    names = {node.id for node in walk(claim.test) if type(node) is ir.Name}
    function = tree.function_of(branch)
    assigned = [
        (target, node)
        for node in tree.all(ir.Assign)
        for target in targets_of(node)
        if type(target) is ir.Name and target.id in names
    ]
    if any(is_between(node) for _, node in assigned) or b"goto " in seen.code:
        return True
    bound = [
        *(part for loop in tree.all(ir.ForEach) for part in (loop.target, loop.key)),
        *(target for held in tree.all(ir.With) for _, target in held.resources),
    ]
    if any(type(n) is ir.Name and n.id in names and is_between(n) for n in walk(bound)):
        return True
    if any(h.name in names and is_between(h) for h in tree.all(ir.Handler)):
        return True
    own = {p.name for p in function.parameters} | {t.id for t, node in assigned if node.declares}
    is_private = (
        names <= own
        and function.name != TOP_LEVEL
        and all(tree.function_of(node) is function for _, node in assigned)
        and not any(f"&{name.partition('#')[0]}".encode() in seen.code for name in names)
    )
    # Only an assignment changes what a local variable is, but any call may fill or empty it.
    is_plain = type(claim.subject) is str and (claim.other is not None or seen.language != "python")
    if is_private and is_plain and not dotted_name(claim.other).count("."):
        return False
    acts = (ir.Await, ir.Yield, ir.With, ir.Delete, ir.Append)
    return (
        any(is_between(node) for kind in acts for node in tree.all(kind))
        or any(is_between(node) and not _only_asks(node) for node in tree.all(ir.Call))
        or any(
            is_between(node) and type(node.target) is not ir.Name for node in tree.all(ir.Assign)
        )
    )


def _only_asks(call: ir.Call) -> bool:
    """A bare `get()` runs a supplier, or waits for a future."""
    return key_of(call) is not None and bool(call.arguments or last_name(call) != "get")


def leaves(body: ir.Body) -> bool:
    last = body[-1] if body else None
    if type(last) is not ir.Call or type(callee := last.callee) is not ir.Attribute:
        return type(last) in JUMPS
    return callee.name in _EXITS and dotted_name(callee.target) in _EXITS[callee.name]
