"""How closely each changed file deserves to be read, and why."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import get_args

from msgspec import Struct

from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.findings import SEVERITIES, Finding
from sergeant_lsp.core.paths import is_document, is_test
from sergeant_lsp.core.report import Remark, Risk, Tier
from sergeant_lsp.core.wording import counted
from sergeant_lsp.languages.registry import language_name

TIERS: tuple[Tier, ...] = get_args(Tier)

_FLOORS = (6, 3, 1, 0)
"""The least score of each tier."""
_FINDING_POINTS = {"critical": 6, "high": 3, "medium": 1}
_SENSITIVE_POINTS = 3
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COMMENT = re.compile(r"^\s*(?:/?\*|--).*|(?:^|\s)(?:#|//).*")
_SENTENCE = re.compile(r"(?:[A-Za-z,.']+ ){4}")
_SUBJECTS = {
    "authentication": (
        """auth authn authz authenticate authenticated authentication authenticator authorize
        authorise authorization authorisation login logout signin oauth oidc sso saml jwt csrf
        xsrf password passwords passwd permission permissions rbac acl mfa totp bcrypt""",
        "credentials security session sessions",
    ),
    "payments": (
        "payment payments billing refund refunds payout payouts stripe paypal braintree adyen",
        "checkout invoice invoices",
    ),
    "cryptography": ("encrypt decrypt encryption cipher hmac", "crypto cryptography"),
}
"""Words that count anywhere, and words that count only in a path."""
_MIGRATION = re.compile(r"(?i)(?:^|/)(?:migrations?|migrate|alembic|flyway|liquibase)/")
_SCHEMA_CHANGE = re.compile(r"(?i)\b(?:alter|drop|truncate)\s+(?:table|column)\b")
_PIPELINE = re.compile(
    r"""(?:^|/)(?: \.github/(?:workflows|actions)/ | \.circleci/ | \.buildkite/ | Jenkinsfile$
        | (?:\.gitlab-ci|\.travis|azure-pipelines|bitbucket-pipelines)\.ya?ml$ )""",
    re.VERBOSE,
)
_DEPLOYMENT = re.compile(r"(?:^|/)(?:Dockerfile[^/]*|(?:docker-)?compose\.ya?ml|[^/]+\.tf)$")
_DEPENDENCIES = re.compile(
    r"(?:^|/)(?:requirements[^/]*\.txt|package\.json|go\.mod|pom\.xml|build\.gradle(?:\.kts)?)$"
)
_CONTRACT = re.compile(r"(?:^|/)(?:openapi|swagger)\.(?:json|ya?ml)$|\.(?:proto|graphql|d\.ts)$")
ROUTE = re.compile(
    r"""\.(?:route|get|post|put|patch|delete|HandleFunc|GET|POST|PUT|DELETE)\(\s*["'`]/
      | @(?:Get|Post|Put|Patch|Delete|Request)Mapping\b""",
    re.VERBOSE,
)
_DECLARATION = re.compile(
    r"""(?:[ ]{0,4}|\t?)(?: (?:async[ ]+)?def[ ]+[a-zA-Z] | class[ ]+[A-Z] | public[ ] )
      | export[ ] | (?:module\.)?exports\b | __all__ | func[ ](?:\([^)]*\)[ ]*)?[A-Z]
      | type[ ]+[A-Z]""",
    re.VERBOSE,
)


class Activity(Struct, frozen=True):
    """How often each file was changed lately."""

    commits: Mapping[str, int] = {}
    agent_edits: Mapping[str, int] = {}


def assess(
    files: Sequence[ChangedFile],
    findings: Sequence[Finding],
    consulted: Mapping[str, set[str]],
    activity: Activity,
) -> list[Risk]:
    """The riskiest first. `consulted` holds, for each file, the others that it rests on."""
    dependents = _dependents([file.path for file in files], consulted)
    added = {file.path: {line.new_line for line in file.added} for file in files if findings}
    worst: dict[str, tuple[int, str]] = {}
    for finding in sorted(findings, key=lambda it: -SEVERITIES.index(it.severity)):
        worst |= _blame(finding, added, consulted)
    scored = []
    for file in files:
        reasons = [] if is_document(file.path) else [*_upheaval(file, activity)]
        if not (file.skipped or is_test(file.path) or is_document(file.path)):
            reasons += (*_subjects(file), *_exposure(file, dependents[file.path]))
        if file.path in worst:
            reasons.append(worst[file.path])
        scored.append((sum(points for points, _ in reasons), file, reasons))
    scored.sort(key=lambda entry: (-entry[0], entry[1].path))
    return [_risk(*entry) for entry in scored]


def standing_risks(
    paths: Sequence[str], findings: Sequence[Finding], consulted: Mapping[str, set[str]]
) -> list[Remark]:
    """The same for files as they stand, leaving out those with nothing against them."""
    dependents = _dependents(paths, consulted)
    held: Counter[tuple[str, str]] = Counter(
        (finding.path, finding.severity) for finding in findings
    )
    scored = []
    for path in paths:
        file = ChangedFile(path, "modified")
        reasons = [
            (points * count, f"has {counted(count, f'{severity} finding')}")
            for severity, points in _FINDING_POINTS.items()
            if (count := held[path, severity])
        ]
        # Unchanged, a sensitive file ranks below one that is known to be flawed.
        reasons += ((1, why) for _, why in (*_subjects(file), *_exposure(file, dependents[path])))
        if reasons:
            rank = -sum(points for points, _ in reasons), -dependents[path], path
            scored.append((rank, Remark(path, "; ".join(why for _, why in reasons))))
    return [remark for _, remark in sorted(scored, key=lambda entry: entry[0])]


def _dependents(paths: Sequence[str], consulted: Mapping[str, set[str]]) -> dict[str, int]:
    dependents = dict.fromkeys(paths, 0)
    for path, others in consulted.items():
        if language_name(path) and not is_test(path):
            for other in others & dependents.keys():
                dependents[other] += 1
    return dependents


def _blame(
    finding: Finding, changed: Mapping[str, Set[int | None]], consulted: Mapping[str, set[str]]
) -> dict[str, tuple[int, str]]:
    """The files whose added lines it is on, else any changed one that it involves or rests on."""
    points, what = _FINDING_POINTS.get(finding.severity), f"a {finding.severity} finding"
    places = finding, *finding.calls, *finding.trace
    if not points:
        return {}
    if written := {
        at.path
        for at in places
        if not changed.get(at.path, set()).isdisjoint(range(at.line, at.end_line + 1))
    }:
        return dict.fromkeys(written, (points, f"introduces {what}"))
    # A guard was removed, say, and only the two reviews together could tell in which file.
    paths = {at.path for at in places}
    behind = {other for path in paths for other in consulted.get(path, ()) if other in changed}
    suspects = paths & changed.keys() or behind
    verb = "introduces" if len(suspects) == 1 else "may introduce"
    return {
        path: (points, f"{verb} {what}" + f" in {finding.path}" * (path not in paths))
        for path in suspects
    }


def _risk(score: int, file: ChangedFile, reasons: list[tuple[int, str]]) -> Risk:
    tier = next(tier for tier, floor in zip(TIERS, _FLOORS, strict=True) if score >= floor)
    said = tuple(reason for _, reason in sorted(reasons, key=lambda reason: -reason[0]))
    said = said or (file.skipped or "a small change to nothing sensitive",)
    counts = file.additions, file.deletions
    return Risk(file.path, file.status, *counts, tier, said, file.previous_path)


def _words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text.replace("OAuth", "Oauth"))}


def _subjects(file: ChangedFile) -> Iterator[tuple[int, str]]:
    lines = (_COMMENT.sub("", line.content) for line in (*file.added, *file.removed))
    code = "\n".join(line for line in lines if not _SENTENCE.match(line.lstrip(" \t\"'")))
    in_path = _words(f"{file.path} {file.previous_path or ''}")
    in_code = _words(code) if language_name(file.path) else set()
    for subject, (anywhere, paths_only) in _SUBJECTS.items():
        strong = set(anywhere.split())
        if strong & in_code or in_path & (strong | set(paths_only.split())):
            yield _SENSITIVE_POINTS, f"touches {subject}"
    if _MIGRATION.search(file.path) or _SCHEMA_CHANGE.search(code):
        yield _SENSITIVE_POINTS, "is a database migration"
    if _PIPELINE.search(file.path):
        yield _SENSITIVE_POINTS, "changes CI"
    if _DEPLOYMENT.search(file.path):
        yield 1, "changes deployment"
    if _DEPENDENCIES.search(file.path):
        yield 1, "declares dependencies"


def _exposure(file: ChangedFile, dependents: int) -> Iterator[tuple[int, str]]:
    is_code = language_name(file.path) is not None
    routes = is_code and any(ROUTE.search(it.content) for it in (*file.added, *file.removed))
    if routes or _CONTRACT.search(file.path) or (is_code and _alters_declaration(file)):
        yield 1, "changes a public API"
    if dependents >= 5:
        yield (2 if dependents >= 20 else 1), f"{dependents} files depend on it"


def _alters_declaration(file: ChangedFile) -> bool:
    written = {"".join(line.content.split()) for line in file.added}
    return any(
        _DECLARATION.match(line.content) and "".join(line.content.split()) not in written
        for line in file.removed
    )


def _upheaval(file: ChangedFile, activity: Activity) -> Iterator[tuple[int, str]]:
    added, removed = file.additions, file.deletions
    if added + removed >= 150:
        yield (2 if added + removed >= 500 else 1), f"is large: {added + removed:,} lines changed"
    if removed >= 40 and removed >= 3 * added:
        yield 1, f"is a heavy deletion: {removed:,} lines"
    if (commits := activity.commits.get(file.path, 0)) >= 5:
        yield 1, f"has churn: {commits} recent commits"
    if (edits := activity.agent_edits.get(file.path, 0)) >= 4:
        yield (2 if edits >= 10 else 1), f"has churn: an agent edited it {edits} times today"
