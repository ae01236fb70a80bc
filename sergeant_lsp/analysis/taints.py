"""Taints: where some data came from, by which way, and what it is still dangerous for."""

from msgspec import Struct
from msgspec.structs import replace

from sergeant_lsp.core import limits

Key = str | int
Origin = str | int
"""A source's library name, or the position of a parameter of the function being summarised."""
RECEIVER = -1

# Flags of a taint.
UNKNOWN_CALL = 1
GUESSED_SOURCE = 2
REMOTE = 4
BUILT = 8
AS_VALUE = 16
"""It stands where a query or a command has a value, and not a name."""
AS_ARGUMENT = 32
NORMALISED = 64
AFTER_SPACE = 128
"""It is not in the first word of the text that it was built into."""
QUOTES_DOUBLED = 256
ONE_SEGMENT = 512
"""A router matched it between two slashes, so it holds none."""
NO_DOTS = 1024
SUPPLIED_CALL = 2048
"""It went through a function that some caller supplies."""
LOCAL = 4096


class Site(Struct, frozen=True, gc=False, array_like=True):
    """A span, counted from the start of its unit so that edits elsewhere leave it equal."""

    path: str
    unit: str
    start: int
    end: int


class Hop(Struct, frozen=True, gc=False, array_like=True):
    site: Site
    note: str


class Taint(Struct, frozen=True, gc=False, array_like=True):
    origin: Origin
    path: tuple[Key, ...]
    """The keys and fields that lead from the origin to the data."""
    kinds: int
    flags: int = 0
    hops: tuple[Hop, ...] = ()
    """Its way from a source. Only data from a source has any."""


Taints = tuple[Taint, ...]


class Check(Struct, frozen=True, gc=False, array_like=True):
    """Some data, and all that is made from it, is safe for these kinds."""

    origin: Origin
    path: tuple[Key, ...]
    hops: tuple[Hop, ...]
    kinds: int


Checks = tuple[Check, ...]


def union(first: Taints, second: Taints) -> Taints:
    if not second or first == second:
        return first
    if not first:
        return second
    merged = first
    for new in second:
        if new in merged:
            continue
        origin, kin, last = new.origin, 0, None
        for old in merged:
            if old.origin == origin:
                if old.path == new.path:
                    if old.kinds == new.kinds and old.flags == new.flags:
                        break
                    kin = limits.MAX_PATHS_OF_A_PARAMETER
                    last = old
                elif last is None or last.path != new.path:
                    kin, last = kin + 1, old
        else:
            is_full = last is not None and not new.hops and kin >= limits.MAX_PATHS_OF_A_PARAMETER
            merged = _widened(merged, last, new) if last and is_full else (*merged, new)
    return merged if len(merged) <= limits.MAX_TAINTS else _condensed(merged)


def _widened(taints: Taints, old: Taint, new: Taint) -> Taints:
    """A parameter's data may be coarse, since a source's is followed into calls."""
    path = old.path
    while path != new.path[: len(path)]:
        path = path[:-1]
    wider = Taint(old.origin, path, old.kinds | new.kinds, old.flags | new.flags)
    return taints if wider == old else tuple([wider if t is old else t for t in taints])


def _condensed(taints: Taints) -> Taints:
    """Keeps one taint for each origin, dangerous for all that any of them was."""
    kept: dict[Origin, Taint] = {}
    for taint in taints:
        old = kept.setdefault(taint.origin, taint)
        kept[taint.origin] = replace(
            old, path=old.path if old.path == taint.path else (), kinds=old.kinds | taint.kinds
        )
    return tuple(sorted(kept.values(), key=lambda taint: not taint.hops))[: limits.MAX_TAINTS]


def altered(taints: Taints, clear: int = 0, flag: int = 0, unflag: int = 0) -> Taints:
    """The same data, safe for the kinds in `clear`."""
    result: Taints = ()
    for taint in taints:
        kinds, flags = taint.kinds & ~clear, taint.flags & ~unflag | flag
        if kinds == taint.kinds and flags == taint.flags:
            result += (taint,)
        elif kinds:
            result += (Taint(taint.origin, taint.path, kinds, flags, taint.hops),)
    return result


def with_hop(taints: Taints, hop: Hop) -> Taints:
    return tuple(
        [
            Taint(t.origin, t.path, t.kinds, t.flags, (*t.hops, hop))
            if 0 < len(t.hops) < limits.MAX_TRACE_STEPS and t.hops[-1].site != hop.site
            else t
            for t in taints
        ]
    )


def from_source(taints: Taints) -> bool:
    for taint in taints:  # noqa: SIM110 - a generator would triple the cost of this hot test
        if taint.hops:
            return True
    return False
