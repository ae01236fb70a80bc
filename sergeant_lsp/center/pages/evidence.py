"""A report's findings by source, and what the user says of them."""

from contextlib import suppress
from math import ceil

from sergeant_lsp.center.page import Context, Done, Page, Visit
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding
from sergeant_lsp.missions.locker import Locker
from sergeant_lsp.operations.learning import is_dismissal, kind_of
from sergeant_lsp.operations.syllabus import saved_team
from sergeant_lsp.review.learning.learned import personal_learning

MAX_FINDINGS_ON_A_PAGE = 40

SOURCES = ("rules", "model", "tests", "docs", "outside")


def source_of(finding: Finding) -> str:
    if finding.origin == "model":
        return "model"
    if finding.officer in ("tests", "docs"):
        return finding.officer
    return "outside" if finding.origin == "external" else "rules"


def _view(visit: Visit) -> Context:
    if not visit.text("report") and not Locker(visit.root).ids():
        return {"filed": None}
    filed = visit.host.report(visit.text("report"))
    findings = filed.report.findings
    by_source = {name: [it for it in findings if source_of(it) == name] for name in SOURCES}
    source = visit.text("source") if visit.text("source") in SOURCES else ""
    shown = by_source.get(source, findings)
    last = max(1, ceil(len(shown) / MAX_FINDINGS_ON_A_PAGE))
    number = min(visit.number("page"), last)
    dismissals = [*personal_learning(visit.root, afresh=True).dismissals]
    with suppress(SergeantError):
        dismissals += saved_team(visit.root).dismissals
    return {
        "filed": filed,
        "by_source": by_source,
        "source": source,
        "findings": shown[(number - 1) * MAX_FINDINGS_ON_A_PAGE :][:MAX_FINDINGS_ON_A_PAGE],
        "number": number,
        "last": last,
        "dismissed": {it.finding_id: it for it in dismissals},
    }


def _judge(visit: Visit) -> Done:
    word = visit.text("kind")
    if not kind_of(word) and not is_dismissal(word):
        raise SergeantError(f"{word!r} is not a kind of feedback.")
    return Done(visit.host.judge(visit.text("id"), kind_of(word), visit.text("reason")).message)


PAGE = Page("evidence", "Evidence", _view, {"judge": _judge})
