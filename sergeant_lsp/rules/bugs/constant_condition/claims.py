"""What a test's outcome says of the values in it, and whether such claims can all hold."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any

from msgspec import Struct

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.spelling import operator_of, written
from sergeant_lsp.rules.words import vocabulary, words_of

# The first words of calls that give the same answer until something changes.
_ASKS = vocabulary("""
    len length size count is isinstance has hasattr get equals contains includes starts ends
    startswith endswith lower upper strip trim to type name kind empty
""")
# What a buffer or a stream gives another of each time, as in `getInt()`.
_READ = vocabulary("int long short byte bytes char float double string line next token result")
_RELATIONS = {
    "==": ("==", True), "!=": ("==", False), "<": ("<", True), ">=": ("<", False),
    ">": (">", True), "<=": (">", False),
}  # fmt: skip
_MIRRORED = {"==": "==", "<": ">", ">": "<"}
_EQUALS = ("equals", "equalsIgnoreCase")


class Claim(Struct, gc=False):
    subject: Hashable
    relation: str
    """`==`, `<` or `>`, or nothing for a claim that the subject is true."""
    other: ir.Node | None
    holds: bool
    test: ir.Node


def key_of(node: ir.Node) -> Hashable:
    """Equal for expressions that must have one value. None if it may vary by itself."""
    if type(node) is ir.Name:
        return node.id
    parts: list[Hashable]
    if type(node) is ir.Attribute:
        parts = [key_of(node.target), node.name, node.optional]
    elif type(node) is ir.Const:
        # The length tells bytes from text, and `null` from `undefined`.
        parts = [repr(node.value), node.end - node.start]
    elif type(node) is ir.Call:
        words = words_of(last_name(node))
        if node.keywords or not words or words[0] not in _ASKS or "and" in words:
            return None
        if len(words) == 2 and words[0] == "get" and words[1] in _READ and not node.arguments:
            return None
        parts = ["()", key_of(node.callee), *map(key_of, node.arguments)]
    elif type(node) is ir.Binary:
        parts = [node.operator, key_of(node.left), key_of(node.right)]
    elif type(node) is ir.Index:
        parts = ["[]", key_of(node.target), key_of(node.key)]
    elif type(node) is ir.Unary:
        parts = [node.operator, key_of(node.operand)]
    else:
        return None
    return None if None in parts else tuple(parts)


def literal_of(node: ir.Node | None) -> ir.Const | None:
    if type(node) is ir.Unary and node.operator == "-" and type(node.operand) is ir.Const:
        value = node.operand.value
        return ir.Const(node.start, node.end, -value) if isinstance(value, int | float) else None
    return node if type(node) is ir.Const else None


def claims_of(test: ir.Node, holds: bool) -> list[Claim]:
    """All that is sure once the test has come out this way."""
    if type(test) is ir.Unary and test.operator == "not":
        return claims_of(test.operand, not holds)
    if type(test) is ir.Binary:
        if test.operator == ("and" if holds else "or"):
            return claims_of(test.left, holds) + claims_of(test.right, holds)
        if found := _RELATIONS.get(test.operator):
            return _compared(test, test.left, found[0], test.right, holds == found[1])
    elif type(test) is ir.Call and len(test.arguments) == 1:
        callee = test.callee
        if type(callee) is ir.Attribute and callee.name in _EQUALS:
            return _compared(test, callee.target, "==", test.arguments[0], holds)
    subject = None if type(test) is ir.Const else key_of(test)
    return [] if subject is None else [Claim(subject, "", None, holds, test)]


def _compared(
    test: ir.Node, left: ir.Node, relation: str, right: ir.Node, holds: bool
) -> list[Claim]:
    if type(right) is not ir.Const and (
        type(left) is ir.Const or (last_name(left).isupper() and not last_name(right).isupper())
    ):
        left, relation, right = right, _MIRRORED[relation], left
    subject = None if type(left) is ir.Const else key_of(left)
    return [] if subject is None else [Claim(subject, relation, right, holds, test)]


def is_named_constant(seen: Observed, node: ir.Node | None) -> bool:
    root, *members = dotted_name(node).split(".")
    name = members[-1] if members else root
    # Go's fields may be capitals, as in `point.X`.
    is_member = bool(members) and (seen.language != "go" or root[:1].isupper())
    if name.isupper() and (is_member or (len(name) > 1 and not members)):
        return True
    if not root or root in (seen.function.receiver, *(p.name for p in seen.function.parameters)):
        return False
    found = seen.program.names.binding(seen.path, root)
    if not members:
        return found is not None and found.const is not None
    is_namespace = found and (found.name or (found.symbol and found.symbol.kind != "variable"))
    return len(members) == 1 and name[:1].isupper() and bool(is_namespace or root[:1].isupper())


def conflict(seen: Observed, claims: Sequence[Claim]) -> bool:
    """Whether claims about one subject cannot all hold."""
    groups: dict[Hashable, list[tuple[Claim, Any]]] = {}
    for claim in claims:
        literal, manner = literal_of(claim.other), _manner(seen, claim)
        if claim.other is None:
            groups.setdefault("literal", []).append((claim, None))
        elif literal is not None and manner in ("", "equals"):
            family = "literal" if not manner or literal.value is None else manner
            groups.setdefault(family, []).append((claim, _value(seen, claim, literal)))
        elif literal is not None and literal.value is not None and manner == "loose":
            groups.setdefault((manner, type(literal.value) is str), []).append(
                (claim, literal.value)
            )
        elif (other := key_of(claim.other)) is None:
            continue
        elif claim.relation == "==" and is_named_constant(seen, claim.other):
            groups.setdefault(("named", manner), []).append((claim, dotted_name(claim.other)))
        else:
            # Nothing is known of the other side, but it is the same each time.
            groups.setdefault((manner, other), []).append((claim, 0))
    return any(len(group) > 1 and not _can_hold(group) for group in groups.values())


def _manner(seen: Observed, claim: Claim) -> str:
    """Comparisons that are made in different ways say nothing of each other."""
    test = claim.test
    if claim.relation != "==":
        return ""
    if type(test) is not ir.Binary:
        return last_name(test)
    spelled = operator_of(seen, test)
    if seen.language == "javascript":
        return "" if len(spelled) == len("===") else "loose"
    is_null = type(claim.other) is ir.Const and claim.other.value is None
    return "is" if spelled.startswith(b"is") and not is_null else ""


def _value(seen: Observed, claim: Claim, literal: ir.Const) -> Any:
    value, spelled = literal.value, written(seen, literal)
    if value is None and spelled.startswith((b"undefined", b"void")):
        return ()
    if type(value) is str and (spelled[:1] in b"bB" or "****" in value):
        return spelled if value else b""
    # Where types are compared too, `false` is not 0.
    return frozenset([1] * value) if type(value) is bool and seen.language != "python" else value


def _can_hold(group: list[tuple[Claim, Any]]) -> bool:
    """It tries a value from each range that the constants mark out."""
    values = [value for claim, value in group if claim.relation]
    is_ordered = any(claim.relation in ("<", ">") for claim, _ in group)
    if is_ordered and all(type(value) is str and len(value) == 1 for value in values):
        return _can_hold([(claim, ord(value)) for claim, value in group if claim.relation])
    if is_ordered and all(type(value) in (int, float) for value in values):
        marks = sorted({0, *values})
        trials = [marks[0] - 1, *marks, marks[-1] + 1, *((a + b) / 2 for a, b in pairwise(marks))]
    else:
        group = [pair for pair in group if pair[0].relation in ("", "==")]
        trials = [*values, object(), []]
    return any(all(_is_met(*pair, trial) for pair in group) for trial in trials)


def _is_met(claim: Claim, value: Any, trial: Any) -> bool:
    if claim.relation in ("<", ">"):
        return bool(trial < value if claim.relation == "<" else trial > value) == claim.holds
    return bool(trial == value if claim.relation else trial) == claim.holds
