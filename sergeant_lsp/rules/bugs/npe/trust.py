"""Code that uses a project function's result unchecked, again and again, knows something of it."""

import posixpath
import re

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.facts import remembered

MAX_NEIGHBOURS = 40
"""How many files of a folder are read for their habits."""
_FEW_USES = 3
_NEARBY = 160
_CHECK = rb"null|None|nil|undefined|if \(?!|not |\?"


@remembered(tuple[int, int])
def _uses_of_function(program: Program, path: str, name: str) -> tuple[int, int]:
    """How many calls have nothing like a check close behind them, and how many have."""
    data = program.files.unmasked(path) if program.ask(("version", path, "")) else b""
    calls = re.finditer(rb"%b\((?<!\w%b\()" % ((re.escape(name.encode()),) * 2), data)
    checks = [bool(re.search(_CHECK, data[it.end() : it.end() + _NEARBY])) for it in calls]
    return checks.count(False), checks.count(True)


def _is_habit(program: Program, paths: list[str], name: str) -> bool:
    counts = [_uses_of_function(program, path, name) for path in paths]
    return sum(it[0] for it in counts) > max(_FEW_USES, sum(it[1] for it in counts))


def file_trusts(program: Program, path: str, name: str) -> bool:
    return _is_habit(program, [path], name)


@remembered(bool)
def folder_trusts(program: Program, path: str, name: str) -> bool:
    """Whether the files beside this one do."""
    folder, sources = posixpath.dirname(path), program.named(f"*{language_name(path)}")
    beside = [it for it in sources if posixpath.dirname(it) == folder and not is_test(it)]
    return _is_habit(program, [it for it in beside if it != path][:MAX_NEIGHBOURS], name)
