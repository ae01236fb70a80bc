"""A step's script, and how a place in it is quoted."""

import re
from typing import Literal

from sergeant_lsp.core.text import Text
from sergeant_lsp.rules.security.github_actions.document import Node
from sergeant_lsp.rules.security.github_actions.workflow import action

Quoting = Literal["bare", "'", '"', "`", "heredoc", "quoted heredoc"]

_EXPRESSION = r"\$\{\{[^$]*?\}\}"
_SHELL = re.compile(
    _EXPRESSION + r"""|\\.|(?<!<)<<-?[ ]*(?P<literal>['"\\]?)(?P<tag>[A-Za-z_]\w*)['"]?"""
    r"""|\$\(|[()'"`\n]|(?<!\S)\#""",
    re.DOTALL,
)
_JAVASCRIPT = re.compile(_EXPRESSION + r"""|\\.|['"`\n]|//""", re.DOTALL)
_QUOTES: dict[str, Quoting] = {"'": "'", '"': '"', "`": "`"}


def is_javascript(step: Node) -> bool:
    return action(step) == "actions/github-script"


def script_of(step: Node) -> Node:
    if is_javascript(step):
        return step.get("with", "script")
    if action(step) in ("azure/cli", "azure/powershell"):
        return step.get("with", "inlineScript")
    return step.get("run")


def quoting(text: Text, step: Node, offset: int) -> Quoting:
    script = script_of(step)
    before = text.slice(script.start + (script.style in ("'", '"')), offset)
    before = before.replace("\r\n", "\n").replace("\r", "\n")
    return _javascript_quoting(before) if is_javascript(step) else _shell_quoting(before)


def _javascript_quoting(before: str) -> Quoting:
    state = ""
    for token in _JAVASCRIPT.findall(before):
        if token == state or (token == "\n" and state != "`"):
            state = ""
        elif not state and token in ("'", '"', "`", "//"):
            state = token
    return _QUOTES.get(state, "bare")


def _shell_quoting(before: str) -> Quoting:
    opened, position = [""], 0
    heredoc: re.Match[str] | None = None
    while found := _SHELL.search(before, position):
        token, state, position = found[0], opened[-1], found.end()
        if token == "\n" and heredoc:
            closing = re.compile(rf"^[ \t]*{heredoc['tag']}$", re.MULTILINE).search(
                before, position
            )
            if not closing:
                return "quoted heredoc" if heredoc["literal"] else "heredoc"
            position, heredoc = closing.end(), None
        if (token, state) in (("\n", "#"), (")", "$("), (")", "("), ("\\'", "'")) or (
            token == state and token in _QUOTES
        ):
            opened.pop()
        elif state in ("'", "#"):
            continue
        elif token in ("$(", "`") or (state != '"' and token in ("'", '"', "(", "#")):
            opened.append(token)
        elif found["tag"] and state != '"':
            heredoc = found
    return _QUOTES.get(opened[-1], "bare")
