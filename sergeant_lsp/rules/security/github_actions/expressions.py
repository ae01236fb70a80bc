"""`${{ }}` expressions: which context properties can end up in their values."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from sergeant_lsp.core.limits import MAX_YAML_DEPTH
from sergeant_lsp.core.text import Text
from sergeant_lsp.rules.security.github_actions.document import Node

_EXPRESSION = re.compile(rb"\$\{\{((?:'[^']{0,2000}'|[^'$}])*)\}\}")
_TOKEN = re.compile(r"'(?:[^']|'')*'|[\w-]+|&&|\|\||[=!<>]=|\S")
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
_RETURN_THEIR_ARGUMENTS = frozenset({"format", "join", "tojson", "fromjson", "case"})

_COMMIT = ("message", "author.name", "author.email", "committer.name", "committer.email")
_FORK = ("description", "homepage", "default_branch")
_EVENT_TEXT = {
    **dict.fromkeys(("issue", "pull_request", "discussion"), ("title", "body")),
    **dict.fromkeys(("comment", "review", "review_comment", "answer"), ("body",)),
    **dict.fromkeys(("commits.*", "head_commit", "merge_group.head_commit"), _COMMIT),
    **dict.fromkeys(("workflow_run.head_commit", "check_suite.head_commit"), _COMMIT),
    **dict.fromkeys(("pull_request.head.repo", "workflow_run.head_repository", "forkee"), _FORK),
    "pull_request.head": ("ref", "label"),
    "workflow_run": ("head_branch", "display_title", "pull_requests.*.head.ref"),
    "check_suite": ("head_branch", "pull_requests.*.head.ref"),
    "check_run": ("check_suite.head_branch", "pull_requests.*.head.ref"),
    "changes": ("title.from", "body.from"),
    "pages.*": ("page_name", "title"),
}
# Free text that someone without write access to the repository can choose.
_UNTRUSTED = frozenset(
    {"github.head_ref"}
    | {f"github.event.{owner}.{key}" for owner, keys in _EVENT_TEXT.items() for key in keys}
)


class Expression(Struct, frozen=True):
    start: int
    end: int
    source: str
    reads: tuple[str, ...]
    """Lower-case property paths, with `*` for any index. One ends in `.` if it is serialised."""

    @property
    def is_json(self) -> bool:
        return bool(re.fullmatch(r"tojson\([^()]*\)", self.source, re.IGNORECASE))

    def untrusted(self, carriers: Mapping[str, str]) -> str:
        """The outsider's text in its value, if any. `carriers` maps variables to what they hold."""
        for read in self.reads:
            path = read.rstrip(".")
            if path in _UNTRUSTED or carriers.get(path):
                return carriers.get(path) or path
            if read != path and any(known.startswith(read) for known in _UNTRUSTED):
                return path
        return ""


def expressions(text: Text, scalar: Node) -> Iterator[Expression]:
    if not scalar.value:
        return
    for found in _EXPRESSION.finditer(text.data, scalar.start, scalar.end):
        source = found[1].decode(errors="replace").strip()
        if scalar.style == "'":
            source = source.replace("''", "'")
        tokens = _TOKEN.findall(source.lower())[::-1]
        yield Expression(*found.span(), source, tuple(_alternatives(tokens, 0)))


def _alternatives(tokens: list[str], depth: int) -> list[str]:
    """Takes one expression from the end of `tokens`, which are reversed."""
    reads: list[str] = []
    current: list[str] = []
    is_boolean = False
    while tokens and tokens[-1] not in (")", "]", ",") and depth < MAX_YAML_DEPTH:
        token = tokens.pop()
        if token in ("&&", "||"):
            # The left of && is the result only when it is empty or false.
            reads += current if token == "||" and not is_boolean else []
            current, is_boolean = [], False
        elif token in _COMPARISONS or token == "!":
            is_boolean = True
        else:
            current = _operand(token, tokens, depth + 1)
    return reads if is_boolean else reads + current


def _operand(first: str, tokens: list[str], depth: int) -> list[str]:
    if first == "(":
        reads = [read for argument in _arguments(tokens, depth) for read in argument]
    elif tokens[-1:] == ["("]:
        tokens.pop()
        reads = _result(first, _arguments(tokens, depth))
    else:
        reads = [first] if first[0].isalpha() else []
    suffix = ""
    while len(tokens) > 1 and tokens[-1] in (".", "["):
        if tokens.pop() == ".":
            suffix += "." + tokens.pop()
        else:
            key = tokens[-1]
            suffix += "." + (key.strip("'") if key.startswith("'") else "*")
            _arguments(tokens, depth)
    return reads if first == "fromjson" else [read + suffix for read in reads]


def _arguments(tokens: list[str], depth: int) -> list[list[str]]:
    arguments = [_alternatives(tokens, depth)]
    while tokens and tokens.pop() == ",":
        arguments.append(_alternatives(tokens, depth))
    return arguments


def _result(function: str, arguments: list[list[str]]) -> list[str]:
    if function not in _RETURN_THEIR_ARGUMENTS:
        return []
    if function == "case":
        arguments = [*arguments[1::2], arguments[-1]]
    return [read + "." * (function == "tojson") for argument in arguments for read in argument]
