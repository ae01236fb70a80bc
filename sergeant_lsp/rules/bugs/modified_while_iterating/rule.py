import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.values import MAPPING
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.bugs.modified_while_iterating.changes import (
    HIDDEN,
    Change,
    Path,
    changes_in,
    note_changes,
    path_of,
    stores_in,
    through_closures,
)
from sergeant_lsp.rules.bugs.modified_while_iterating.passes import Pass, passes_in
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.sequels import LOOPS, sequels, targets_of
from sergeant_lsp.rules.spelling import written
from sergeant_lsp.rules.surroundings import arguments_of, conditions, contains, definition
from sergeant_lsp.rules.words import terms_of, vocabulary, words_of

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program

MAX_ALIASES = 4
_WORK_LISTS = vocabulary("queue stack todo work worklist pending frontier remaining visit")
_KEYS = (("id",), ("key",), ("name",))
_ALIAS = re.compile(rb"\b(\w++) :?= (?:\w++\.)*+(\w++)(?![(\[])")
_TOLERANT = r"(?:Concurrent|CopyOnWrite|Blocking)\w*"
_ADVICE = {
    "python": "Loop over a copy, or build a new collection.",
    "javascript": "Use `filter`, loop over a copy, or count downwards.",
    "java": "Use `removeIf` or the iterator's own methods, or loop over a copy.",
    "go": "Use `slices.DeleteFunc`, or build a new slice.",
}


def _check(seen: Observed) -> Iterator[Hit]:
    changes = changes_in(seen)
    if seen.language == "go" and (b"]..." in seen.code or b"slices.Delete(" in seen.code):
        changes += stores_in(seen)
    if changes and seen.unit != TOP_LEVEL:
        note_changes(seen, changes)
    is_python = seen.language == "python"
    if not (changes and seen.closures) and not (seen.loops and (changes or is_python)):
        return
    loops = {id(loop): loop for loop, _ in seen.loops if _may_change(seen, loop, changes)}
    passes = list(passes_in(seen, loops.values()))
    if is_python and any(_may_store(seen, each) for each in passes):
        changes += stores_in(seen)
    if passes and seen.closures:
        changes += list(through_closures(seen, changes))
    reported: list[ir.Node] = []
    aliases = _ALIAS.findall(seen.code) if passes and changes else []
    for each in passes if changes else ():
        body = each.node.body
        for change in changes if body else ():
            node = change.node
            if not (body[0].start <= node.start < body[-1].end and change.path):
                continue
            if change.path != each.path and not _may_be_alias(aliases, each.path, change.path):
                continue
            if not any(contains(node, it) for it in reported) and _disturbs(seen, each, change):
                reported.append(node)
                yield _hit(seen, each, change)


def _may_change(seen: Observed, loop: ir.Node, changes: list[Change]) -> bool:
    if any(seen.closures or contains(loop, change.node) for change in changes):
        return True
    text = written(seen, loop)
    return b"] = " in text or b" += [" in text or b"del " in text


def _may_store(seen: Observed, each: Pass) -> bool:
    text, name = written(seen, each.node), each.path[-1].encode()
    return (name + b"[" in text and (b"] = " in text or b"del " in text)) or name + b" += " in text


def _hit(seen: Observed, each: Pass, change: Change) -> Hit:
    does = "removes from" if change.removes else "adds to"
    message = (
        f"This {does} the collection that the loop is going through, so the loop will fail, or "
        f"skip or repeat items. {_ADVICE[seen.language]}"
    )
    trace = (seen.hop(each.source, "the loop goes through this"), *change.trace)
    confidence = 90 if change.removes and not change.trace else 85
    only_skips = change.removes and (each.index or seen.language == "go")
    severity: Severity | None = "low" if only_skips and _picks_one(seen, each, change) else None
    return Hit(change.node.start, change.node.end, message, confidence, severity, trace=trace)


def _picks_one(seen: Observed, each: Pass, change: Change) -> bool:
    """It removes by a key that no other item is likely to have, so the one skipped would stay."""
    for test in conditions(seen, change.node):
        if type(test) is ir.Binary and test.operator == "==" and contains(each.node, test):
            sides = test.left, test.right
            fields = [words_of(it.name) for it in sides if type(it) is ir.Attribute]
            if ir.Const not in map(type, sides) and any(it[-1:] in _KEYS for it in fields):
                return True
    return False


def _disturbs(seen: Observed, each: Pass, change: Change) -> bool:
    if _identity(seen, each.path, each.source) != _identity(seen, change.path, change.node):
        return False
    owner = each.node if type(each.node) is ir.Function else seen.tree.function_of(each.node)
    if seen.tree.function_of(change.node) is not owner or _leaves(seen, each, change.node):
        return False
    if each.index:
        return change.removes and _skips_by_index(each, change)
    if change.key is not None and not _adds_key(seen, each, change.key):
        return False
    if seen.language == "java":
        path, _ = _identity(seen, each.path, each.source)
        return not _is_concurrent(seen.program, seen.path, path[-1].removesuffix(HIDDEN))
    return change.removes or not _is_work_list(seen, each, change)


def _may_be_alias(aliases: list[tuple[bytes, bytes]], *paths: Path) -> bool:
    """Whether the variable that one starts from is assigned something that another names."""
    first, second = ([part.partition("#")[0].encode() for part in path] for path in paths)
    return any(
        (name == first[0] and last in second) or (name == second[0] and last in first)
        for name, last in aliases
    )


def _identity(seen: Observed, path: Path, place: ir.Node) -> tuple[Path, int]:
    """The path with aliases followed, and where it was last given a new object."""
    stores = [(path_of(seen, t), a) for a in seen.tree.all(ir.Assign) for t in targets_of(a)]
    for _ in range(MAX_ALIASES):
        earlier = [
            (target, node)
            for target, node in stores
            if target and target == path[: len(target)] and node.end <= place.start
        ]
        # In Go the slice that is cut down is assigned back, and stays the same array.
        if not earlier or (seen.language == "go" and not earlier[-1][1].declares):
            return path, 0
        target, place = earlier[-1]
        origin = path_of(seen, place.value) if type(place.target) is not ir.Items else ()
        if not origin or origin == target:
            break
        path = (*origin, *path[len(target) :])
    return path, place.end


def _leaves(seen: Observed, each: Pass, node: ir.Node) -> bool:
    """Whether the loop ends before it takes another item."""
    label = getattr(each.node, "label", None)
    is_callback = type(each.node) is ir.Function
    inner = [n for n in seen.tree.around(node) if type(n) in (*LOOPS, ir.Switch)]
    for outer, rest in sequels(seen.tree, node):
        if type(outer) is ir.Throw or (type(outer) is ir.Return and not is_callback):
            return True
        for statement in rest:
            if type(statement) is ir.Throw or type(statement) is ir.Return:
                return not is_callback or type(statement) is ir.Throw
            if type(statement) is ir.Continue and inner[:1] == [each.node]:
                return False
            if type(statement) is ir.Break:
                if statement.label is not None or inner[0] is each.node:
                    return statement.label in (None, label) or statement.label not in (
                        getattr(n, "label", None) for n in inner if n.start > each.node.start
                    )
                break
        if outer is each.node:
            break
        inner = [n for n in inner if n is not outer]
    return False


def _skips_by_index(each: Pass, change: Change) -> bool:
    """It removes at the counter, and nothing steps the counter back."""
    match arguments_of(change.node):
        case [ir.Binary(operator="+", right=ir.Const()), *_]:
            return False  # The items that move are still ahead.
    names_index = any(type(n) is ir.Name and n.id == each.index for n in walk(change.node))
    return names_index and not any(
        type(node) is ir.Assign and type(node.target) is ir.Name and node.target.id == each.index
        for node in walk(each.node.body)
    )


def _adds_key(seen: Observed, each: Pass, key: ir.Node) -> bool:
    """Whether a store is under a key that it has made, and not one of the loop's own."""
    targets = walk(each.node.target) if type(each.node) is ir.ForEach else ()
    if type(key) is ir.Name and any(type(it) is ir.Name and it.id == key.id for it in targets):
        return False
    key = definition(seen, key) if seen.language == "python" else key
    whole = next((value for loop, value in seen.loops if loop is each.node), None)
    is_made = type(key) is ir.Concat or (
        type(key) is ir.Binary and type(key.right) is ir.Const and type(key.right.value) is str
    )
    if not (each.is_keyed or is_made or (whole and whole.flags & MAPPING)):
        return False
    return is_made or (type(key) is ir.Call and last_name(key) not in ("getKey", "key"))


def _is_work_list(seen: Observed, each: Pass, change: Change) -> bool:
    """A list that grows at its end is a common way to visit everything that can be reached."""
    match change.node:
        case ir.Call(arguments=[ir.Binary(operator="+"), _]) if last_name(change.node) == "insert":
            return True  # It goes in after the current item, to be visited next.
    if each.is_keyed or change.key or last_name(change.node) in ("insert", "unshift", "add"):
        return False
    # A callback is called only for the items that were there at the start.
    if type(each.node) is ir.Function or not _WORK_LISTS.isdisjoint(terms_of(each.path[-1])):
        return True
    between = [n for n in seen.tree.around(change.node) if n.start > each.node.start]
    tests = b"".join(written(seen, n.test) for n in between if type(n) is ir.If)
    is_guarded = any(word in tests for word in (b" not in ", b".has(", b".includes("))
    is_nested = any(type(n) in LOOPS for n in between) or last_name(change.node) == "extend"
    return is_guarded or is_nested or b"..." in written(seen, change.node)


@remembered(bool)
def _is_concurrent(program: "Program", path: str, name: str) -> bool:
    """Whether the file declares a variable as a collection that may change under its iterators."""
    text, word = program.text(path), re.escape(name)
    declared = rf"{_TOLERANT}(?:<[^;=()]*>)? {word}\b|\b{word}\s*=[^;]*{_TOLERANT}"
    return text is not None and re.search(declared.encode(), text.data) is not None


RULE = Rule(
    id="modified-while-iterating",
    officer="bugs",
    severity="medium",
    cwe=(664,),
    title="A loop changes the collection that it is going through",
    explanation="""\
Removing an item moves the later ones under the loop, which then skips one. A dictionary, a set or a
Java collection raises an error in its place, but only for the data that reaches the change.

The rule reports a loop, or a `forEach` callback, that adds to or removes from its own collection:
directly, through an alias, or through a helper that is given the collection or owns it. It reports
a counting loop that removes at its counter without stepping back, which is low where it picks the
item by an id, a key or a name.

It leaves alone a loop over a copy, a change just before `break` or `return`, a new value for an
existing key, a work list that grows at its end, an iterator's own `remove`, Java's concurrent
collections, and deleting from a map in Go or JavaScript.

Loop over a copy, or build a new collection from the items that you keep.
""",
    example=Example(
        path="sessions.py",
        bad="""\
def prune(sessions):
    for session in sessions:
        if session.expired:
            sessions.remove(session)
""",
        good="""\
def prune(sessions):
    for session in list(sessions):
        if session.expired:
            sessions.remove(session)
""",
    ),
    check_unit=_check,
)
