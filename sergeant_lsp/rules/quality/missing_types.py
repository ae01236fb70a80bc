import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL, Unit
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.quality.code import first_line, title_of
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.words import vocabulary

_FEW = 5
_ANNOTATED = rb"def \w+\((?:[^()=:]*+(?:=[^(),]*+)?)*+(?::|\)\s*->)"
_GENERIC = vocabulary(
    "List Map Set Collection Iterable Iterator Optional ArrayList HashMap HashSet Queue Deque"
)


def _check(seen: Observed) -> Iterator[Hit]:
    program, path, function = seen.program, seen.path, seen.function
    is_typescript = path.endswith((".ts", ".tsx", ".mts", ".cts"))
    if seen.unit == TOP_LEVEL or not (is_typescript or seen.language in ("python", "java")):
        return
    # A name that is declared twice has overloads, and they have its types.
    if seen.language == "python" and ("#" in seen.unit or is_judged_whole(program, path, "")):
        return
    lacking = [f"`{it.name}`" for it in function.parameters if _is_untyped(seen, it)]
    if _has_no_result_type(seen):
        lacking.append("its result")
    found = program.function(path, seen.unit) if lacking else None
    if not found or not found[2] or (is_typescript and takes_a_type(program, path, seen.unit)):
        return
    kind = "type arguments" if seen.language == "java" else "type"
    message = f"{title_of(seen, function)} is public, and has no {kind} for {', '.join(lacking)}."
    span = first_line(seen.code, function.start, function.end)
    yield Hit(*span, f"{message} Declare what callers can rely on.", 90)


def _check_module(program: Program, path: str) -> Iterator[tuple[str, Hit]]:
    text, units = program.text(path), _untyped_module(program, path)
    if text and units and not _has_stub(program, path):
        message = (
            f"None of this module's {len(units)} public functions declares its types. Declare what"
            " callers can rely on."
        )
        start = text.data.find(b"def ", units[0].start)
        yield TOP_LEVEL, Hit(*first_line(text.data, start, units[0].end), message, 90)


def _untyped_module(program: Program, path: str) -> list[Unit]:
    """The public functions of a Python file that has many, and no annotation on any."""
    outline, text = program.outline(path), program.text(path)
    if not path.endswith(".py") or outline is None or text is None:
        return []
    units = [unit for unit in outline.module.units.values() if unit.public]
    return units if len(units) > _FEW and not re.search(_ANNOTATED, text.data) else []


def _has_stub(program: Program, path: str) -> bool:
    return bool(program.ask(("version", f"{path}i", "")))


@remembered(bool)
def is_judged_whole(program: Program, path: str, _: str) -> bool:
    return _has_stub(program, path) or bool(_untyped_module(program, path))


def _is_untyped(seen: Observed, parameter: ir.Parameter) -> bool:
    if seen.language == "java":
        return _is_raw(seen, parameter.type)
    is_inferred = seen.language == "javascript" and parameter.default is not None
    is_spread = seen.language == "python" and parameter.kind in ("rest", "keywords")
    is_annotated = seen.code[parameter.end :].lstrip(b"? ").startswith(b":")
    return parameter.type is None and not (is_inferred or is_spread or is_annotated)


def _has_no_result_type(seen: Observed) -> bool:
    function = seen.function
    if seen.language != "python":
        return seen.language == "java" and _is_raw(seen, function.returns)
    if function.returns is not None or function.name.startswith("__"):
        return False
    return function.is_generator or any(it.value for it in seen.tree.all(ir.Return))


def _is_raw(seen: Observed, declared: ir.Node | None) -> bool:
    if type(declared) is not ir.Name or declared.id not in _GENERIC:
        return False
    meaning = seen.program.names.binding(seen.path, declared.id)
    is_own = meaning and meaning.symbol
    return not is_own and seen.code[declared.end : declared.end + 1] != b"<"


@remembered(bool)
def takes_a_type(program: Program, path: str, name: str) -> bool:
    """Whether a TypeScript function gets its parameters' types from what it is given to."""
    text, outline = program.text(path), program.outline(path)
    if text is None or outline is None or name not in outline.module.units:
        return True
    unit = outline.module.units[name]
    lead = text.slice(text.line_start(text.line_of(unit.start)), unit.start)
    is_member = "." in name and unit.owner not in outline.classes
    return is_member or ":" in lead or "(" in lead


RULE = Rule(
    id="missing-types",
    officer="quality",
    severity="info",
    title="A public function does not declare its types",
    explanation="""\
Without types, a caller has to read the body to learn what to pass, and no checker can tell them
when they get it wrong.

The rule reports a public Python function with a parameter or a result that has no annotation, an
exported TypeScript function with a parameter that has neither a type nor a default, and a public
Java method that takes or returns a raw collection. It leaves alone `*args` and `**kwargs`, modules
with a stub file, and functions that take their types from what they are assigned to. A
Python file with more than five public functions and no annotations gets one finding for them all.

Declare the types.
""",
    example=Example(
        path="prices.py",
        bad="def total(prices):\n    return sum(prices)\n",
        good="def total(prices: list[float]) -> float:\n    return sum(prices)\n",
    ),
    check_unit=_check,
    check_file=_check_module,
)
