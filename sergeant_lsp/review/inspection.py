"""Running the rules on what the interpreter saw in one unit."""

from collections.abc import Iterator

from msgspec import Struct

from sergeant_lsp.analysis.flows import Flow, Role
from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.errors import describe
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.rules.rule import Hit

_UNIT_RULES = [rule.id for rule in RULES.values() if rule.check_unit is not None]


class Crash(Struct, frozen=True, array_like=True):
    rule: str | None
    """None if the analysis itself failed."""
    reason: str


class Inspection(Struct, array_like=True):
    flows: tuple[Flow, ...] = ()
    hits: tuple[tuple[str, Hit], ...] = ()
    entries: tuple[tuple[Symbol, Role], ...] = ()
    crashes: tuple[Crash, ...] = ()


def inspect(seen: Observed | Exception) -> Inspection | None:
    """None for the many units with nothing to say."""
    if isinstance(seen, Exception):
        return Inspection(crashes=(Crash(None, f"the analysis failed: {describe(seen)}"),))
    hits: list[tuple[str, Hit]] = []
    crashes = []
    for name in dict.fromkeys([*_UNIT_RULES, *(row.rule for row, _ in seen.misuses)]):
        try:
            hits += [(name, hit) for hit in _hits(name, seen)]
        except Exception as crash:
            crashes.append(Crash(name, describe(crash)))
    if not (hits or crashes or seen.flows or seen.entries):
        return None
    flows, entries = dict.fromkeys(seen.flows), dict.fromkeys(seen.entries)
    return Inspection(tuple(flows), tuple(dict.fromkeys(hits)), tuple(entries), tuple(crashes))


def _hits(name: str, seen: Observed) -> Iterator[Hit]:
    """A project's own rule is not in the catalogue, and has only rows."""
    rule = RULES.get(name)
    if rule is not None and not rule.in_tests and is_test(seen.path):
        return
    if rule is not None and rule.check_unit is not None:
        yield from rule.check_unit(seen)
    for row, call in seen.misuses:
        if row.rule == name:
            node = call.node
            hit = Hit(
                node.start, node.end, row.message, row.confidence, row.severity, tuple(row.cwe)
            )
            judged = rule.judge_misuse(seen, call, hit) if rule and rule.judge_misuse else hit
            yield from [judged] if judged else []
