from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.quality.code import first_line, title_of
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.words import vocabulary

_GENERIC = vocabulary(
    "List Map Set Collection Iterable Iterator Optional ArrayList HashMap HashSet Queue Deque"
)


def _check(seen: Observed) -> Iterator[Hit]:
    function = seen.function
    is_typescript = seen.path.endswith((".ts", ".tsx", ".mts", ".cts"))
    if seen.unit == TOP_LEVEL or not (is_typescript or seen.language in ("python", "java")):
        return
    lacking = [f"`{it.name}`" for it in function.parameters if _is_untyped(seen, it)]
    if _has_no_result_type(seen):
        lacking.append("its result")
    found = seen.program.function(seen.path, seen.unit) if lacking else None
    if not found or not found[2] or is_typed_elsewhere(seen.program, seen.path, seen.unit):
        return
    kind = "type arguments" if seen.language == "java" else "type"
    message = f"{title_of(seen, function)} is public, and has no {kind} for {', '.join(lacking)}."
    span = first_line(seen.code, function.start, function.end)
    yield Hit(*span, f"{message} Declare what callers can rely on.", 90)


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
def is_typed_elsewhere(program: Program, path: str, name: str) -> bool:
    """By a stub file, by overloads, or by the type of what the function is assigned to."""
    text, outline = program.text(path), program.outline(path)
    if text is None or outline is None or program.ask(("version", f"{path}i", "")):
        return True
    unit = outline.module.units[name]
    if path.endswith((".py", ".java")):
        return b"@overload" in text.data and "#" in name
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
with a stub file, and functions that take their types from what they are assigned to.

Declare the types.
""",
    example=Example(
        path="prices.py",
        bad="def total(prices):\n    return sum(prices)\n",
        good="def total(prices: list[float]) -> float:\n    return sum(prices)\n",
    ),
    check_unit=_check,
)
