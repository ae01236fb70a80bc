from collections.abc import Iterator

from msgspec.structs import replace

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.bugs.callees import gives_what_it_returns
from sergeant_lsp.rules.bugs.path_states import Jump
from sergeant_lsp.rules.bugs.paths import functions_at
from sergeant_lsp.rules.bugs.resource_leak.following import Resources
from sergeant_lsp.rules.bugs.resource_leak.resources import (
    DOUBTFUL,
    LOCK,
    OPENS,
    UNLOCKING,
    UNLOCKS,
    Calls,
    Open,
    calls_of,
)
from sergeant_lsp.rules.habits import once_in_full
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.words import words_of

_ADVICE = {
    "python": "Use `with`, or release it in `finally`",
    "javascript": "Release it in `finally`",
    "java": "Use try-with-resources, or release it in `finally`",
    "go": "Release it with `defer`",
}
_SCARCE = frozenset({LOCK, "connection"})
_HOLDS_ON_PURPOSE = frozenset({"lock", "r", "acquire", "begin", "enter", "aenter", "hold"})


def _check(seen: Observed) -> list[Hit]:
    _note_unlocking(seen)
    calls = calls_of(seen)
    return once_in_full(_leaks(seen, calls)) if calls else []


def _leaks(seen: Observed, calls: Calls) -> Iterator[Hit]:
    offsets = sorted(it.origin.start for it in calls.opening.values())
    for function in functions_at(seen, offsets):
        followed = Resources(seen, function, offsets, calls)
        leaks = [leak for jump in followed.run() for leak in _left(followed, jump)]
        leaks += followed.overwritten
        leaks.sort(key=lambda it: (it[0].failed is None, it[0].confidence, -it[1].start))
        for held, place in {id(held.origin): (held, place) for held, place in leaks}.values():
            if held.what != LOCK or not _is_held_on_purpose(followed, held, place):
                yield _hit(followed, held, place)
        if function is seen.function and followed.returned and gives_what_it_returns(seen):
            held = followed.returned[0]
            trace = held.trace or (seen.hop(held.origin, f"`{function.name}` opens it here"),)
            if not held.is_guess:
                seen.notes[OPENS] = Note(held.what, trace)


def _note_unlocking(seen: Observed) -> None:
    """A function that unlocks what it did not lock does so for its caller."""
    if b"nlock(" in seen.code or b".release(" in seen.code:
        labels = {call.label for call in seen.calls}
        if labels & UNLOCKING and not labels & {"acquire", "lock", "Lock", "RLock", "tryLock"}:
            seen.notes[UNLOCKS] = Note()


def _left(followed: Resources, jump: Jump[Open]) -> Iterator[tuple[Open, ir.Node]]:
    """What is still open on a way out, each with the place to blame."""
    language = followed.seen.language
    for name, held in jump.state.facts.items():
        is_panic = language == "go" and jump.how == "throw"
        if held.is_view or is_panic or _is_global(followed, name, held):
            continue
        # Python closes what it no longer refers to. That is soon enough on an error's way out, and
        # for a connection that no variable holds, which ends with its one cursor.
        is_fleeting = jump.how == "failure" or (held.what == "connection" and name.startswith("<"))
        is_collected = language == "python" and is_fleeting and held.what != LOCK
        yield replace(held, confidence=DOUBTFUL) if is_collected else held, held.failed or jump.node


def _is_global(followed: Resources, name: str, held: Open) -> bool:
    """A module's variable is meant to last, unless a plain script reads a file through it."""
    if followed.function.name != TOP_LEVEL or name.startswith("<"):
        return False
    values = (getattr(it, "value", None) for it in followed.function.body)
    has_functions = any(type(value) in (ir.UnitRef, ir.Class) for value in values)
    is_used = followed.code.find(name.encode(), held.origin.end) >= 0
    return held.what != "file" or has_functions or not is_used


def _is_held_on_purpose(followed: Resources, held: Open, place: ir.Node) -> bool:
    """A function that takes a lock for its caller, or that gives up its caller's for a while."""
    function, origin = followed.function, held.origin
    assert type(origin) is ir.Call
    lock = followed.text(getattr(origin.callee, "target", origin))
    before = followed.code[function.start : origin.start].decode(errors="replace")
    methods = [piece.partition("(")[0] for piece in before.split(f"{lock}.")[1:]]
    if (methods and methods[0] in UNLOCKING) or id(origin) in followed.handed_on:
        return True
    if f"defer {lock}.{last_name(origin).replace('Lock', 'Unlock')}(" in before:
        return True  # It is taken again for the release that is waiting.
    if f"{lock})" in followed.code[origin.end : place.end].decode(errors="replace"):
        return True  # A function that is given the lock may be what releases it.
    is_released = id(origin) in followed.released
    verb = next((word for word in words_of(function.name) if word not in ("try", "must")), "")
    if verb in _HOLDS_ON_PURPOSE:
        is_done = type(place) is ir.Return and place.value is None
        return not is_released or is_done or place is function or place is function.body[-1]
    is_closure = function is not followed.seen.function
    return not is_released and (function.body[-1] is origin or is_closure)


def _is_short_lived(seen: Observed, held: Open) -> bool:
    """A build's script soon ends, a bundled file is read once, and Python closes an archive."""
    is_script = seen.path == "setup.py" or seen.path.startswith(("scripts/", "script/"))
    opener = last_name(held.origin)
    is_archive = seen.language == "python" and "zip" in words_of(opener)
    return is_script or is_archive or opener == "getResourceAsStream"


def _hit(followed: Resources, held: Open, place: ir.Node) -> Hit:
    seen, origin = followed.seen, held.origin
    done = {LOCK: "released", "transaction": "ended"}.get(held.what, "closed")
    is_released = id(origin) in followed.released
    confidence = DOUBTFUL if held.is_guess and not is_released else held.confidence
    severity: Severity | None = None
    if held.failed is not None:
        problem, note = f"is not {done} if `{last_name(place)}` fails", "This can fail"
        severity = None if held.what in _SCARCE else "low"
        if held.is_guess or not is_released:
            confidence = DOUBTFUL
    elif type(place) is ir.Assign:
        problem, note = f"is not {done} before its variable is reused", "It is lost here"
    elif is_released or id(origin) in followed.handed_on:
        problem, note = f"is not {done} on every path", f"This leaves without it being {done}"
    else:
        problem, note = f"is never {done}", ""
    if held.what not in _SCARCE and _is_short_lived(seen, held):
        severity = "low"
    if place is followed.function:
        place = ir.Node(max(place.start, place.end - 1), place.end)
    trace = (*held.trace, *([seen.hop(place, note)] if note else []))
    message = f"This {held.what} {problem}. {_ADVICE[seen.language]}."
    return Hit(origin.start, origin.end, message, confidence, severity, trace=trace)


RULE = Rule(
    id="resource-leak",
    officer="bugs",
    severity="medium",
    cwe=(772,),
    title="A file, connection or lock is left open",
    explanation="""\
Each leak holds a descriptor, a pooled connection or a lock. A busy process runs out of them, or
hangs on the lock, and data that was written may never be flushed.

The rule follows a file, socket, connection, statement, stream, response body, transaction or lock
from the call that opens it, which may be a project function that returns one. It reports a path
that leaves the function, or reuses the variable, with the resource still open. Where only an
exception takes that path, anything but a lock or a connection is low, and in Python only a lock
counts unless the function catches the exception. A file is low too in a build's script, and where
it is a resource on Java's class path or an archive in Python.

A resource that is returned, stored, captured by a closure or given to an unknown function has a
new owner, and is no leak. One that is passed to a project function is followed there, to see
whether that closes it, keeps it or only reads it. Closing a wrapper closes what it wraps, and
closing a connection closes its statements and cursors.

Use `with`, try-with-resources, `defer` or `finally`, right after the call that opens it.
""",
    example=Example(
        path="settings.py",
        bad="""\
def first_line(path):
    file = open(path)
    return file.readline()
""",
        good="""\
def first_line(path):
    with open(path) as file:
        return file.readline()
""",
    ),
    check_unit=_check,
)
