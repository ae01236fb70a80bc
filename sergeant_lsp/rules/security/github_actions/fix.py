"""Moves an expression out of a script and into the step's `env`."""

import re

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.rules.security.github_actions.document import Node
from sergeant_lsp.rules.security.github_actions.expressions import Expression, expressions
from sergeant_lsp.rules.security.github_actions.scripts import is_javascript, quoting, script_of
from sergeant_lsp.rules.security.github_actions.workflow import Workflow, read, steps

# Here the text would still be read as code, or as further variables, after the shell expands it.
_INTERPRETS = re.compile(
    r"""\b(?:eval|let|trap|ssh|su|sed|awk|jq|yq|xargs|psql|mysql|sqlite3|pwsh|powershell)\b
      | \b(?:(?:ba|z|da)?sh|python[\d.]*|node|perl|ruby|php)\b(?![ ]+[\w./]+\.\w+[ ])(?<!\.sh)
      | \(\( | \[\[[^\n]*-(?:eq|ne|[lg][te])\b | GITHUB_(?:ENV|PATH|OUTPUT)""",
    re.VERBOSE,
)
_AT_COMMAND = re.compile(r"""(?:^|[;&|(\n]|\b(?:then|do|else|if|sudo))[ \t]*["']?$""")


def move_into_env(site: FixSite) -> Fix | None:
    workflow = read(site.text)
    for job in workflow.jobs.values():
        for step in steps(job):
            for expression in expressions(site.text, script_of(step)):
                if expression.start == site.start:
                    edits = _edits(workflow, job, step, expression)
                    title = "Pass the value through an environment variable"
                    return Fix(title, site.path, edits) if edits else None
    return None


def _edits(workflow: Workflow, job: Node, step: Node, expression: Expression) -> tuple[Edit, ...]:
    script = script_of(step)
    if script.style not in ("", "|") or script.is_anchored or step.style or not expression.reads:
        return ()
    name, is_declared = _variable(workflow, job, step, expression)
    if is_javascript(step):
        use = _in_javascript(workflow.text, step, expression, name)
    else:
        use = _in_shell(workflow, job, step, expression, name)
    # A plain YAML scalar cannot begin with a quote.
    if not use or (use.start == script.start and not script.style):
        return ()
    if is_declared:
        return (use,)
    declaration = _declaration(workflow.text, step, name, expression)
    return (declaration, use) if declaration else ()


def _variable(
    workflow: Workflow, job: Node, step: Node, expression: Expression
) -> tuple[str, bool]:
    """The variable to use, and whether the step has it already."""
    visible = {key.value: value for key, value in workflow.variables(job, step)}
    for name, value in visible.items():
        holds_it = "".join(value.value.split()) == "${{" + "".join(expression.source.split()) + "}}"
        if re.fullmatch(r"\w+", name) and (holds_it or expression.source == f"env.{name}"):
            return name, True
    path = max(expression.reads, key=lambda read: read.startswith("github."))
    words = [word for word in re.findall(r"[a-z0-9_]+", path) if word not in ("github", "event")]
    name = "_".join(words[-2:] or ["event"]).upper()
    taken = set(re.findall(r"\w+", workflow.source(step))) | set(visible)
    while name in taken:
        name += "_TEXT"
    return name, False


def _declaration(text: Text, step: Node, name: str, expression: Expression) -> Edit | None:
    if re.search(r": | #|[\r\n]", expression.source):
        return None
    entry = f"{name}: ${{{{ {expression.source} }}}}"
    keys = {key.value: key for key, _ in step.entries}
    if "env" not in keys:
        key = keys.get("run") or keys["with"]
        indent = text.newline + " " * (text.position(key.start)[1] - 1)
        return Edit(key.start, key.start, f"env:{indent}  {entry}{indent}")
    env = step.get("env")
    if not env.entries or env.style or env.is_anchored:
        return None
    first = env.entries[0][0].start
    return Edit(first, first, entry + text.newline + " " * (text.position(first)[1] - 1))


def _fills_quotes(text: Text, expression: Expression, quote: str) -> bool:
    start, end = expression.start, expression.end
    return text.slice(start - 1, start) == quote == text.slice(end, end + 1)


def _in_javascript(text: Text, step: Node, expression: Expression, name: str) -> Edit | None:
    start, end = expression.start, expression.end
    quote = quoting(text, step, start)
    if re.search(r"\b(?:eval|exec\w*|Function)\b", text.line(text.line_of(start))):
        return None
    if _fills_quotes(text, expression, quote) and text.slice(start - 2, start - 1) != "\\":
        return Edit(start - 1, end + 1, f"process.env.{name}")
    return Edit(start, end, f"${{process.env.{name}}}") if quote == "`" else None


def _in_shell(
    workflow: Workflow, job: Node, step: Node, expression: Expression, name: str
) -> Edit | None:
    text, script = workflow.text, step.get("run")
    if not script or not _uses_posix_shell(workflow, job, step):
        return None
    start, end = expression.start, expression.end
    quote = quoting(text, step, start)
    before, after = text.slice(script.start, start), text.slice(end, script.end)
    before = re.sub(r"\\\r?\n", " ", before).replace("\r", "\n")
    # Text that spans lines may belong to a command that began on any of them.
    line = before.rpartition("\n")[2]
    in_one_line = quoting(text, step, text.line_start(text.line_of(start))) == "bare"
    command = (line if in_one_line else before) + re.split(r"(?<![\\\r])\r?\n", after)[0]
    if _INTERPRETS.search(command) or (quote != "heredoc" and _AT_COMMAND.search(line)):
        return None
    if quote == "'" and _fills_quotes(text, expression, quote):
        return Edit(start - 1, end + 1, f'"${{{name}}}"')
    wrapping = {"bare": '"{}"', "'": "'\"{}\"'", '"': "{}", "heredoc": "{}"}.get(quote)
    if not wrapping or line.endswith(("\\", "$")):
        return None
    return Edit(start, end, wrapping.format(f"${{{name}}}"))


def _uses_posix_shell(workflow: Workflow, job: Node, step: Node) -> bool:
    defaults = (scope.get("defaults", "run", "shell") for scope in (job, workflow.root))
    shell = next(filter(None, (step.get("shell"), *defaults)), None)
    if shell:
        return shell.value.partition(" ")[0] in ("bash", "sh")
    runners = workflow.source(job.get("runs-on")) + workflow.source(job.get("strategy"))
    return bool(re.search("ubuntu|linux|macos", runners)) and "windows" not in runners.lower()
