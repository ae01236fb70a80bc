"""Matching findings with the ones that a project has accepted."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from sergeant_lsp.core.baseline import BASELINE_FILE, Accepted, parse_baseline
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding, at_least
from sergeant_lsp.core.text import decode
from sergeant_lsp.workspace.snapshot import Snapshot


def read_baseline(snapshot: Snapshot) -> tuple[Accepted, ...]:
    """As it was saved, and never while half typed. Raises SergeantError."""
    try:
        return parse_baseline(decode(snapshot.store.read(BASELINE_FILE)))
    except (FileNotFoundError, NotADirectoryError):
        return ()
    except OSError as error:
        raise SergeantError(f"cannot be read: {error.strerror or error}") from None


def accepted_ids(findings: Sequence[Finding], snapshot: Snapshot) -> set[str]:
    """Each entry accepts one finding: the first that fits and has not grown worse.

    An entry follows a renamed function, and a renamed file. Raises SergeantError.
    """
    entries = list(read_baseline(snapshot.standard or snapshot))
    accepted: set[str] = set()
    if entries:
        entries = _match(findings, entries, accepted, "path", "scope")
        # An entry whose finding is still there, and has grown worse, must not pass to another.
        standing = {(it.path, it.scope, it.signature) for it in findings if it.id not in accepted}
        entries = [it for it in entries if (it.path, it.scope, it.signature) not in standing]
        entries = _match(findings, entries, accepted, "path")
        moved = (entry for entry in entries if entry.path not in snapshot.versions)
        _match(findings, moved, accepted, "scope")
    return accepted


def _match(
    findings: Sequence[Finding], entries: Iterable[Accepted], accepted: set[str], *shared: str
) -> list[Accepted]:
    """Adds to `accepted`, and returns the entries that are left."""
    key = attrgetter("rule", "signature", *shared)
    waiting: dict[object, list[Accepted]] = {}
    for entry in entries:
        waiting.setdefault(key(entry), []).append(entry)
    for finding in findings:
        alike = [] if finding.id in accepted else waiting.get(key(finding), [])
        fitting = [entry for entry in alike if _covers(entry, finding)]
        if fitting:
            alike.remove(min(fitting, key=lambda it: (it.severity != finding.severity, it.sources)))
            accepted.add(finding.id)
    return [entry for alike in waiting.values() for entry in alike]


def _covers(entry: Accepted, finding: Finding) -> bool:
    return at_least(entry.severity, finding.severity) and len(finding.sources) <= entry.sources
