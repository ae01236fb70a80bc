"""Hints: which classes of fault a bundle's lines give reason to look for. They prove nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import cache
from hashlib import blake2b
from typing import Any

import re2

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding, Severity
from sergeant_lsp.semantic.packet.shapes import BundledFile, Category, MatchedRule

_PROGRAMS = {
    "python": "py pyw pyi", "javascript": "js mjs cjs jsx", "typescript": "ts mts cts tsx",
    "java": "java", "go": "go", "kotlin": "kt kts", "scala": "scala", "groovy": "groovy gradle",
    "csharp": "cs", "ruby": "rb rake", "php": "php phtml", "rust": "rs", "swift": "swift",
    "c": "c h", "cpp": "cc cpp cxx hh hpp", "objective-c": "m mm", "dart": "dart",
    "elixir": "ex exs", "lua": "lua", "perl": "pl pm", "vue": "vue", "svelte": "svelte",
}  # fmt: skip
_OTHERS = {
    "shell": "sh bash zsh", "powershell": "ps1", "sql": "sql", "terraform": "tf",
    "html": "html htm jinja jinja2 j2 erb ejs hbs twig jsp cshtml tmpl gohtml",
    "yaml": "yml yaml", "json": "json", "toml": "toml", "xml": "xml", "ini": "ini cfg properties",
    "css": "css scss less", "markdown": "md mdx markdown", "protobuf": "proto",
    "dockerfile": "dockerfile", "makefile": "makefile mk",
}  # fmt: skip
_BY_ENDING = {
    ending: name for name, endings in (_PROGRAMS | _OTHERS).items() for ending in endings.split()
}
PROGRAMS = tuple(_PROGRAMS)
ANY_LANGUAGE = ("*",)


@dataclass(frozen=True, kw_only=True)
class Hint:
    """Patterns are in RE2's syntax, and ignore case. An empty one matches anything."""

    id: str
    title: str
    guidance: str
    pattern: str = ""
    """Looked for in a hunk's added and removed lines."""
    nearby: str = ""
    """Must be in the same hunk too, on any of its lines."""
    paths: str = ""
    """Looked for in the file's path."""
    applies_to: tuple[str, ...] = ANY_LANGUAGE
    category: Category = "correctness"
    severity_hint: Severity = "medium"
    called: str = ""
    """Looked for in the title of a reviewer's finding that names no class, to tell its class."""


def language_of(path: str) -> str | None:
    """Any language that a reviewer can read, whether or not Sergeant parses it."""
    return _BY_ENDING.get(path.rpartition("/")[2].rpartition(".")[2].lower())


def matched_rules(
    hints: Sequence[Hint], files: Sequence[BundledFile], findings: Sequence[Finding]
) -> list[MatchedRule]:
    """A hint also matches where the rule of its name has a finding."""
    hunks = {
        entry.file.path: [
            (
                "\n".join(line.content for line in hunk.lines if line.type != "context").encode(),
                "\n".join(line.content for line in hunk.lines).encode(),
            )
            for hunk in entry.hunks
        ]
        for entry in files
    }
    found, matched = {(finding.rule, finding.path) for finding in findings}, []
    for hint in hints:
        paths = [
            path
            for path in hunks
            if _applies(hint, path) and ((hint.id, path) in found or _fits(hint, hunks[path]))
        ]
        if paths:
            said = hint.id, hint.category, hint.severity_hint, hint.title, hint.guidance
            matched.append(MatchedRule(*said, tuple(hint.applies_to), paths))
    return matched


def _applies(hint: Hint, path: str) -> bool:
    is_any = not hint.applies_to or "*" in hint.applies_to
    return (is_any or language_of(path) in hint.applies_to) and _has(hint.paths, path.encode())


def _fits(hint: Hint, hunks: Iterable[tuple[bytes, bytes]]) -> bool:
    return any(_has(hint.pattern, changed) and _has(hint.nearby, all_) for changed, all_ in hunks)


def class_named(title: str, hints: Sequence[Hint]) -> Hint | None:
    """The class that a title plainly names, if it names just one."""
    named = [hint for hint in hints if hint.called and _has(hint.called, title.encode())]
    return named[0] if len(named) == 1 else None


def _has(pattern: str, text: bytes) -> bool:
    return not pattern or _compiled(pattern).search(text) is not None


@cache
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        return re2.compile(f"(?im){pattern}".encode(), options)
    except re2.error:
        raise SergeantError(f"A hint's pattern is not valid RE2: {pattern!r}") from None


def version_of(hints: Sequence[Hint]) -> str:
    """Changes whenever a hint does."""
    return blake2b(repr([astuple(hint) for hint in hints]).encode(), digest_size=6).hexdigest()
