"""Knowing a dismissed finding again, after edits and moves, and telling it from look-alikes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

from msgspec.structs import astuple, replace

from sergeant_lsp.core.baseline import Accepted
from sergeant_lsp.core.findings import Finding, Location
from sergeant_lsp.core.learning import Dismissal
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.review.baseline import Rank, is_no_worse, pair_off
from sergeant_lsp.review.change.shapes import statement_shape
from sergeant_lsp.review.file_review import Candidate, FileReview, fingerprint
from sergeant_lsp.review.outcome import candidates_in, merged
from sergeant_lsp.rules.catalogue import RULES, is_textual

if TYPE_CHECKING:
    from sergeant_lsp.review.reviewer import Reviewer

MAX_BLANK_LINES_TO_A_NEIGHBOUR = 10

_WORD = re.compile(r"\w+")
_ATTRIBUTE = re.compile(r"\.\s*(\w+)")
_LITERAL = re.compile(r"""(["'`])((?:\\.|(?!\1)[^\\])*+)\1""", re.DOTALL)
_CLASS = re.compile(r"<class '[\w.]*\.(\w+)'>")
# Formatters add and remove quotes, brackets and separators.
_SIGN = re.compile(r"""[^\w\s"'`,;(){}\\]""")
_HOLE = re.compile(r"\{[^{}]*\}")
_REMARK = re.compile(r"\s*(?:#|//|/\*|\*)")
_home = attrgetter("path", "scope", "signature")
_function = attrgetter("rule", "path", "scope")


def kin_of(subjects: Sequence[Finding], reviews: Mapping[str, FileReview]) -> list[Candidate]:
    """All that their rules found in their files, and in the files of their look-alikes."""
    rules, homes = {it.rule for it in subjects}, {it.path for it in subjects}
    signatures = {it.signature for it in subjects}
    kin = [it for it in candidates_in(reviews) if it.finding.rule in rules]
    homes.update(it.finding.path for it in kin if it.finding.signature in signatures)
    return [it for it in kin if it.finding.path in homes]


class Scene:
    """The findings that could be taken for some others, and the code around them."""

    def __init__(
        self,
        reviewer: "Reviewer",
        reviews: Mapping[str, FileReview],
        subjects: Sequence[Finding],
    ) -> None:
        """Those that no review shows take part too, so that an entry stays with its own."""
        self._reviewer, self._reviews = reviewer, reviews
        kin = kin_of(subjects, reviews)
        found = {it.finding.id: it.finding for it in merged(kin)} | {it.id: it for it in subjects}
        self.findings = list(found.values())
        self._crowds = Counter(map(_home, self.findings))
        self._flows: dict[object, list[Finding]] = {}
        for flow in (it.finding for it in kin if it.finding.sources and not it.suppressed):
            self._flows.setdefault((flow.rule, flow.span), []).append(flow)

    def dismissal_of(self, finding: Finding, is_present: bool = True) -> Dismissal:
        """Unless `is_present`, the files may hold other code than the finding is about."""
        twins = {
            _twin(finding, it)
            for it in self.findings
            if _home(it) != _home(finding)
            and (it.signature == finding.signature or _function(it) == _function(finding))
        }
        bare = Dismissal(
            *astuple(Accepted.of(finding)),
            id=finding.id,
            officer=finding.officer,
            origin=finding.origin,
            twins=tuple(sorted(twins)),
        )
        if not is_present:
            return bare
        return replace(
            bare,
            routes=self._routes(finding),
            signs=self._signs(finding),
            shape=self._shape(finding),
            neighbours=self._neighbours(finding),
            crowd=self._crowds[_home(finding)],
        )

    def claims(
        self, entries: Sequence[Dismissal], introduced: Collection[str] = ()
    ) -> dict[str, Dismissal]:
        """By id, the findings that are dismissed. Each entry hides one at most."""
        dismissed = Counter(map(_home, entries))

        def rank(entry: Dismissal, finding: Finding) -> Rank | None:
            if not self._covers(entry, finding) or not self._may_pass(entry, finding):
                return None
            crowd = self._crowds[_home(finding)]
            kept = sum(map(str.__eq__, entry.neighbours, self._neighbours(finding)))
            # One of several has gone. Unless all were dismissed, it may have been this entry's.
            if max(crowd, dismissed[_home(entry)]) < entry.crowd and kept < 2:
                return None
            is_other = finding.id != entry.finding_id
            is_newcomer = crowd > entry.crowd and finding.id in introduced
            return is_newcomer, kept < 2, is_other and crowd == entry.crowd, -kept, is_other

        def renamed(entry: Dismissal, finding: Finding) -> Rank | None:
            is_same = (
                entry.shape and not is_textual(finding) and self._shape(finding) == entry.shape
            )
            return rank(entry, finding) if is_same else None

        return pair_off(self.findings, entries, rank, renamed)

    def _covers(self, entry: Dismissal, finding: Finding) -> bool:
        if not is_no_worse(entry, finding) or entry.signs not in ("", self._signs(finding)):
            return False
        return not entry.routes or Counter(self._routes(finding)) <= Counter(entry.routes)

    def _may_pass(self, entry: Dismissal, finding: Finding) -> bool:
        """Whether the finding is at the entry's place, or may be what has left that place."""
        if _home(entry) == _home(finding):
            return True
        if _twin(entry, finding) in entry.twins:
            return False
        if _function(entry) == _function(finding):
            return True
        is_gone = entry.path not in self._reviewer.snapshot.versions
        if not is_gone and not self._has_left(entry):
            return False
        if entry.scope == finding.scope and (is_gone or entry.scope != TOP_LEVEL):
            return True
        is_alike = not entry.shape or is_textual(finding) or entry.shape == self._shape(finding)
        return is_alike or entry.neighbours == self._neighbours(finding)

    def _has_left(self, entry: Dismissal) -> bool:
        """Only a rule's silence shows that code has gone: a model may just not mention it."""
        rule = RULES.get(entry.rule)
        if entry.origin == "rule" and entry.path in self._reviews and not (rule and rule.compares):
            return True
        outline = self._reviewer.program.outline(entry.path)
        return bool(outline and entry.scope not in ("", TOP_LEVEL, *outline.module.units))

    def _code(self, place: Location) -> str:
        text = self._reviewer.sources.text(place.path)
        return text.slice(*text.span(place)) if text else ""

    def _signs(self, finding: Finding) -> str:
        """A model may quote more or less of the same code another time."""
        is_exact = finding.origin == "rule" and finding.rule != "secret-exposure"
        return fingerprint(_SIGN.findall(self._code(finding)))[:4] if is_exact else ""

    def _routes(self, finding: Finding) -> tuple[str, ...]:
        flows = self._flows.get((finding.rule, finding.span), ())
        routes = {(it.trace[0].span, self._route(it.trace)) for it in flows if it.trace}
        return tuple(sorted(route for _, route in routes))

    def _route(self, trace: Sequence[Location]) -> str:
        """Without the names of variables and functions, which may change."""
        code = [self._code(step) for step in trace]
        literals = (_HOLE.sub(" ", it[2]) for step in code for it in _LITERAL.finditer(step))
        words = {*_ATTRIBUTE.findall(code[0]), *_WORD.findall(" ".join(literals))}
        return fingerprint(sorted(words))[:8]

    def _shape(self, finding: Finding) -> str:
        is_listed = finding.origin == "rule" and finding.path in self._reviewer.snapshot.versions
        shape = statement_shape(self._reviewer.program, finding) if is_listed else ()
        return fingerprint(_CLASS.sub(r"\1", repr(shape)))[:8] if shape else ""

    def _neighbours(self, finding: Finding) -> tuple[str, ...]:
        text = self._reviewer.sources.text(finding.path)
        if text is None:
            return ()

        def nearest(numbers: Iterable[int]) -> str:
            lines = (text.line(number) for number in numbers if 0 < number <= text.line_count)
            words = (_WORD.findall(line) for line in lines if not _REMARK.match(line))
            return fingerprint(next(filter(None, words), None))[:4]

        steps = range(1, MAX_BLANK_LINES_TO_A_NEIGHBOUR + 1)
        above, below = (finding.line - n for n in steps), (finding.end_line + n for n in steps)
        return nearest(above), nearest(below)


def _twin(own: Finding | Dismissal, other: Finding) -> str:
    """Names a look-alike by what sets it apart, so that renaming the rest changes nothing."""
    if _function(own) == _function(other):
        return fingerprint(other.signature)[:6]
    return fingerprint(other.scope if other.scope != own.scope else other.path)[:6]


def dismissed_among(
    findings: Sequence[Finding],
    entries: Sequence[Dismissal],
    reviewer: "Reviewer",
    reviews: Mapping[str, FileReview],
    introduced: Collection[str] = (),
) -> dict[str, Dismissal]:
    """Only the findings that resemble an entry cost anything."""
    signatures, functions = {it.signature for it in entries}, set(map(_function, entries))
    subjects = [it for it in findings if it.signature in signatures or _function(it) in functions]
    if not subjects:
        return {}
    signatures, functions = {it.signature for it in subjects}, set(map(_function, subjects))
    entries = [it for it in entries if it.signature in signatures or _function(it) in functions]
    claims = Scene(reviewer, reviews, subjects).claims(entries, introduced)
    return {it.id: claims[it.id] for it in subjects if it.id in claims}
