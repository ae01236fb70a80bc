"""Pairing the findings before a change with those after it, one to one.

The surest evidence pairs first. So an old flaw that still exists has its partner before a new one
that looks like it can claim it.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from sergeant_lsp.core.findings import Finding, at_least
from sergeant_lsp.core.strictness import threshold
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.review.change.lines import Lines
from sergeant_lsp.review.change.shapes import (
    call_position,
    closure_around,
    finding_shape,
    statement_shape,
)
from sergeant_lsp.review.file_review import FileReview
from sergeant_lsp.rules.catalogue import is_textual
from sergeant_lsp.rules.comparing import Comparison

Key = Callable[["View", Finding], Hashable]
"""What two findings must share to pair. One whose key is None sits the round out."""


class View:
    """One side, with its places spelled as they are after the change."""

    def __init__(
        self, change: Comparison, reviews: Mapping[str, FileReview], lines: Lines, is_before: bool
    ) -> None:
        sides = change.before, change.after
        self.side, self._other = sides if is_before else sides[::-1]
        self._reviews = reviews
        self._other_path = lines.path_after if is_before else lines.path_before
        self.path = lines.path_after if is_before else lambda old_path: old_path
        self.start = lines.start_after if is_before else lambda old: old.span[:3]
        self.is_edited = lines.was_removed if is_before else lines.was_added
        self._shapes: dict[str, Hashable] = {}

    def shape(self, finding: Finding) -> Hashable:
        if finding.id not in self._shapes:
            shape = None if is_textual(finding) else finding_shape(self.side.program, finding)
            self._shapes[finding.id] = shape or finding.signature
        return self._shapes[finding.id]

    def is_on_both_sides(self, finding: Finding) -> bool:
        """Whether the other side has a function of the same name."""
        outline = self._other.program.outline(self._other_path(finding.path))
        return finding.scope == TOP_LEVEL or bool(outline and finding.scope in outline.module.units)

    def flows_into(self, finding: Finding) -> list[Finding]:
        """The strongest finding for each source that reaches it."""
        flows = self._flows.get((finding.span, finding.rule), [])
        floor = threshold(self.side.settings(finding.path), finding.officer)
        ranked = sorted(flows, key=lambda it: (it.confidence, -len(it.trace), it.trace[0].span))
        ranked = [it for it in ranked if it.confidence >= floor]
        sources = Counter(_source(self, it) for it in ranked)

        def reading(it: Finding) -> Hashable:
            """Handlers that have no names may each read a parameter of the same name."""
            source = _source(self, it)
            return source, sources[source] > 1 and closure_around(self.side.program, it.trace[0])

        return list({reading(it): it for it in ranked}.values())

    @cached_property
    def _flows(self) -> dict[tuple[object, str], list[Finding]]:
        flows: dict[tuple[object, str], list[Finding]] = {}
        for review in self._reviews.values():
            for candidate in review.candidates:
                if (found := candidate.finding).sources and not candidate.suppressed:
                    flows.setdefault((found.span, found.rule), []).append(found)
        return flows


def _function(view: View, it: Finding) -> tuple[str, str]:
    """Without the number that tells namesakes apart, which a new one above would shift."""
    return view.path(it.path), it.scope.partition("#")[0]


def _unmoved(view: View, it: Finding) -> Hashable:
    """A diff can keep a common line and give it to another function, which is not a rename."""
    start = view.start(it)
    if start is None or is_textual(it):
        return start and (start, it.signature)
    return start, _function(view, it) if view.is_on_both_sides(it) else "renamed"


def _source(view: View, it: Finding) -> Hashable:
    return view.path(it.trace[0].path), it.sources


def _rewritten(view: View, it: Finding) -> Hashable:
    """The same data reaches the same call, however its arguments are now built."""
    call = call_position(view.side.program, it) if it.sources else None
    return call and (_function(view, it), call, it.sources)


_SAME_FLAW: tuple[Key, ...] = (
    lambda view, it: (view.start(it), _function(view, it), it.signature),
    lambda view, it: (_function(view, it), it.signature, view.shape(it)),
    _unmoved,
    lambda view, it: view.start(it) and (view.start(it), view.shape(it)),
    lambda view, it: (_function(view, it), it.signature),
    lambda view, it: (_function(view, it), view.shape(it)),
    lambda view, it: (view.path(it.path), view.shape(it)) if view.is_edited(it) else None,
    lambda view, it: view.shape(it) if view.is_edited(it) else None,
    _rewritten,
)
_SAME_SOURCE: tuple[Key, ...] = (
    lambda view, it: (start := view.start(it.trace[0])) and (start, it.sources),
    _source,
    lambda view, it: view.start(it.trace[0]),
    lambda view, it: (
        statement_shape(view.side.program, it.trace[0]) if view.is_edited(it.trace[0]) else None
    ),
)


class Matched(Struct):
    introduced: list[Finding]
    pre_existing: list[Finding]
    gone: list[Finding]


def match(before: View, old: Iterable[Finding], after: View, new: Iterable[Finding]) -> Matched:
    pairs, gone, introduced = _pair_off(before, old, after, new, _SAME_FLAW)
    matched = Matched(introduced, [], gone)
    for was, now in pairs:
        if worse := _worsened(before, was, after, now):
            matched.introduced.append(worse)
        else:
            matched.pre_existing.append(now)
    return matched


def _worsened(before: View, was: Finding, after: View, now: Finding) -> Finding | None:
    """The finding as the change made it, if it is more severe or a new source reaches it."""
    if not at_least(was.severity, now.severity):
        return now
    if not now.sources:
        return None
    old, new = before.flows_into(was), after.flows_into(now)
    for flow in _pair_off(before, old, after, new, _SAME_SOURCE)[2]:
        # A weaker source adds nothing: a helper's own parameter, say, once a sink is moved into it.
        if at_least(flow.severity, "high") or all(at_least(flow.severity, o.severity) for o in old):
            # One for each reading, or the baseline would take two unnamed handlers for one source.
            sources = tuple(it.sources[0] for it in new) if len(new) > len(old) else now.sources
            said = {"message": flow.message, "confidence": flow.confidence, "trace": flow.trace}
            return replace(now, sources=sources, **said)
    return None


def _pair_off(
    before: View, old: Iterable[Finding], after: View, new: Iterable[Finding], keys: Iterable[Key]
) -> tuple[list[tuple[Finding, Finding]], list[Finding], list[Finding]]:
    """The pairs, and what is left of each side."""
    pairs: list[tuple[Finding, Finding]] = []
    olds, news = dict(enumerate(old)), dict(enumerate(new))
    for key in keys:
        rules = {it.rule for it in olds.values()} & {it.rule for it in news.values()}
        waiting: dict[Hashable, deque[int]] = {}
        for index, it in olds.items():
            if it.rule in rules and (shared := key(before, it)) is not None:
                waiting.setdefault((it.rule, shared), deque()).append(index)
        for index, it in list(news.items()):
            if it.rule in rules and (alike := waiting.get((it.rule, key(after, it)))):
                pairs.append((olds.pop(alike.popleft()), news.pop(index)))
    return pairs, list(olds.values()), list(news.values())
