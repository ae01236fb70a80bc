"""The floor for the coverage of changed lines."""

from sergeant_lsp.core.paths import is_product
from sergeant_lsp.core.report import Clause
from sergeant_lsp.core.wording import counted, some_of
from sergeant_lsp.languages.registry import is_code, language_name
from sergeant_lsp.missions.evidence.weighing import changed_coverage
from sergeant_lsp.missions.gates.candidate import Candidate
from sergeant_lsp.rules.vanished import words_in
from sergeant_lsp.workspace.changes.scope import Scope, resolve_change


def coverage_clause(candidate: Candidate, floor: float) -> Clause:
    def clause(is_met: bool, evidence: str, remedy: str = "") -> Clause:
        title = f"Coverage of {floor:g}% of the changed lines"
        return Clause.judged("changed-coverage", title, is_met, evidence, remedy)

    job, covered = candidate.job, candidate.outside.covered
    change = candidate.reviewed.change
    if change is None and job.mission.scope == "release":
        # All of a first release is new.
        change = resolve_change(job.root, Scope(files=(".",)), candidate.local)
    change = change or resolve_change(job.root, Scope(), candidate.local)
    written = {
        file.path: count
        for file in change.files
        if is_code(file.path) and is_product(file.path)
        if (count := sum(bool(words_in([line.content])) for line in file.added))
    }
    if not written:
        return clause(True, "no line of the product's code changed")
    if not covered:
        remedy = "Run the tests with coverage, and give its Cobertura or LCOV file as evidence."
        return clause(False, "there is no fresh coverage of this project", remedy)
    every = [ran for lines in changed_coverage(change, covered).values() for ran in lines.values()]
    # Most tools list only the files that some test loaded.
    languages = set(map(language_name, covered))
    unloaded = [it for it in written if it not in covered and language_name(it) in languages]
    total = len(every) + sum(written[path] for path in unloaded)
    share = 100 * sum(every) / total if total else 100
    evidence = f"{int(share * 10) / 10:g}%: {sum(every):,} of {counted(total, 'line')} ran"
    evidence += f"; coverage does not list {some_of(unloaded)}, so none of that did" * bool(
        unloaded
    )
    if foreign := [it for it in written if it not in covered and it not in unloaded]:
        evidence += f"; {some_of(foreign)} is in a language that was not measured"
    return clause(share >= floor, evidence, f"Raise the changed lines' coverage to {floor:g}%.")
