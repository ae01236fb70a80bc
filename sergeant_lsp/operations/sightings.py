"""From the id that a user gives to the finding that they saw, ready to be dismissed."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sergeant_lsp.core.errors import SergeantError, keep_going
from sergeant_lsp.core.findings import OFFICERS, Finding
from sergeant_lsp.core.learning import Dismissal
from sergeant_lsp.core.strictness import USUAL_OFFICERS
from sergeant_lsp.missions.locker import Locker
from sergeant_lsp.review.learning.dismissals import Scene, kin_of
from sergeant_lsp.review.learning.learned import learned_for
from sergeant_lsp.review.learning.rivals import review_look_alikes
from sergeant_lsp.review.learning.shown import shown_anywhere, shown_in
from sergeant_lsp.review.outcome import collect, merged
from sergeant_lsp.review.pipeline import Request, Reviewed, batch_reviewer, review
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.workspace.listing import list_files
from sergeant_lsp.workspace.roots import is_project
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sergeant_lsp.workspace.changes.scope import Scope

_Progress = Callable[[int, int], None] | None


@dataclass(frozen=True)
class Sighting:
    finding: Finding
    dismissal: Dismissal
    """What dismissing it would store. If it is dismissed already, this has that id and reason."""
    snapshot: Snapshot
    suspects: Sequence[str]
    """The files that may hold a secret."""


class UnknownFinding(SergeantError):
    def __init__(self, name: str) -> None:
        super().__init__(f"no finding has the id {name!r}; a review shows each finding's id")


def sighting_on(reviewer: Reviewer, seen: Finding, peers: Sequence[Finding] = ()) -> Sighting:
    """`peers` were shown with it. The reviewer's files may have changed since, or be others."""
    snapshot, reviews = reviewer.snapshot, reviewer.reviews
    doubtful = set(reviewer.pending)
    if doubtful:
        among = review_look_alikes(reviewer, [seen], keep_going) if seen.origin == "rule" else ()
        reviews = {path: reviews[path] for path in among}
    finding, standing = seen, {it.finding.id: it.finding for it in merged(kin_of([seen], reviews))}
    if present := standing.get(seen.id):
        # It has its present place, and is dismissed at no more than the severity that was seen.
        sources = max(present.sources, seen.sources, key=len)
        finding = replace(present, severity=seen.severity, sources=sources)
    others = [] if present else [it for it in peers if it.rule == seen.rule]
    scene = Scene(reviewer, reviews, [*(it for it in others if it.id not in standing), finding])
    dismissal = scene.dismissal_of(finding, is_present=bool(present))
    claims = scene.claims(learned_for(snapshot, personal=True).dismissals)
    if earlier := claims.get(finding.id):
        dismissal = replace(dismissal, id=earlier.id, reason=earlier.reason)
    else:
        # A look-alike that is typed above a dismissed finding takes its id.
        taken = {entry.id for entry in claims.values()}
        names = chain([finding.id], (f"{finding.id}~{number}" for number in count(2)))
        dismissal = replace(dismissal, id=next(name for name in names if name not in taken))
    clean = {
        path
        for path, it in reviewer.reviews.items()
        if not it.skipped and all(c.finding.rule != "secret-exposure" for c in it.candidates)
    }
    return Sighting(finding, dismissal, snapshot, [*snapshot.versions.keys() - (clean - doubtful)])


def _among(findings: list[Finding], name: str) -> tuple[Finding, list[Finding]] | None:
    return next(((it, findings) for it in findings if it.id == name), None)


def recalled(root: Path, name: str) -> tuple[Finding, list[Finding]] | None:
    """From a recent review or a stored mission, with the findings that are known beside it."""
    peers = shown_in(root)
    seen = next((it for it in peers if it.id == name), None) or Locker(root).finding(name)
    return (seen, peers) if seen else None


def live_sighting(name: str, projects: Iterable[tuple[Reviewer, list[Finding]]]) -> Sighting:
    """For an editor, which has a Reviewer and some findings on show for each project."""
    for reviewer, shown in projects:
        found = _among(shown, name) or recalled(reviewer.snapshot.root, name)
        if found := found or _among(_every_finding(reviewer), name):
            return sighting_on(reviewer, *found)
    raise UnknownFinding(name)


def sighting(
    root: Path, name: str, scope: "Scope | None" = None, progress: _Progress = None
) -> Sighting:
    """With a scope, the finding is sought in that change alone. Raises SergeantError."""
    name = name.strip()
    if scope is None and (found := recalled(root, name)):
        return _on_disk(root, *found)
    elsewhere = None if scope else _shown_elsewhere(name)
    # Two copies of a project give the same ids, and then the one at hand is meant.
    if not elsewhere or (root / elsewhere[1].path).exists():
        for reviewed in _reviews(root, scope, progress):
            reviewer = reviewed.reviewer
            found = _among(reviewed.report.findings, name) or _among(_every_finding(reviewer), name)
            if found:
                return sighting_on(reviewer, *found)
    if elsewhere:
        return _on_disk(*elsewhere)
    raise UnknownFinding(name)


def _shown_elsewhere(name: str) -> tuple[Path, Finding, list[Finding]] | None:
    """A review's root is not the current folder's if it was given another folder."""
    for shown in shown_anywhere():
        root = Path(os.fsdecode(shown.root))
        if (found := _among(shown.findings, name)) and root.is_dir():
            return root, *found
    return None


def _every_finding(reviewer: Reviewer) -> list[Finding]:
    """With those that the baseline or a dismissal hides."""
    personal = learned_for(reviewer.snapshot, personal=True).personal
    return collect(reviewer.reviews, reviewer.settings, None, OFFICERS, personal).findings


def _on_disk(root: Path, seen: Finding, peers: Sequence[Finding]) -> Sighting:
    # A review may have named a file that is ignored. A pull request may name any path.
    place = (root / seen.path).resolve()
    snapshot = list_files(
        root, [seen.path] if place.is_relative_to(root) and place.is_file() else []
    )
    asked = None if seen.officer in USUAL_OFFICERS else OFFICERS
    with batch_reviewer(snapshot, cached=True, asked=asked) as reviewer:
        return sighting_on(reviewer, seen, peers)


def _reviews(root: Path, scope: "Scope | None", progress: _Progress) -> Iterator[Reviewed]:
    """The reviews that may have shown it and left no trace, the likeliest first."""
    from sergeant_lsp.review.change.report import review_change
    from sergeant_lsp.workspace.changes.scope import Scope, resolve_change

    request = Request(officers=OFFICERS, personal=False)
    if scope is not None:
        yield review_change(resolve_change(root, scope), request, progress=progress)
    elif is_project(root):
        yield review(list_files(root), request, progress=progress)
        for usual in (Scope(), Scope(staged=True)):
            with suppress(SergeantError):
                yield review_change(resolve_change(root, usual), request, progress=progress)
