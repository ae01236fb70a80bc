"""The calls in a unit that a changed signature no longer accepts."""

from collections.abc import Collection, Iterator

from msgspec.structs import astuple

from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.dialect import Dialect
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.bugs.broken_caller import signatures
from sergeant_lsp.rules.bugs.broken_caller.differences import Differences, plain
from sergeant_lsp.rules.bugs.broken_caller.names import lineage
from sergeant_lsp.rules.bugs.broken_caller.signatures import Arguments, Definition
from sergeant_lsp.rules.bugs.broken_caller.site import Code, Site

_ON_PROMISES = frozenset({"then", "catch", "finally", "close", "send", "__await__"})
_CONSUMERS = frozenset(
    {"len", "str", "int", "list", "dict", "sorted", "sum", "dumps", "jsonify", "stringify", "json"}
)


def broken_calls(
    site: Site, code: Code, changed: Differences, labels: Collection[str]
) -> Iterator[tuple[ir.Node, str]]:
    after, dialect = site.after, site.dialect
    for call in code.calls(labels):
        node = call.node
        if type(node) is not ir.Call:
            continue
        symbol = _target(after, call, dialect)
        was = symbol and changed.signatures.get((symbol.path, plain(symbol.name)))
        if symbol is None or not was:
            continue
        now = _choices(after, symbol, dialect)
        if not now or (len(now) > 1 and not dialect.overloads):
            continue
        as_written = [signatures.is_as_written(site.before, old) for old in was]
        if all(as_written) and all(signatures.is_as_written(after, new) for new in now):
            problem = _problem(site, code, call, node, was, now)
            if problem:
                name = plain(symbol.name).removesuffix(f".{dialect.constructor}")
                yield (
                    node,
                    f"`{call.label if name == 'default' else name}` {problem}. Update the call.",
                )


def _target(program: Program, call: Invocation, dialect: Dialect) -> Symbol | None:
    symbol = call.symbol
    if symbol is None and dialect.overloads and call.receiver and call.receiver.symbol:
        # No overload fits, so the call was resolved to none.
        found = program.names.member(call.receiver.symbol, call.label)
    elif symbol is not None and symbol.kind == "class":
        found = program.names.member(symbol, dialect.constructor)
    elif symbol is not None and symbol.kind == "module":
        found = program.names.export(symbol, "default")
    else:
        return symbol if symbol and symbol.kind == "function" else None
    return (found.options[0] if found.options else found).symbol if found else None


def _choices(program: Program, symbol: Symbol, dialect: Dialect) -> list[Definition]:
    """All that the name may mean. None if a library's class may have another overload."""
    found = signatures.definitions(program, symbol.path, plain(symbol.name))
    owner, _, member = plain(symbol.name).rpartition(".")
    if dialect.overloads and member == dialect.constructor:
        outline = program.outline(symbol.path)
        marks = outline.classes[owner].decorators if outline and owner in outline.classes else ()
        is_generated = any(last_name(m).endswith("Constructor") for m in marks)
        return [] if is_generated else found
    if dialect.overloads and owner:
        classes, is_whole = lineage(program, Symbol("class", symbol.path, owner))
        for base in classes[1:]:
            found += signatures.definitions(program, base.path, f"{base.name}.{member}")
        return found if is_whole or len(found) == 1 else []
    return found


def _arguments(site: Site, call: Invocation, node: ir.Call, function: ir.Function) -> Arguments:
    plainly = [given for given in node.arguments if type(given) is not ir.Spread]
    keywords = [keyword for keyword, _ in node.keywords if keyword]
    is_open = len(plainly) < len(node.arguments) or len(keywords) < len(node.keywords)
    # Go passes all the results of a call that stands alone.
    is_open |= (
        site.dialect.detached_methods
        and [type(a) for a in plainly] == [ir.Call]
        and _gives_several(site, plainly[0])
    )
    owner = call.receiver.symbol if call.receiver else None
    is_unbound = (
        (site.dialect.explicit_receiver or site.dialect.detached_methods)
        and function.receiver is not None
        and function.kind == "plain"
        and owner is not None
        and owner.kind == "class"
        and call.symbol is not None
        and call.symbol.kind == "function"
    )
    return Arguments(max(0, len(plainly) - is_unbound), keywords, is_open)


def _gives_several(site: Site, inner: ir.Node) -> bool:
    symbol = site.resolve(getattr(inner, "callee", inner)).symbol
    found = symbol and symbol.kind == "function" and site.after.function(symbol.path, symbol.name)
    return bool(found) and signatures.result_count(found[0]) > 1  # type: ignore[index]


def _problem(
    site: Site,
    code: Code,
    call: Invocation,
    node: ir.Call,
    was: list[Definition],
    now: list[Definition],
) -> str | None:
    def misfit(defined: Definition) -> str | None:
        return signatures.misfit(defined, _arguments(site, call, node, defined.function), site.path)

    fitted = [old for old in was if misfit(old) is None]
    problems = [misfit(new) for new in now]
    if not fitted:
        return None
    if all(problems):
        return problems[0]
    if len(was) > 1 or len(now) > 1:
        return None
    old, new = was[0].function, now[0].function
    count = _arguments(site, call, node, new).count
    given = node.arguments[len(node.arguments) - count :]
    problem = None if site.dialect.static_types else signatures.shifted(old, new, given)
    if problem and site.was_written(code.unit, node):
        return problem
    is_checked = site.dialect.static_types or signatures.is_typescript(site.path, now[0].path)
    problem = signatures.mistyped(new, given, code.function) if is_checked else None
    return problem or _result_problem(site, code.function, node, old, new)


def _result_problem(
    site: Site, caller: ir.Function, call: ir.Call, old: ir.Function, new: ir.Function
) -> str | None:
    counts = signatures.result_count(old), signatures.result_count(new)
    if old.is_async == new.is_async and counts[0] == counts[1]:
        return None
    parents = {id(child): node for node in walk(caller) for child in _children(node)}
    parent = parents.get(id(call))
    if site.dialect.detached_methods and type(parent) is ir.Assign:
        taken = len(parent.target.items) if type(parent.target) is ir.Items else 1
        if taken == counts[0] != counts[1]:
            return (
                f"now returns {counts[1]} value{'s' * (counts[1] > 1)}, and this call takes {taken}"
            )
    is_python = site.dialect.explicit_receiver
    if new.is_generator or (new.decorators and old.is_generator) or old.is_async == new.is_async:
        return None
    if old.is_async:
        hands_on = any(type(n) is ir.Return and type(n.value) is ir.Call for n in walk(new.body))
        is_broken = is_python and type(parent) is ir.Await and not hands_on
        return "is no longer async, and this call awaits it" if is_broken else None
    uses: list[ir.Node] = [call]
    if type(parent) is ir.Assign and type(parent.target) is ir.Name:
        name = parent.target.id
        uses = [
            n
            for n in walk(caller)
            if type(n) is ir.Name and n.id == name and n is not parent.target
        ]
    if any(_is_settled(parents.get(id(use))) for use in uses):
        return None
    if any(_is_taken_as_value(use, parents.get(id(use))) for use in uses):
        return "is now async, and this call uses its result without awaiting it"
    is_dropped = uses == [call] and any(call is n for n in _statements(parent))
    return "is now async, so this call no longer runs it" if is_python and is_dropped else None


def _children(node: ir.Node) -> Iterator[ir.Node]:
    return walk(list(astuple(node)), skip=(ir.Node,))


def _statements(node: ir.Node | None) -> list[ir.Node]:
    return [
        n
        for part in ("body", "then", "otherwise", "final")
        if type(node) is not ir.Conditional
        for n in getattr(node, part, ())
    ]


def _is_settled(parent: ir.Node | None) -> bool:
    return type(parent) is ir.Await or (
        type(parent) is ir.Attribute and parent.name in _ON_PROMISES
    )


def _is_taken_as_value(use: ir.Node, parent: ir.Node | None) -> bool:
    match parent:
        case ir.If(test=test) | ir.Conditional(test=test) | ir.ForEach(iterable=test):
            return test is use
        case ir.Binary(operator=operator):
            return operator not in ("or", "and", "??")
        case ir.Assign(target=ir.Items()):
            return True
        case ir.Call():
            return last_name(parent) in _CONSUMERS
    return isinstance(
        parent, ir.Attribute | ir.Index | ir.Unary | ir.Concat | ir.Spread | ir.Assert
    )
