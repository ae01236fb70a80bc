from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.performance.lists import is_list, is_parameter, may_be_list
from sergeant_lsp.rules.performance.repeats import (
    CALLS_FOR_EACH,
    Repeat,
    is_few,
    repeats_around,
    repeats_in,
    unwrapped,
    uses,
)
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.surroundings import arguments_of, contains, origin
from sergeant_lsp.rules.words import vocabulary

_SEARCHES = vocabulary("index count remove includes indexOf lastIndexOf contains Contains Index")
_SHIFTS = vocabulary("pop insert remove add unshift")
_LISTS = ("java.util.List", "java.util.ArrayList", "java.util.LinkedList", "Array")
_SEARCHED = (
    "This searches a list for each item, so the time grows with both their lengths. "
    "Build a set or a map before the loop."
)
_JOINED = (
    "This compares every item with every other to find the equal ones. "
    "Index one side by that key before the loop."
)
_COPIED = "Each pass copies all that was gathered so far."
_BUILDERS = {"java": "Use a `StringBuilder`.", "go": "Use a `strings.Builder`."}


def _check(seen: Observed) -> Iterator[Hit]:
    if not seen.loops and not (
        seen.closures and any(it.label in CALLS_FOR_EACH for it in seen.calls)
    ):
        return
    repeats = repeats_in(seen)
    found = [*_searches(seen, repeats), *_shifts(seen, repeats)]
    for repeat in repeats:
        found += _copies(seen, repeat)
        found += _joins(seen, repeats, repeat) if len(repeats) > 1 else ()
    for node, message in {node.start: (node, message) for node, message in found}.values():
        yield Hit(node.start, node.end, message, 80)


def _steps(body: ir.Body) -> Iterator[ir.Node]:
    """A pass's own statements, without those of the loops in it."""
    for node in body:
        yield node
        if type(node) is ir.If:
            yield from _steps([*node.then, *node.otherwise])
        elif isinstance(node, ir.Try | ir.With):
            yield from _steps(node.body)


def _memberships(test: ir.Node | None) -> Iterator[ir.Binary]:
    if type(test) is ir.Unary:
        yield from _memberships(test.operand)
    elif type(test) is ir.Binary and test.operator in ("and", "or"):
        yield from (*_memberships(test.left), *_memberships(test.right))
    elif type(test) is ir.Binary and test.operator in ("in", "not in"):
        yield test


def _searches(seen: Observed, repeats: list[Repeat]) -> Iterator[tuple[ir.Node, str]]:
    candidates: list[tuple[ir.Node, ir.Node, ir.Node, bool]] = []
    # Each `for` has an `in` of its own.
    tests_membership = seen.language == "python" and seen.code.count(b" in") > len(repeats)
    for each in repeats if tests_membership else ():
        for step in _steps(each.node.body):
            test = step.test if type(step) is ir.If else getattr(step, "value", None)
            candidates += [(it, it.right, it.left, False) for it in _memberships(test)]
    for call in seen.calls:
        if call.label in _SEARCHES and call.arguments and (search := _search(seen, call)):
            candidates.append((call.node, *search))
    reported: set[tuple[int, str]] = set()
    for node, whole, wanted, is_typed in candidates:
        if not isinstance(whole, ir.Name | ir.Attribute) or type(wanted) is ir.Const:
            continue
        repeat = next(repeats_around(seen, repeats, node), None)
        if repeat is None or (id(repeat), dotted_name(whole)) in reported:
            continue
        is_slow = (
            is_typed
            or is_list(seen, whole)
            or (may_be_list(seen, whole) and is_parameter(seen, repeat.collection))
        )
        if is_slow and _is_fixed_in(seen, repeat, whole) and uses(wanted, repeat.varying):
            reported.add((id(repeat), dotted_name(whole)))
            yield node, _SEARCHED


def _search(seen: Observed, call: Invocation) -> tuple[ir.Node, ir.Node, bool] | None:
    """The collection, what is looked for, and whether a type says that it is a list."""
    given, owner = arguments_of(call.node), call.receiver_node
    if call.name.endswith(("slices.Contains", "slices.Index", "lo.Contains")) and len(given) == 2:
        return given[0], given[1], True
    if owner is None or not given or call.symbol or seen.language == "go":
        return None
    is_typed = bool(call.receiver and call.receiver.name in _LISTS)
    if seen.language == "java":
        is_search = call.label != "remove" and (is_typed or is_list(seen, owner))
        return (owner, given[0], True) if is_search else None
    return owner, given[0], is_typed


def _is_fixed_in(seen: Observed, repeat: Repeat, whole: ir.Node) -> bool:
    """Whether a long loop goes through the same long collection on each pass."""
    if not repeat.is_over_input or uses(whole, repeat.items) or is_few(seen, whole):
        return False
    if _is_made_in(seen, repeat, whole):
        return False
    is_global = type(whole) is ir.Name and origin(seen, whole, 1) is whole
    constant = seen.program.names.binding(seen.path, last_name(whole)) if is_global else None
    is_constant = (
        constant is not None and not is_parameter(seen, whole) and is_few(seen, whole, constant)
    )
    return not is_constant and not uses(whole, repeat.varying)


def _is_made_in(seen: Observed, repeat: Repeat, node: ir.Node) -> bool:
    root = next((it for it in walk(node) if type(it) is ir.Name), node)
    made = origin(seen, root, 1)
    return made is not root and contains(repeat.node, made)


def _shifts(seen: Observed, repeats: list[Repeat]) -> Iterator[tuple[ir.Node, str]]:
    reported: set[str] = set()
    for call in [it for it in seen.calls if it.label in _SHIFTS]:
        if not (owner := call.receiver_node) or dotted_name(owner) in reported:
            continue
        given = arguments_of(call.node)
        at_front = bool(given) and type(given[0]) is ir.Const and given[0].value == 0
        if seen.language == "python":
            moves = at_front and (call.label, len(given)) in (("pop", 1), ("insert", 2))
            moves = moves and (is_list(seen, owner) or is_parameter(seen, owner))
        elif seen.language == "java":
            moves = at_front and (call.label, len(given)) in (("remove", 1), ("add", 2))
            moves = moves and call.name.startswith(_LISTS[:2]) and b"LinkedList" not in seen.code
        else:
            moves = call.label == "unshift"
        repeat = next(repeats_around(seen, repeats, call.node), None) if moves else None
        if repeat is None or _is_made_in(seen, repeat, owner):
            continue
        drains = dotted_name(owner) in map(dotted_name, walk(getattr(repeat.node, "test", None)))
        if drains or _is_fixed_in(seen, repeat, owner):
            reported.add(dotted_name(owner))
            message = "Each pass moves every other item of the list along."
            yield call.node, f"{message} Use a double-ended queue, or work at the list's end."


def _copies(seen: Observed, repeat: Repeat) -> Iterator[tuple[ir.Node, str]]:
    own = repeat.node
    for step in _steps(own.body):
        if type(step) is ir.Assign and step.value and _may_copy(step.value):
            name, value = dotted_name(step.target), step.value
        elif type(step) is ir.Return and type(own) is ir.Function and step.value:
            gathered = [it.name for it in own.parameters[:1] if it.name not in repeat.items]
            name, value = "".join(gathered), step.value
        else:
            continue
        advice = name and _copying(seen, step, name, value)
        if not advice or name in repeat.items:
            continue
        is_long = repeat.is_over_input or (repeat.source is None and not _is_bounded(own))
        is_reset = any(
            type(it) is ir.Assign
            and dotted_name(it.target) == name
            and name not in map(dotted_name, walk(it.value))
            for it in walk(own.body)
        )
        if (
            is_long
            and not is_reset
            and not name.startswith(tuple(f"{it}." for it in repeat.varying))
        ):
            yield step, f"{_COPIED} {advice}"


def _may_copy(value: ir.Node) -> bool:
    if type(value) is ir.Call:
        return last_name(value.callee) in ("concat", "append")
    return type(value) in (ir.Items, ir.Entries, ir.Binary, ir.Concat)


def _is_bounded(loop: ir.Node) -> bool:
    """By a small number, or by the digits of one."""
    match loop:
        case ir.Loop(test=ir.Binary(right=ir.Const(value=int(limit)))) if 0 < limit <= 100:
            return True
    steps = (it for it in walk(getattr(loop, "body", ())) if isinstance(it, ir.Binary | ir.Call))
    return any(
        getattr(it, "operator", last_name(it)) in ("//", "quot", ">>", "divmod") for it in steps
    )


def _copying(seen: Observed, step: ir.Node, name: str, value: ir.Node) -> str:
    """What to do instead, if the value is a copy of the variable with more added."""
    parts: ir.Body = ()
    match value:
        case ir.Items():
            parts = [it.value for it in value.items if type(it) is ir.Spread]
        case ir.Entries():
            parts = [it for key, it in value.entries if key is None]
        case ir.Call(callee=ir.Attribute(name="concat", target=first)):
            parts = [first] if seen.language == "javascript" else []
        case ir.Call(
            callee=ir.Name(id="append"), arguments=[ir.Items(items=[_]), ir.Spread() as rest]
        ):
            parts = [rest.value]
        case ir.Binary(operator="+") | ir.Concat() if seen.language != "javascript":
            return _concatenating(seen, step, name, value)
    return "Add to it in place." if name in map(dotted_name, parts) else ""


def _concatenating(seen: Observed, step: ir.Node, name: str, value: ir.Node) -> str:
    parts = [*value.parts] if type(value) is ir.Concat else [value]
    while type(parts[0]) is ir.Binary and parts[0].operator == "+":
        parts[:1] = parts[0].left, parts[0].right
    if name not in map(dotted_name, parts) or type(step) is not ir.Assign:
        return ""
    is_augmented = b"+=" in seen.code[step.target.end : step.target.end + 4]
    if seen.language == "python" and any(type(it) is ir.Items for it in parts):
        return "" if is_augmented else "Add to it in place."
    if not _is_text(seen, name, parts):
        return ""
    if seen.language in _BUILDERS:
        return _BUILDERS[seen.language]
    # CPython extends a local string in place, but only at its end, and never bytes.
    first = origin(seen, step.target)
    is_bytes = seen.code[first.start : first.start + 2] in (b'b"', b"b'")
    in_place = dotted_name(parts[0]) == name and "." not in name and not is_bytes
    return "" if in_place else "Gather the pieces in a list, and join them."


def _is_text(seen: Observed, name: str, parts: ir.Body) -> bool:
    made = [it for it in _steps(seen.function.body) if type(it) is ir.Assign]
    own = [it for it in made if dotted_name(it.target) == name]
    return any(last_name(it.type) in ("String", "string") for it in own) or any(
        type(it) is ir.Concat or (type(it) is ir.Const and type(it.value) is str)
        for it in (*parts, *(it.value for it in own))
    )


def _joins(seen: Observed, repeats: list[Repeat], inner: Repeat) -> Iterator[tuple[ir.Node, str]]:
    """An inner loop that does nothing but pick out what equals the outer one's item."""
    if inner.source is None:
        return
    match [
        it for it in inner.node.body if type(it) is not ir.Assign or type(it.value) is not ir.Name
    ]:
        case [ir.If(test=test, otherwise=() | [])] | [ir.Return(value=ir.Node() as test)]:
            sides = _equality(test)
        case _:
            return
    outer = sides and next(repeats_around(seen, repeats, inner.node), None)
    if not sides or not outer or not inner.is_over_input:
        return
    whole = unwrapped(inner.source)
    is_join = any(
        uses(one, inner.items) and not uses(other, inner.items) and uses(other, outer.varying)
        for one, other in (sides, sides[::-1])
    )
    if is_join and _is_fixed_in(seen, outer, whole):
        yield test, _SEARCHED if type(inner.node) is ir.Function else _JOINED


def _equality(test: ir.Node) -> tuple[ir.Node, ir.Node] | None:
    match test:
        case ir.Binary(operator="and"):
            return _equality(test.left) or _equality(test.right)
        case ir.Binary(operator="=="):
            return test.left, test.right
        case ir.Call(callee=ir.Attribute(name="equals"), arguments=[one, other]):
            return one, other
        case ir.Call(callee=ir.Attribute(name="equals", target=one), arguments=[other]):
            return one, other
    return None


RULE = Rule(
    id="quadratic-loop",
    officer="performance",
    severity="low",
    minor=True,
    cwe=(407,),
    title="A loop's work grows with the square of its input",
    explanation="""\
A step that goes through a whole list, inside a loop over the input, takes a hundred times as long
for ten times the data. Small tests never show it.

The rule reports searching a list for each item, nested loops that only join two collections by
equality, taking from or adding to the front of a list, and gathering by copying, as with
`[...all, item]`. It reports string concatenation in Java and Go, and in Python where the
interpreter cannot extend in place: an attribute, bytes, or at the front. It leaves alone sets and
maps, a few constants, and a list that belongs to the item.

Build a set or a map before the loop, add in place, or use a builder or a double-ended queue.
""",
    example=Example(
        path="orders.py",
        bad="""\
def unpaid(orders, payments):
    paid = [payment.order_id for payment in payments]
    return [order for order in orders if order.id not in paid]
""",
        good="""\
def unpaid(orders, payments):
    paid = {payment.order_id for payment in payments}
    return [order for order in orders if order.id not in paid]
""",
    ),
    check_unit=_check,
)
