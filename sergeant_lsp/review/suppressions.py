"""Comments of the form `sergeant: ignore[rule-id] reason`."""

import re
from typing import TYPE_CHECKING

from msgspec import Struct

from sergeant_lsp.core.findings import Edit, Finding, Fix
from sergeant_lsp.languages.pages import is_page
from sergeant_lsp.review.sources import Source

if TYPE_CHECKING:
    from sergeant_lsp.languages.parsing import Parsed

_SUPPRESSION = re.compile(rb"sergeant:[ \t]*ignore\[([\w, \t-]+)\]([^\r\n]*)", re.IGNORECASE)
_COMMENT_ONLY = re.compile(r"\s*(?:#|//|\{?/\*|\*|<!--|--|;|\{#|<%#|!)")
_COMMENT_END = re.compile(r"\*/.*|-->.*|#\}.*|%>.*")
_COMMENTS = {
    ("json", "lock", "pem", "key", "txt", "csv"): None,
    ("html", "htm", "xml", "md", "vue", "ejs", "jinja", "jinja2", "j2", "hbs", "njk"): (
        "<!--",
        " -->",
    ),
    ("c", "h", "cpp", "cs", "kt", "rs", "swift", "php", "scala", "gradle", "jsonc"): ("//", ""),
    ("sql", "lua"): ("--", ""),
    ("css",): ("/*", " */"),
}


class Suppression(Struct, frozen=True):
    line: int
    rules: tuple[str, ...]
    reason: str
    stands_alone: bool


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
            line = text.line_of(match.start())
            rules = tuple(match[1].decode().replace(",", " ").split())
            reason = _COMMENT_END.sub("", match[2].decode()).strip(" \t:-")
            found.append(
                Suppression(line, rules, reason, bool(_COMMENT_ONLY.match(text.line(line))))
            )
    return found


def _statement_lines(source: Source, start: int, end: int) -> tuple[int, int]:
    if syntax := _syntax_at(source, start):
        start, end = syntax.statement_at(start)
    return source.text.line_of(start), source.text.line_of(max(start, end - 1))


def is_suppressed(
    source: Source, found: list[Suppression], rule: str, start: int, end: int
) -> bool:
    """A comment covers the statement that it stands in, or the one below it."""
    if not any(rule in suppression.rules for suppression in found):
        return False
    first, last = _statement_lines(source, start, end)
    alone = {suppression.line for suppression in found if suppression.stands_alone}
    while first - 1 in alone:
        first -= 1
    return any(rule in s.rules and first <= s.line <= last for s in found)


def suppressing(source: Source, finding: Finding, reason: str) -> Fix | None:
    """Adds a comment above the finding's statement, where the file's format has comments."""
    suffix = source.path.rpartition(".")[2].lower()
    marks = next((marks for suffixes, marks in _COMMENTS.items() if suffix in suffixes), ("#", ""))
    if syntax := _syntax_at(source, source.text.span(finding)[0]):
        marks = syntax.language.comment, ""
    if marks is None:
        return None
    text = source.text
    line, _ = _statement_lines(source, *text.span(finding))
    code = text.line(line)
    indent = code[: len(code) - len(code.lstrip())]
    words = " ".join(_COMMENT_END.sub("", reason).split())
    comment = f"{indent}{marks[0]} sergeant: ignore[{finding.rule}] {words}".rstrip() + marks[1]
    edit = Edit(text.line_start(line), text.line_start(line), comment + text.newline)
    return Fix(f"Suppress {finding.rule} here, with a reason", source.path, (edit,))
