"""The stretches of a unit in which it holds a lock."""

from collections.abc import Iterator

from msgspec import Struct

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.closures import block_of, decorator_words, is_inside, variables_of
from sergeant_lsp.rules.words import vocabulary, words_of

_LOCKS = vocabulary(
    "lock locks locked rlock mutex mu mtx cond condition cv semaphore sem synchronized exclusive"
    " monitor guard guarded"
)
_TAKES = vocabulary("lock acquire")
_PLAINLY_TAKES = vocabulary("Lock RLock lock lockInterruptibly acquire")
_GIVES = vocabulary("unlock release")
# A function that is given to one of these runs alone.
_SERIALISES = _LOCKS | vocabulary("once compute serial serialize enqueue queue acquire")
_SWAPS = ("compareAndSet", "CompareAndSwap")


class Stretch(Struct):
    start: int
    end: int
    is_shared: bool = False
    """Held for reading, as any number of others may hold it."""
    is_for_threads: bool = True
    """It is known to be a lock, and one that threads take."""


class Locks:
    def __init__(self, seen: Observed) -> None:
        self.stretches = [*_whole(seen), *_blocks(seen), *_between_calls(seen)]

    def around(self, node: ir.Node, since: int = -1) -> list[Stretch]:
        """A lock that was taken before `since`, where a thread starts, is not that thread's."""
        return [it for it in self.stretches if since <= it.start <= node.start < it.end]

    def protect(self, node: ir.Node, since: int = -1) -> bool:
        return any(not it.is_shared for it in self.around(node, since))


def _whole(seen: Observed) -> Iterator[Stretch]:
    for function in seen.tree.all(ir.Function):
        header = seen.code[function.start : function.body[0].start] if function.body else b""
        is_declared = seen.language == "java" and b"synchronized " in header
        if is_declared or not _LOCKS.isdisjoint(decorator_words(function)):
            yield Stretch(function.start, function.end)


def _blocks(seen: Observed) -> Iterator[Stretch]:
    for block in seen.tree.all(ir.With):
        is_async = seen.code.startswith(b"async", block.start)
        for value, _ in block.resources:
            if _is_private(seen, value):
                continue
            words = words_of(dotted_name(value) or last_name(value))
            if seen.code.startswith(b"synchronized", block.start) or _LOCKS.intersection(words):
                yield Stretch(block.start, block.end, is_for_threads=not is_async)
            elif type(value) is not ir.Call:
                yield Stretch(block.start, block.end, is_for_threads=False)


def _is_private(seen: Observed, lock: ir.Node | None) -> bool:
    """A lock that each call makes for itself keeps nobody out."""
    if type(lock) is ir.Name and not seen.closures:
        declared = variables_of(seen.tree).declaration(lock)
        uses = [it for it in seen.tree.all(ir.Name) if it.id == lock.id]
        is_passed = any(type(seen.tree.parent(it)) in (ir.Call, ir.Items) for it in uses)
        lock = declared.value if type(declared) is ir.Assign and not is_passed else None
    if type(lock) is ir.Entries:
        return last_name(lock.type) in ("Mutex", "RWMutex")
    return type(lock) is ir.Call and last_name(lock) in ("Lock", "RLock", "ReentrantLock", "Object")


def _between_calls(seen: Observed) -> Iterator[Stretch]:
    tree = seen.tree
    takes, gives = [], []
    for call in tree.all(ir.Call):
        name = last_name(call)
        words = words_of(name)
        is_once = name == "Do" or not _SERIALISES.isdisjoint(words)
        if is_once and (given := [it for it in call.arguments if _may_be_function(seen, it)]):
            yield from (Stretch(it.start, it.end, is_for_threads=False) for it in given)
        if name.startswith(_SWAPS):
            yield Stretch(call.end, tree.function_of(call).end, is_for_threads=False)
        elif _GIVES.intersection(words):
            gives.append(call)
        elif _TAKES.intersection(words) and not _is_private(seen, _subject(call)):
            # A lock that is made or fetched is not yet taken.
            is_made = call.constructs or (seen.language != "go" and name[0].isupper())
            if not is_made and type(tree.parent(call)) not in (ir.Attribute, ir.With):
                takes.append(call)
    for take in takes:
        spelled = set(
            words_of(seen.code[take.callee.start : take.callee.end].decode(errors="replace"))
        )
        is_shared = last_name(take) == "RLock" or "read" in spelled
        is_sure = bool(spelled & _LOCKS) and last_name(take) in _PLAINLY_TAKES
        is_sure &= type(tree.parent(take)) is not ir.Await
        yield Stretch(take.end, _end(seen, take, takes, gives), is_shared, is_sure)
    for give in gives:
        # It lets go of a lock that its caller took.
        function = tree.function_of(give)
        if "lock" in last_name(give).lower() and not any(it.start < give.start for it in takes):
            end = function.end if _is_deferred(seen, give) else give.start
            yield Stretch(function.start, end, is_for_threads=False)
    for send in tree.all(ir.Append):
        if _LOCKS.intersection(words_of(last_name(send.target))) - {"sem", "semaphore"}:
            yield Stretch(send.end, tree.function_of(send).end, is_for_threads=False)


def _may_be_function(seen: Observed, node: ir.Node) -> bool:
    return type(node) is ir.Function or (seen.language == "go" and bool(dotted_name(node)))


def _subject(call: ir.Call) -> ir.Node | None:
    return call.callee.target if type(call.callee) is ir.Attribute else None


def _spelling(call: ir.Call) -> list[str]:
    return [last_name(node) for node in walk(_subject(call))]


def _is_deferred(seen: Observed, call: ir.Call) -> bool:
    return any(type(outer) is ir.Defer for outer in seen.tree.around(call))


def _end(seen: Observed, take: ir.Call, takes: list[ir.Call], gives: list[ir.Call]) -> int:
    """The first release that every path from here passes, or else the last on any."""
    tree, lock = seen.tree, _spelling(take)
    function = tree.function_of(take)
    again = [it.start for it in takes if it.start > take.start and _spelling(it) == lock]
    end = function.end
    for give in gives:
        if (
            give.start < take.end
            or _spelling(give) != lock
            or tree.function_of(give) is not function
        ):
            continue
        if _is_deferred(seen, give) or (again and give.start > min(again)):
            break
        block, parent = block_of(tree, give), tree.parent(give)
        if any(is_inside(take, statement) for statement in block) or type(parent) is ir.Try:
            return give.start
        if not block or type(block[-1]) not in (ir.Return, ir.Throw, ir.Continue, ir.Break):
            end = give.start
    return end
