"""Matching findings with the ones that a project has accepted, or a user has dismissed."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import TypeVar

from sergeant_lsp.core.baseline import BASELINE_FILE, Accepted, parse_baseline
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding, at_least
from sergeant_lsp.core.text import decode
from sergeant_lsp.workspace.snapshot import Snapshot

_Entry = TypeVar("_Entry", bound=Accepted)
Rank = tuple[int, ...]
"""How well an entry fits a finding. The least is the best."""


def saved_text(snapshot: Snapshot, path: str) -> str:
    """As it was saved, and never while half typed. Empty if missing. Raises SergeantError."""
    try:
        return decode(snapshot.store.read(path))
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise SergeantError(f"cannot be read: {error.strerror or error}") from None


def read_baseline(snapshot: Snapshot) -> tuple[Accepted, ...]:
    """Raises SergeantError."""
    return parse_baseline(saved_text(snapshot, BASELINE_FILE))


def accepted_ids(findings: Sequence[Finding], snapshot: Snapshot) -> set[str]:
    """Each entry accepts one finding: the first that fits and has not grown worse.

    An entry follows a renamed function, and a renamed file. Raises SergeantError.
    """

    def rank(entry: Accepted, finding: Finding) -> Rank | None:
        is_renamed = entry.path not in snapshot.versions and entry.scope == finding.scope
        if is_no_worse(entry, finding) and (entry.path == finding.path or is_renamed):
            return entry.severity != finding.severity, entry.sources
        return None

    entries = read_baseline(snapshot.standard or snapshot)
    return set(pair_off(findings, entries, rank)) if entries else set()


def is_no_worse(entry: Accepted, finding: Finding) -> bool:
    return at_least(entry.severity, finding.severity) and len(finding.sources) <= entry.sources


def pair_off(
    findings: Sequence[Finding],
    entries: Sequence[_Entry],
    rank: Callable[[_Entry, Finding], Rank | None],
    rank_reworded: Callable[[_Entry, Finding], Rank | None] | None = None,
) -> dict[str, _Entry]:
    """By id, the entry that each finding has to itself. The nearest pair first.

    `rank_reworded` judges those in an entry's own function that have another signature.
    """
    claims: dict[str, _Entry] = {}
    left = dict(enumerate(entries))

    def pair(judge: Callable[[_Entry, Finding], Rank | None], *shared: str) -> None:
        key = attrgetter("rule", *shared)
        waiting: dict[object, list[int]] = {}
        for index, entry in left.items():
            waiting.setdefault(key(entry), []).append(index)
        fits = [
            (fit, place, index)
            for place, finding in enumerate(findings if left else ())
            if finding.id not in claims
            for index in waiting.get(key(finding), ())
            if (fit := judge(left[index], finding)) is not None
        ]
        for _, place, index in sorted(fits):
            if index in left and findings[place].id not in claims:
                claims[findings[place].id] = left.pop(index)

    pair(rank, "signature", "path", "scope")
    # An entry whose finding is still there, and has grown worse, must not pass to another.
    standing = {(it.path, it.scope, it.signature) for it in findings if it.id not in claims}
    left = {n: it for n, it in left.items() if (it.path, it.scope, it.signature) not in standing}
    if rank_reworded:
        pair(rank_reworded, "path", "scope")
    pair(rank, "signature", "path")
    pair(rank, "signature", "scope")
    pair(rank, "signature")
    return claims
