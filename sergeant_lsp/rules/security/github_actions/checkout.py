"""A contributor's code, checked out by a job that has the repository's secrets."""

import re
from collections.abc import Iterator

from sergeant_lsp.core.findings import Severity
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.security.github_actions.document import Node
from sergeant_lsp.rules.security.github_actions.expressions import expressions
from sergeant_lsp.rules.security.github_actions.workflow import Workflow, action, steps

_PRIVILEGED = ("pull_request_target", "workflow_run", "issue_comment")
_CONTRIBUTED = re.compile(
    r"""github\.head_ref | pull_request\.(?:head\.(?:sha|ref|repo)|merge_commit_sha)
      | workflow_run\.(?:head_(?:sha|branch|commit\.id|repository)|pull_requests\.\*\.head)
      | outputs\.(?:head|pr)[_-]?(?:ref|sha|branch) | \bpull/""",
    re.VERBOSE,
)
_GIT_CHECKOUT = re.compile(
    rb"\bgh pr checkout\b|\bgit (?:checkout|switch|merge|pull|reset --hard)(?= )[^\r\n;&|]{0,300}"
)
_RUNS_PROJECT_CODE = re.compile(
    r"""(?:^|[;&|(]|\b(?:sudo|then|do|time))[ \t]{0,40}(?:\w+=\S{0,80}[ ])?(?:\.{1,2}/[\w.]
      | (?:npm|npx|yarn|pnpm|bun|deno|node|make|cmake|mvn|gradle|sbt|ant|bazel|pip3?|python[\d.]*
        |pytest|tox|nox|poetry|pipenv|uv|hatch|pre-commit|bundle|rake|ruby|composer|php|cargo|dotnet
        |go[ ](?:test|run|generate)|docker[ -](?:build|compose)|terraform|bash|sh|source|just
        |eslint|mkdocs)(?![\w-]))""",
    re.VERBOSE | re.MULTILINE,
)
_BUILDING_ACTIONS = ("./", "docker/build-push-action", "pre-commit/action", "cypress-io/")
_NOT_FROM_A_FORK = re.compile(
    r"""head[._]repo(?:sitory)?\.(?:full_name|owner\.login|id)==
      | ==github\.event\.\w+\.head[._]repo(?:sitory)?\.(?:full_name|owner\.login|id)
      | \.fork(?:==false|!=true) | ![\w.]+\.fork\b | \.merged(?:==true|$|&|\)|\})
      | workflow_run\.event(?:=='(?:push|release|schedule|workflow_dispatch)'|!='pull_request')
      | event_name!='pull_request_target'
      | event_name=='(?!pull_request_target|workflow_run|issue_comment)""",
    re.VERBOSE,
)
_APPROVED = re.compile(r"author_association|\.labels?\b|github\.actor==|\.login==")
_CHECKS_PERMISSION = re.compile(
    r"collaborator|permission-?level|user-permission|team-?member", re.I
)


def untrusted_checkouts(workflow: Workflow) -> Iterator[Hit]:
    trigger = next((event for event in _PRIVILEGED if event in workflow.triggers), None)
    if not trigger:
        return
    for job in workflow.jobs.values():
        listed = steps(job)
        for index, step in enumerate(listed):
            span = _contributed_checkout(workflow, job, step)
            if not span:
                continue
            gates = [step, job, *_needed(workflow, job)]
            conditions = ["".join(gate.get("if").value.lower().split()) for gate in gates]
            if any(map(_excludes_forks, conditions)):
                continue
            approved = any(map(_APPROVED.search, conditions)) or _needs_approval(
                workflow, gates[1:]
            )
            runs = _runs_it(workflow, span[1], step, listed[index + 1 :])
            yield _hit(span, trigger, runs, approved)
            break


def _needed(workflow: Workflow, job: Node) -> list[Node]:
    needs = job.get("needs")
    return [workflow.jobs[n.value] for n in (needs, *needs.items) if n.value in workflow.jobs]


def _excludes_forks(condition: str) -> bool:
    """Whether every way to meet the condition rules out a fork."""
    depth, ways = 0, [""]
    for part in re.split(r"(\(|\)|\|\|)", condition):
        depth += (part == "(") - (part == ")")
        if part == "||" and depth == 0:
            ways.append("")
        else:
            ways[-1] += part
    return all(map(_NOT_FROM_A_FORK.search, ways))


def _needs_approval(workflow: Workflow, jobs: list[Node]) -> bool:
    return any(
        job.get("environment") or _CHECKS_PERMISSION.search(workflow.source(job)) for job in jobs
    )


def _contributed_checkout(workflow: Workflow, job: Node, step: Node) -> tuple[int, int] | None:
    variables = {
        key.value.lower()
        for key, value in workflow.variables(job, step)
        if _CONTRIBUTED.search(value.value)
    }
    if action(step) == "actions/checkout":
        for option in (step.get("with", "ref"), step.get("with", "repository")):
            reads = [read for found in expressions(workflow.text, option) for read in found.reads]
            if "refs/pull/" in option.value or any(
                _CONTRIBUTED.search(read) or read.removeprefix("env.") in variables
                for read in reads
            ):
                return option.start, option.end
    script = step.get("run")
    fetches_it = re.search(r"\bgit fetch\b[^\n]{0,200}\bpull/", script.value)
    for command in _GIT_CHECKOUT.finditer(workflow.text.data, script.start, script.end):
        words = command[0].decode(errors="replace").lower()
        names_it = _CONTRIBUTED.search(words) or variables & set(re.findall(r"\w+", words))
        if words.startswith("gh") or fetches_it or names_it:
            return command.start(), command.start() + len(command[0].rstrip())
    return None


def _runs_it(workflow: Workflow, after: int, checkout: Node, later: list[Node]) -> bool:
    folder = checkout.get("with", "path").value.strip("./")
    script = checkout.get("run")
    if script and _RUNS_PROJECT_CODE.search(workflow.text.slice(after, script.end)):
        return True
    for step in later:
        builds = action(step).startswith(_BUILDING_ACTIONS)
        if not builds and not _RUNS_PROJECT_CODE.search(step.get("run").value):
            continue
        # Beside the repository's own code, a copy in a folder is data until a step enters it.
        enters = (
            rf"(?:cd |directory: |uses: |context: |prefix |-C |\s\./)[\"'./]*{re.escape(folder)}\b"
        )
        if not folder or re.search(enters, workflow.source(step)):
            return True
    return False


def _hit(span: tuple[int, int], trigger: str, runs: bool, approved: bool) -> Hit:
    opening = f"`{trigger}` runs with the repository's secrets and token, and this checks out"
    severity: Severity
    if approved:
        severity, confidence = "low", 75
        rest = "after an approval. Check out the very commit that was approved, never a branch."
    elif runs:
        severity, confidence = "high", 90
        rest = "that the job then runs. Build and test it under `pull_request` instead."
    else:
        severity, confidence = "medium", 75
        rest = (
            "that any later tool may load. Read the change through the API, or use `pull_request`."
        )
    return Hit(*span, f"{opening} a contributor's code {rest}", confidence, severity, (829,))
