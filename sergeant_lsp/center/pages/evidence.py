"""A report's findings by source, and what the user says of them."""

from datetime import datetime
from math import ceil
from pathlib import Path

from sergeant_lsp.center.page import Context, Done, Page, Visit
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import SEVERITIES, Finding, at_least
from sergeant_lsp.core.learning import Dismissal
from sergeant_lsp.core.report import Report
from sergeant_lsp.missions.definitions import MISSIONS
from sergeant_lsp.missions.locker import Locker
from sergeant_lsp.operations.learning import is_dismissal, kind_of
from sergeant_lsp.review.learning.learned import database_file, personal_learning

MAX_FINDINGS_ON_A_PAGE = 40

SOURCES = ("rules", "model", "tests", "docs", "outside")


def source_of(finding: Finding) -> str:
    if finding.origin == "model":
        return "model"
    if finding.officer in ("tests", "docs"):
        return finding.officer
    return "outside" if finding.origin == "external" else "rules"


def is_about_code(mission: str) -> bool:
    """Some missions check Sergeant itself."""
    return mission not in MISSIONS or MISSIONS[mission].scope != "installation"


def gravest_first(report: Report) -> list[Finding]:
    return sorted(report.findings, key=lambda it: (not it.counts, SEVERITIES.index(it.severity)))


def dismissed_since(root: Path, report: Report) -> dict[str, Dismissal]:
    """By the finding's id. A dismissal from before the mission did not hide what it lists."""
    try:
        taught = database_file(root).stat().st_mtime
    except OSError:
        return {}
    if taught < datetime.fromisoformat(report.started).timestamp():
        return {}
    entries = {it.finding_id: it for it in personal_learning(root, afresh=True).dismissals}
    return {
        it.id: entry
        for it in report.findings
        if (entry := entries.get(it.id))
        and at_least(entry.severity, it.severity)
        and entry.sources >= len(it.sources)
    }


def _view(visit: Visit) -> Context:
    if not visit.text("report") and not Locker(visit.root).ids():
        return {"filed": None}
    filed = visit.host.report(visit.text("report"))
    findings = gravest_first(filed.report)
    by_source = {name: [it for it in findings if source_of(it) == name] for name in SOURCES}
    source = visit.text("source") if visit.text("source") in SOURCES else ""
    shown = by_source.get(source, findings)
    last = max(1, ceil(len(shown) / MAX_FINDINGS_ON_A_PAGE))
    number = min(visit.number("page"), last)
    return {
        "filed": filed,
        "about_code": is_about_code(filed.report.mission),
        "by_source": by_source,
        "source": source,
        "findings": shown[(number - 1) * MAX_FINDINGS_ON_A_PAGE :][:MAX_FINDINGS_ON_A_PAGE],
        "number": number,
        "last": last,
        "dismissed": dismissed_since(visit.root, filed.report),
    }


def _judge(visit: Visit) -> Done:
    word = visit.text("kind")
    if not kind_of(word) and not is_dismissal(word):
        raise SergeantError(f"{word!r} is not a kind of feedback.")
    return Done(visit.host.judge(visit.text("id"), kind_of(word), visit.text("reason")).message)


PAGE = Page("evidence", "Evidence", _view, {"judge": _judge})
