"""Python's calls, variables and imports, as a fix finds them in the syntax tree."""

import sys
from itertools import takewhile

from msgspec import Struct
from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit
from sergeant_lsp.languages.fix_syntax import ancestors, code, descendants
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.python.language import LANGUAGE

_IMPORTS = ("import_statement", "import_from_statement")
_BINDING_FIELDS = ("left", "name", "alias")
_BINDERS = frozenset({
    "assignment", "augmented_assignment", "for_statement", "for_in_clause", "named_expression",
    "function_definition", "class_definition", "default_parameter", "typed_default_parameter",
})  # fmt: skip
_BINDS_ALL = frozenset({
    "parameters", "lambda_parameters", "typed_parameter", "as_pattern_target", "pattern_list",
    "tuple_pattern", "list_pattern", "list_splat_pattern", "dictionary_splat_pattern",
    "delete_statement", "global_statement", "nonlocal_statement",
})  # fmt: skip


class Call(Struct):
    node: Syntax
    callee: Syntax
    arguments: list[Syntax]
    keywords: dict[str, Syntax]

    def operand(self, position: int, *names: str) -> Syntax | None:
        if position < len(self.arguments):
            return self.arguments[position]
        return next((self.keywords[name] for name in names if name in self.keywords), None)


def bare(node: Syntax) -> Syntax:
    while node.type == "parenthesized_expression" and len(parts(node)) == 1:
        node = parts(node)[0]
    return node


def call_of(node: Syntax | None) -> Call | None:
    """None for anything but a call whose arguments are all spelled out."""
    if node is None or node.type != "call" or parts(node)[-1].type != "argument_list":
        return None
    call = Call(node, parts(node)[0], [], {})
    for given in parts(parts(node)[-1]):
        if given.type.endswith("_splat"):
            return None
        if given.type == "keyword_argument":
            call.keywords[code(parts(given)[0])] = parts(given)[-1]
        else:
            call.arguments.append(given)
    return call


def without_argument(value: Syntax) -> Edit | None:
    """Removes an argument that is not the first, unless a comment would go with it."""
    parent = value.parent
    argument = parent if parent and parent.type == "keyword_argument" else value
    before = argument.prev_named_sibling
    if before is None or before.is_extra:
        return None
    return Edit(before.end_byte, argument.end_byte, "")


def module_of(node: Syntax) -> Syntax:
    return [*ancestors(node)][-1]


def scope_of(node: Syntax) -> Syntax:
    return next((n for n in ancestors(node) if n.type == "function_definition"), module_of(node))


def variables(within: Syntax, name: str | None = None) -> list[Syntax]:
    """Each place where a variable, or the one of this name, is read or bound."""
    return [
        node
        for node in descendants(within)
        if node.type == "identifier" and name in (None, code(node)) and not _is_label(node)
    ]


def _is_label(name: Syntax) -> bool:
    parent = name.parent
    field = {"attribute": "attribute", "keyword_argument": "name"}.get(
        parent.type if parent else ""
    )
    return bool(parent and field and parent.child_by_field_name(field) == name)


def is_bound(variable: Syntax) -> bool:
    parent = variable.parent
    if parent is not None and parent.type in _BINDERS:
        return any(parent.child_by_field_name(field) == variable for field in _BINDING_FIELDS)
    return parent is not None and parent.type in _BINDS_ALL


def imported_modules(node: Syntax) -> set[str]:
    """What the node's file imports, with each name that it takes from a module."""
    found = set()
    for statement in descendants(module_of(node)):
        if statement.type in _IMPORTS:
            names = [code(name).split()[0] for name in parts(statement)]
            is_from = statement.type == "import_from_statement"
            found |= {f"{names[0]}.{name}" for name in names[1:]} if is_from else set(names)
    return found


def importing(module: str, place: Syntax, site: FixSite) -> tuple[str, list[Edit]] | None:
    """What to call a module at a place, and the import that it needs. None if its name is taken."""
    root, scope = module_of(place), scope_of(place)
    blocks = [node for node in ancestors(place) if node.type in LANGUAGE.blocks]
    earlier = [s for block in blocks for s in parts(block) if s.end_byte <= place.start_byte]
    given = [name for s in earlier if s.type == "import_statement" for name in parts(s)]
    spellings = [code(name).split() for name in given]
    aliases = [words[-1] for words in spellings if words[0] == module]
    aliases += [module for words in spellings if words[-1].startswith(f"{module}.")]
    name = aliases[0] if aliases else module
    for variable in variables(root, name):
        statement = next((n for n in ancestors(variable) if n.type in _IMPORTS), None)
        if statement is None:
            is_taken = is_bound(variable)
        elif statement.type == "import_from_statement":
            is_taken = name in [code(taken).split()[-1] for taken in parts(statement)[1:]]
        else:
            is_taken = not aliases and scope != root and scope_of(variable) == scope
        if is_taken and scope_of(variable.parent or variable) in ancestors(place):
            return None
    return name, [] if aliases else [_import(module, root, site)]


def _is_standard_before(statement: Syntax, module: str, site: FixSite) -> bool:
    """Whether it is a line of its own that imports a standard module, which sorts before this."""
    name = code(statement).removeprefix("import ").partition(".")[0]
    line = site.text.line(site.text.line_of(statement.start_byte)).rstrip()
    return name in sys.stdlib_module_names and name < module and line == code(statement)


def _import(module: str, root: Syntax, site: FixSite) -> Edit:
    """Goes after the docstring, the opening comments and any `__future__` import."""
    statements = parts(root)
    has_docstring = [child.type for child in parts(statements[0])] == ["string"]
    first = next(s for s in statements[has_docstring:] if s.type != "future_import_statement")
    newline, start = site.text.newline, first.start_byte
    if first.type in _IMPORTS:
        sorts_before = takewhile(
            lambda s: _is_standard_before(s, module, site), statements[statements.index(first) :]
        )
        if last := max(map(site.text.line_of, (s.end_byte for s in sorts_before)), default=0):
            start = site.text.line_start(last + 1)
        return Edit(start, start, f"import {module}{newline}")
    # A comment just above a statement belongs to it, unless it opens the file.
    line = site.text.line_of(start)
    top = line
    while top > 1 and site.text.line(top - 1).startswith("#"):
        top -= 1
    start = site.text.line_start(top) if 1 < top < line else start
    return Edit(start, start, f"import {module}{newline}{newline}")
