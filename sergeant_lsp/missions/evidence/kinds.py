"""Which weakness another tool's result is about, so that it can join a rule's finding of it."""

import re

from sergeant_lsp.workspace.results.shapes import ToolResult

_TAG = re.compile(r"(?i)\bcwe[-_/ :]*0*(\d{1,4})\b")
# For tools that tag nothing: what their messages call each weakness.
_NAMES = {
    89: r"sql.injection",
    78: r"(?:command|shell).injection|shell=True|process with a shell",
    94: r"code.injection|\b(?:eval|exec)\b",
    79: r"\bxss\b|cross.site.scripting",
    22: r"(?:path|directory).traversal",
    918: r"\bssrf\b|server.side.request.forgery",
    502: r"deseriali[sz]|\bpickle\b",
    611: r"\bxxe\b|external.entit",
    601: r"open.redirect",
    798: r"hard.?coded.(?:password|secret|credential|token|key)",
    295: r"verify=False|certificate.(?:check|validation|verification)",
}


def weaknesses(result: ToolResult) -> tuple[int, ...]:
    tagged = [int(number) for tag in result.tags for number in _TAG.findall(tag)]
    words = f"{result.rule} {result.message}"
    named = (cwe for cwe, name in _NAMES.items() if re.search(name, words, re.IGNORECASE))
    return tuple(dict.fromkeys(tagged or named))
