"""The secrets that an expression shows, going by their names."""

from collections.abc import Iterator
from functools import lru_cache

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.security.secrets.names import NAME_KEYWORDS, secret_name
from sergeant_lsp.rules.surroundings import definition
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary, words_of

_ALSO_SECRET = vocabulary("authorization jwt cvv cvc ssn cardnumber creditcard otp")
_NOT_THE_VALUE = vocabulary("""masked redacted truncated hashed hash has is num max min count
    csrf xsrf cancel cancellation fencing lock push device pad eos bos""")
_KEEPS_TEXT = vocabulary("""str repr format formatted sprintf sprint stringify dumps tostring string
    valueof join concat strip trim decode encode dict any inspect append""")
_LOOKS_UP = vocabulary("""get getenv getparameter getheader getproperty header formvalue
    postformvalue postform query param getstring""")
_HIDES = vocabulary("mask redact hash digest hexdigest truncate substring slice len bool sanitize")
_TEXT_TYPES = vocabulary("str string byte char any int")
_FORMS = vocabulary("body form json POST data")
_BUILDERS = vocabulary("StringBuilder StringBuffer make")
_ADDS = vocabulary("append add push put WriteString")
_MAX_DEPTH = 4


@lru_cache(maxsize=4096)
def is_secret(name: str) -> bool:
    words = words_of(name)
    if not words or _NOT_THE_VALUE.intersection(words):
        return False
    if words[-1] in _ALSO_SECRET or "".join(words[-2:]) in _ALSO_SECRET:
        return True
    spelled = name.lower().encode()
    if not any(keyword.strip(b"_") in spelled for keyword in NAME_KEYWORDS):
        return False
    found = secret_name(name.encode())
    if found is None or found.made_up or words in (("auth",), ("pass",)):
        return False
    return not found.describes or ("reset" in words[:-1] and words[-1] == "token")


def _is_hidden(given: ir.Node) -> bool:
    match given:
        case ir.Call():
            return bool(terms_of(last_name(given)) & _HIDES)
        case ir.Binary():
            return given.operator in ("==", "!=", "in", "*") or _is_hidden(given.left)
        case ir.Concat():
            return any(type(part) is not ir.Const and _is_hidden(part) for part in given.parts)
    return isinstance(given, ir.Const | ir.Slice | ir.Unary)


def _parts(node: ir.Node) -> list[ir.Node]:
    """The expressions whose text is in this one's."""
    match node:
        case ir.Concat(parts=parts) | ir.Items(items=parts):
            return [*parts]
        case ir.Binary(operator="+" | "%" | "or" | "??"):
            return [node.left, node.right]
        case ir.Conditional():
            return [node.then, node.otherwise]
        case ir.Cast(value=inner) | ir.Await(value=inner) | ir.Spread(value=inner):
            return [inner]
        case ir.Entries():
            return [value for _, value in node.entries]
        case ir.Call(callee=callee) if last_name(node).lower() in _KEEPS_TEXT:
            owner = callee.target if type(callee) is ir.Attribute else None
            # In `jwt.decode(...)` the receiver is a library, and the result is not its argument.
            if last_name(node) in ("decode", "encode"):
                is_text = all(type(given) is ir.Const for given in node.arguments)
                return [owner] if owner and is_text else []
            return [*node.arguments, *(v for _, v in node.keywords), *([owner] if owner else [])]
    return []


def _own_name(node: ir.Node) -> str:
    match node:
        case ir.Index(key=ir.Const(value=str(key))):
            return key
        case ir.Call(arguments=[ir.Const(value=str(key)), *_]):
            return key if last_name(node).lower() in _LOOKS_UP else ""
        case ir.Call(arguments=[], callee=ir.Attribute(name=name)):
            return name if name.lower().startswith("get") or name.islower() else ""
        case ir.Name() | ir.Attribute():
            return last_name(node)
    return ""


def _is_object(seen: Observed, node: ir.Node) -> bool:
    """A parameter of some class is shown as that class chooses."""
    declared = (p.type for p in seen.function.parameters if p.name == dotted_name(node) and p.type)
    return any(not terms_in(kind) & _TEXT_TYPES for kind in declared)


def hides(code: object) -> bool:
    """Whether it cuts or masks anything."""
    return any(isinstance(node, ir.Slice | ir.Call) and _is_hidden(node) for node in walk(code))


def _additions(seen: Observed, variable: ir.Node, made: ir.Node) -> Iterator[ir.Node]:
    """What goes into a builder, a list or a mapping between its making and this use."""
    is_empty = type(made) is ir.Call and not made.arguments
    if not (is_empty or isinstance(made, ir.Entries | ir.Items) or last_name(made) in _BUILDERS):
        return
    for node in walk(seen.function.body):
        if made.end <= node.start and node.end <= variable.start:
            match node:
                case ir.Assign(target=ir.Index(target=holder), value=ir.Node() as value):
                    added = [value]
                case ir.Call(callee=ir.Attribute(target=holder, name=name)) if name in _ADDS:
                    added = [*node.arguments]
                case _:
                    continue
            while type(holder) is ir.Call and type(holder.callee) is ir.Attribute:
                holder = holder.callee.target
            yield from added if dotted_name(holder) == dotted_name(variable) else ()


def _secret_fields(seen: Observed, form: ir.Node) -> Iterator[str]:
    """The secrets that the function itself reads from a request's body."""
    for node in walk(seen.function.body):
        member = node.callee if type(node) is ir.Call else node
        if not isinstance(member, ir.Attribute | ir.Index) or not is_secret(_own_name(node)):
            continue
        if dotted_name(definition(seen, member.target)) == dotted_name(form):
            yield _own_name(node)


def secrets_in(
    seen: Observed, node: ir.Node, held: tuple[ir.Node, ...] = ()
) -> Iterator[tuple[str, tuple[ir.Node, ...]]]:
    """Each name, with the expression that has it and the variables that then hold it."""
    name = _own_name(node)
    given = definition(seen, node, steps=1) if len(held) < _MAX_DEPTH else node
    if name and is_secret(name):
        given = definition(seen, given)
        if (given is node or not _is_hidden(given)) and not _is_object(seen, node):
            yield name, (node, *held)
    elif name in _FORMS and dotted_name(node).startswith("req"):
        yield from ((field, (node, *held)) for field in _secret_fields(seen, node))
    elif given is not node:
        for part in (given, *_additions(seen, node, given)):
            yield from secrets_in(seen, part, (node, *held))
    else:
        for part in _parts(node):
            yield from secrets_in(seen, part, held)
