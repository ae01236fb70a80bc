"""What a unit does under its locks and outside them, for the checks that compare a file's units."""

from typing import TYPE_CHECKING

from msgspec import Struct

from sergeant_lsp.analysis.interpreter.units import analyse
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.bugs.race.locks import Locks
from sergeant_lsp.rules.bugs.race.places import Place, Places
from sergeant_lsp.rules.bugs.race.writes import Kind, writes_in
from sergeant_lsp.rules.closures import running_function
from sergeant_lsp.rules.facts import remembered

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program


class Use(Struct, array_like=True):
    start: int
    end: int
    place: Place
    kind: Kind | None
    """None for a read."""
    is_bare: bool = False
    """The unit itself makes it, with no lock that keeps other writers out."""
    is_guarded: bool = False
    """It is surely under a lock that threads take."""


class Profile(Struct, array_like=True):
    writes: list[Use] = []
    guarded_reads: list[Use] = []
    map_reads: list[Use] = []
    """Of Go's maps, with no lock of any kind."""
    calls: dict[str, bool] = {}
    """The names that it calls or passes on, and whether it always holds a lock then."""


@remembered(Profile)
def lock_profile(program: "Program", path: str, unit: str) -> Profile:
    """It runs the interpreter again, so it is asked only of units that are already suspect."""
    result = analyse(program, path, unit, None)
    if result is None:
        return Profile()
    seen = result[1]
    places, locks, tree = Places(seen), Locks(seen), seen.tree
    profile = Profile()

    def use(node: ir.Node, place: Place, kind: Kind | None) -> Use:
        is_bare = not locks.protect(node) and running_function(tree, node) is seen.function
        is_guarded = any(it.is_for_threads for it in locks.around(node))
        return Use(node.start, node.end, place, kind, is_bare, is_guarded)

    profile.writes = [use(it.node, it.access.place, it.kind) for it in writes_in(places)]
    for node in (*tree.all(ir.Attribute), *tree.all(ir.Name)):
        if locks.around(node) and (access := places.access(node)):
            read = use(node, access.place, None)
            profile.guarded_reads += [read] if read.is_guarded else []
    for item in tree.all(ir.Index) if seen.language == "go" else ():
        if not locks.around(item) and (access := places.access(item)) and places.is_map(access):
            profile.map_reads.append(use(item, access.place, None))
    for call in tree.all(ir.Call):
        for node in (call.callee, *call.arguments):
            name = last_name(node)
            is_held = bool(locks.around(node)) or running_function(tree, node) is not seen.function
            profile.calls[name] = profile.calls.get(name, True) and is_held
    return profile
