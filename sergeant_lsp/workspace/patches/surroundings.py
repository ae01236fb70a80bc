"""The code that a hunk implies around it, so that it can be read without its file."""

import re
from collections.abc import Sequence
from posixpath import splitext

from sergeant_lsp.core.change import Hunk

_USUAL_IMPORTS = {
    ".py": (
        "import hashlib, os, pickle, requests, sqlite3, subprocess, yaml; "
        "from flask import redirect, render_template_string, request, send_file"
    ),
    ".go": 'package main; import ("database/sql"; "fmt"; "net/http"; "os"; "os/exec")',
    ".java": (
        "import java.io.*; import java.sql.*; import javax.servlet.http.*; "
        "import org.springframework.web.bind.annotation.*;"
    ),
}
_BRACED = (".go", ".java", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_QUOTED = re.compile(r"""(["'`])(?:\\.|(?!\1)[^\\])*\1|//.*""")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def surrounded(path: str, lines: list[str], hunks: Sequence[Hunk], *, new: bool) -> list[str]:
    """Writes only on lines that no hunk shows: the usual imports, and each hunk's heading."""
    suffix = splitext(path)[1]
    spans = [(h.new_start, h.new_lines) if new else (h.old_start, h.old_lines) for h in hunks]
    shown = [range(start - 1, start - 1 + count) for start, count in spans]
    if not lines or (suffix != ".py" and suffix not in _BRACED):
        return lines
    result = [*lines, ""]

    def write(index: int, code: str) -> bool:
        is_free = index >= 0 and not result[index] and not any(index in span for span in shown)
        if is_free:
            result[index] = code
        return is_free

    if not any(line.startswith("package ") for line in lines):
        write(0, _USUAL_IMPORTS.get(suffix, ""))
    for hunk, span in zip(hunks, shown, strict=True):
        code = lines[span.start : span.stop]
        heading = _heading(hunk, suffix)
        if heading and write(span.start - 1, heading):
            code = [heading, *code]
        if code and suffix in _BRACED:
            write(span.stop, _closers(code))
    return result if result[-1] else result[:-1]


def _heading(hunk: Hunk, suffix: str) -> str:
    """Git quotes the last line that is not indented, so a method's is its class's."""
    heading = hunk.header.partition(" @@")[2].strip()
    first = next((line.content for line in hunk.lines if line.content.strip()), "").expandtabs(4)
    if not first[:1].isspace() or not heading.endswith(":" if suffix == ".py" else "{"):
        return ""
    if not re.search(r"\bclass ", heading) or not first.startswith(" " * 5):
        return heading
    if suffix == ".py":
        return "def method(self):"
    return f"{heading} {'void ' * (suffix == '.java')}method() {{"


def _closers(lines: list[str]) -> str:
    waiting: list[str] = []
    for mark in "".join(_QUOTED.sub("", line) for line in lines):
        if mark in _CLOSERS:
            waiting.append(_CLOSERS[mark])
        elif waiting[-1:] == [mark]:
            waiting.pop()
    return "".join(reversed(waiting))
