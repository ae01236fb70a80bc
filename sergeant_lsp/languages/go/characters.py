"""Reading code that vets a string one character at a time as the pattern that it amounts to."""

import operator
import re
import string
from collections.abc import Callable

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk

_ORDER: dict[str, Callable[[str, str], bool]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_CLASSES: dict[str, Callable[[str], bool]] = {
    "IsLetter": str.isalpha, "IsDigit": str.isdigit, "IsNumber": str.isdigit,
    "IsLower": str.islower, "IsUpper": str.isupper, "IsSpace": str.isspace,
}  # fmt: skip
_LEAVES = (ir.Return, ir.Throw)
_Known = dict[str, str | bool | None]


def after_loop(loop: ir.ForEach | ir.Loop) -> list[ir.Node]:
    """What is known of a string once a loop that leaves at any bad character has ended."""
    match loop:
        case ir.ForEach(target=ir.Name(id=name), key=ir.Name(), iterable=text):
            pass
        case ir.Loop(
            test=ir.Binary(
                operator="<",
                left=ir.Name(id=index),
                right=ir.Call(callee=ir.Name(id="len"), arguments=[ir.Name() as text]),
            )
        ):
            name = f"{text.id}[{index}]"
        case _:
            return []
    if not isinstance(text, ir.Name | ir.Attribute) or not _may_vet(loop.body):
        return []
    refused = [c for c in string.printable if type(_outcome(loop.body, {name: c})) in _LEAVES]
    if not refused:
        return []
    span = loop.end, loop.end
    found = ir.Call(*span, ir.Name(*span, "<search>"), [_any_of(refused, span), text])
    return [ir.Assert(*span, ir.Unary(*span, "not", found))]


def dropped_by(mapping: ir.Function) -> ir.Node | None:
    """A pattern for the characters that a function drops, or turns into a harmless one."""
    if len(mapping.parameters) != 1 or not _may_vet(mapping.body):
        return None
    name = mapping.parameters[0].name
    dropped = [c for c in string.printable if _drops(_outcome(mapping.body, {name: c}))]
    return _any_of(dropped, (mapping.start, mapping.end)) if dropped else None


def picked_by(test: ir.Function) -> ir.Node | None:
    """A pattern for the characters of which a function is true."""
    match test:
        case ir.Function(parameters=[formal], body=[ir.Return(value=holds)]):
            picked = [c for c in string.printable if _value(holds, {formal.name: c}) is True]
            return _any_of(picked, (test.start, test.end)) if picked else None
    return None


def _drops(outcome: ir.Node | None) -> bool:
    match outcome:
        case ir.Return(value=ir.Unary(operator="-") | ir.Const(value="_" | "-" | -1)):
            return True
    return False


def _any_of(characters: list[str], span: tuple[int, int]) -> ir.Node:
    return ir.Const(*span, f"[{re.escape(''.join(characters))}]")


def _may_vet(body: ir.Body) -> bool:
    """It is short, can return, and has no other way out of a loop."""
    if len(body) > 4 or not any(type(node) in (ir.If, ir.Switch, ir.Do) for node in body):
        return False
    kinds = {type(node) for node in walk(body)}
    return ir.Break not in kinds and not kinds.isdisjoint(_LEAVES)


def _outcome(body: ir.Body, known: _Known) -> ir.Node | None:
    """The statement that ends this pass. Where that is in doubt, the character is let through."""
    for node in body:
        inner: ir.Body = ()
        match node:
            case ir.Return() | ir.Throw() | ir.Continue():
                return node
            case ir.Assign(target=ir.Name(id=name), value=given):
                known[name] = _value(given, known)
            case ir.Do():
                inner = node.body
            case ir.If():
                holds = _value(node.test, known)
                if holds is None:
                    return ir.Continue(node.start, node.end)
                inner = node.then if holds else node.otherwise
            case ir.Switch():
                subject = _value(node.subject, known)
                listed = [(_value(t, known), case) for case in node.cases for t in case.tests]
                if subject is None or any(v is None or c.falls_through for v, c in listed):
                    return ir.Continue(node.start, node.end)
                chosen = [case for value, case in listed if value == subject]
                chosen += [case for case in node.cases if not case.tests]
                inner = chosen[0].body if chosen else ()
        if found := _outcome(inner, known):
            return found
    return None


def _value(node: ir.Node | None, known: _Known) -> str | bool | None:
    match node:
        case ir.Const(value=str() | bool() as value):
            return value
        case ir.Name():
            return known.get(node.id)
        case ir.Index(target=ir.Name(id=text), key=ir.Name(id=index)):
            return known.get(f"{text}[{index}]")
        case ir.Cast():
            return _value(node.value, known)
        case ir.Unary(operator="not"):
            holds = _value(node.operand, known)
            return None if holds is None else not holds
        case ir.Binary():
            return _combined(node.operator, _value(node.left, known), _value(node.right, known))
        case ir.Call(arguments=[*others, last]) if type(character := _value(last, known)) is str:
            among = _value(others[0], known) if others else None
            if last_name(node) == "ContainsRune" and type(among) is str:
                return character in among
            test = _CLASSES.get(last_name(node))
            return test(character) if test else None
    return None


def _combined(symbol: str, left: str | bool | None, right: str | bool | None) -> bool | None:
    if symbol in ("and", "or"):
        decides = symbol == "or"
        return (
            decides if decides in (left, right) else None if None in (left, right) else not decides
        )
    is_ordered = symbol in _ORDER and type(left) is type(right) is str
    return _ORDER[symbol](str(left), str(right)) if is_ordered else None
