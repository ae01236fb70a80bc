"""Merging what several sources say of one place, so that no model outranks a rule or a test."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from msgspec.structs import replace

from sergeant_lsp.core.findings import SEVERITIES, Finding, Voice, at_least
from sergeant_lsp.semantic.likeness import may_agree, overlap, same_class, strength

_BLOCK, _LAST_BLOCK = 8, 10_000


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each place and kind, in the given order, with every source's voice.

    The strongest source leads and keeps its id. A model never removes, lowers or raises what a
    rule or an outside check found.
    """
    groups: dict[int, list[Finding]] = {}
    by_block: dict[tuple[str, int], list[tuple[int, list[Finding]]]] = defaultdict(list)
    for index, finding in sorted(enumerate(findings), key=lambda entry: strength(entry[1])):
        # Another tool's span may be absurd, so lines are taken in blocks, and the last is open.
        first, last = (min(it // _BLOCK, _LAST_BLOCK) for it in (finding.line, finding.end_line))
        blocks = [by_block[finding.path, block] for block in range(first, max(first, last) + 1)]
        # The rules have merged their own findings already.
        near = {} if finding.origin == "rule" else dict(chain(*blocks))
        alike = (near[it] for it in sorted(near) if _are_one(near[it][0], finding))
        if group := next(alike, None):
            group.append(finding)
        else:
            groups[index] = [finding]
            for block in blocks:
                block.append((len(groups), groups[index]))
    return [_joined(group) for _, group in sorted(groups.items())]


def voices_of(finding: Finding) -> tuple[Voice, ...]:
    """Its voices, or else the one that it speaks with itself."""
    own = Voice(finding.origin, finding.rule, "reports", finding.message, finding.severity)
    return finding.voices or (own,)


def _are_one(lead: Finding, other: Finding) -> bool:
    """Whether they are of one place and kind. `lead` is from the stronger source."""
    if not overlap(lead, other):
        return False
    if lead.origin == other.origin and voices_of(lead)[0].source == voices_of(other)[0].source:
        # A source that speaks twice means two things, unless it repeats itself.
        is_repeat = lead.span == other.span and lead.rule == other.rule
        return is_repeat and (lead.origin == "model" or lead.message == other.message)
    if same_class(lead, other):
        return True
    if other.origin != "model" or not may_agree(lead, other):
        return False
    # It may mean something else, which a milder finding must not swallow.
    covers = at_least(lead.severity, "high") or at_least(lead.severity, other.severity)
    return covers or lead.origin == "model"


def _joined(group: list[Finding]) -> Finding:
    lead = group[0]
    if len(group) == 1:
        return lead
    proven = [it.severity for it in group if it.origin != "model"] or [lead.severity]
    voices = tuple(dict.fromkeys(voice for it in group for voice in voices_of(it)))
    if not lead.voices and len(voices) == 1:
        return lead
    return replace(lead, severity=min(proven, key=SEVERITIES.index), voices=voices)
