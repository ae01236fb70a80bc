"""Pairs findings with expectations: one to one, by kind and then by nearness. No model judges."""

from collections.abc import Sequence
from typing import Literal, get_args

from msgspec import Struct

from sergeant_lsp.core.findings import Finding, Officer, Severity
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.semantic.likeness import names_a_class

DISTANCE = 2
"""How many lines from its expectation a finding may start, unless the caller says otherwise."""

Likeness = Literal["rule", "cwe", "officer", "category", "place"]
"""What a finding shares with an expectation, the closest first."""
_CLOSENESS: tuple[Likeness, ...] = get_args(Likeness)

# A model need only give a category, and there is none for errors, tests, docs or architecture.
_COVERED: dict[str, tuple[Officer, ...]] = {
    "model-correctness": ("errors", "tests", "docs"),
    "model-maintainability": ("architecture", "tests", "docs", "polish"),
    "model-style": ("quality",),
}


class Expectation(Struct, frozen=True, rename="camel", omit_defaults=True):
    """A finding that should start within some lines. With no rule or officer, any will do."""

    path: str
    line: int
    end_line: int | None = None
    rule: str | None = None
    officer: Officer | None = None
    """Not needed beside a rule."""
    tag: str | None = None
    """The kind of fault, such as `off-by-one`, or `cwe-193`."""
    severity: Severity | None = None
    """Its weight in a score. A finding matches whatever its own severity."""

    @property
    def owner(self) -> Officer | None:
        return RULES.officers.get(self.rule or "", self.officer)

    def distance_to(self, line: int) -> int:
        return max(self.line - line, line - (self.end_line or self.line), 0)


class Match(Struct, frozen=True):
    expected: Expectation
    finding: Finding
    likeness: Likeness
    distance: int


class Matching(Struct, frozen=True):
    """Each list keeps the order of the expectations, or of the findings, that were given."""

    matches: list[Match]
    missed: list[Expectation]
    extra: list[Finding]


def match(
    expected: Sequence[Expectation], findings: Sequence[Finding], distance: int = DISTANCE
) -> Matching:
    """Only a finding's first line counts, so that a long one does not cover everything."""
    pairs = [
        (_CLOSENESS.index(shared), gap, found.line, found.rule, wanted.line, e, f)
        for e, wanted in enumerate(expected)
        for f, found in enumerate(findings)
        if found.path == wanted.path
        and (gap := wanted.distance_to(found.line)) <= distance
        and (shared := likeness(wanted, found))
    ]
    matches: dict[int, Match] = {}
    used: set[int] = set()
    for closeness, gap, _, _, _, e, f in sorted(pairs):
        if e not in matches and f not in used:
            matches[e] = Match(expected[e], findings[f], _CLOSENESS[closeness], gap)
            used.add(f)
    return Matching(
        [matches[e] for e in sorted(matches)],
        [wanted for e, wanted in enumerate(expected) if e not in matches],
        [found for f, found in enumerate(findings) if f not in used],
    )


def likeness(expected: Expectation, found: Finding) -> Likeness | None:
    """None if they are of different kinds. A finding that names one class earns no other."""
    kind = expected.rule or expected.tag
    if kind and found.rule in (kind, f"model-{kind}"):
        return "rule"
    if any(kind == f"cwe-{number}" for number in found.cwe):
        return "cwe"
    # Two of Sergeant's own rules may share a CWE, and are still different kinds.
    if kind and kind in RULES and found.rule not in RULES and {*RULES[kind].cwe} & {*found.cwe}:
        return "cwe"
    if kind and names_a_class(found):
        return None
    if expected.owner == found.officer:
        return "officer"
    if expected.owner in _COVERED.get(found.rule, ()):
        return "category"
    return None if expected.owner or expected.rule else "place"
