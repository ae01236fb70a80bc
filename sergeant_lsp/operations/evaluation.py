"""Scores the rules, a model or another tool on labelled cases or a public corpus."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from msgspec import structs

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.text import Text
from sergeant_lsp.harness.cases import Case
from sergeant_lsp.harness.corpora import Corpus, judge_corpus
from sergeant_lsp.harness.judging import judge
from sergeant_lsp.harness.matching import DISTANCE
from sergeant_lsp.harness.results import CaseResult, Run
from sergeant_lsp.harness.runs import Setting, run_of
from sergeant_lsp.harness.staging import ROOT, doubtful_in, folder_of, request_for, review_case
from sergeant_lsp.operations.outside_findings import read_outside
from sergeant_lsp.review.pipeline import Reviewed, review
from sergeant_lsp.workspace.listing import list_files

if TYPE_CHECKING:
    from sergeant_lsp.operations.evaluated_model import EvaluatedModel

_SETTINGS_FILE = "sergeant.toml"


@dataclass(frozen=True)
class Trial:
    """Who reviews, and how."""

    officers: tuple[Officer, ...] | None = None
    settings: str | None = None
    """The text of a settings file, which takes the place of the root's own."""
    model: "EvaluatedModel | None" = None
    logs: Sequence[Path] = ()
    """Another tool's SARIF, to score in place of a review: one for cases, or one a checkout."""
    progress: Callable[[int, int], None] | None = None

    @property
    def reviewer(self) -> str:
        return f"rules and {self.model.name}" if self.model else "rules alone"


def evaluate_cases(
    cases: Sequence[Case], subject: str, trial: Trial, distance: int = DISTANCE
) -> Run:
    began = perf_counter()
    if trial.officers:
        cases = [_narrowed(case, trial.officers) for case in cases]
    if trial.logs:
        return _another_tool_on(cases, subject, trial, distance)
    results = []
    for done, case in enumerate(cases):
        if trial.progress:
            trial.progress(done, len(cases))
        if trial.settings is not None:
            case = replace(case, files=case.files | {_SETTINGS_FILE: trial.settings})
        try:
            reviewed = review_case(case, trial.officers)
        except SergeantError as error:
            raise SergeantError(f"{case.name}: {error}") from None
        findings = _findings(reviewed, case.name, trial)
        results.append(judge(case, findings, doubtful_in(reviewed), distance))
        results[-1].skipped = reviewed.report.skipped
        _account(results[-1], reviewed, trial)
    return run_of(Setting(subject, trial.reviewer, distance), results, perf_counter() - began)


def _narrowed(case: Case, officers: Sequence[Officer]) -> Case:
    """An officer that was not asked has missed nothing."""
    return replace(case, labels=[it for it in case.labels if it.owner in (None, *officers)])


def _another_tool_on(cases: Sequence[Case], subject: str, trial: Trial, distance: int) -> Run:
    """The tool has read the exported cases, in a folder that is known only by its log."""
    began = perf_counter()
    paths = [f"{folder_of(case)}/{path}" for case in cases for path in case.files]
    outside = read_outside(trial.logs[0], ROOT, paths)
    by_folder = defaultdict(list)
    for found in outside.findings:
        folder, _, path = found.path.partition("/")
        if found.officer in (trial.officers or [found.officer]):
            by_folder[folder].append(structs.replace(found, path=path))
    results = [judge(case, by_folder[folder_of(case)], (), distance) for case in cases]
    setting = Setting(subject, outside.tool, distance)
    return run_of(setting, results, perf_counter() - began, outside.elsewhere)


def evaluate_corpora(corpora: Sequence[Corpus], trial: Trial) -> Run:
    """Several checkouts of one format are pooled."""
    began, formats = perf_counter(), {corpus.format for corpus in corpora}
    if len(formats) > 1:
        raise SergeantError(f"{' and '.join(sorted(formats))} cannot be pooled; run each alone")
    if trial.model and "xAST" in formats:
        raise SergeantError("xAST's file names give its labels away, so it cannot score a model")
    results: list[CaseResult] = []
    reviewer, unjudged = trial.reviewer, 0
    for index, corpus in enumerate(corpora):
        if trial.logs:
            outside = read_outside(trial.logs[index], corpus.root, _every_file(corpus.root))
            judged, passed_over = judge_corpus(corpus, outside.findings)
            reviewer, passed_over = outside.tool, passed_over + outside.elsewhere
        else:
            judged, passed_over = _review_corpus(corpus, trial)
        if len(corpora) > 1 and corpus.format != "Real-Vuln":  # Its names say whose they are.
            for result in judged:
                result.name = f"{corpus.root.resolve().name}: {result.name}"
        results += judged
        unjudged += passed_over
    subject = ", ".join(corpus.root.resolve().name for corpus in corpora)
    setting = Setting(subject, reviewer, corpus=corpora[0].format)
    return run_of(setting, results, perf_counter() - began, unjudged)


def _every_file(root: Path) -> Iterable[str]:
    return (file.relative_to(root).as_posix() for file in root.rglob("*"))


def _review_corpus(corpus: Corpus, trial: Trial) -> tuple[list[CaseResult], int]:
    root = corpus.root.resolve()
    snapshot = list_files(root)
    if trial.settings is not None:
        snapshot = snapshot.overlaid({_SETTINGS_FILE: Text.of(trial.settings)})
    request = request_for(trial.officers or ("security",))
    reviewed = review(snapshot, request, progress=trial.progress)
    findings = _findings(reviewed, root.name, trial)
    results, unjudged = judge_corpus(corpus, findings, doubtful_in(reviewed))
    _account(results[-1], reviewed, trial)
    return results, unjudged


def _findings(reviewed: Reviewed, name: str, trial: Trial) -> list[Finding]:
    """A model that only advises is scored too: whether to choose it is the question."""
    if trial.model:
        trial.model.review(reviewed, name)
    return [found for found in reviewed.report.findings if found.standing != "refuted"]


def _account(result: CaseResult, reviewed: Reviewed, trial: Trial) -> None:
    report, semantic = reviewed.report, reviewed.report.semantic
    result.rejected, result.usage = semantic.rejected, semantic.usage or None
    if report.failures:
        result.failure = f"{report.failures[0].path}: {report.failures[0].reason}"
    elif trial.model and semantic.status != "ran":
        result.failure = semantic.unread[0].reason if semantic.unread else semantic.detail
