"""The runs of `sergeant eval`: their scores, their calibration and each case's hits and misses."""

from math import ceil

from sergeant_lsp.center.page import Context, Page, Visit
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.harness import tables
from sergeant_lsp.harness.comparison import compare
from sergeant_lsp.harness.results import CaseResult
from sergeant_lsp.harness.runs import kept_run, kept_runs

MAX_CASES_ON_A_PAGE = 150
MAX_PLOTTED_RUNS = 12


def _is_faulty(case: CaseResult) -> bool:
    return bool(case.missed or case.extra or case.failure)


def _view(visit: Visit) -> Context:
    runs = kept_runs()
    if not (runs or visit.text("run")):
        return {"run": None}
    run = kept_run(visit.text("run") or runs[0].id)
    comparison = refusal = None
    if visit.text("against"):
        try:
            compared = compare(kept_run(visit.text("against")), run)
            comparison = tables.comparison_sheet(compared)
        except SergeantError as error:
            refusal = str(error)
    faulty = list(filter(_is_faulty, run.cases))
    cases = faulty if visit.text("only") else run.cases
    last_page = max(1, ceil(len(cases) / MAX_CASES_ON_A_PAGE))
    number = min(visit.number("part"), last_page)
    size = run.expected + run.clean_labels
    alike = [
        it
        for it in runs
        if it.complete and (it.subject, it.expected + it.clean_labels) == (run.subject, size)
    ]
    return {
        "run": run,
        "runs": runs,
        "trend": alike[:MAX_PLOTTED_RUNS][::-1],
        "tables": tables,
        "comparison": comparison,
        "refusal": refusal,
        "faulty": len(faulty),
        "cases": cases[(number - 1) * MAX_CASES_ON_A_PAGE : number * MAX_CASES_ON_A_PAGE],
        "part": number,
        "parts_in_all": last_page,
    }


PAGE = Page("evaluation", "Evaluation", _view)
