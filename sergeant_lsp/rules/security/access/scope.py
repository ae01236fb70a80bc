"""What the names in one unit stand for, found without running it."""

from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import units
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import UNKNOWN, Symbol, Value
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import EXPORT, TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name
from sergeant_lsp.rules.facts import remembered


class Scope:
    def __init__(self, program: Program, path: str, unit: str = TOP_LEVEL) -> None:
        self.program, self.path, self.unit = program, path, unit
        self.variables: dict[str, ir.Node] = {}
        """The last value of each local variable."""
        self.function, self.owner = ir.Function(0, 0, unit, (), ()), None
        if found := program.function(path, unit):
            self.function, self.owner, _ = found
        if self.function.receiver and self.owner:
            self._declare(self.function.receiver, ir.Name(0, 0, self.owner))
        self.enter(self.function)

    def enter(self, function: ir.Function) -> None:
        for parameter in function.parameters:
            self._declare(parameter.name, parameter.type)

    def _declare(self, name: str, declared: ir.Node | None) -> None:
        unknown = ir.Unknown(0, 0)
        self.variables[name] = ir.Cast(0, 0, unknown, declared) if declared else unknown

    def assign(self, node: ir.Assign) -> None:
        target = node.target
        target = target.items[0] if type(target) is ir.Items and target.items else target
        if type(target) is ir.Name and node.value is not None:
            self.variables[target.id] = self.spelled_out(node.value)

    def spelled_out(self, node: ir.Node) -> ir.Node:
        """With the local variable that it starts from replaced by that variable's value."""
        if type(node) is ir.Name:
            return self.variables.get(node.id, node)
        if type(node) is ir.Attribute:
            return replace(node, target=self.spelled_out(node.target))
        if type(node) is ir.Call:
            return replace(node, callee=self.spelled_out(node.callee))
        return node

    @cached_property
    def code(self) -> bytes:
        """The unit's text. Asking the files adds no dependency, and this is one already."""
        outline, text = self.program.files.outline(self.path), self.program.files.text(self.path)
        unit = outline.module.units.get(self.unit) if outline else None
        data = text.data if text else b""
        return data[unit.start : unit.end] if unit else data

    @cached_property
    def _resolve(self) -> Callable[[ir.Node], Value]:
        return units.resolver(self.program, self.path)

    def value(self, node: ir.Node) -> Value:
        if not isinstance(node, ir.Name | ir.Attribute | ir.Import | ir.UnitRef):
            return UNKNOWN
        if type(node) is ir.Name and self.owner and node.id not in self.variables:
            owner = Symbol("class", self.path, self.owner)
            if self.path.endswith(".java") and (found := self.program.names.member(owner, node.id)):
                return found
        value = self._resolve(self.spelled_out(node))
        return value.options[0] if value.options else value

    def home(self, node: ir.Node) -> tuple[str, str] | None:
        """The file and the name under which a top-level variable is declared."""
        node = self.spelled_out(node)
        if type(node) is ir.Name:
            return declaration(self.program, self.path, node.id)
        if type(node) is ir.Import:
            return _followed(self.program, self.path, node)
        if type(node) is ir.Attribute and (dotted_name(node) or type(node.target) is ir.Import):
            module = self.value(node.target).symbol
            if module is not None and module.kind == "module":
                return _in_module(self.program, module.path, node.name)
            holder = self.home(node.target)
            if holder is not None and holder[1] == EXPORT:
                return _in_module(self.program, holder[0], node.name)
        return None


@remembered(tuple[str, str])
def declaration(program: Program, path: str, name: str) -> tuple[str, str]:
    return _followed(program, path, ir.Name(0, 0, name)) or (path, name)


def _in_module(program: Program, path: str, name: str) -> tuple[str, str]:
    if path.endswith("/"):
        return path, name
    is_explicit = not path.endswith(".py")
    return declaration(program, path, f"{EXPORT}.{name}" if is_explicit else name)


def _followed(program: Program, path: str, node: ir.Node | None) -> tuple[str, str] | None:
    """Through imports, exports and aliases."""
    found = None
    for _ in range(limits.MAX_ALIAS_STEPS):
        if type(node) is ir.Import:
            target: str | None = program.ask(("resolve", path, node.module))
            if target is None or target.endswith("/"):
                break
            name = node.name or "default"
            if not target.endswith(".py"):
                name = EXPORT if name == "default" else f"{EXPORT}.{name}"
            path = target
        elif type(node) is ir.Name:
            name = node.id
        else:
            break
        found, node = (path, name), declared_value(program, path, name)
    return found


def declared_value(program: Program, path: str, name: str) -> ir.Node | None:
    outline = program.outline(path)
    if outline is None:
        return None
    values = [a.value for a in outline.assignments.get(name, ()) if type(a.target) is ir.Name]
    if not values and name.startswith(f"{EXPORT}."):
        match declared_value(program, path, EXPORT):
            case ir.Entries(entries=entries):
                wanted = name.partition(".")[2]
                values = [v for k, v in entries if type(k) is ir.Const and k.value == wanted]
    return values[-1] if values else None


def text_in(node: ir.Node | None) -> str | None:
    """A string, with `{}` for any part of it that is not known."""
    match node:
        case ir.Const(value=str(text)):
            return text
        case ir.Concat(parts=parts):
            return "".join("{}" if (t := text_in(part)) is None else t for part in parts)
        case ir.Binary(operator="+") if text_in(node.left) or text_in(node.right):
            return text_in(ir.Concat(0, 0, [node.left, node.right]))
        case ir.Items(items=[first, *_]):
            return text_in(first)
    return None


def options_of(call: ir.Node) -> dict[str, ir.Node]:
    """A call's keywords, and the entries of any object of options among its arguments."""
    if type(call) is not ir.Call:
        return {}
    objects = [given for given in call.arguments if type(given) is ir.Entries]
    pairs = [pair for given in objects for pair in given.entries]
    named = {str(key.value): value for key, value in pairs if type(key) is ir.Const}
    return named | {key: value for key, value in call.keywords if key}
