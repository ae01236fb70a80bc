"""A box to paste code into and review it."""

from sergeant_lsp.center.host import in_worker
from sergeant_lsp.center.page import Done, Page, Visit
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.operations.excerpts import review_snippet

_LANGUAGES = {
    "python": "Python",
    "javascript": "JavaScript",
    "typescript": "TypeScript",
    "typescriptreact": "TypeScript with JSX",
    "java": "Java",
    "go": "Go",
    "html": "HTML",
}


def _review(visit: Visit) -> Done:
    result = in_worker(
        review_snippet,
        visit.fields.get("code", ""),
        visit.text("language"),
        OFFICERS if "every" in visit.fields else None,
        visit.host.caller() if "model" in visit.fields else None,
    )
    return Done(fragment=("reviewed.html", {"report": result.report, "read": result.sources.get}))


PAGE = Page("snippet", "Snippet", lambda _: {"languages": _LANGUAGES}, {"review": _review})
