"""A function that is tested where its result was meant to be."""

import re

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol, Value
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.sequels import targets_of
from sergeant_lsp.rules.surroundings import definition
from sergeant_lsp.rules.words import vocabulary

_OF_STRINGS = vocabulary("""
    isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric isspace istitle isupper
""")
_OF_LIBRARIES = {
    "exists": ("pathlib.", "django.db."),
    "is_file": ("pathlib.",),
    "is_dir": ("pathlib.",),
    "is_set": ("threading.", "asyncio."),
    "is_alive": ("threading.", "multiprocessing."),
    "is_valid": ("django.forms.", "rest_framework."),
    "isFile": ("fs.",),
    "isDirectory": ("fs.",),
}
_ASKS = ("is", "has", "can", "should", "check", "valid", "exists", "empty", "ready", "allow", "was")


def is_uncalled(seen: Observed, test: ir.Name | ir.Attribute) -> bool:
    if isinstance(test, ir.Name):
        is_function = _names_function(seen, test)
    else:
        # Finding another object's class takes work, so the name has to promise a question.
        is_own = type(test.target) is ir.Name and test.target.id == seen.function.receiver
        # A watcher is named for the property that it watches.
        if is_own and seen.language == "javascript" and test.name == seen.function.name:
            return False
        is_function = (is_own or test.name.startswith(_ASKS)) and _is_method(seen, test)
    return is_function and not _is_optional(seen, test)


def _names_function(seen: Observed, test: ir.Name) -> bool:
    if any(parameter.name == test.id for parameter in seen.function.parameters):
        return False
    if seen.closures and any(
        closure.name == test.id and not closure.decorators for closure in seen.closures
    ):
        values = [type(node.value) for node in _assignments(seen, test)]
        return values == [ir.Function] and not _is_parameter(seen, test.id)
    if seen.language == "python" and f"{test.id} = ".encode() in seen.code:
        return False
    if not _is_plain(seen, seen.program.names.binding(seen.path, test.id)):
        return False
    most = seen.unit == TOP_LEVEL
    return len(_assignments(seen, test)) <= most and not _is_parameter(seen, test.id)


def _is_parameter(seen: Observed, name: str) -> bool:
    looped = [loop.target for loop in seen.tree.all(ir.ForEach)]
    return name in (*(p.name for p in seen.tree.all(ir.Parameter)), *map(dotted_name, looped))


def _assignments(seen: Observed, test: ir.Node) -> list[ir.Assign]:
    spelled = dotted_name(test)
    return [a for a in seen.tree.all(ir.Assign) if spelled in map(dotted_name, targets_of(a))]


def _is_method(seen: Observed, test: ir.Attribute) -> bool:
    if test.name in _OF_STRINGS and seen.language == "python":
        return last_name(test.target) != seen.function.receiver
    names, owner = seen.program.names, _owner(seen, test.target)
    symbol = owner.symbol if owner else None
    if symbol is not None and symbol.kind == "module":
        return _is_plain(seen, names.export(symbol, test.name))
    kinds = [owner.name] if owner else []
    if symbol is not None and symbol.kind in ("class", "instance"):
        symbol = Symbol("class", symbol.path, symbol.name)
        if method := names.member(symbol, test.name):
            return _is_plain(seen, method) and not _is_shadowed(seen, symbol, test.name)
        kinds = [base.name for base in names.bases(symbol)] if test.name in _OF_LIBRARIES else []
    return any(kind and kind.startswith(_OF_LIBRARIES.get(test.name, ())) for kind in kinds)


def _is_shadowed(seen: Observed, owner: Symbol, name: str) -> bool:
    """By a field of the same name. A class's known fields leave out those of unknown value."""
    stored = seen.program.names.fields(owner)
    is_known = name in ((stored and stored.fields) or ())
    return is_known or assigns_field(seen.program, owner.path, name)


@remembered(bool)
def assigns_field(program: Program, path: str, name: str) -> bool:
    text = program.text(path)
    assignment = rb"\b(?:self|this)\.%b\s*(?::[^=\n]+)?=(?!=|.*\.bind\()" % re.escape(name).encode()
    return bool(text and re.search(assignment, text.data))


def _owner(seen: Observed, node: ir.Node) -> Value | None:
    function, names = seen.function, seen.program.names
    if type(node) is ir.Name and node.id == function.receiver:
        home = seen.unit.rpartition(".")[0]
        is_own = home and not any(closure.receiver for closure in seen.closures)
        return Value(symbol=Symbol("class", seen.path, home)) if is_own else None
    is_assigned = type(node) is ir.Name and f"{last_name(node)} = ".encode() in seen.code
    made = definition(seen, node) if is_assigned else node
    made = made.value if type(made) is ir.Await else made
    if call := seen.call_at.get(id(made)):
        return (
            call.result
            if call.result and (call.result.symbol or call.result.name)
            else (Value(name=call.name))
        )
    if type(made) is not ir.Name:
        return None
    declared = next((p.type or p for p in function.parameters if p.name == made.id), made)
    return names.binding(seen.path, declared.id) if type(declared) is ir.Name else None


def _is_plain(seen: Observed, value: Value | None) -> bool:
    """A function with no decorator, which could make it a property."""
    symbol = value.symbol if value else None
    if symbol is None or symbol.kind != "function":
        return False
    # Most are properties, which the summary tells without the file being parsed again.
    summary = seen.program.summary(symbol)
    if summary is None or summary.kind in ("getter", "setter") or summary.is_abstract:
        return False
    found = seen.program.function(symbol.path, symbol.name)
    marks = {last_name(mark) for mark in found[0].decorators} if found else {""}
    return marks <= {"staticmethod", "classmethod"}


def _is_optional(seen: Observed, test: ir.Node) -> bool:
    """Code that goes on to call it, or assigns it, is asking whether it is there."""
    spelled, tree = dotted_name(test), seen.tree
    outer = next((n for n in tree.around(test) if type(n) not in (ir.Unary, ir.Binary)), test)
    end = seen.function.end if type(tree.parent(test)) is ir.Unary else outer.end
    uses = [
        node
        for node in (*tree.all(ir.Name), *tree.all(ir.Attribute))
        if test.end <= node.start < end and dotted_name(node) == spelled
    ]
    holders = [tree.parent(use) for use in uses]
    return any(type(holder) in (ir.Call, ir.Attribute, ir.Assign) for holder in holders)
