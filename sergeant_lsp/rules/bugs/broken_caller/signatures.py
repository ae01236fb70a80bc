"""Whether a call's arguments fit a function's parameters."""

import re
from collections.abc import Sequence

from msgspec import Struct

from sergeant_lsp.analysis.interpreter import units
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.languages.registry import language_name

_TRANSPARENT = frozenset({
    "staticmethod", "classmethod", "abstractmethod", "cache", "lru_cache", "contextmanager",
    "asynccontextmanager", "override", "final", "deprecated", "atomic", "wraps",
})  # fmt: skip
_TYPED = (".ts", ".tsx", ".mts", ".cts")
_BASIC_TYPES = {
    "text": r"[sS]tring",
    "a number": r"u?int\d*|Integer|[lL]ong|[sS]hort|[dD]ouble|[fF]loat\d*|number",
    "a boolean": r"bool|[bB]oolean",
}
_LITERALS: dict[type, str] = {str: "text", int: "a number", float: "a number", bool: "a boolean"}


class Definition(Struct):
    path: str
    function: ir.Function


class Arguments(Struct):
    count: int
    keywords: list[str]
    is_open: bool
    """Whether a spread may supply more."""


def definitions(program: Program, path: str | None, name: str) -> list[Definition]:
    """Those of one name in a file: its overloads."""
    outline = program.outline(path) if path else None
    if path is None or outline is None:
        return []
    names = [unit for unit in outline.module.units if unit.partition("#")[0] == name]
    return [Definition(path, found[0]) for n in names if (found := program.function(path, n))]


def accepts_all(new: ir.Function, old: ir.Function) -> bool:
    """Whether every call that suited the old definition suits the new one."""
    kept = {parameter.name: parameter for parameter in new.parameters}
    had = {parameter.name: parameter for parameter in old.parameters}
    before, after = ([p.name for p in f.parameters if p.kind == "positional"] for f in (old, new))
    required = [p for p in kept.values() if p.kind in ("positional", "keyword") and not p.default]
    return (
        (old.is_async, result_count(old)) == (new.is_async, result_count(new))
        and after[: len(before)] == before
        and all(name in kept and kept[name].kind == was.kind for name, was in had.items())
        and all(_basic(was.type) == _basic(kept[name].type) for name, was in had.items())
        and all(p.name in had and had[p.name].default is None for p in required)
    )


def is_typescript(*paths: str) -> bool:
    return all(path.endswith(_TYPED) for path in paths)


def _basic(declared: ir.Node | None) -> str | None:
    """Text, numbers and booleans, none of which a compiler takes for another."""
    name = declared.id if type(declared) is ir.Name else ""
    return next((kind for kind, names in _BASIC_TYPES.items() if re.fullmatch(names, name)), None)


def mistyped(now: ir.Function, nodes: Sequence[ir.Node], caller: ir.Function) -> str | None:
    """An argument whose type is plain to see, and is not its parameter's."""
    declared = {parameter.name: _basic(parameter.type) for parameter in caller.parameters}
    for node in walk(caller.body):
        if type(node) is ir.Parameter:
            declared[node.name] = None
        elif type(node) is ir.Assign and node.declares and type(node.target) is ir.Name:
            declared[node.target.id] = None if node.target.id in declared else _basic(node.type)
    for node, parameter in zip(nodes, now.parameters, strict=False):
        given = declared.get(node.id) if type(node) is ir.Name else None
        # One character may be a character literal, which is a number.
        if type(node) is ir.Const and not (type(node.value) is str and len(node.value) == 1):
            given = _LITERALS.get(type(node.value))
        wanted = _basic(parameter.type)
        if given and wanted and given != wanted:
            return f"now takes {wanted} as `{parameter.name}`, and this call passes {given}"
    return None


def result_count(function: ir.Function) -> int:
    return len(function.returns.items) if type(function.returns) is ir.Items else 1


def is_as_written(program: Program, defined: Definition) -> bool:
    """Whether callers meet the signature that is spelled out, which a decorator may change."""
    if not defined.path.endswith(".py"):
        return defined.function.kind not in ("getter", "setter")
    for decorator in defined.function.decorators:
        if last_name(decorator) not in _TRANSPARENT:
            named = decorator.callee if type(decorator) is ir.Call else decorator
            symbol = units.resolver(program, defined.path)(named).symbol
            found = (
                symbol and symbol.kind == "function" and program.function(symbol.path, symbol.name)
            )
            if not found or not _passes_through(found[0]):
                return False
    return True


def _passes_through(decorator: ir.Function) -> bool:
    """Its wrapper takes `*args, **kwargs` and hands them on untouched."""
    nodes = list(walk(decorator))
    functions = [node for node in nodes if type(node) is ir.Function]
    given = {p.name for function in functions for p in function.parameters}
    collected = {p.name for f in functions for p in f.parameters if p.kind in ("rest", "keywords")}
    calls = [n for n in nodes if type(n) is ir.Call and getattr(n.callee, "id", None) in given]
    uses = sum(type(node) is ir.Name and node.id in collected for node in nodes)
    return bool(calls) and uses == 2 * len(calls) and all(
        [type(a) for a in call.arguments] == [ir.Spread] and [k for k, _ in call.keywords] == [None]
        for call in calls
    )  # fmt: skip


def misfit(defined: Definition, given: Arguments, caller: str) -> str | None:
    """What is wrong with a call, as the end of a sentence about the function."""
    parameters = defined.function.parameters
    kinds = {parameter.kind for parameter in parameters}
    positional = [p for p in parameters if p.kind == "positional"]
    named = {p.name for p in parameters if p.kind in ("positional", "keyword")}
    is_lax = language_name(caller) == "javascript" and not is_typescript(caller, defined.path)
    for keyword in given.keywords:
        if keyword not in named and "keywords" not in kinds:
            return f"no longer has the parameter `{keyword}`, which this call passes"
        if keyword in [p.name for p in positional[: given.count]]:
            return f"now gets `{keyword}` twice from this call, by position and by name"
    if given.count > len(positional) and "rest" not in kinds and not is_lax:
        by_name = [
            p.name for p in parameters if p.kind == "keyword" and p.name not in given.keywords
        ]
        if by_name:
            return f"now takes `{by_name[0]}` only by name, and this call passes it by position"
        count = f"{len(positional)} argument{'s' * (len(positional) != 1)}"
        return f"now takes {count}, and this call passes {given.count}"
    rest = [*positional[given.count :], *(p for p in parameters if p.kind == "keyword")]
    for parameter in rest if not given.is_open else ():
        is_missing = parameter.default is None and parameter.name not in given.keywords
        if is_missing and (not is_lax or _is_needed(parameter.name, defined.function)):
            return f"now needs `{parameter.name}`, which this call does not pass"
    return None


def _is_needed(name: str, function: ir.Function) -> bool:
    """In JavaScript, a parameter is optional unless the body relies on it without a test."""

    def is_it(node: ir.Node | None) -> bool:
        return type(node) is ir.Name and node.id == name

    is_used = False
    for node in walk(function.body):
        match node:
            case ir.If(test=test) | ir.Conditional(test=test) if is_it(test):
                return False
            case ir.Unary(operator="not" | "typeof", operand=operand) if is_it(operand):
                return False
            case ir.Binary(operator="or" | "and" | "??" | "==" | "!=" | "instanceof"):
                if is_it(node.left) or is_it(node.right):
                    return False
            case ir.Assign(target=target) if is_it(target):
                return False
            case ir.Attribute(optional=True) | ir.Index(optional=True) if is_it(node.target):
                return False
            case ir.Name(id="arguments"):
                return False
            case ir.Attribute() | ir.Index():
                is_key = type(node) is ir.Index and is_it(node.key)
                is_used |= is_key or is_it(node.target)
            case ir.Binary(left=left, right=right):
                is_used |= is_it(left) or is_it(right)
            case ir.Call(callee=callee):
                is_used |= is_it(callee)
            case ir.Concat(parts=parts):
                is_used |= any(map(is_it, parts))
    return is_used


def shifted(was: ir.Function, now: ir.Function, nodes: Sequence[ir.Node]) -> str | None:
    """An argument that a parameter of another name takes now, though its own is still there."""
    old, new = ([p.name for p in f.parameters if p.kind == "positional"] for f in (was, now))
    for node, before, after in zip(nodes, old, new, strict=False):
        is_reordered = before in new or after in old
        if before != after and is_reordered and last_name(node) != after:
            return f"now takes `{after}` where this call passes `{before}`"
    return None
