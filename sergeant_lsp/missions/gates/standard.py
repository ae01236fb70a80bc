"""The project's engineering standard, clause by clause."""

import re
from collections.abc import Callable, Iterator

from sergeant_lsp.core.missions import Requirement
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.core.report import Clause
from sergeant_lsp.core.wording import counted, some_of
from sergeant_lsp.languages.registry import is_code
from sergeant_lsp.missions.gates.candidate import Candidate
from sergeant_lsp.missions.gates.coverage import coverage_clause
from sergeant_lsp.missions.gates.forbidden_imports import imports_clause
from sergeant_lsp.missions.gates.versions import version_clause
from sergeant_lsp.workspace.patterns import Patterns, parse
from sergeant_lsp.workspace.roots import MANIFESTS

_README = r"(?i)(?:\.github/|docs/)?readme(?:\.\w+)?"
_LICENCE = r"(?i)(?:(?:[\w.]+[-_])?licen[cs]e|unlicense|copying)(?:[-._][\w.-]+)?|licen[cs]es/.+"
_CI = (
    r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml|\.(?:ci|circleci|buildkite|woodpecker)/.+"
    r"|(?:\.gitlab-ci|\.travis|\.drone|\.woodpecker|\.cirrus|\.?appveyor|azure-pipelines"
    r"|bitbucket-pipelines|cloudbuild)\.ya?ml|Jenkinsfile"
)
_OTHER_MANIFESTS = ("Cargo.toml", "Gemfile", "composer.json", "mix.exs", "pubspec.yaml", "go.work")
_NOT_MANIFESTS = ("sergeant.toml", "manage.py")
_SUPPORT = ("__init__.py", "conftest.py")


def clauses(candidate: Candidate) -> Iterator[Clause]:
    standard = candidate.standard
    for requirement in dict.fromkeys(standard.clauses):
        yield _REQUIREMENTS[requirement](candidate)
    for pattern in standard.required_files:
        yield _required_file(candidate, pattern)
    if standard.forbidden_imports:
        yield imports_clause(candidate)
    if standard.changed_coverage is not None:
        yield coverage_clause(candidate, standard.changed_coverage)


def _present(candidate: Candidate, name: str, what: str, paths: list[str]) -> Clause:
    """An empty file is only a name."""
    listed = candidate.snapshot.versions
    filled = [path for path in paths if path not in listed or candidate.text(path).strip()]
    lacking = f"{some_of(paths)}: empty" if paths else "none was found"
    return Clause.judged(
        name, what[0].upper() + what[1:], filled, some_of(filled) or lacking, f"Add {what}."
    )


def _file(name: str, what: str, pattern: str) -> Callable[[Candidate], Clause]:
    def clause(candidate: Candidate) -> Clause:
        paths = filter(re.compile(pattern).fullmatch, candidate.paths)
        return _present(
            candidate, name, what, [it for it in paths if name == "ci" or not is_code(it)]
        )

    return clause


def _tests(candidate: Candidate) -> Clause:
    paths = (it for it in candidate.paths if is_test(it) and is_code(it))
    tests = [it for it in paths if not it.endswith(_SUPPORT) and candidate.text(it).strip()]
    evidence = f"{counted(len(tests), 'file')}: {some_of(tests)}" if tests else "none were found"
    return Clause.judged("tests", "Tests", tests, evidence, "Add tests.")


def _manifest(candidate: Candidate) -> Clause:
    names = {*MANIFESTS, *_OTHER_MANIFESTS} - {*_NOT_MANIFESTS}
    found = [it for it in candidate.paths if it.rpartition("/")[2] in names and not is_test(it)]
    return _present(
        candidate, "manifest", "a manifest", sorted(found, key=lambda it: it.count("/"))
    )


def _no_secrets(candidate: Candidate) -> Clause:
    whole, title = candidate.whole, "Committed secrets"
    settings = candidate.reviewed.reviewer.settings.for_path("")
    if settings.rules.get("secret-exposure") == "off":
        remedy = "Turn secret-exposure on, or take no-secrets out of the standard."
        return Clause("no-secrets", title, "unmet", "the settings turn the search off", remedy)
    found = [f"{it.path}:{it.line}" for it in whole.findings if it.rule == "secret-exposure"]
    searched = sum(not review.skipped for review in candidate.reviewed.reviewer.reviews.values())
    evidence = some_of(found) or f"none in {counted(searched, 'file')}; history was not searched"
    remedy = f"Revoke and remove the secrets at {some_of(found)}."
    return Clause.judged("no-secrets", title, not found, evidence, remedy)


def _required_file(candidate: Candidate, pattern: str) -> Clause:
    wanted = Patterns(parse([pattern.replace("\\", "/").removeprefix("./")]))
    found = [path for path in candidate.paths if wanted.covers(path.rstrip("/"))]
    evidence = some_of(found) or "no file matches"
    return Clause.judged("required-file", f"The file {pattern}", found, evidence, f"Add {pattern}.")


_REQUIREMENTS: dict[Requirement, Callable[[Candidate], Clause]] = {
    "readme": _file("readme", "a README", _README),
    "licence": _file("licence", "a licence", _LICENCE),
    "tests": _tests,
    "ci": _file("ci", "a CI configuration", _CI),
    "manifest": _manifest,
    "no-secrets": _no_secrets,
    "version": version_clause,
}
