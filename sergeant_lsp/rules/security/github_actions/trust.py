"""What a workflow trusts without need: write permissions, and actions that can change."""

import re
from collections.abc import Iterator

from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.security.github_actions.document import Node
from sergeant_lsp.rules.security.github_actions.workflow import Workflow, action, steps

_ONLY_READS = re.compile(r"actions/(?:checkout|setup-\w+|cache(?:/\w+)?|(?:up|down)load-artifact)")
_PASSES_TOKEN = re.compile(r"github\.token|secrets[.\[)]", re.IGNORECASE)
# A checkout leaves the token with git, so any command but a known check could push.
_ONLY_CHECKS = re.compile(
    r"""[ \t]*(?:\#.*|(?:echo|cd|ls|pytest|ruff|mypy|flake8|eslint|pip3?[ ]install
      |(?:npm|yarn|pnpm|make|go|cargo|mvn)(?:[ ]run)?[ ](?:ci|install|test|lint|check|vet|build)
      )(?:[ ][^;&|`(]*)?)?""",
    re.VERBOSE,
)
# These are used without the token being handed to a step.
_IMPLICIT_SCOPES = ("id-token", "actions")
_PINNED = re.compile(r"@(?:[0-9a-f]{40}|sha256:[0-9a-f]{64})$", re.IGNORECASE)
_OWN_OR_GITHUBS = ("./", "$/", "actions/", "github/")


def needless_permissions(workflow: Workflow) -> Iterator[Hit]:
    jobs = list(workflow.jobs.values())
    inheriting = [job for job in jobs if not job.get("permissions")]
    for owner, users in ((workflow.root, inheriting), *((job, [job]) for job in jobs)):
        granted = owner.get("permissions")
        if granted.value == "write-all":
            message = "`write-all` lets every step change anything. List only the scopes it needs."
            yield Hit(granted.start, granted.end, message, 95, "medium", (250,))
        for scope, level in granted.entries:
            if level.value != "write" or scope.value in _IMPLICIT_SCOPES or not users:
                continue
            if not any(_may_write(workflow, job, scope.value) for job in users):
                message = f"No step uses write access to `{scope.value}`. Grant `read`, or nothing."
                yield Hit(scope.start, level.end, message, 80, "medium", (250,))


def _may_write(workflow: Workflow, job: Node, scope: str) -> bool:
    listed = steps(job)
    seen = [job, workflow.root.get("env"), *listed]
    if not listed or any(_PASSES_TOKEN.search(workflow.source(node)) for node in seen):
        return True
    if any(action(step) and not _ONLY_READS.fullmatch(action(step)) for step in listed):
        return True
    lines = (line for step in listed for line in step.get("run").value.splitlines())
    return scope in ("contents", "packages") and not all(map(_ONLY_CHECKS.fullmatch, lines))


def unpinned_actions(workflow: Workflow) -> Iterator[Hit]:
    for job in workflow.jobs.values():
        for user in (job, *steps(job)):
            uses = user.get("uses")
            name = uses.value.strip()
            if "/" in name and not action(user).startswith(_OWN_OR_GITHUBS):
                if _PINNED.search(name):
                    continue
                pin = "digest" if name.startswith("docker://") else "full commit SHA"
                message = (
                    f"Its owner can change what `{action(user)}` runs here. Pin it to a {pin}."
                )
                # Moving to another tag does not introduce the finding again.
                unversioned = workflow.source(uses).partition("@")[0]
                yield Hit(
                    uses.start, uses.start + len(unversioned.encode()), message, 90, "low", (829,)
                )
