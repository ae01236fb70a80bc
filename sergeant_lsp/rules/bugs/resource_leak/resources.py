"""The calls that open a resource, and what other calls do with one."""

from msgspec import Struct

from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.taints import Hop
from sergeant_lsp.analysis.values import is_function
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.bugs.path_states import Fact
from sergeant_lsp.rules.words import terms_of

OPENS, UNLOCKS = "opens", "unlocks"
LIKELY, DOUBTFUL = 85, 60
LOCK = "lock"
RELEASES = frozenset({
    "close", "Close", "closeSync", "aclose", "release", "end", "destroy", "dispose", "disconnect",
    "quit", "logout", "shutdown", "terminate", "detach", "free", "cleanup", "Release", "__exit__",
})  # fmt: skip
ENDS_TRANSACTION = frozenset({"Commit", "Rollback", "commit", "rollback"})
UNLOCKING = frozenset({"release", "unlock", "Unlock", "RUnlock"})

_TAKES = frozenset({"close", "release", "own", "async", "register", "add", "append", "put", "set"})
_READS = frozenset({
    "read", "load", "loads", "parse", "write", "dump", "copy", "decode", "encode", "print",
    "fprintf", "fprintln", "fprint", "fscan", "fscanf", "store", "unmarshal", "marshal", "transfer",
    "len", "list", "sum", "sorted", "next", "set", "join", "fstat", "fsync", "println", "log",
})  # fmt: skip
_CANNOT_FAIL = frozenset({
    "print", "println", "printf", "log", "debug", "info", "warn", "warning", "error", "trace",
    "get", "set", "is", "has", "add", "put", "append", "size", "contains", "remove", "pop", "clear",
    "time", "now", "signal", "notify", "equals", "str", "isinstance", "format", "list", "map",
    "builder", "exception", "stack", "string", "close", "int", "len",
})  # fmt: skip
_QUIET = RELEASES | UNLOCKING | {"connect"}
_SCOPED = (b"@Cleanup", b"using ", b"await using ")


class Open(Fact, kw_only=True):
    what: str
    trace: tuple[Hop, ...] = ()
    is_view: bool = False
    """It needs the resource open, and closing it leaves the resource so."""
    is_guess: bool = False
    """It counts only where the function releases it on another path."""


class Calls(Struct):
    """What a unit's calls do, by the `id` of their nodes."""

    opening: dict[int, Open]
    wrapping: set[int]
    viewing: set[int]


def calls_of(seen: Observed) -> Calls | None:
    """None if it opens nothing."""
    opening = {}
    for row, call in seen.with_trait(OPENS):
        what = row.detail or "resource"
        is_named = _is_named_for_it(seen, what, call)
        # A callback is given the resource in place of the caller.
        if any(map(is_function, call.arguments)) or (what == LOCK and row.guessed and not is_named):
            continue
        if _line_before(seen, call.node).startswith(_SCOPED):
            continue
        is_guess = row.guessed and not is_named
        opening[id(call.node)] = Open(
            origin=call.node, confidence=LIKELY, what=what, is_guess=is_guess
        )
    for note, call in seen.with_note(OPENS):
        opened = Open(origin=call.node, confidence=LIKELY, what=note.value, trace=note.trace)
        opening[id(call.node)] = opened
    return uses_in(seen, opening) if opening else None


def uses_in(seen: Observed, opening: dict[int, Open]) -> Calls:
    wraps, views = ({id(it.node) for _, it in seen.with_trait(kind)} for kind in ("wraps", "views"))
    return Calls(opening, wraps, views)


def _line_before(seen: Observed, node: ir.Node) -> bytes:
    return seen.code[seen.code.rfind(b"\n", 0, node.start) + 1 : node.start].strip()


def _is_named_for_it(seen: Observed, what: str, call: Invocation) -> bool:
    """Whether the name of the receiver or of the result bears out a guess."""
    name = last_name(call.receiver_node).lower()
    line = _line_before(seen, call.node)
    if what == "connection":
        return name.endswith(("pool", "datasource")) and line != b"await" and line != b""
    if what != LOCK:
        return line.startswith(b"rows, ") or (what == "socket" and b", " in line)
    is_named = any(word in name for word in ("lock", "mutex", "sem", "mu", "mtx"))
    return not call.arguments and (is_named or call.label != "acquire")


def only_borrows(node: ir.Call) -> bool:
    """Whether a library's function, by its name, is done with its arguments when it returns."""
    name = last_name(node)
    terms = terms_of(name)
    is_builtin = type(node.callee) is ir.Name and name in _READS
    is_reading = not _READS.isdisjoint(terms) and _TAKES.isdisjoint(terms)
    return not node.constructs and (is_builtin or (is_reading and not name.startswith("New")))


def can_fail(seen: Observed, node: ir.Call, is_on_resource: bool) -> bool:
    """Whether an exception from this call is likely enough to plan for."""
    name = last_name(node)
    if seen.language == "go" or name in _QUIET:
        return False
    if seen.language == "javascript":
        return seen.code.endswith(b"await ", 0, node.start) or name.endswith(("Sync", "parse"))
    return is_on_resource or _CANNOT_FAIL.isdisjoint(terms_of(name))
