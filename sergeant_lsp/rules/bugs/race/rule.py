import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import json

from sergeant_lsp.analysis.names import language_of
from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.taints import Hop, Site
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.rules.bugs.race.awaits import across_awaits
from sergeant_lsp.rules.bugs.race.guarded import (
    is_declared_safe,
    two_step_updates,
    unguarded_updates,
)
from sergeant_lsp.rules.bugs.race.profiles import lock_profile
from sergeant_lsp.rules.bugs.race.threads import RACES, Race, note_races
from sergeant_lsp.rules.rule import Example, Hit, Rule

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program

_ONE_WORKER = rb"newSingleThread|ThreadPool\(1\)|Executor\((?:max_workers ?= ?)?1[,)]"
_HARM = {
    "count": "so updates are lost",
    "slot": "so updates are lost",
    "collection": "and it is not safe to share",
    "lazy": "so two can both pass the test before it",
    "set": "so each overwrites the others' value",
}
_ADVICE = {
    "python": "Guard it with a lock.",
    "java": "Guard it with a lock, or use an atomic or concurrent type.",
    "go": "Guard it with a mutex, or use an atomic or a channel.",
}


def _check_unit(seen: Observed) -> Iterator[Hit]:
    if seen.language != "javascript":
        note_races(seen)
    if seen.language in ("python", "javascript"):
        yield from across_awaits(seen)


def _check_file(program: "Program", path: str) -> Iterator[tuple[str, Hit]]:
    outline = program.outline(path)
    if outline is None or language_of(path).name not in _ADVICE:
        return
    hits: dict[tuple[str, int], tuple[str, Hit]] = {}
    for unit, hit in (
        *unguarded_updates(program, path, outline.module),
        *_races(program, path, [*outline.module.units, TOP_LEVEL]),
        *two_step_updates(program, path, outline.module),
    ):
        hits.setdefault((unit, hit.start), (unit, hit))
    yield from hits.values()


def _races(program: "Program", path: str, units: list[str]) -> Iterator[tuple[str, Hit]]:
    told = set()
    for unit in units:
        summary = program.summary(Symbol("function", path, unit))
        note = summary.notes.get(RACES) if summary and summary.notes else None
        for race in json.decode(note.value, type=list[Race]) if note else ():
            update = race.update
            key = update.path, update.unit, update.place.shown
            if key not in told and not _is_excused(program, path, race):
                told.add(key)
                yield _placed(program, path, unit, race)


def _is_excused(program: "Program", path: str, race: Race) -> bool:
    """By declarations, which are outside the units that noted the race."""
    update = race.update
    here, there = program.text(path), program.text(update.path)
    if race.cause == "pool" and here and re.search(_ONE_WORKER, here.data):
        return True
    if here and update.path != path and update.place.root == "receiver" and path.endswith(".java"):
        # An object that a container injects may stand for one of each request's own.
        made = rf"\b{re.escape(update.place.fields[0])}\s*=\s*new\b".encode()
        if race.cause == "requests" and not re.search(made, here.data):
            return True
    return there is not None and is_declared_safe(there.data, update.place.shown, update.kind)


def _placed(program: "Program", path: str, unit: str, race: Race) -> tuple[str, Hit]:
    """At the update if it is in this file, and else at the call that leads to it."""
    update = race.update
    write = lock_profile(program, update.path, update.unit).writes[update.index]
    name = write.place.shown
    site, reached = (
        Site(update.path, update.unit, write.start, write.end),
        Site(path, unit, *race.reached),
    )
    is_served = race.cause == "requests"
    started = "requests run this at the same time" if is_served else "threads start here"
    trace = [Hop(Site(path, unit, *race.started), started)]
    if reached not in (site, trace[0].site):
        trace.append(Hop(reached, "this call is made without a lock"))
    trace.append(Hop(site, f"`{name}` is updated"))
    language = language_of(path).name
    who = "Concurrent requests" if is_served else "Goroutines" if language == "go" else "Threads"
    where = "" if update.path == path else " through this call"
    advice = (
        "Keep it in a local variable." if is_served and update.kind == "set" else _ADVICE[language]
    )
    message = f"{who} update `{name}`{where} without a lock, {_HARM[update.kind]}. {advice}"
    shown = site if update.path == path else reached
    confidence = 90 if update.kind in ("count", "collection") and update.depth < 2 else 80
    return shown.unit, Hit(
        shown.start, shown.end, message, confidence, identity=name, trace=tuple(trace)
    )


RULE = Rule(
    id="race",
    officer="bugs",
    severity="medium",
    cwe=(362,),
    title="Shared state is updated without its lock",
    explanation="""\
When two threads or tasks update the same state at once, one update is lost or a collection is left
broken. It happens under load, and seldom in a test.

The rule reports three things.

- A global, a static field, a singleton's field or a captured variable is updated with no lock from
  threads, pools, goroutines or request handlers that can run at the same time. It follows helpers
  three deep. Where the update is in another file, it marks the call.
- A field or a global is guarded by a lock in one function, and another in the same file updates it
  without one or under a read lock, or in Go reads it as a map. In Java, a concurrent map's entry is
  read and then put back; the same on a `volatile` field is low.
- An async function tests or reads shared state, awaits, and then writes it. That is low where it
  only fills a cache or makes a check twice.

It leaves alone atomics, channels, concurrent collections, `sync.Once`, an index of each thread's
own, a single worker, single steps on Python's collections, and functions whose callers hold the
lock. It does not check that two locks are the same one, or look for other unlocked reads.

Hold one lock for the whole of the read and the write, use an atomic or concurrent type, or give
each thread its own state.
""",
    example=Example(
        path="visits.py",
        bad="""\
import threading

total = 0


def count():
    global total
    total += 1


for _ in range(8):
    threading.Thread(target=count).start()
""",
        good="""\
import threading

total = 0
lock = threading.Lock()


def count():
    global total
    with lock:
        total += 1


for _ in range(8):
    threading.Thread(target=count).start()
""",
    ),
    check_unit=_check_unit,
    check_file=_check_file,
)
