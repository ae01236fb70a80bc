"""A reviewer's suggestion, as a quick fix: only without masks, and only if the result parses."""

import ast
import re
import warnings

from sergeant_lsp.core.findings import Edit, Finding, Fix
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.registry import language_for, language_name
from sergeant_lsp.semantic.grounding.quotes import Span, has_mask, quoted_span

MAX_DRAFT_BYTES = 6_000
_USUAL_WIDTH = 4
TITLE = "Apply the model's draft (it parses; nothing else was checked)"


def usable_draft(path: str, masked: Text, real: Text, span: Span, suggestion: str) -> str | None:
    """The suggestion with \\n line ends, indented to stand at the span."""
    start, end = span
    is_secret = masked.data[start:end] != real.data[start:end]
    if has_mask(suggestion) or (is_secret and "*" in suggestion):
        return None
    if len(suggestion.encode()) > MAX_DRAFT_BYTES or not suggestion.strip():
        return None
    line = masked.line(masked.line_of(start))
    indent = line[: len(line) - len(line.lstrip())]
    for draft in _indented(_in_the_files_style(suggestion, indent or _step(str(masked))), indent):
        fix = _fix(path, real, span, draft)
        if fix.applied_to(real.data) != real.data and _parses(fix, real):
            return draft
    return None


def draft_fix(finding: Finding, text: Text) -> Fix | None:
    """The finding's draft for its file's real text, if the quoted code is still at its place."""
    span = quoted_span(finding, text)
    if not finding.draft or span is None:
        return None
    fix = _fix(finding.path, text, span, finding.draft)
    return fix if _parses(fix, text) else None


def _fix(path: str, text: Text, span: Span, draft: str) -> Fix:
    return Fix(TITLE, path, (Edit(*span, draft.replace("\n", text.newline)),))


def _step(code: str) -> str:
    """The shortest indentation. A single space only lines up a comment's stars."""
    return min(re.findall(r"(?m)^(\t|  +)\t*[^\s*]", code), key=len, default="")


def _in_the_files_style(suggestion: str, indent: str) -> str:
    """With tabs where the file has tabs, and spaces where it has spaces."""
    if indent.startswith("\t") and (step := _step(suggestion)).startswith(" "):
        width = min(len(step), _USUAL_WIDTH)
        return re.sub(
            f"(?m)^(?: {{{width}}})+", lambda it: "\t" * (len(it[0]) // width), suggestion
        )
    if indent.startswith(" "):
        step = " " * (_USUAL_WIDTH if len(indent) % _USUAL_WIDTH == 0 else 2)
        return re.sub(r"(?m)^\t+", lambda it: step * len(it[0]), suggestion)
    return suggestion


def _indented(suggestion: str, indent: str) -> list[str]:
    """Reviewers indent later lines either as the file does, or from the first. Likelier first."""
    first, *rest = suggestion.replace("\r\n", "\n").strip("\n").rstrip().split("\n")
    own = first[: len(first) - len(first.lstrip())]
    as_given = "\n".join([first.lstrip(), *rest])
    moved = [indent + line.removeprefix(own) if line.strip() else "" for line in rest]
    shifted = "\n".join([first.lstrip(), *moved])
    is_in_place = not own and all(line.startswith(indent) for line in rest if line.strip())
    return [as_given, shifted] if is_in_place else [shifted]


def _parses(fix: Fix, text: Text) -> bool:
    from sergeant_lsp.languages.parsing import parse

    language = language_for(fix.path) if language_name(fix.path) else None
    result = Text(fix.applied_to(text.data))
    if language is None or parse(language, fix.path, result).unparsed:
        return False
    # The grammar forgives bad indentation. Python does not, but may be older than the code.
    return language.name != "python" or _is_python(result) or not _is_python(text)


def _is_python(text: Text) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(str(text))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True
