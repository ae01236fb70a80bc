"""Where a function adds to a collection or removes from it, by itself or through a helper."""

from collections.abc import Iterator

from msgspec import Struct

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.taints import Hop
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.sequels import targets_of
from sergeant_lsp.rules.words import vocabulary

MAX_NOTED_CHANGES = 4
MAX_PATH = 3
_NOTE = "resizes"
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
        return (node.name,) if is_bare else owner and (*owner, node.name)
    if type(node) is ir.Index and type(node.key) in (ir.Name, ir.Const):
        owner = path_of(seen, node.target)
        key = node.key.value if type(node.key) is ir.Const else last_name(node.key)
        return owner and (*owner, f"[{key}]")
    if type(node) is ir.Call and not node.arguments and (call := seen.call_at.get(id(node))):
        return _through_getter(seen, call)
    return ()


def _class_of(seen: Observed) -> str:
    return seen.unit.rpartition(".")[0].rpartition(".")[2]


def _through_getter(seen: Observed, call: Invocation) -> Path:
    symbol, field = call.symbol, ""
    if symbol is None and seen.language == "java" and call.label.startswith("get"):
        field = call.label[3:4].lower() + call.label[4:]
    elif symbol and symbol.kind == "function" and call.summary and call.summary.is_method:
        found = seen.program.function(symbol.path, symbol.name)
        match found[0].body if found else None:
            case [ir.Return(value=ir.Attribute(target=ir.Name(), name=field) | ir.Name(id=field))]:
                pass
    return _inside(seen, call.receiver_node, (field,)) if field else ()


def _inside(seen: Observed, owner: ir.Node | None, fields: Path) -> Path:
    if seen.language == "java" and (owner is None or last_name(owner) == "this"):
        return fields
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
    if seen.language == "python" and seen.unit != TOP_LEVEL and b"del " in seen.code:
        found += _deletions(seen)
    for note, call in seen.with_note(_NOTE):
        found += _in_helper(seen, note, call)
    return found


def _stored_under(call: Invocation) -> ir.Node | None:
    node = call.node
    is_put = call.label == "put" and type(node) is ir.Call and node.arguments
    return node.arguments[0] if is_put and type(node) is ir.Call else None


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
    given = {**dict(zip(formals, node.arguments, strict=False)), **dict(node.keywords)}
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
                note = "removes from it" if change.removes else "adds to it"
                entries[entry] = change.trace[0] if change.trace else seen.hop(change.node, note)
    if entries:
        seen.notes[_NOTE] = Note("\n".join(entries), tuple(entries.values()))


def _outside(seen: Observed, change: Change) -> Path:
    function, (root, *fields) = seen.function, change.path
    if any(c.start <= change.node.start < c.end for c in seen.closures):
        return ()
    if root == function.receiver:
        outer = (_OWN, *fields) if fields else ()
    elif any(parameter.name == root for parameter in function.parameters):
        outer = change.path
    elif (change.removes or seen.language == "java") and not _is_local(seen, root):
        outer = (_OWN if seen.language == "java" else _SHARED, *change.path)
    else:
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
