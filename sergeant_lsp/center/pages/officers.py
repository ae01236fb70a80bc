"""The officers, their thresholds, and all that has been learned."""

from collections import Counter

from sergeant_lsp.center.page import Context, Done, Page, Visit
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.strictness import USUAL_OFFICERS
from sergeant_lsp.operations import learning
from sergeant_lsp.operations.syllabus import settings_of, syllabus
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.semantic.briefs import BRIEFS


def _view(visit: Visit) -> Context:
    return {
        "learned": syllabus(visit.root),
        # What follows a brief's first sentence is addressed to the model.
        "briefs": {officer: it.partition(". ")[0].rstrip(".") for officer, it in BRIEFS.items()},
        "rules": Counter(RULES.officers.values()),
        "usual": settings_of(visit.root).officers or USUAL_OFFICERS,
    }


def _vote(visit: Visit) -> Done:
    if (kind := learning.kind_of(visit.text("kind"))) is None:
        raise SergeantError(f"{visit.text('kind')!r} is not a kind of feedback.")
    officer = learning.officer_of(visit.text("officer"))
    return Done(learning.give_feedback(visit.root, kind, officer=officer).message)


def _add_lesson(visit: Visit) -> Done:
    paths = [it for it in visit.text("paths").split(",") if it.strip()]
    return Done(learning.add_lesson(visit.root, visit.text("text"), paths).message)


_ACTIONS = {
    "vote": _vote,
    "lesson": _add_lesson,
    "confirm": lambda it: Done(learning.confirm_lesson(it.root, it.text("id")).message),
    "undo": lambda it: Done(learning.undo(it.root, it.text("id")).message),
    "share": lambda it: Done(learning.export(it.root).message),
}
PAGE = Page("officers", "Officers", _view, _ACTIONS)
