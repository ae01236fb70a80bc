"""Running the rules on what the interpreter saw in one unit."""

from time import perf_counter

from msgspec import Struct

from sergeant_lsp.analysis.flows import Flow, Role
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.errors import describe
from sergeant_lsp.core.models import Misuse
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.review.roster import Roster
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.rules.rule import Hit


class Crash(Struct, frozen=True, array_like=True):
    rule: str | None
    """None if the analysis itself failed."""
    reason: str


class Inspection(Struct, array_like=True):
    flows: tuple[Flow, ...] = ()
    hits: tuple[tuple[str, Hit], ...] = ()
    entries: tuple[tuple[Symbol, Role], ...] = ()
    crashes: tuple[Crash, ...] = ()


def inspect(roster: Roster, seen: Observed | Exception) -> Inspection | None:
    """None for the many units with nothing to say."""
    if isinstance(seen, Exception):
        return Inspection(crashes=(Crash(None, f"the analysis failed: {describe(seen)}"),))
    hits: list[tuple[str, Hit]] = []
    crashes = []
    in_test = is_test(seen.path)
    seconds, now = roster.seconds, perf_counter()
    for rule, check in roster.for_test_units if in_test else roster.for_units:
        try:
            for hit in check(seen):
                if isinstance(hit, Flow):
                    seen.flows.append(hit)
                else:
                    hits.append((rule, hit))
        except Exception as crash:
            crashes.append(Crash(rule, describe(crash)))
        seconds[rule] -= now - (now := perf_counter())
    for row, call in seen.misuses:
        if RULES.officers.get(row.rule, "security") not in roster.officers:
            continue
        try:
            hits += [(row.rule, hit) for hit in _judged(seen, row, call, in_test)]
        except Exception as crash:
            crashes.append(Crash(row.rule, describe(crash)))
        seconds[row.rule] -= now - (now := perf_counter())
    if not (hits or crashes or seen.flows or seen.entries):
        return None
    flows, entries = dict.fromkeys(seen.flows), dict.fromkeys(seen.entries)
    return Inspection(tuple(flows), tuple(dict.fromkeys(hits)), tuple(entries), tuple(crashes))


def _judged(seen: Observed, row: Misuse, call: Invocation, in_test: bool) -> list[Hit]:
    """A project's own rule is not in the catalogue, and has only rows."""
    rule, node = RULES.get(row.rule), call.node
    if in_test and not (rule and rule.in_tests):
        return []
    hit = Hit(node.start, node.end, row.message, row.confidence, row.severity, tuple(row.cwe))
    judged = rule.judge_misuse(seen, call, hit) if rule and rule.judge_misuse else hit
    return [judged] if judged else []
