"""Docstrings, JSDoc and Javadoc that describe a parameter which the function does not have."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL, Unit
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.words import vocabulary

Described = tuple[Unit, int, bytes]
"""A function, and the offset and name of a parameter that its comment describes."""

_SEEDS = (b":param ", b"Args:", b"Arguments:", b"Parameters")
_SECTION = rb"(?m)^([ \t]*)(?:(?:Args|Arguments|Parameters):|(Parameters\s+-{3,}))[ \t]*\r?\n"
_TAG = (
    rb"@param\s+(?:\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}\s*)?"
    rb"(?!The )\[?([A-Za-z_$][\w$]*)(?![\w$.\[\x80-\xff])"
)
_OF_SOMETHING_ELSE = rb"@(?:callback|typedef|event|name|overload|func|method|type\b|abstract)"
_KEEP_THE_SIGNATURE = vocabulary("staticmethod classmethod abstractmethod override cache lru_cache")


def unknown_parameters(program: Program, path: str) -> Iterator[tuple[str, Hit]]:
    language, text = language_name(path), program.text(path)
    seeds = _SEEDS if language == "python" else (b"@param",)
    if text is None or language == "go" or not any(seed in text.data for seed in seeds):
        return
    outline, source = program.outline(path), text.parsable()
    units = sorted(outline.module.units.values(), key=lambda it: it.start) if outline else []
    described = _in_docstrings if language == "python" else _in_comments
    for unit, start, name in described(source, units):
        # Most are there, which shows without lowering the function.
        header = re.sub(rb'(?s)(?:"""|\'\'\'|\)\s*(?:\{|=>)).*', b"", source[unit.start : unit.end])
        if unit.broken or name in re.findall(rb"[\w$]+", header.partition(b"(")[2]):
            continue
        found, code = program.function(path, unit.name), source[unit.start : unit.end]
        if found and _lacks(found[0], name.decode(), language == "python", code):
            message = (
                f"This describes a parameter `{name.decode()}`, which `{found[0].name}` does not"
                " have. Update the comment."
            )
            yield TOP_LEVEL, Hit(start, start + len(name), message, 90, "low", identity=unit.name)


def _lacks(function: ir.Function, name: str, is_python: bool, code: bytes) -> bool:
    if is_python and not _KEEP_THE_SIGNATURE.issuperset(map(last_name, function.decorators)):
        return False
    if name == function.receiver or (not is_python and re.search(rb"\barguments\b", code)):
        return False
    return all(
        it.name.partition("#")[0] != name
        and it.kind not in ("rest", "keywords")
        and it.name.replace("$", "").partition("#")[0].isidentifier()
        for it in function.parameters
    )


def _in_docstrings(source: bytes, units: list[Unit]) -> Iterator[Described]:
    starts = [unit.start for unit in units]
    places = (found.start() for found in re.finditer(b"|".join(_SEEDS), source))
    for index in sorted({bisect_right(starts, place) - 1 for place in places} - {-1}):
        unit = units[index]
        opening = re.compile(rb'(?s):[ \t]*(?:#[^\n]*)?\s*[rRu]?("""|\'\'\')(.*?)\1')
        found = opening.search(source, unit.start, unit.end)
        # One further in belongs to a function inside this one.
        if found and len(re.findall(rb"\b(?:def|class) ", source[unit.start : found.start()])) == 1:
            yield from ((unit, found.start(2) + at, name) for at, name in _named_in(found[2]))


def _named_in(docstring: bytes) -> Iterator[tuple[int, bytes]]:
    for found in re.finditer(rb"(?m)^[ \t]*:param (?:[^:\n]* )?(\w+):", docstring):
        yield found.start(1), found[1]
    for section in re.finditer(_SECTION, docstring):
        at, depth = section.end(), None
        for line in docstring[at:].splitlines(keepends=True):
            indent = len(line) - len(line.lstrip())
            depth = depth if depth is not None or not line.strip() else indent
            is_outside = indent < len(section[1]) + (not section[2]) or line.strip()[:3] == b"---"
            if line.strip() and is_outside:
                break
            entry = re.match(rb"\s*([a-z_]\w*) ?(?:\([^\n]*\))?:\s", line)
            if entry and indent == depth:
                yield at + entry.start(1), entry[1]
            at += len(line)


def _in_comments(source: bytes, units: list[Unit]) -> Iterator[Described]:
    starts = [unit.start for unit in units]
    for comment in re.finditer(rb"(?s)/\*\*.*?(?:\*/|\Z)", source):
        index = bisect_left(starts, comment.end())
        if b"@param" not in comment[0] or index == len(units):
            continue
        between = source[comment.end() : starts[index]].strip()
        is_adjacent = len(between) < 200 and not re.search(rb"[;{}()/\n]|\bclass\b", between)
        if is_adjacent and not re.search(_OF_SOMETHING_ELSE, comment[0]):
            for tag in re.finditer(_TAG, comment[0]):
                yield units[index], comment.start() + tag.start(1), tag[1]
