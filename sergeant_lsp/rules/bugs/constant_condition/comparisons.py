"""Single comparisons that can come out only one way."""

import operator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.bugs.constant_condition.claims import key_of, literal_of
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.spelling import comments_at, is_repeat, operator_of, written
from sergeant_lsp.rules.words import vocabulary, words_of

COMPARISONS = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge,
}  # fmt: skip
_NAN_OWNERS = vocabulary("math np numpy Number Double Float torch jnp")
_NAN_TESTS = {"python": "math.isnan", "javascript": "Number.isNaN", "java": "isNaN"}
_MAY_BE_NAN = vocabulary("value val v x y z n num number float result computed current key other")
_FLOATS = vocabulary("float double Float Double float32 float64 number Any any")
_TYPES = vocabulary("undefined object boolean number bigint string symbol function unknown")
_SETTINGS = vocabulary("this options opts params config props")
_LEAST = {
    "python": {"len": 0, "find": -1, "rfind": -1},
    "javascript": {"indexOf": -1, "lastIndexOf": -1, "findIndex": -1},
    "java": {"size": 0, "length": 0, "indexOf": -1, "lastIndexOf": -1},
    "go": {"len": 0, "cap": 0},
}


def always(is_true: bool) -> str:
    return "always true" if is_true else "never true"


def fixed_comparison(seen: Observed, test: ir.Binary, is_test: bool) -> str | None:
    """What is wrong with it, if anything."""
    left, right, sign = test.left, test.right, test.operator
    if type(left) is type(right):
        if type(left) is ir.Const:
            return "This compares two literals, so it never varies." if is_test else None
        if left.end - left.start == right.end - right.start and _is_itself(seen, test):
            return "This compares a value with itself. One side was probably meant to be another."
    for value, other, is_mirrored in ((left, right, False), (right, left, True)):
        kind = type(other)
        if kind is ir.Const or kind is ir.Unary:
            if problem := _against_literal(seen, test, value, other, is_mirrored):
                return problem
        elif kind is ir.Items or kind is ir.Entries:
            if sign in ("==", "!=") and _is_new_object(seen, test, other):
                return (
                    f"A new list or object is identical to no other, so this is "
                    f"{always(sign == '!=')}. Compare the contents or the length."
                )
        elif _is_nan(other) and not operator_of(seen, test).startswith(b"is"):
            return (
                f"NaN is not equal to, above or below any value, so this is {always(sign == '!=')}."
                f" Use `{_NAN_TESTS.get(seen.language, 'math.IsNaN')}`."
            )
    return None


def _is_itself(seen: Observed, test: ir.Binary) -> bool:
    value = test.left
    if key_of(value) is None or not is_repeat(seen, value, test.right):
        return False
    if test.operator not in ("==", "!=") or operator_of(seen, test).startswith(b"is"):
        return True
    # Only NaN differs from itself, and that is an old way to test for it.
    declared = {p.name: last_name(p.type) for p in seen.function.parameters}.get(dotted_name(value))
    if declared and len(declared) > 1:
        return declared not in _FLOATS
    words = words_of(last_name(value))
    if "nan" in seen.unit.lower() or b"nan" in comments_at(seen, test):
        return False
    if test.operator == "!=":
        return type(value) is not ir.Name and _MAY_BE_NAN.isdisjoint(words[-1:])
    is_idiom = type(value) is ir.Name and operator_of(seen, test) == b"==="
    is_named = words[-1:] in (("value",), ("computed",), ("result",))
    return not (is_idiom and (is_named or _speaks_of_nan(seen.program, seen.path, "")))


@remembered(bool)
def _speaks_of_nan(program: Program, path: str, _: str) -> bool:
    text = program.text(path)
    return text is not None and b"NaN" in text.data


def _is_nan(node: ir.Node) -> bool:
    if type(node) is ir.Name:
        return node.id == "NaN"
    if type(node) is ir.Attribute:
        return node.name in ("nan", "NaN") and last_name(node.target) in _NAN_OWNERS
    if type(node) is not ir.Call or len(node.arguments) > 1:
        return False
    if not node.arguments:
        return type(node.callee) is ir.Attribute and _is_nan(node.callee)
    given = node.arguments[0]
    is_named = type(given) is ir.Const and given.value in ("nan", "NaN")
    return is_named and last_name(node) == "float"


def _is_new_object(seen: Observed, test: ir.Binary, literal: ir.Node) -> bool:
    sign = operator_of(seen, test)
    is_identity = sign in (b"===", b"!==") or sign.startswith(b"is")
    return is_identity and written(seen, literal)[:1] in (b"[", b"{")


def _against_literal(
    seen: Observed, test: ir.Binary, value: ir.Node, other: ir.Node, is_mirrored: bool
) -> str | None:
    if type(value) is ir.Name or (literal := literal_of(other)) is None:
        return None
    bound, sign = literal.value, test.operator
    if type(value) is ir.Unary and value.operator == "typeof":
        if sign in ("==", "!=") and bound not in _TYPES:
            return f"`typeof` never gives this, so the test is {always(sign == '!=')}. Correct it."
    elif type(bound) is int and bound <= 0 and (least := _least(seen, value)) is not None:
        pairs = [(trial, bound) for trial in (least, least + 1, least + 2)]
        outcomes = {COMPARISONS[sign](*(pair[::-1] if is_mirrored else pair)) for pair in pairs}
        if len(outcomes) == 1:
            fact = "A search gives -1 at the least" if least else "A length is never negative"
            return f"{fact}, so this is {always(outcomes.pop())}. Correct the comparison."
    return None


def _least(seen: Observed, value: ir.Node) -> int | None:
    if type(value) is ir.Attribute:
        is_length = value.name == "length" and seen.language in ("javascript", "java")
        return 0 if is_length and last_name(value.target) not in _SETTINGS else None
    least = _LEAST[seen.language].get(last_name(value)) if type(value) is ir.Call else None
    call = seen.call_at.get(id(value)) if least is not None else None
    if call is None or call.symbol is not None:
        return None
    # Outside the collections, a size may be -1 for unknown.
    return least if call.name.startswith("java.") or call.name.count(".") < 2 or least else None
