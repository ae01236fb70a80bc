"""What the rules of style ask of a unit's code, where the IR has smoothed the spelling away."""

import re

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.tree import Tree
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.blanking import without_prose

_BODIES: dict[type[ir.Node], tuple[str, ...]] = {
    ir.Function: ("body",), ir.If: ("then", "otherwise"), ir.Case: ("body",),
    ir.Loop: ("body", "otherwise"), ir.ForEach: ("body", "otherwise"), ir.Handler: ("body",),
    ir.Try: ("body", "otherwise", "final"), ir.With: ("body",),
}  # fmt: skip


def first_line(code: bytes, start: int, end: int) -> tuple[int, int]:
    """A long construct is marked on its first line alone."""
    line = re.compile(rb"[^\r\n]*").match(code, start, end)
    return start, start + len(line[0].rstrip()) if line else end


def lines_of_code(language: str, code: bytes) -> int:
    """Without blank lines, comments, docstrings, and lines that only close a bracket."""
    lines = without_prose(language, code).translate(None, b" \t)]};,").splitlines()
    return len(lines) - lines.count(b"")


def body_span(function: ir.Function) -> tuple[int, int]:
    starts = [node.start for node in function.body if node.start > function.start]
    return min(starts, default=function.end), function.end


def functions_in(seen: Observed) -> list[ir.Function]:
    """The unit itself and its closures. A file's top level is no function."""
    return seen.tree.all(ir.Function)[seen.unit == TOP_LEVEL :]


def title_of(seen: Observed, function: ir.Function) -> str:
    holder = seen.tree.parent(function)
    name = function.name or (last_name(holder.target) if type(holder) is ir.Assign else "")
    return f"`{name}`" if name and not name.startswith("<") else "This function"


def bodies_in(tree: Tree) -> list[ir.Body]:
    kinds = _BODIES.items()
    return [getattr(it, name) for kind, names in kinds for it in tree.all(kind) for name in names]


def unit_at(outline: Outline, offset: int) -> tuple[str, int]:
    """The unit that holds an offset of the file, and where it starts."""
    holders = (it for it in outline.module.units.values() if it.start <= offset < it.end)
    return next(((unit.name, unit.start) for unit in holders), (TOP_LEVEL, 0))
