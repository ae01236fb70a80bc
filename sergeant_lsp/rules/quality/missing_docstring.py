import re
from collections.abc import Iterator

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.paths import is_product
from sergeant_lsp.ir.module import Unit
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.quality.code import body_span, first_line, lines_of_code, unit_at
from sergeant_lsp.rules.rule import Example, Hit, Rule

_DOCSTRING = rb""":(?:\s++|#[^\n]*+)*+[rRuU]?["']"""
_OPENS_WITH_ONE = rb"""(?:[^:()\[\]]|\((?:[^()]|\([^()]*\))*+\)|\[[^\]]*\])*+""" + _DOCSTRING
_NEEDS_NONE = ("__", "<", "constructor", "main")


def _check(program: Program, path: str) -> Iterator[tuple[str, Hit]]:
    language, text, outline = language_name(path), program.text(path), program.outline(path)
    if language is None or text is None or outline is None or not is_product(path):
        return
    source, limit = text.parsable(), program.files.settings_of(path).limits.undocumented_lines
    for unit in outline.module.units.values():
        name = unit.name.rpartition(".")[2]
        is_long = source.count(b"\n", unit.start, unit.end) >= limit
        if not unit.public or not is_long or name.startswith(_NEEDS_NONE) or "#" in name:
            continue
        # An unexported type's methods, and an object's, mostly fill in some interface.
        owner = unit.name.rpartition(".")[0]
        if owner[:1].islower() and language in ("go", "javascript"):
            continue
        if not _is_documented(language, source, unit.start, unit.end) and (
            span := _header(program, path, source[unit.start : unit.end], unit, limit)
        ):
            yield unit.name, Hit(*span, _message(name), 85)
    for name, made in outline.classes.items() if language in ("python", "java") else ():
        methods = [it for it in outline.module.units.values() if it.owner == name and it.public]
        is_plain = "." not in name and (language == "java" or not made.bases)
        if (
            is_plain
            and len(methods) > 1
            and not _is_documented(language, source, made.start, made.end)
        ):
            at = source.find(f" {name}".encode(), made.start) + 1
            yield unit_at(outline, at)[0], Hit(at, at + len(name.encode()), _message(name), 85)


def _message(name: str) -> str:
    return f"`{name}` is public and undocumented. Say in a sentence what it is for."


def _is_documented(language: str, source: bytes, start: int, end: int) -> bool:
    if language == "python":
        header = re.compile(rb"(?:def|class) ").search(source, start, end)
        return not header or bool(re.compile(_OPENS_WITH_ONE).match(source, header.end(), end))
    line_start = source.rfind(b"\n", 0, start) + 1
    above = [line.strip() for line in source[max(start - 400, 0) : line_start].splitlines()]
    # Decorators, and a first name that it is assigned to, may stand in between.
    above = [line for line in above if not line.startswith(b"@") and not line.endswith(b"=")]
    is_after_a_block = b"".join(above).endswith(b"*/") or b"*/" in source[line_start:start]
    return is_after_a_block or bool(above and above[-1].startswith(b"//"))


def _header(
    program: Program, path: str, code: bytes, unit: Unit, limit: int
) -> tuple[int, int] | None:
    """None for a function that is short, or that its base class describes."""
    found = program.function(path, unit.name)
    if found is None:
        return None
    function, language = found[0], language_name(path) or ""
    marks = {last_name(mark).lower() for mark in function.decorators}
    if function.kind in ("getter", "setter") or marks & {"override", "overload"}:
        return None
    if lines_of_code(language, code[slice(*body_span(function))]) <= limit:
        return None
    bases = program.names.bases(Symbol("class", path, unit.owner)) if unit.owner else ()
    if language != "java" and any(not it.symbol for it in bases):
        return None
    if program.names.inherited(bases, function.name, path):
        return None
    # A Java method's span begins with its annotations.
    named = code.find(f" {function.name}(".encode()) if language == "java" else -1
    start = code.rfind(b"\n", 0, named) + 1 if named >= 0 else function.start
    return first_line(code, len(code) - len(code[start:].lstrip()), function.end)


RULE = Rule(
    id="missing-docstring",
    officer="quality",
    severity="info",
    title="Something public is undocumented",
    explanation="""\
Callers in other files see only a name and its parameters, which do not say what it promises or when
it fails.

The rule reports a public function with no docstring or comment above it, if it has more lines of
code than `limits.undocumented-lines`, which is 2. It reports a Python or Java class with several
public methods too. Constructors, properties and methods that may override another are left alone.

Say in a sentence what it is for.
""",
    example=Example(
        path="orders.py",
        bad="def close(order):\n    order.charge()\n    order.ship()\n    order.save()\n",
        good='def close(order):\n    """Charges for an order, and ships it."""\n'
        "    order.charge()\n    order.ship()\n    order.save()\n",
    ),
    check_file=_check,
)
