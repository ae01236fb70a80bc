"""Finding a fix's place in the syntax tree, and the variables around it."""

from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit
from sergeant_lsp.languages.fix_syntax import ancestors, code, descendants
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.java.language import LANGUAGE
from sergeant_lsp.languages.lowering import parts

_FUNCTIONS = ("method_declaration", "constructor_declaration", "lambda_expression", "program")
_DECLARATIONS = ("variable_declarator", "formal_parameter", "resource", "enhanced_for_statement")


def bare(node: Syntax) -> Syntax:
    return bare(parts(node)[0]) if node.type == "parenthesized_expression" else node


def child(node: Syntax | None, field: str) -> Syntax | None:
    return node.child_by_field_name(field) if node else None


def arguments(call: Syntax | None) -> list[Syntax]:
    return parts(child(call, "arguments"))


def method(call: Syntax | None) -> str:
    return code(child(call, "name")) if call and call.type == "method_invocation" else ""


def call_on(receiver: Syntax) -> Syntax | None:
    """The call that has this receiver."""
    call = receiver.parent
    return call if method(call) and child(call, "object") == receiver else None


def function_of(node: Syntax) -> Syntax:
    return next(outer for outer in ancestors(node) if outer.type in _FUNCTIONS)


def statement_of(node: Syntax) -> Syntax:
    return next(n for n in ancestors(node) if not n.parent or n.parent.type in LANGUAGE.blocks)


def variables(within: Syntax, name: str | None = None) -> list[Syntax]:
    """Each place where a variable, or the one of this name, is declared, assigned or read."""
    return [
        node
        for node in descendants(within)
        if node.type == "identifier"
        and name in (None, code(node))
        and node != child(node.parent, "name" if method(node.parent) else "field")
    ]


def assigned_value(name: Syntax) -> Syntax | None:
    """What a declaration or an assignment that starts with this name gives it."""
    parent = name.parent
    if parent is not None and parent.type == "assignment_expression":
        return child(parent, "right") if child(parent, "left") == name else None
    return child(parent, "value") if is_declared(name) else None


def is_declared(name: Syntax) -> bool:
    parent = name.parent
    return parent is not None and parent.type in _DECLARATIONS and child(parent, "name") == name


def declaration_of(name: str, near: Syntax) -> Syntax | None:
    """The place where the nearest variable of this name is declared."""
    for scope in ancestors(near):
        if scope.type in _FUNCTIONS and (found := [*filter(is_declared, variables(scope, name))]):
            earlier = [place for place in found if place.start_byte < near.start_byte]
            return (earlier or found)[-1]
    return None


def type_node(name: Syntax | None) -> Syntax | None:
    """The type of a name that is being declared."""
    parent = name.parent if name else None
    return child(parent.parent if parent and parent.type == _DECLARATIONS[0] else parent, "type")


def added_lines(lines: list[str], statement: Syntax, offset: int, site: FixSite) -> Edit:
    """Statements at the start or the end of another, indented as that is."""
    line = site.text.line(site.text.line_of(statement.start_byte))
    gap = site.text.newline + line[: len(line) - len(line.lstrip())]
    is_before = offset == statement.start_byte
    return Edit(offset, offset, "".join(x + gap if is_before else gap + x for x in lines))


def importing(qualified: str, near: Syntax, site: FixSite) -> tuple[str, list[Edit]]:
    """What to call a class, and the import that it needs."""
    package, _, name = qualified.rpartition(".")
    root = [*ancestors(near)][-1]
    imports = [node for node in parts(root) if node.type == "import_declaration"]
    names = ["".join(code(node).split()[1:]).rstrip(";") for node in imports]
    if qualified in names:
        return name, []
    if any(other.endswith(f".{name}") for other in names) or not imports:
        return qualified, []
    if f"{package}.*" in names:
        return name, []
    siblings = [(n, i) for n, i in zip(names, imports, strict=True) if n.startswith(f"{package}.")]
    following = next((node for other, node in siblings if other > qualified), None)
    beside = following or (siblings[-1][1] if siblings else imports[-1])
    offset = beside.start_byte if following else beside.end_byte
    return name, [added_lines([f"import {qualified};"], beside, offset, site)]
