import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.core.paths import is_product
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.spelling import written
from sergeant_lsp.rules.words import terms_in, vocabulary, words_of

_COMPARISONS = vocabulary("== != < <= > >=")
_ARITHMETIC = vocabulary("+ - * / // % rem quot")
_WAITS = vocabulary("sleep timeout interval delay wait")
_STATUS = vocabulary("status statuscode code")
_VERSIONS = vocabulary("version")
_COUNTS = vocabulary("len length size")
_UNITS = (7, 12, 24, 60, 180, 255, 256, 360, 1000, 1024, 3600, 1e6, 1e9)
_FEW = 4


def _check(seen: Observed) -> Iterator[Hit]:
    if not is_product(seen.path):
        return
    plain, reported = seen.settings.limits.plain_numbers, set()
    for node in seen.tree.all(ir.Const):
        number = node.value
        if not isinstance(number, int | float) or number in plain or -number in plain:
            continue
        # Masks are written in other bases, and a lowering's own constants are not written at all.
        if not re.fullmatch(
            rb"-?(?!0[\dxob])[\d._]+(?:[eE][-+]?\d+)?[lLfFdD]?", written(seen, node)
        ):
            continue
        key = id(seen.tree.function_of(node)), number
        if key not in reported and _is_magic(seen, node, number):
            reported.add(key)
            message = "This number has no name to say what it means. Assign it to a named constant."
            yield Hit(node.start, node.end, message, 85)


def _is_magic(seen: Observed, node: ir.Node, number: float) -> bool:
    """Arithmetic on literals alone, such as `60 * 5`, is judged as one number."""
    first, user = node, seen.tree.parent(node)
    while user is not None and _is_literal(user):
        node, user = user, seen.tree.parent(user)
    if first is not _first_number(seen, node) or _is_being_named(seen, node):
        return False
    if type(user) is ir.Call:
        is_positional = any(node is given for given in user.arguments)
        words = words_of(last_name(user))
        is_setter = words[:1] == ("set",) and type(user.callee) is ir.Attribute
        return is_positional and not is_setter and not _WAITS.isdisjoint(words)
    if type(user) is not ir.Binary:
        return False
    other = terms_in(user.right if user.left is node else user.left)
    if user.operator in _COMPARISONS:
        is_status = 100 <= number < 600 and not _STATUS.isdisjoint(other)
        is_few = number <= _FEW and not _COUNTS.isdisjoint(other)
        return not (is_status or is_few or other & _VERSIONS)
    is_conversion = node is first and number in _UNITS and user.operator not in ("+", "-")
    return user.operator in _ARITHMETIC and not is_conversion and not _is_text(user)


def _is_literal(node: ir.Node) -> bool:
    match node:
        case ir.Unary(operand=inner) | ir.Cast(value=inner):
            return _is_literal(inner)
        case ir.Binary():
            return _is_literal(node.left) and _is_literal(node.right)
    return type(node) is ir.Const


def _first_number(seen: Observed, node: ir.Node) -> ir.Node | None:
    """The first in a literal expression that needs a name."""
    match node:
        case ir.Unary(operand=inner) | ir.Cast(value=inner):
            return _first_number(seen, inner)
        case ir.Binary():
            return _first_number(seen, node.left) or _first_number(seen, node.right)
        case ir.Const(value=int(number) | float(number)):
            return None if abs(number) in seen.settings.limits.plain_numbers else node
    return None


def _is_text(operation: ir.Binary) -> bool:
    """As in `"-" * 40`, or a list that is repeated."""
    sides = operation.left, operation.right
    return any(type(it) is ir.Items or isinstance(getattr(it, "value", 0), str) for it in sides)


def _is_being_named(seen: Observed, node: ir.Node) -> bool:
    outer = seen.tree.nearest(node, (ir.Parameter, ir.Slice, ir.Function, ir.Assign))
    if type(outer) is not ir.Assign:
        return type(outer) in (ir.Parameter, ir.Slice)
    is_outside = seen.unit == TOP_LEVEL and seen.tree.function_of(outer) is seen.function
    lead = seen.code[max(outer.start - 6, 0) : outer.start]
    is_fixed = seen.language == "go" and lead == b"const "
    return is_outside or is_fixed or last_name(outer.target).isupper() or _is_span(outer)


def _is_span(assignment: ir.Assign) -> bool:
    """`timeout := 30 * time.Second` names its number."""
    value = assignment.value
    return type(value) is ir.Binary and any(
        type(side) is ir.Attribute and last_name(side.target) == "time"
        for side in (value.left, value.right)
    )


RULE = Rule(
    id="magic-number",
    officer="quality",
    severity="info",
    title="A number has no name",
    explanation="""\
A bare number does not say what it means or where else it is used, so it is changed in one place and
not in another.

The rule reports a number that is compared, calculated with, or given as a time to wait. A number
that is assigned to a name, passed by keyword, or listed in a collection has its name. It also
leaves alone `limits.plain-numbers`, HTTP statuses, versions, masks, small lengths, and factors
between units, such as 60 and 1024.

Assign the number to a named constant.
""",
    example=Example(
        path="prices.py",
        bad="def gross(net):\n    return net * 1.19\n",
        good="WITH_TAX = 1.19\n\n\ndef gross(net):\n    return net * WITH_TAX\n",
    ),
    check_unit=_check,
)
