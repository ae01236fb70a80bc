"""The code around a finding, by which it is known again after a move."""

from functools import lru_cache

from msgspec.structs import astuple

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.findings import Finding, Location
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.shapes import Shape, shape_of

_BODIES = ("body", "then", "otherwise", "final")


def finding_shape(program: Program, finding: Finding) -> Shape | None:
    """Its statement, with the literals on the way to it. None where there is no syntax."""
    function, statement = _code_at(program, finding)
    if function is None:
        return None
    steps = (_code_at(program, step)[1] for step in finding.trace)
    literals = {node.value for step in steps for node in walk(step) if type(node) is ir.Const}
    return *shape_of(statement or function.body), frozenset(literals)


def statement_shape(program: Program, place: Location) -> Shape:
    """Empty for a place in no statement, such as a parameter."""
    return shape_of(_code_at(program, place)[1])


def closure_around(program: Program, place: Location) -> int | None:
    """Where the innermost function that holds a place starts, which tells callbacks apart."""
    function, offset = _unit_at(program, place)
    closures = (node for node in walk(function) if type(node) is ir.Function)
    return max((it.start for it in closures if it.start <= offset < it.end), default=None)


def call_position(program: Program, finding: Finding) -> tuple[str, int, int] | None:
    """What is called here, which of its function's calls of that name this is, and of how many."""
    outline, text = program.outline(finding.path), program.text(finding.path)
    found = program.function(finding.path, finding.scope)
    if outline is None or text is None or found is None:
        return None
    unit = outline.module.units.get(finding.scope)
    end = text.span(finding)[1] - (unit.start if unit else 0)
    calls = [node for node in walk(found[0]) if type(node) is ir.Call]
    call = next((node for node in calls if node.end == end), None)
    namesakes = [node.end for node in calls if last_name(node) == last_name(call)]
    return (last_name(call), namesakes.index(end), len(namesakes)) if call else None


def _code_at(program: Program, place: Location) -> tuple[ir.Function | None, ir.Node | None]:
    """The unit and the innermost statement that a place begins in."""
    function, offset = _unit_at(program, place)
    return function, _innermost(function, offset) if function else None


def _unit_at(program: Program, place: Location) -> tuple[ir.Function | None, int]:
    """With the place's offset in it."""
    outline, text = program.outline(place.path), program.text(place.path)
    if outline is None or text is None:
        return None, 0
    offset = text.offset(place.line, place.column)
    units = outline.module.units.values()
    unit = next((unit for unit in units if unit.start <= offset < unit.end), None)
    found = program.function(place.path, unit.name if unit else TOP_LEVEL)
    return found[0] if found else None, offset - (unit.start if unit else 0)


def _innermost(function: ir.Function, offset: int) -> ir.Node | None:
    holders = (it for it in _statements(_Same(function)) if it.start <= offset < it.end)
    return min(holders, key=lambda statement: statement.end - statement.start, default=None)


class _Same:
    """Holds a function as a key, by its identity."""

    def __init__(self, function: ir.Function) -> None:
        self.function = function

    def __hash__(self) -> int:
        return id(self.function)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.function is self.function


@lru_cache(maxsize=2)
def _statements(unit: _Same) -> list[ir.Node]:
    return [
        statement
        for node in walk(unit.function)
        for name, body in zip(node.__struct_fields__, astuple(node), strict=True)
        if name in _BODIES and isinstance(body, list | tuple)
        for statement in body
    ]
