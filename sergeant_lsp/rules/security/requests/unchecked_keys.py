"""Exported functions that walk into an object by their caller's keys, and write there."""

from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.surroundings import definition, mentions
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary

_PATHS = vocabulary("path key keys prop props property segments parts")
_OWN = vocabulary("hasOwnProperty hasOwn")
_VETS = vocabulary("has includes indexOf test")
_VETTING_WORDS = vocabulary("safe unsafe allowed forbidden blocked proto dangerous")
_ADVICE = "Skip the keys `__proto__`, `constructor` and `prototype`."


def _chosen(node: ir.Node | None) -> ir.Index | None:
    """`object[key]` with a key that is not a literal, also with a fallback or an assignment."""
    match node:
        case ir.Binary(operator="or" | "??", left=inner) | ir.Assign(target=inner):
            return _chosen(inner)
        case ir.Cast(value=inner):
            return _chosen(inner)
        case ir.Index(target=ir.Name() | ir.Cast()) if type(node.key) is not ir.Const:
            return node
    return None


def _holder(index: ir.Index) -> str:
    return dotted_name(index.target.value if type(index.target) is ir.Cast else index.target)


def _is_container(node: ir.Node | None) -> bool:
    match node:
        case ir.Binary(right=inner) | ir.Cast(value=inner) | ir.Conditional(otherwise=inner):
            return _is_container(inner)
    return isinstance(node, ir.Entries | ir.Items)


def _as_assignment(node: ir.Node) -> ir.Node:
    """`Object.assign(object, {[key]: value})` is `object[key] = value`."""
    match node:
        case ir.Call(arguments=[holder, ir.Entries(entries=[(ir.Node() as key, value)])]) if (
            dotted_name(node.callee) == "Object.assign"
        ):
            target = ir.Index(node.start, node.end, holder, key)
            return ir.Assign(node.start, node.end, target, value)
    return node


def _own_name(seen: Observed) -> str:
    return (seen.function.name or seen.unit).rpartition(".")[2]


def _writes(nodes: list[ir.Node], holders: set[str]) -> list[ir.Assign]:
    """Assignments to a chosen key, other than those of an empty object to walk into."""
    return [
        node
        for node in map(_as_assignment, nodes)
        if type(node) is ir.Assign
        and (index := _chosen(node.target))
        and _holder(index) in holders
        and not _is_container(node.value)
    ]


def _recursed_into(seen: Observed, nodes: list[ir.Node]) -> set[str]:
    """The parameters for which the function calls itself with one of their own members."""
    function = seen.function
    return {
        parameter.name
        for node in nodes
        if type(node) is ir.Call and last_name(node).rpartition(".")[2] == _own_name(seen)
        for parameter, given in zip(function.parameters, node.arguments, strict=False)
        if (index := _chosen(definition(seen, given))) and _holder(index) == parameter.name
    }


def _cursors(seen: Observed, nodes: list[ir.Node]) -> set[str]:
    """The variables that step from a parameter into its members: `at = at[key]`."""
    parameters = {parameter.name for parameter in seen.function.parameters}
    assigned = [(dotted_name(n.target), n.value) for n in nodes if type(n) is ir.Assign and n.value]
    roots = parameters | {name for name, value in assigned if dotted_name(value) in parameters}
    found = {name for name, value in assigned if (i := _chosen(value)) and _holder(i) == name}
    found &= roots
    kept_in = {id(value): name for name, value in assigned}
    for node in nodes:
        match node:
            case ir.Call(
                callee=ir.Attribute(name="reduce"), arguments=[ir.Function() as step, root]
            ):
                returned = [_chosen(n.value) for n in walk(step.body) if type(n) is ir.Return]
                if any(returned) and dotted_name(root) in parameters:
                    found |= {kept_in.get(id(node), ""), *(p.name for p in step.parameters[:1])}
    return found - {""}


def _vets_keys(seen: Observed, nodes: list[ir.Node], holders: set[str], key: ir.Node) -> bool:
    text = seen.program.text(seen.path)
    keys = {node.id for node in walk(key) if type(node) is ir.Name}
    for node in nodes:
        if type(node) is ir.Const and node.value in ("__proto__", "constructor", "prototype"):
            return True
        if type(node) is ir.Call:
            name = last_name(node)
            if _OWN & {last_name(n) for n in walk(node.callee)} and mentions(node, holders):
                return True
            # `isValidObject(source[key])` tests the value, and not the key.
            if terms_of(name) & {"valid", "validate"} and ir.Name in map(type, node.arguments):
                return True
            is_listed = name in _VETS and any(mentions(given, keys) for given in node.arguments)
            if is_listed or (name in _VETS and text and b"__proto__" in text.data):
                return True
    return bool(terms_in(seen.function.body, literals=False) & _VETTING_WORDS)


def _is_reachable(seen: Observed) -> bool:
    """Whether it is exported, or an exported function of its file calls it."""
    outline = seen.program.outline(seen.path)
    units = outline.module.units if outline else {}
    return any(
        unit.public and (name == seen.unit or mentions(unit.lower(), {seen.function.name}))
        for name, unit in units.items()
    )


def unchecked_keys(seen: Observed) -> Iterator[Hit]:
    function = seen.function
    labels = {call.label.rpartition(".")[2] for call in seen.calls}
    has_path = any(terms_of(parameter.name) & _PATHS for parameter in function.parameters)
    if not (has_path or _own_name(seen) in labels or "split" in labels):
        return
    nodes = list(walk(function.body))
    merged = _recursed_into(seen, nodes)
    holders = merged or _cursors(seen, nodes)
    writes = _writes(nodes, holders)
    if not writes or any(flow.sink.rule == "prototype-pollution" for flow in seen.flows):
        return
    write = writes[-1]
    index = _chosen(write.target)
    assert index is not None
    steps = [node.step for node in nodes if type(node) is ir.Loop]
    is_counted = type(index.key) is ir.Name and mentions(steps, {index.key.id})
    if (
        is_counted
        or _vets_keys(seen, nodes, {_holder(index)}, index.key)
        or not _is_reachable(seen)
    ):
        return
    problem = (
        f"`{function.name or seen.unit}` follows any key that its caller gives, so `__proto__`"
    )
    yield Hit(write.start, write.end, f"{problem} makes this write to every object. {_ADVICE}", 80)


def check(seen: Observed) -> Iterator[Hit] | tuple[()]:
    is_candidate = seen.language == "javascript" and len(seen.function.parameters) > 1
    return unchecked_keys(seen) if is_candidate else ()
