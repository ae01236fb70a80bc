"""Public API that a release removes or breaks. A new major version may do either."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from time import perf_counter

from sergeant_lsp.core.findings import Severity
from sergeant_lsp.core.report import Clause
from sergeant_lsp.core.wording import counted, some_of
from sergeant_lsp.missions.definitions import API_BREAK
from sergeant_lsp.missions.gates.candidate import Candidate
from sergeant_lsp.missions.gates.own_findings import Fault, as_findings
from sergeant_lsp.missions.gates.versions import declared_version, numbers
from sergeant_lsp.review.change.earlier import Earlier
from sergeant_lsp.rules.releases.api_breaks import api_breaks
from sergeant_lsp.workspace.changes.change import Change

_TITLE = "Breaks of public API"


def clauses(candidate: Candidate) -> Iterator[Clause]:
    change, reviewer = candidate.reviewed.change, candidate.reviewed.reviewer
    if change is None:
        yield Clause("public-api", _TITLE, "noted", "there is no earlier release to compare with")
        return
    started, snapshot = perf_counter(), reviewer.snapshot
    old_snapshot = replace(change.before, standard=snapshot.standard or snapshot)
    before = Earlier().reviewer(old_snapshot, reviewer).program
    breaks = list(api_breaks(change.files, before, reviewer.program))
    major = _new_major(candidate, change)
    severity: Severity = "low" if major else "medium"
    advice = "Say so in the changelog." if major else "Keep it working, or raise the major version."
    faults = [
        Fault(it.path, it.offset, f"`{it.name}` {it.problem}. {advice}", it.name, severity)
        for it in breaks
    ]
    found = candidate.add(
        API_BREAK, as_findings(API_BREAK, faults, reviewer.program), perf_counter() - started
    )
    names = some_of([it.message.split("`")[1] for it in found])
    compared = f"none since {change.source.ref}, in {counted(len(change.files), 'changed file')}"
    evidence = (
        f"{counted(len(found), 'break')} since {change.source.ref}: {names}" if found else compared
    )
    evidence += f", which version {major} allows" if found and major else ""
    remedy = f"Restore {names}, or raise the major version."
    yield Clause.judged("public-api", _TITLE, major or not found, evidence, remedy)


def _new_major(candidate: Candidate, change: Change) -> str | None:
    def earlier(path: str) -> str:
        with suppress(OSError):
            return str(change.before.text(path)) if path in change.before.versions else ""
        return ""

    was, now = declared_version(earlier), declared_version(candidate.text)
    old = numbers(was.version if was else change.source.ref)
    return now.version if now and old and numbers(now.version)[0] > old[0] else None
