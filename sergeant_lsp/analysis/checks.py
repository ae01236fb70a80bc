"""What guards have proved about data on the current path."""

from msgspec.structs import replace

from sergeant_lsp.analysis.kinds import EVERYTHING
from sergeant_lsp.analysis.taints import RECEIVER, Check, Checks, Taints
from sergeant_lsp.analysis.values import EXACT, Value
from sergeant_lsp.core import limits


def lineage(taints: Taints) -> Checks:
    """Stands for this data and whatever is made from it afterwards."""
    return tuple([Check(t.origin, t.path, t.hops, EVERYTHING) for t in taints])


def subject_of(value: Value, kinds: int) -> Checks:
    """What is proved by showing that the value is safe for these kinds."""
    checks = value.evidence.subject if value.evidence else ()
    exact = value.flags & EXACT
    for taint in value.taints:
        # An object's own state is not what guards are written for, and is tested everywhere.
        if (exact or not taint.hops) and taint.origin != RECEIVER:
            checks += (Check(taint.origin, taint.path, (), EVERYTHING),)
    return limited(checks, kinds)


def limited(checks: Checks, kinds: int) -> Checks:
    return tuple(
        [
            Check(check.origin, check.path, check.hops, check.kinds & kinds)
            for check in checks[-limits.MAX_CHECKS :]
            if check.kinds & kinds
        ]
    )


def _covers(
    check: Check, origin: object, path: tuple[object, ...], hops: tuple[object, ...]
) -> bool:
    return (
        check.origin == origin
        and path[: len(check.path)] == check.path
        and hops[: len(check.hops)] == check.hops
    )


def common(first: Checks, second: Checks) -> Checks:
    """What holds whichever of two paths was taken."""
    if first is second or not first or not second:
        return first if second else ()
    shared: dict[Check, None] = {}
    for one in first:
        for other in second:
            kinds = one.kinds & other.kinds
            if kinds and _covers(one, other.origin, other.path, other.hops):
                shared[replace(other, kinds=kinds)] = None
            elif kinds and _covers(other, one.origin, one.path, one.hops):
                shared[replace(one, kinds=kinds)] = None
    return tuple(shared)


def discounted(taints: Taints, checks: Checks) -> Taints:
    """The taints, less the kinds that are proved safe. Unchanged, it is the same tuple."""
    result = taints
    for check in checks:
        for index, taint in enumerate(result):
            if taint.kinds & check.kinds and _covers(check, taint.origin, taint.path, taint.hops):
                safer = replace(taint, kinds=taint.kinds & ~check.kinds)
                result = (*result[:index], safer, *result[index + 1 :])
    return result


def vouched(value: Value, checks: Checks) -> Value:
    taints = discounted(value.taints, checks)
    if taints is value.taints:
        return value
    options = tuple(vouched(option, checks) for option in value.options)
    return replace(value, taints=taints, options=options)
