"""Widening a review of some files, so that a dismissal goes where a whole review would put it."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

from sergeant_lsp.core.errors import Checkpoint
from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.learning import Dismissal
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.review.callers import with_callers
from sergeant_lsp.review.learning.dismissals import dismissed_among
from sergeant_lsp.review.outcome import candidates_in, is_within, merged
from sergeant_lsp.review.reviewer import Reviewer

MAX_LOOK_ALIKE_FILES = 200


def _review(reviewer: Reviewer, paths: Collection[str], checkpoint: Checkpoint) -> set[str]:
    listed = sorted(path for path in paths if path in reviewer.snapshot.versions)
    for path in listed:
        reviewer.review_file(path, checkpoint)
    return with_callers(reviewer, listed, checkpoint)


def review_look_alikes(
    reviewer: Reviewer, findings: Sequence[Finding], checkpoint: Checkpoint
) -> set[str]:
    """Reviews, and gives, the files that hold all the words of one of these, and their callers."""
    read, versions = reviewer.sources.unmasked, reviewer.snapshot.versions
    wanted: dict[str | None, set[frozenset[bytes]]] = {}
    for finding in (it for it in findings if it.path in versions):
        text = Text(read(finding.path))
        words = re.findall(rb"\w+", text.data[slice(*text.span(finding))])
        wanted.setdefault(language_name(finding.path), set()).add(frozenset(words))

    def holds_one(path: str) -> bool:
        checkpoint()
        sought = wanted.get(language_name(path), ())
        data = read(path) if sought else b""
        return any(all(word in data for word in words) for words in sought)

    alike = islice(filter(holds_one, sorted(versions)), MAX_LOOK_ALIKE_FILES)
    return _review(reviewer, {*alike, *(it.path for it in findings)}, checkpoint)


def with_rivals(
    reviewer: Reviewer,
    among: set[str],
    wanted: Collection[str] | None,
    entries: Sequence[Dismissal],
    checkpoint: Checkpoint,
) -> set[str]:
    """`among`, and the files that may have a better claim to a dismissal than a wanted one."""
    candidates = candidates_in({path: reviewer.reviews[path] for path in among})
    found = [it.finding for it in merged(candidates)]
    found = [it for it in found if any(is_within(at.path, wanted) for at in (it, *it.calls))]
    places = {(it.signature, it.path) for it in found}
    signatures = {signature for signature, _ in places}
    strays = [
        it for it in entries if it.signature in signatures and (it.signature, it.path) not in places
    ]
    if not strays:
        return among
    among = among | _review(reviewer, {it.path for it in strays}, checkpoint)
    claims = dismissed_among(found, entries, reviewer, {p: reviewer.reviews[p] for p in among})
    moved = [it for it in found if it.id in claims and claims[it.id].path != it.path]
    return among | review_look_alikes(reviewer, moved, checkpoint) if moved else among
