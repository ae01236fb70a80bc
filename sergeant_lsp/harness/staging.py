"""Puts a case before the real pipeline, in memory, or on disk for another tool."""

import re
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from pathlib import Path

from sergeant_lsp.core.change import Source
from sergeant_lsp.core.errors import SergeantError, keep_going
from sergeant_lsp.core.findings import OFFICERS, Finding, Officer
from sergeant_lsp.core.strictness import USUAL_OFFICERS, threshold
from sergeant_lsp.harness.cases import Case
from sergeant_lsp.review.change.report import review_change
from sergeant_lsp.review.outcome import candidates_in, merged, officers_for
from sergeant_lsp.review.pipeline import Request, Reviewed, review
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.changes.assembly import assemble
from sergeant_lsp.workspace.changes.sides import Content, Side, Sides, WorkingTree
from sergeant_lsp.workspace.snapshot import Disk, Snapshot

# No settings, baseline or git history of the user's can be found from here.
ROOT = Path(Path(__file__).anchor) / "no-such-project"


def request_for(officers: tuple[Officer, ...] | None) -> Request:
    """A score is the same for everyone, and its time is not a cache's."""
    return Request(officers=officers, cached=False, personal=False)


def review_case(case: Case, officers: tuple[Officer, ...] | None = None) -> Reviewed:
    earlier = case.earlier
    before = case.files if earlier is None else earlier
    sides = Sides(Source("branch", "main"), _side(before), _side(case.files))
    change = assemble(sides, WorkingTree(Snapshot(ROOT, Disk(ROOT), {})), (), keep_going)
    request = request_for(officers or _officers_of(case))
    return review(change.after, request) if earlier is None else review_change(change, request)


def _side(files: Mapping[str, str]) -> Side:
    return {path: Content(text.encode()) for path, text in sorted(files.items())}


def _officers_of(case: Case) -> tuple[Officer, ...] | None:
    """A usual review, unless a label is of a kind that only speaks when it is asked for."""
    wanted = {*USUAL_OFFICERS, *filter(None, (label.owner for label in case.labels))}
    has_minor = any(RULES[it.rule].minor for it in case.labels if it.rule and it.rule in RULES)
    is_usual = len(wanted) == len(USUAL_OFFICERS) and not has_minor
    return None if is_usual else tuple(it for it in OFFICERS if it in wanted)


def doubtful_in(reviewed: Reviewed) -> list[Finding]:
    """What the rules held back for low confidence. A change does not say which of it is new."""
    reviewer, held_back = reviewed.reviewer, []
    for candidate in [] if reviewed.change else merged(candidates_in(reviewer.reviews)):
        found = candidate.finding
        settings = reviewer.settings.for_path(found.path)
        is_asked = found.officer in officers_for(settings, reviewed.request.officers)
        is_live = is_asked and not candidate.suppressed and settings.rules.get(found.rule) != "off"
        if is_live and found.confidence < threshold(settings, found.officer):
            held_back.append(found)
    return held_back


def folder_of(case: Case) -> str:
    """It says nothing of the case, as reviewers skip or trust folders by their names."""
    return f"case-{blake2b(case.name.encode(errors='replace'), digest_size=5).hexdigest()}"


def export(cases: Sequence[Case], folder: Path) -> None:
    """Each case's files, without labels. Of a change, only the files after it."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SergeantError(f"{folder} is not an empty folder")
    for case in cases:
        for path, text in case.files.items():
            if re.search(r"(?i)(?:^|/)\.git[. ]*(?:/|$)", path):
                continue  # Whatever runs git in that folder would obey it.
            file = folder / folder_of(case) / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
