"""Which findings the change introduced, carried from one comparison to the next.

Only a comparison changes a finding's look, so typing never flips it back and forth.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sergeant_lsp.core.findings import Finding, at_least
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.definitions import API_BREAK
from sergeant_lsp.operations.carrying import carried
from sergeant_lsp.rules.catalogue import RULES


def needs_comparing(finding: Finding) -> bool:
    """Whether a review of the files as they stand leaves it out."""
    rule = RULES.get(finding.rule)
    compares = bool(rule.check_change or rule.minor) if rule else finding.rule == API_BREAK
    return finding.origin != "rule" or compares


class Ages:
    def __init__(
        self,
        introduced: Iterable[Finding] = (),
        pre_existing: Iterable[Finding] = (),
        fixed: Iterable[Finding] = (),
        live: Iterable[Finding] = (),
    ) -> None:
        """`live` is what a review of the open files found in the text that was compared."""
        self._introduced, self._old = _by_path(introduced), _by_path(pre_existing)
        self._new_ids = {it.id for findings in self._introduced.values() for it in findings}
        # Undoing an edit brings back what it fixed.
        self._old_by_id = {it.id: it for it in (*fixed, *pre_existing)}
        self._live_ids = {finding.id for finding in live}

    def follow(self, path: str, old: Text, new: Text) -> None:
        for findings in (self._introduced, self._old):
            if path in findings:
                findings[path] = carried(findings[path], path, old, new)

    def knows(self, path: str) -> bool:
        return path in self._introduced or path in self._old

    def introduced(self, reviewed: Collection[str]) -> list[Finding]:
        """Without those that the review of an open file gives afresh at each keystroke."""
        return [
            finding
            for findings in self._introduced.values()
            for finding in findings
            if (needs_comparing(finding) and finding.id not in self._live_ids)
            or not any(at.path in reviewed for at in (finding, *finding.calls))
        ]

    def old_ids(self, findings: Iterable[Finding]) -> set[str]:
        """Places come first: a look-alike that is typed above an old finding takes its id."""
        old: set[str] = set()
        for path, here in _by_path(findings).items():
            places = {_start(it): it for it in self._old.get(path, ())}
            new_places = {_start(it) for it in self._introduced.get(path, ())}
            claimed = {places[_start(it)].id for it in here if _start(it) in places}
            for finding in here:
                was = places.get(_start(finding))
                unplaced = was is None and _start(finding) not in new_places
                if unplaced and finding.id not in claimed and finding.id not in self._new_ids:
                    was = self._old_by_id.get(finding.id)
                if was and _is_no_worse(was, finding):
                    old.add(finding.id)
        return old


def _is_no_worse(was: Finding, now: Finding) -> bool:
    return at_least(was.severity, now.severity) and len(now.sources) <= len(was.sources)


def _start(finding: Finding) -> tuple[str, int, int]:
    return finding.rule, finding.line, finding.column


def _by_path(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    by_path = defaultdict(list)
    for finding in findings:
        by_path[finding.path].append(finding)
    return dict(by_path)
