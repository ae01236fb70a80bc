"""Where a function adds to a collection or removes from it, by itself or through a helper."""

import re
from collections.abc import Iterator

from msgspec import Struct

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.taints import Hop
from sergeant_lsp.analysis.values import EXACT
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.sequels import targets_of
from sergeant_lsp.rules.surroundings import arguments_of, contains
from sergeant_lsp.rules.words import vocabulary

MAX_NOTED_CHANGES = 4
MAX_PATH = 3
_NOTE = "resizes"
_DELETES = re.compile(rb"del (?<!\wdel )\w")
HIDDEN = "#this"
_OWN, _SHARED = "<own>", "<shared>"
_REMOVES = {
    "python": vocabulary("remove pop popitem popleft discard clear"),
    "javascript": vocabulary("splice shift pop"),
    "java": vocabulary("remove removeAll removeIf retainAll clear poll pop removeFirst removeLast"),
    "go": frozenset[str](),
}
_ADDS = {
    "python": vocabulary("append appendleft extend insert add"),
    "javascript": vocabulary("push unshift"),
    "java": vocabulary("add addAll addFirst addLast offer push put putAll"),
    "go": frozenset[str](),
}
_RESIZES = {language: _REMOVES[language] | _ADDS[language] for language in _ADDS}
Path = tuple[str, ...]


class Change(Struct):
    node: ir.Node
    path: Path
    """The variable that holds the collection, and the fields that lead to it."""
    removes: bool
    key: ir.Node | None = None
    """What it stores under, if it grows the collection only when that is new."""
    trace: tuple[Hop, ...] = ()


def path_of(seen: Observed, node: ir.Node | None) -> Path:
    """Nothing for an expression that may give a new object each time."""
    if type(node) is ir.Name:
        return (node.id,)
    if type(node) is ir.Attribute:
        owner = path_of(seen, node.target)
        # Where a field needs no `this`, it is one name however it is spelled.
        is_bare = seen.language == "java" and (owner == ("this",) or owner == (_class_of(seen),))
        return _own(seen, (node.name,)) if is_bare else owner and (*owner, node.name)
    if type(node) is ir.Index and type(node.key) in (ir.Name, ir.Const):
        owner = path_of(seen, node.target)
        key = node.key.value if type(node.key) is ir.Const else last_name(node.key)
        return owner and (*owner, f"[{key}]")
    if type(node) is ir.Call and not node.arguments and (call := seen.call_at.get(id(node))):
        return _through_getter(seen, call)
    return ()


def _own(seen: Observed, fields: Path) -> Path:
    """A field is told apart from a parameter that hides it."""
    is_hidden = any(it.name in fields[:1] for it in seen.function.parameters)
    return (f"{fields[0]}{HIDDEN}", *fields[1:]) if is_hidden else fields


def _class_of(seen: Observed) -> str:
    return seen.unit.rpartition(".")[0].rpartition(".")[2]


def _through_getter(seen: Observed, call: Invocation) -> Path:
    symbol, field = call.symbol, ""
    # Nobody changes what a getter gives unless it is the collection itself.
    if seen.language == "java" and call.label.startswith("get"):
        field = f"{call.label}()"
    given = call.summary.returns if call.summary and call.summary.is_method else None
    if symbol and symbol.kind == "function" and given and (field or given.flags & EXACT):
        found = seen.program.function(symbol.path, symbol.name)
        match found[0].body if found else None:
            case [ir.Return(value=ir.Attribute(target=ir.Name(), name=field) | ir.Name(id=field))]:
                pass
    return _inside(seen, call.receiver_node, (field,)) if field else ()


def _inside(seen: Observed, owner: ir.Node | None, fields: Path) -> Path:
    if seen.language == "java" and (owner is None or last_name(owner) == "this"):
        return _own(seen, fields)
    path = path_of(seen, owner)
    return path and (*path, *fields)


def changes_in(seen: Observed) -> list[Change]:
    """Those that calls and `del` make. Stores by key need a closer look: see `stores_in`."""
    resizes, removes = _RESIZES[seen.language], _REMOVES[seen.language]
    found = [
        Change(call.node, path, call.label in removes, _stored_under(call))
        for call in seen.calls
        if call.label in resizes
        and call.symbol is None
        and not (call.label == "splice" and len(call.arguments) > 2)
        and (path := path_of(seen, call.receiver_node))
    ]
    if seen.language == "python" and seen.unit != TOP_LEVEL and _DELETES.search(seen.code):
        found += _deletions(seen)
    for note, call in seen.with_note(_NOTE):
        found += _in_helper(seen, note, call)
    return found


def through_closures(seen: Observed, changes: list[Change]) -> Iterator[Change]:
    """The calls of the function's own helpers, for the changes that those make."""
    for closure in {id(it): it for it in seen.closures}.values() if changes else ():
        inside = [change for change in changes if contains(closure, change.node)]
        parent = seen.tree.parent(closure) if inside else None
        if type(parent) is not ir.Assign or type(parent.target) is not ir.Name:
            continue
        formals = [parameter.name for parameter in closure.parameters]
        for node in seen.tree.all(ir.Call):
            if type(node.callee) is not ir.Name or node.callee.id != parent.target.id:
                continue
            given = dict(zip(formals, node.arguments, strict=False))
            for change in inside:
                root, *fields = change.path or ("",)
                held = path_of(seen, given.get(root)) if root in formals else (root,)
                if held and change.key is None:
                    yield Change(node, (*held, *fields), change.removes, None, _route(seen, change))


def _route(seen: Observed, change: Change) -> tuple[Hop, ...]:
    note = "removes from it" if change.removes else "adds to it"
    return change.trace or (seen.hop(change.node, note),)


def _stored_under(call: Invocation) -> ir.Node | None:
    given = arguments_of(call.node)
    return given[0] if call.label == "put" and given else None


def _deletions(seen: Observed) -> Iterator[Change]:
    for node in seen.tree.all(ir.Delete):
        if isinstance(node.target, ir.Index | ir.Slice):
            yield Change(node, path_of(seen, node.target.target), True)


def stores_in(seen: Observed) -> Iterator[Change]:
    """The changes that assignments make."""
    if seen.language == "python" and seen.unit == TOP_LEVEL:
        yield from _deletions(seen)
    for node in seen.tree.all(ir.Assign):
        target, value = node.target, node.value
        if seen.language == "go" and _cuts_out(value, target):
            yield Change(node, path_of(seen, target), True)
        elif seen.language != "python":
            continue
        elif type(target) is ir.Index and not (type(value) is ir.Binary and value.left is target):
            yield Change(node, path_of(seen, target.target), False, target.key)
        elif type(value) is ir.Binary and value.left is target and type(value.right) is ir.Items:
            yield Change(node, path_of(seen, target), False)


def _cuts_out(value: ir.Node | None, target: ir.Node) -> bool:
    """`s = append(s[:i], s[i+1:]...)` moves the later items down within the same array."""
    if type(value) is not ir.Call or len(value.arguments) < 2:
        return False
    first, rest = value.arguments[0], value.arguments[1]
    if dotted_name(value.callee) == "slices.Delete":
        return dotted_name(first) == dotted_name(target)
    is_joined = last_name(value) == "append" and type(rest) is ir.Spread
    return (
        is_joined and type(first) is ir.Slice and dotted_name(first.target) == dotted_name(target)
    )


def _in_helper(seen: Observed, note: Note, call: Invocation) -> Iterator[Change]:
    node = call.node
    if type(node) is not ir.Call or call.summary is None:
        return
    formals = [formal.name for formal in call.summary.parameters]
    given = dict([*zip(formals, node.arguments, strict=False), *node.keywords])
    for entry, hop in zip(note.value.split("\n"), note.trace, strict=True):
        root, *fields = entry[1:].split("\t")
        if root == _OWN:
            path = _inside(seen, call.receiver_node, tuple(fields))
        elif root == _SHARED:
            path = tuple(fields) if hop.site.path == seen.path else ()
        else:
            path = (held := path_of(seen, given.get(root))) and (*held, *fields)
        if path:
            yield Change(node, path, entry[0] == "-", None, (hop,))


def note_changes(seen: Observed, changes: list[Change]) -> None:
    """Tells callers of the changes to collections that they can reach too."""
    entries: dict[str, Hop] = {}
    for change in changes:
        is_plain = change.key is None and not any("[" in part for part in change.path)
        if is_plain and 0 < len(change.path) <= MAX_PATH and (outer := _outside(seen, change)):
            entry = "+-"[change.removes] + "\t".join(outer)
            if entry not in entries and len(entries) < MAX_NOTED_CHANGES:
                entries[entry] = _route(seen, change)[0]
    if entries:
        seen.notes[_NOTE] = Note("\n".join(entries), tuple(entries.values()))


def _outside(seen: Observed, change: Change) -> Path:
    function, (root, *fields) = seen.function, change.path
    if root == function.receiver:
        outer = (_OWN, *fields) if fields else ()
    elif any(parameter.name == root for parameter in function.parameters):
        outer = change.path
    elif (change.removes or seen.language == "java") and not _is_local(seen, root):
        outer = (_OWN if seen.language == "java" else _SHARED, root.removesuffix(HIDDEN), *fields)
    else:
        return ()
    if any(closure.start <= change.node.start < closure.end for closure in seen.closures):
        return ()
    # It may have put a copy in the collection's place.
    is_replaced = seen.language != "go" and f"{change.path[-1]} = ".encode() in seen.code
    return () if is_replaced else outer


def _is_local(seen: Observed, name: str) -> bool:
    if f"{name} = ".encode() in seen.code:
        return True
    tree = seen.tree
    targets = [t for node in tree.all(ir.Assign) if node.declares for t in targets_of(node)]
    return name in map(dotted_name, (*targets, *(loop.target for loop in tree.all(ir.ForEach))))
