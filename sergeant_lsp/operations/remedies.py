"""The edits that are offered on findings: fixes, a model's drafts, and suppressions."""

from collections.abc import Iterator, Mapping, Sequence

from sergeant_lsp.core.findings import Finding, Fix
from sergeant_lsp.core.learning import WATCHMAN
from sergeant_lsp.operations.documents import Document, Place
from sergeant_lsp.operations.marks import Counting, Mark, Remedy, RemedyKind, Ruler
from sergeant_lsp.review.reviewer import Reviewer

_REASONS = ("false positive", "accepted risk")


class Remedies:
    """Editors ask at every move of the cursor, so each is kept until the text changes."""

    def __init__(self, counting: Counting) -> None:
        self._counting = counting
        self._known: dict[Finding, list[tuple[Fix, RemedyKind]]] = {}

    def outdate(self) -> None:
        self._known.clear()

    def for_marks(
        self,
        marks: Sequence[Mark],
        shown: Mapping[str, Finding],
        reviewer: Reviewer,
        documents: Mapping[str, Document],
    ) -> Iterator[Remedy]:
        """`shown` has the findings by id, at their places in the Reviewer's text."""
        ruler = Ruler(reviewer.snapshot, self._counting)
        for mark in {mark.finding.id: mark for mark in marks}.values():
            finding = shown.get(mark.finding.id)
            if finding is None or finding.origin == "external" or finding.rule == WATCHMAN:
                continue
            if finding not in self._known:
                self._known[finding] = list(_worked_out(finding, reviewer))
            for fix, kind in self._known[finding]:
                elsewhere = "" if fix.path == mark.span.place.path else f" (in {fix.path})"
                place, document = Place(reviewer.snapshot.root, fix.path), documents.get(fix.path)
                yield Remedy(fix.title + elsewhere, mark, kind, place, document, ruler.edits(fix))


def _worked_out(finding: Finding, reviewer: Reviewer) -> Iterator[tuple[Fix, RemedyKind]]:
    if finding.origin == "rule":
        yield from ((fix, "fix") for fix in reviewer.fixes(finding))
    elif finding.draft and finding.standing != "refuted":
        from sergeant_lsp.semantic.grounding.drafts import draft_fix

        text = reviewer.sources.text(finding.path)
        if draft := text and draft_fix(finding, text):
            yield draft, "draft"
    for reason in _REASONS:
        if comment := reviewer.suppression(finding, reason):
            title = f"Suppress {finding.rule}: {reason}"
            yield Fix(title, comment.path, comment.edits), "suppression"
