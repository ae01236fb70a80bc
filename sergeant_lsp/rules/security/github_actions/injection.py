"""An outsider's text, pasted into a script before the script runs."""

import re
from collections.abc import Iterator

from sergeant_lsp.core.limits import MAX_SCRIPT_BYTES
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.security.github_actions.document import Node
from sergeant_lsp.rules.security.github_actions.expressions import Expression, expressions
from sergeant_lsp.rules.security.github_actions.scripts import is_javascript, quoting, script_of
from sergeant_lsp.rules.security.github_actions.workflow import Workflow, steps

_EXPORT = re.compile(
    r"""^[ \t]*echo[ ]+["']?([\w-]+)=([^\n]{1,500}?)>>[ ]*["']?\$\{?GITHUB_(ENV|OUTPUT)\b""",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"\$\{\{[ ]*([\w.-]+)[ ]*\}\}|\$\{(\w+)\}|\$(\w+)")


def injections(workflow: Workflow) -> Iterator[Hit]:
    job_outputs: dict[str, str] = {}
    for name, job in workflow.jobs.items():
        exported: dict[str, str] = {}
        carriers: dict[str, str] = {}
        for step in steps(job):
            carriers = job_outputs | exported
            for key, value in workflow.variables(job, step):
                variable = f"env.{key.value.lower()}"
                if variable not in exported or key.start > step.start:
                    carriers[variable] = _held(workflow, value, carriers)
            for expression in expressions(workflow.text, script_of(step)):
                origin = expression.untrusted(carriers)
                if origin and not _is_inert(workflow, step, expression):
                    yield _hit(step, expression, origin)
            exported |= _exports(step, carriers)
        for key, value in job.get("outputs").entries:
            output = f"needs.{name}.outputs.{key.value}".lower()
            job_outputs[output] = _held(workflow, value, carriers | exported)


def _held(workflow: Workflow, value: Node, carriers: dict[str, str]) -> str:
    origins = (expression.untrusted(carriers) for expression in expressions(workflow.text, value))
    return next(filter(None, origins), "")


def _exports(step: Node, carriers: dict[str, str]) -> dict[str, str]:
    """What a step hands to later ones. A command on the way may have cleaned it."""
    exported = {}
    for name, value, target in _EXPORT.findall(step.get("run").value):
        reads = tuple(
            (path or f"env.{braced or bare}").lower()
            for path, braced, bare in _REFERENCE.findall(value)
        )
        origin = "" if "$(" in value else Expression(0, 0, "", reads).untrusted(carriers)
        owner = "env" if target == "ENV" else f"steps.{step.get('id').value}.outputs"
        exported[f"{owner}.{name}".lower()] = origin
    return exported


def _is_inert(workflow: Workflow, step: Node, expression: Expression) -> bool:
    """JSON is a JavaScript literal, and no line of it can close a here-document."""
    if expression.start - step.start > MAX_SCRIPT_BYTES:
        return False
    safe_place = "bare" if is_javascript(step) else "quoted heredoc"
    return expression.is_json and quoting(workflow.text, step, expression.start) == safe_place


def _hit(step: Node, expression: Expression, origin: str) -> Hit:
    code, variable, cwe = (
        ("JavaScript", "`process.env`", (94,))
        if is_javascript(step)
        else ("commands", "a quoted variable", (78, 94))
    )
    message = (
        f"`{origin}` holds an outsider's text and is pasted into this script, so they can run "
        f"their own {code}. Pass it through `env`, and read it from {variable}."
    )
    is_direct = any(read.rstrip(".") == origin for read in expression.reads)
    return Hit(expression.start, expression.end, message, 95 if is_direct else 90, "high", cwe)
