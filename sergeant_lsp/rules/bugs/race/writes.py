"""The statements of a unit that change state, and how."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.bugs.race.places import Access, Place, Places
from sergeant_lsp.rules.closures import names_in
from sergeant_lsp.rules.shapes import spelling_of
from sergeant_lsp.rules.words import vocabulary, words_of

Kind = Literal["count", "collection", "lazy", "set", "slot", "atomic"]
"""- count: it reads the state, and writes what it made of that
- collection: it changes an object that cannot take two changes at once
- lazy: it fills the state once a test has found it empty
- set: it overwrites the state
- slot: it changes one item, which may be its thread's own
- atomic: one step on a collection, which the interpreter's own lock keeps whole
"""

_ADDS = vocabulary("append appendleft add extend insert push unshift set")
_TAKES = vocabulary("pop popleft popitem remove discard clear update")
_PLAIN_COLLECTIONS = vocabulary(
    "ArrayList LinkedList ArrayDeque HashSet LinkedHashSet TreeSet HashMap LinkedHashMap TreeMap"
)
_POSITIONS = vocabulary("i j n idx index id tid slot worker thread pos")


class Write(Struct):
    node: ir.Node
    access: Access
    kind: Kind


def writes_in(places: Places) -> list[Write]:
    found = [*_assignments(places), *_calls(places)]
    return sorted(found, key=lambda write: write.node.start)


def _shareable(places: Places, target: ir.Node | None, is_whole: bool = True) -> Access | None:
    """Less a function's own variables, which only Go's are worth following into other threads."""
    access, tree = places.access(target, is_whole), places.seen.tree
    if target and access and access.declaration and access.place.root == "local":
        is_own = tree.function_of(access.declaration) is tree.function_of(target)
        return None if is_own and places.seen.language != "go" else access
    return access


def _assignments(places: Places) -> Iterator[Write]:
    tree = places.seen.tree
    for node in tree.all(ir.Assign):
        for target in node.target.items if type(node.target) is ir.Items else [node.target]:
            is_new = node.declares and type(target) is ir.Name
            if not is_new and (access := _shareable(places, target)):
                yield Write(node, access, _kind(places, node, target, access))
    for removal in tree.all(ir.Delete):
        if access := places.access(removal.target):
            yield Write(removal, access, "collection" if places.seen.language == "go" else "atomic")


def _calls(places: Places) -> Iterator[Write]:
    seen = places.seen
    for row, call in seen.with_trait("unsynchronized"):
        access = _shareable(places, call.receiver_node, False)
        if access and (not row.guessed or _is_made_plain(access)):
            yield Write(call.node, access, "collection")
    for call in seen.call_at.values():
        node, name = call.node, call.label
        if type(node) is not ir.Call or call.symbol:
            continue
        if name == "<store>" and (access := places.access(node.arguments[0], False)):
            is_read = access.place in places_read(places, node.arguments[1])
            yield Write(node, access, "count" if is_read else "set")
        is_step = name in _TAKES or (name in _ADDS and bool(node.arguments))
        is_put = name == "put" and seen.language == "java"
        access = _shareable(places, call.receiver_node, False) if is_put else None
        if access and _counts(places, node, access.place):
            yield Write(node, access, "count")
        is_dynamic = seen.language in ("python", "javascript")
        if is_step and is_dynamic and (access := _shareable(places, call.receiver_node, False)):
            is_lazy = name in _ADDS and _follows_test(places, node, access.place)
            is_count = name == "set" and _counts(places, node, access.place)
            yield Write(node, access, "count" if is_count else "lazy" if is_lazy else "atomic")


def _is_made_plain(access: Access) -> bool:
    """An interface may hide a concurrent collection, unless its declaration says what it is."""
    made = getattr(access.declaration, "value", None)
    return not access.place.fields and last_name(made) in _PLAIN_COLLECTIONS


def value_of(write: ir.Node) -> ir.Node | None:
    """What an assignment or a call stores."""
    if type(write) is ir.Call:
        return write.arguments[-1] if write.arguments else None
    return write.value if type(write) is ir.Assign else None


def reads_in(places: Places, code: object) -> Iterator[tuple[ir.Node, Place]]:
    for node in walk(code, skip=(ir.Function,)):
        is_read = type(node) in (ir.Name, ir.Attribute) or last_name(node) == "<load>"
        if is_read and (access := places.access(node)):
            yield node, access.place


def places_read(places: Places, code: object) -> set[Place]:
    return {place for _, place in reads_in(places, code)}


def copies_of(places: Places, place: Place, before: ir.Node) -> dict[str, ir.Assign]:
    """The variables made from the state by an earlier statement, each with the one that read it."""
    tree, found = places.seen.tree, dict[str, ir.Assign]()
    function = tree.function_of(before)
    for node in tree.all(ir.Assign):
        if node.end > before.start or type(node.target) is not ir.Name:
            continue
        if (
            tree.function_of(node) is not function
            or places.variables.owner(node.target) is not function
        ):
            continue
        origin = next((found[name] for name in sorted(names_in(node.value)) if name in found), None)
        if place in places_read(places, node.value):
            found[node.target.id] = node
        elif origin is not None:
            found[node.target.id] = origin
        else:
            found.pop(node.target.id, None)
    return found


def _builds_on(value: ir.Node | None) -> bool:
    """Whether an expression adds to something, or takes from it."""
    match value:
        case ir.Binary():
            return value.operator in ("+", "-", "*", "|", "&", "^", "%", "rem")
        case ir.Items():
            return any(type(item) is ir.Spread for item in value.items)
    return type(value) is ir.Call and last_name(value) in ("append", "concat", "add", "subtract")


def _counts(places: Places, node: ir.Node, place: Place) -> bool:
    """Whether it writes back what it made of the state, at once or through variables."""
    value = value_of(node)
    if _builds_on(value):
        is_direct = _reads_itself(places, node, place)
        return is_direct or not names_in(value).isdisjoint(copies_of(places, place, node))
    return (
        type(value) is ir.Name
        and any(
            _builds_on(it.value)
            and it.end <= node.start
            and last_name(it.target) == last_name(value)
            for it in places.seen.tree.all(ir.Assign)
        )
        and value.id in copies_of(places, place, node)
    )


def _kind(places: Places, node: ir.Assign, target: ir.Node, access: Access) -> Kind:
    language, place = places.seen.language, access.place
    has_threads = language in ("go", "java")
    keys = [key for key in access.keys if type(key) is not ir.Const]
    if language == "go" and type(target) is ir.Index and places.is_map(access):
        return "collection"
    if _counts(places, node, place):
        is_own = keys and all(_is_own(places, key, places.is_map(access)) for key in keys)
        return "slot" if is_own else "count"
    if keys and has_threads:
        return "slot"
    if _follows_test(places, node, place):
        return "lazy"
    return "atomic" if access.keys and not has_threads else "set"


def _reads_itself(places: Places, node: ir.Node, place: Place) -> bool:
    if place not in places_read(places, value_of(node)):
        return False
    # One entry may well be made from another.
    keys = [spelling_of(it.key) for it in walk(value_of(node)) if type(it) is ir.Index]
    target = node.target if type(node) is ir.Assign else None
    return type(target) is not ir.Index or not keys or spelling_of(target.key) in keys


def _is_own(places: Places, key: ir.Node, is_map: bool) -> bool:
    """Whether an index may be one that only this thread was given."""
    if not is_map and places.seen.language in ("go", "java"):
        return True
    if type(key) is not ir.Name:
        return False
    declared = places.variables.declaration(key)
    tree = places.seen.tree
    is_given = (
        declared is None
        or type(declared) is ir.Parameter
        or tree.function_of(declared) is not tree.function_of(key)
    )
    return is_given and (not is_map or _POSITIONS.issuperset(words_of(key.id)))


def _follows_test(places: Places, node: ir.Node, place: Place) -> bool:
    """Whether a test around the write has looked at the same state."""
    for outer in places.seen.tree.around(node):
        if type(outer) is ir.Function:
            break
        if type(outer) is ir.If and place in places_read(places, outer.test):
            return True
    return False
