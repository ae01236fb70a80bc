"""Comments of the form `sergeant: ignore[rule-id] reason`."""

import re
from typing import TYPE_CHECKING

from msgspec import Struct

from sergeant_lsp.core.findings import Edit, Finding, Fix
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.pages import is_page
from sergeant_lsp.review.sources import Source

if TYPE_CHECKING:
    from sergeant_lsp.languages.parsing import Parsed

_SUPPRESSION = re.compile(
    rb"sergeant:[ \t]*ignore[ \t]*\[([\w, \t-]+)\]((?:(?!sergeant:)[^\r\n])*)", re.IGNORECASE
)
_COMMENT_ONLY = re.compile(r"\s*(?:#|//|\{?/\*|\*|<!--|--|;|\{#|<%#|!|::|rem\b)", re.IGNORECASE)
_COMMENT_END = re.compile(r"\*/.*|-->.*|#\}.*|%>.*")
_YAML_TEXT = re.compile(r"[:-]\s+[|>][-+\d]*\s*(?:#.*)?$")
# These have to open their file.
_FIRST_LINE = re.compile(r"#!|<\?|\ufeff")
# The empty ending stands for a name with no dot, such as Dockerfile.
_COMMENTS = {
    ("#", ""): " py pyi sh bash zsh ps1 rb pl r ex exs tf tfvars hcl yml yaml toml ini cfg conf cnf"
    " env envrc properties npmrc pypirc bashrc zshrc profile dockerfile mk",
    ("//", ""): "c h cc cpp hpp cs dart kt kts rs swift php scala groovy gradle jsonc json5",
    ("<!--", " -->"): "html htm xml plist config md vue svelte ejs jinja jinja2 j2 hbs njk",
    ("--", ""): "sql lua",
    ("/*", " */"): "css scss",
    ("REM", ""): "bat cmd",
}


class Suppression(Struct, frozen=True):
    line: int
    rules: tuple[str, ...]
    reason: str
    within: range | None
    """The only lines that it can cover, where that is less than a statement."""


def _syntax_at(source: Source, offset: int) -> "Parsed | None":
    """None outside a page's scripts, which is where its tree has only blanks."""
    parsed = source.parsed
    is_markup = parsed and is_page(source.path) and parsed.source[offset : offset + 1].isspace()
    return None if is_markup else parsed


def suppressions_in(source: Source) -> list[Suppression]:
    text, found = source.text, []
    for match in _SUPPRESSION.finditer(text.data):
        syntax = _syntax_at(source, match.start())
        if syntax is None or syntax.in_comment(match.start()):
            line, within = text.line_of(match.start()), None
            rules = tuple(match[1].decode().replace(",", " ").split())
            reason = _COMMENT_END.sub("", match[2].decode()).strip(" \t:;-")
            if syntax:
                from sergeant_lsp.languages.statement_lines import element_lines

                within = element_lines(syntax, text, match.start(), _is_comment(source, line))
            found.append(Suppression(line, rules, reason, within))
    return found


def _is_comment(source: Source, line: int) -> bool:
    """Whether the line holds a comment and nothing else."""
    text = source.text
    code = text.line(line).encode()
    start = text.line_start(line) + len(code) - len(code.lstrip().removeprefix(b"{"))
    end = text.line_start(line) + len(code.rstrip().removesuffix(b"}"))
    if syntax := _syntax_at(source, start):
        return start < end and syntax.in_comment(start) and syntax.in_comment(end - 1)
    return bool(_COMMENT_ONLY.match(text.line(line)))


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _statement_lines(source: Source, start: int, end: int) -> set[int]:
    text = source.text
    if syntax := _syntax_at(source, start):
        from sergeant_lsp.languages.statement_lines import statement_lines

        return statement_lines(syntax, text, start)
    first, last = text.line_of(start), text.line_of(max(start, end - 1))
    while first > 1 and text.line(first - 1).endswith("\\"):
        first -= 1
    key = _yaml_key(text, first) if source.path.endswith((".yml", ".yaml")) else first
    return {key, *range(first, last + 1)}


def _yaml_key(text: Text, line: int) -> int:
    """The line that opens the block of text that this one is in, or else this one."""
    depth = len(_indent(text.line(line)))
    for above in range(line - 1, 0, -1):
        code = text.line(above)
        if code.strip() and len(_indent(code)) < depth:
            if _YAML_TEXT.search(code):
                return above
            depth = len(_indent(code))
    return line


def is_suppressed(
    source: Source, found: list[Suppression], rule: str, start: int, end: int
) -> bool:
    """A comment covers the statement that it stands in, or the one below it."""
    line = source.text.line_of(start)
    named = {s.line for s in found if rule in s.rules and (not s.within or line in s.within)}
    if not named:
        return False
    lines = _statement_lines(source, start, end)
    for first in (min(lines), line):
        while first > 1 and _is_comment(source, first := first - 1):
            lines.add(first)
    return not named.isdisjoint(lines)


def _marks(source: Source, line: int) -> tuple[str, str] | None:
    """What opens and closes a comment above this line of a file that has no parser."""
    name = source.path.rpartition("/")[2].lower()
    is_named = name.startswith((".env.", "dockerfile."))
    ending = name.rpartition(".")[2] if "." in name and not is_named else ""
    marks = next((marks for marks, known in _COMMENTS.items() if ending in known.split(" ")), None)
    above = source.text.slice(0, source.text.line_start(line))
    in_tag = marks and marks[1] == " -->" and re.search(r"<[A-Za-z][^<>]*\Z", above)
    in_text = any(above.count(quotes) % 2 for quotes in ('"""', "'''", "```"))
    words = re.findall(r"""<<[-~<]?["']?([A-Z_]+)\b""", above)
    in_text |= bool(words) and not re.search(rf"\n\s*{words[-1]}\b", above.rpartition("<<")[2])
    return None if in_tag or in_text else marks


def suppressing(source: Source, finding: Finding, reason: str) -> Fix | None:
    """Adds a comment above the finding's statement, where one would change nothing else."""
    text = source.text
    start, end = text.span(finding)
    line = min(_statement_lines(source, start, end))
    syntax, code = _syntax_at(source, start), text.line(line)
    marks = (syntax.language.comment, "") if syntax else _marks(source, line)
    if marks is None or _FIRST_LINE.match(code):
        return None
    words = " ".join(_COMMENT_END.sub("", reason).split())
    comment = f"{_indent(code)}{marks[0]} sergeant: ignore[{finding.rule}] {words}".rstrip()
    edit = Edit(text.line_start(line), text.line_start(line), comment + marks[1] + text.newline)
    return Fix(f"Suppress {finding.rule} here, with a reason", source.path, (edit,))
