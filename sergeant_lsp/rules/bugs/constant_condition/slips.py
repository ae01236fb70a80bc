"""Tests that a slip of the keyboard has made constant."""

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.bugs.constant_condition import comparisons, decided
from sergeant_lsp.rules.bugs.constant_condition.claims import is_named_constant, key_of, literal_of
from sergeant_lsp.rules.bugs.constant_condition.comparisons import COMPARISONS, always
from sergeant_lsp.rules.bugs.constant_condition.uncalled import is_uncalled
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.spelling import is_repeat, operands_of, written

_MATCHES = ("==", "!=", "in", "not in")
_TESTS = frozenset({*_MATCHES, *COMPARISONS, "instanceof"})
_UNRELATED = ({ir.Name, ir.Call}, {ir.Attribute, ir.Call}, {ir.Name, ir.Index})
_COMPARE_EACH = "Compare the value with each alternative, or test for membership."


def _hit(node: ir.Node, message: str, confidence: int = 90) -> Hit:
    return Hit(node.start, node.end, message, confidence)


def slip_in(seen: Observed, node: ir.Node, is_test: bool) -> Hit | None:
    """`is_test` says that only its truth matters, and not its value."""
    if type(node) is ir.Binary:
        if node.operator in ("and", "or"):
            return _in_operands(seen, node, is_test)
        if node.operator not in _TESTS or (
            type(node.left) is ir.Name and type(node.right) is ir.Const
        ):
            return None
        return _in_comparison(seen, node, is_test)
    if type(node) is ir.Unary:
        return slip_in(seen, node.operand, True) if node.operator == "not" else None
    if type(node) is ir.Call:
        if is_test and seen.language == "javascript" and _filters(seen, node):
            return _hit(node, "An array is true even when it is empty. Use `some`.")
        return _equals_itself(seen, node)
    if not is_test:
        return None
    if isinstance(node, ir.Name | ir.Attribute):
        if seen.language in ("python", "javascript") and is_uncalled(seen, node):
            return _hit(node, "This tests a function, which is always true. Call it.")
    elif type(node) is ir.Assign and _is_mistyped_comparison(seen, node):
        return _hit(node, "This assigns where it was probably meant to compare. Use `==`.")
    elif is_never_empty(node) or (
        seen.language == "javascript" and isinstance(node, ir.Items | ir.Entries | ir.Function)
    ):
        return _hit(node, "This is a tuple or other literal that is always true. Test its parts.")
    return None


def _filters(seen: Observed, node: ir.Call) -> bool:
    match node:
        case ir.Call(callee=ir.Attribute(name="filter", optional=False), arguments=[ir.Function()]):
            call = seen.call_at.get(id(node))
            return (
                call is not None and call.symbol is None and b"?." not in written(seen, node.callee)
            )
    return False


def is_never_empty(node: ir.Node) -> bool:
    return type(node) is ir.Items and any(type(item) is not ir.Spread for item in node.items)


def _equals_itself(seen: Observed, call: ir.Call) -> Hit | None:
    callee = call.callee
    if type(callee) is not ir.Attribute or not callee.name.startswith(
        ("equals", "Equal", "compareTo")
    ):
        return None
    if len(call.arguments) not in (1, 2):
        return None
    first, second = [callee.target, *call.arguments][-2:]
    if key_of(first) is None or not is_repeat(seen, first, second):
        return None
    return _hit(
        call, "This compares a value with itself. One side was probably meant to be another."
    )


def _in_comparison(seen: Observed, test: ir.Binary, is_test: bool) -> Hit | None:
    sign, left, right = test.operator, test.left, test.right
    if sign in _MATCHES and (is_choice(right) or is_choice(left)):
        return _hit(test, f"Only one of these alternatives is ever compared. {_COMPARE_EACH}")
    if type(left) is ir.Call and (hit := _equals_itself(seen, left)):
        return hit
    if sign in COMPARISONS:
        problem = comparisons.fixed_comparison(seen, test, is_test)
        return _hit(test, problem) if problem else None
    if sign in ("in", "instanceof") and type(left) is ir.Unary and left.operator == "not":
        return _hit(test, "The negation applies to the left side alone. Put the test in brackets.")
    return None


def is_choice(node: ir.Node) -> bool:
    """Literals joined by `or`, which is only ever the first that is true."""
    if type(node) is not ir.Binary or node.operator not in ("or", "and"):
        return False
    return all(type(operand) is ir.Const for operand in operands_of(node, node.operator))


def _in_operands(seen: Observed, test: ir.Binary, is_test: bool) -> Hit | None:
    operands = operands_of(test, test.operator)
    for index, operand in enumerate(operands):
        before = operands[index - 1] if index else None
        if type(operand) is ir.Const:
            if hit := _constant_operand(seen, test, operands, operand, is_test):
                return hit
        elif type(before) is ir.Binary and is_test and _is_alternative(seen, before, operand):
            return _hit(test, f"A constant stands alone here as a test. {_COMPARE_EACH}", 85)
        # The last operand may be the value that is wanted, and so may any of an `or`.
        is_tested = is_test or (test.operator == "and" and index + 1 < len(operands))
        if hit := slip_in(seen, operand, is_tested):
            return hit
    if len({*map(decided.root_of, operands)}) < len(operands) and not _asks_two_things(operands):
        # The last operand may repeat another in order to be the value.
        return decided.by_its_parts(seen, test, operands if is_test else _tests_among(operands))
    return None


def _asks_two_things(operands: list[ir.Node]) -> bool:
    """As most do that start from one name: `x and f(x)`."""
    return len(operands) == 2 and {*map(type, operands)} in _UNRELATED


def _tests_among(operands: list[ir.Node]) -> list[ir.Node]:
    return operands if type(operands[-1]) in (ir.Binary, ir.Call) else operands[:-1]


def _constant_operand(
    seen: Observed, test: ir.Binary, operands: list[ir.Node], constant: ir.Const, is_test: bool
) -> Hit | None:
    value = constant.value
    # A pattern's wildcard is lowered as a constant.
    if written(seen, test).startswith(b"case") or _is_pattern(operands):
        return None
    compared = [o for o in operands if type(o) is ir.Binary and o.operator in _MATCHES]
    if type(value) is bool or (constant is operands[0] and value in (0, 1)):
        if is_test and bool(value) == (test.operator == "or"):
            return _hit(test, f"A literal decides this test: it is {always(bool(value))}.", 85)
        return None
    is_sibling = len(compared) + sum(type(o) is ir.Const for o in operands) == len(
        operands
    ) and any(
        type(side) is ir.Const and type(side.value) is type(value) and side.value != value
        for other in compared
        for side in (other.left, other.right)
    )
    if compared and (is_test or (is_sibling and value and test.operator == "or")):
        return _hit(test, f"A literal stands alone here as a test. {_COMPARE_EACH}", 95)
    if is_test and value and test.operator == "or":
        return _hit(test, "A literal decides this test: it is always true.")
    return None


def _is_pattern(operands: list[ir.Node]) -> bool:
    return any(type(o) is ir.Binary and last_name(o.left).startswith("<") for o in operands)


def _is_alternative(seen: Observed, before: ir.Binary, operand: ir.Node) -> bool:
    """`x == Colour.RED or Colour.BLUE`, and not `mode == TEST or DEBUG`."""
    other = before.right
    if before.operator not in ("==", "!=") or type(other) is not type(operand):
        return False
    if type(operand) is ir.Attribute and type(other) is ir.Attribute:
        names = last_name(operand.target), operand.name, other.name
        is_enumeration = all(name[:1].isupper() for name in names) and not names[0].isupper()
        return is_enumeration and dotted_name(operand.target) == dotted_name(other.target)
    if not (last_name(other).isupper() and last_name(operand).isupper()):
        return False
    values = [seen.program.names.binding(seen.path, last_name(it)) for it in (other, operand)]
    kinds = {type(value.const) if value else None for value in values}
    return kinds in ({str}, {int}) and bool(values[1] and values[1].const)


def _is_mistyped_comparison(seen: Observed, node: ir.Assign) -> bool:
    value = node.value
    if value is None or (node.declares and seen.language != "python"):
        return False
    if literal_of(value):
        return True
    # A second pair of brackets is the usual way to say that the assignment is meant.
    if seen.language == "python" or seen.code[: node.start].rstrip().endswith((b"((", b"!(")):
        return False
    if seen.code[: node.start].rstrip().rstrip(b"(").rstrip().endswith((b"&&", b"||")):
        return False
    if type(value) is ir.Name:
        return True
    # `node = node.next` and `found = table.entry` fetch a value and test it.
    is_field = type(value) is ir.Attribute and type(node.target) is ir.Attribute
    is_fetch = dotted_name(value).startswith(f"{dotted_name(node.target)}.")
    return (is_field and not is_fetch) or is_named_constant(seen, value)
