"""A workflow's triggers, jobs and steps. A composite action reads as a workflow with one job."""

from collections.abc import Iterator

from msgspec import Struct

from sergeant_lsp.core.text import Text
from sergeant_lsp.rules.security.github_actions.document import Node, parse


class Workflow(Struct, frozen=True):
    text: Text
    root: Node
    jobs: dict[str, Node]
    triggers: frozenset[str]

    def source(self, node: Node) -> str:
        return self.text.slice(node.start, node.end)

    def variables(self, job: Node, step: Node) -> Iterator[tuple[Node, Node]]:
        """The `env` entries that a step sees, the outermost first."""
        for scope in (self.root, job, step):
            yield from scope.get("env").entries


def read(text: Text) -> Workflow:
    root = parse(text)
    on = root.get("on")
    events = [on, *on.items, *(key for key, _ in on.entries)]
    jobs = {key.value: job for key, job in root.get("jobs").entries} or {"": root.get("runs")}
    return Workflow(text, root, jobs, frozenset(event.value for event in events if event.value))


def steps(job: Node) -> list[Node]:
    return list(dict.fromkeys(job.get("steps").items))


def action(step: Node) -> str:
    """The name of the action that a step uses, without its version."""
    return step.get("uses").value.partition("@")[0].lower()
