"""The live and latest verdicts, the changed files by risk, and findings over recent missions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from sergeant_lsp.center.page import Context, Page, Visit
from sergeant_lsp.center.pages.evidence import dismissed_since, gravest_first, is_about_code
from sergeant_lsp.center.plot import plot
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import Report
from sergeant_lsp.missions.locker import Label, Locker

MAX_PLOTTED_MISSIONS = 12


def _reports(locker: Locker, labels: Sequence[Label]) -> Iterator[Report]:
    for label in labels:
        with suppress(SergeantError):
            yield locker.open(label.id).report


def _view(visit: Visit) -> Context:
    locker, live = Locker(visit.root), visit.host.standing()
    reviews = [it for it in locker.labels() if not it.problem and is_about_code(it.mission)]
    recent = reviews[:MAX_PLOTTED_MISSIONS]
    reports = _reports(locker, recent)
    if (latest := next(reports, None)) is None:
        return {"report": None, "live": live}
    return {
        "report": latest,
        "live": live,
        "findings": gravest_first(latest),
        "counts": Counter(it.severity for it in latest.findings if it.counts),
        "change": next((it for it in chain([latest], reports) if it.source), None),
        "dismissed": dismissed_since(visit.root, latest),
        "plot": plot(recent[::-1]),
    }


PAGE = Page("dashboard", "Dashboard", _view)
