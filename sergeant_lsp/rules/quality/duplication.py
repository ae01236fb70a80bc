import re
from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate, compress, count
from operator import add
from typing import NamedTuple

from msgspec import json

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.taints import Hop, Site
from sergeant_lsp.core.paths import is_product
from sergeant_lsp.core.text import Text
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.languages.blanking import without_prose
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.quality.code import unit_at
from sergeant_lsp.rules.rule import Example, Hit, Rule

MAX_COMPARED_FILES = 3000
"""In a language that has more, each file is compared only with itself."""

_KEYWORDS = rb"""if|elif|else|for|while|in|not|and|or|is|return|raise|throw|try|except|catch|new
  |await|yield|break|continue|case|range|defer|true|false|null|nil"""
# Literals, members, constants, types and what is called stay, so only variables may differ.
_VARIABLE = rb"""(?x)((?: [^\w"'.]++ | \.\w*+ | \w++\( | [A-Z\d]\w*+ | "[^"\n]*+"? | '[^'\n]*+'?
  | (?:%b)\b )*+)\w*+""" % _KEYWORDS  # fmt: skip
_DECLARES = (
    b"import ", b"from ", b"package ", b"@", b"def ", b"async def ", b"class ", b"func ",
    b"function ", b"async function ", b"export ", b"public ", b"private ", b"protected ",
)  # fmt: skip
_ACTS = re.compile(rb"(?:if|for|while|return|elif|try|with|switch|[^(]*+\().*+(?<!,)")
_LEAST_LINE_LENGTH = 9


class _Run(NamedTuple):
    """One line more than the limit, in a row."""

    digest: str
    start: int
    end: int


@lru_cache(maxsize=16)
def _runs(language: str, source: bytes, size: int) -> list[_Run]:
    code = without_prose(language, source)
    kept = b"".join(re.findall(_VARIABLE, code)).translate(None, b" \t\r;")
    lines, shapes = code.split(b"\n"), kept.split(b"\n")
    said = code.translate(None, b" \t\r)]};,({").split(b"\n")
    ends = [*compress(map(add, accumulate(map(len, lines)), count()), said)]
    lines, shapes = [*compress(lines, said)], [*compress(shapes, said)]
    # Tables and lists of parameters are repetitive by nature, so half of the lines must act.
    acting = [0, *accumulate(map(bool, map(_ACTS.match, shapes)))]
    runs, opening = [], 0
    for last, line in enumerate(lines):
        first = last + 1 - size
        if line.lstrip().startswith(_DECLARES) or b"require(" in line:
            opening = last + 1
        elif first >= opening and (acting[last + 1] - acting[first]) * 2 >= size:
            parts = shapes[first : last + 1]
            whole = b"\n".join(parts)
            if len(whole) >= _LEAST_LINE_LENGTH * size and len(set(parts)) >= size - 1:
                start = ends[first] - len(lines[first].lstrip())
                end = ends[last] - len(line) + len(line.rstrip())
                runs.append(_Run(blake2b(whole, digest_size=6).hexdigest(), start, end))
    return runs


def _runs_in(program: Program, path: str) -> list[_Run]:
    text: Text | None = program.text(path)
    size = program.files.settings_of(path).limits.duplicate_lines + 1
    return _runs(language_name(path) or "", text.parsable(), size) if text else []


@remembered(str)
def run_digests(program: Program, path: str, _: str) -> str:
    return " ".join(run.digest for run in _runs_in(program, path))


@remembered(str)
def repeated_runs(program: Program, _: str, language: str) -> str:
    """For each run that several files have, the first of them. As JSON, to be decoded once."""
    paths = [it for it in program.named(f"*{language}") if _is_compared(it)]
    first: dict[str, str] = {}
    repeated = {}
    for path in paths if len(paths) <= MAX_COMPARED_FILES else ():
        for digest in run_digests(program, path, "").split():
            if first.setdefault(digest, path) != path:
                repeated[digest] = first[digest]
    return json.encode(repeated).decode()


@lru_cache(maxsize=4)
def _decoded(repeated: str) -> dict[str, str]:
    return json.decode(repeated, type=dict[str, str])


@remembered(dict[str, str])
def copied_runs(program: Program, path: str, language: str) -> dict[str, str]:
    """A file's runs that it repeats, or that an earlier file has, each with the first's file."""
    repeated, found, met = _decoded(repeated_runs(program, "/", language)), {}, set()
    for digest in run_digests(program, path, "").split():
        if digest in met or repeated.get(digest, path) != path:
            found[digest] = repeated.get(digest, path)
        met.add(digest)
    return found


def _is_compared(path: str) -> bool:
    """Samples stand alone, and migrations are never edited."""
    return is_product(path) and "/migrations/" not in f"/{path}"


def _survey(program: Program, path: str) -> None:
    if language_name(path) and _is_compared(path):
        run_digests(program, path, "")


def _check(program: Program, path: str) -> Iterator[tuple[str, Hit]]:
    language = language_name(path)
    copied = copied_runs(program, path, language) if language and _is_compared(path) else {}
    text, outline = program.text(path), program.outline(path)
    if not copied or text is None or outline is None:
        return
    for copy, original in _copies(program, path, copied):
        unit, base = unit_at(outline, copy.start)
        # Outside functions there are mostly declarations, but for JavaScript's callbacks.
        if unit == TOP_LEVEL and language != "javascript":
            continue
        other = program.text(original.path)
        assert other is not None
        where = "" if original.path == path else f" of {original.path}"
        message = (
            f"These {text.line_of(copy.end) - text.line_of(copy.start) + 1} lines repeat those at"
            f" line {other.line_of(original.start)}{where}. Make them one function."
        )
        trace = (Hop(original, "the same code is here"),)
        yield unit, Hit(copy.start - base, copy.end - base, message, 90, trace=trace)


def _copies(program: Program, path: str, copied: dict[str, str]) -> list[tuple[Site, Site]]:
    """Runs that overlap are one copy."""
    firsts = {
        other: {run.digest: run for run in reversed(_runs_in(program, other))}
        for other in sorted({*copied.values()})
    }
    found: list[tuple[Site, Site]] = []
    for run in _runs_in(program, path):
        other = copied.get(run.digest)
        first = firsts[other][run.digest] if other else None
        if other is None or first is None or (other == path and first.end >= run.start):
            continue
        copy = Site(path, TOP_LEVEL, run.start, run.end)
        original = Site(other, TOP_LEVEL, first.start, first.end)
        if found and run.start < found[-1][0].end:
            earlier, source = found.pop()
            follows = source.path == other and source.start < first.start < source.end
            copy = Site(path, TOP_LEVEL, earlier.start, run.end)
            original = Site(other, TOP_LEVEL, source.start, first.end) if follows else source
        found.append((copy, original))
    return found


_STEPS = """\
    rows = []
    for {0} in {0}s:
        if {0}.is_cancelled():
            continue
        total = round({0}.net + tax_on({0}.net), 2)
        rows.append(format_row({0}.number, total))
    return join_lines(rows)
"""
_ORDERS = "def list_orders(orders):\n" + _STEPS.format("order")

RULE = Rule(
    id="duplication",
    officer="quality",
    severity="low",
    title="The same code is written twice",
    explanation="""\
A fix that is made in one copy is missed in the other.

The rule reports more than `limits.duplicate-lines` lines of code in a row, which is 5, that repeat
earlier ones in the same file or in another. Variables, comments and spacing may differ; literals,
members and what is called may not. Imports, tables of data, tests, samples and migrations are left
alone.

Move the code into one function, and call it from both places.
""",
    example=Example(
        path="lists.py",
        bad=f"{_ORDERS}\n\ndef list_refunds(refunds):\n{_STEPS.format('refund')}",
        good=f"{_ORDERS}\n\ndef list_refunds(refunds):\n    return list_orders(refunds)\n",
    ),
    check_file=_check,
    survey=_survey,
)
