"""Whether two sources speak of the same fault, and which of them leads."""

from sergeant_lsp.core.findings import SEVERITIES, Finding, Location
from sergeant_lsp.rules.catalogue import RULES

_ORIGINS = ("rule", "external", "model")


def overlap(one: Location, other: Location) -> bool:
    return one.path == other.path and one.line <= other.end_line and other.line <= one.end_line


def names_a_class(finding: Finding) -> bool:
    return finding.origin != "model" or finding.rule in RULES or bool(finding.cwe)


def same_class(one: Finding, other: Finding) -> bool:
    return (one.rule == other.rule and one.rule in RULES) or bool({*one.cwe} & {*other.cwe})


def may_agree(one: Finding, other: Finding) -> bool:
    """A finding that names no class may be of any class that its officer has."""
    is_vague = not (names_a_class(one) and names_a_class(other))
    return same_class(one, other) or (is_vague and one.officer == other.officer)


def strength(finding: Finding) -> tuple[int, ...]:
    """Least for the one that should lead."""
    return (
        _ORIGINS.index(finding.origin),
        not finding.counts,
        finding.standing != "upheld",
        SEVERITIES.index(finding.severity),
        -finding.confidence,
    )
