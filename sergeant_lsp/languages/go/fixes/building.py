"""Reading how Go code builds a string, and spelling one."""

import json
import re

from msgspec import Struct
from tree_sitter import Node as Syntax

from sergeant_lsp.languages.built_text import Hole, Piece, Pieces, merged
from sergeant_lsp.languages.fix_syntax import ancestors, code, descendants
from sergeant_lsp.languages.go.declarations import FUNCTIONS
from sergeant_lsp.languages.go.expressions import string_value
from sergeant_lsp.languages.go.fixes.packages import name_of
from sergeant_lsp.languages.lowering import parts

STRINGS = ("interpreted_string_literal", "raw_string_literal")
_DIRECTIVE = re.compile(r"(%.?)", re.DOTALL)
# These stand for single bytes, which a Python string cannot tell from characters.
_BYTE_ESCAPE = re.compile(r"\\(?:x[89a-fA-F]|[23][0-7]{2}|U)")
_GIVES_TEXT = (
    r"[\w.()]*\.(?:(?:Post)?FormValue|PathValue|Query\(\)\.Get|Query|(?:Query|URL)?Param|PostForm)"
    r"\([^()]+\)"
)


class Printed(Hole, frozen=True):
    """A value of any type, which a format turns into text."""

    verb: str = "%v"


class Operand(Struct):
    """A string that a call is given, built there or in a variable that only the call uses."""

    given: Syntax
    pieces: Pieces
    expression: Syntax
    """What builds it or, where later statements add to it, its beginning."""
    statements: list[Syntax] = []
    """Those that declare the variable and add to it."""


def operand_of(given: Syntax) -> Operand | None:
    if given.type != "identifier":
        pieces = _pieces(given)
        return Operand(given, merged(pieces), given) if pieces else None
    steps = _steps(given)
    found = [_pieces(value) for _, value in steps]
    if not steps or not all(found):
        return None
    pieces = merged(piece for some in found for piece in some or ())
    operand = Operand(given, pieces, steps[0][1], [statement for statement, _ in steps])
    return operand if _is_movable(operand) else None


def _steps(variable: Syntax) -> list[tuple[Syntax, Syntax]]:
    """The statements that build a variable, each with its value, if nothing else mentions it."""
    function = next((node for node in ancestors(variable) if node.type in FUNCTIONS), variable)
    name = code(variable)
    block = next((b for b in ancestors(variable) if any(_value(s, name) for s in parts(b))), None)
    if block is None or block.type != "statement_list":
        return []
    mentions = [n for n in descendants(block) if n.type == "identifier" and code(n) == name]
    steps = [(s, value) for s in parts(block) if (value := _value(s, name))]
    is_late = any(n.type == "func_literal" and block in ancestors(n) for n in ancestors(variable))
    kinds = [statement.type == "assignment_statement" for statement, _ in steps]
    is_built = not kinds[0] and all(kinds[1:]) and steps[-1][0].end_byte <= variable.start_byte
    is_alone = len(mentions) == len(steps) + 1 and not function.has_error
    return steps if is_built and is_alone and not is_late else []


def _value(statement: Syntax, name: str) -> Syntax | None:
    """The value in `name := value`, `var name = value` or `name += value`."""
    word = re.escape(name)
    if not re.match(rf"var\s+{word}(?:\s+string)?\s*=|{word}\s*[:+]=", code(statement)):
        return None
    holder = parts(statement)[0] if statement.type == "var_declaration" else statement
    is_statement = holder.type in ("var_spec", "short_var_declaration", "assignment_statement")
    return parts(parts(holder)[-1])[0] if is_statement else None


def _is_movable(operand: Operand) -> bool:
    """Whether its holes have the same values at the call as where the string was built."""
    first, given = operand.statements[0], operand.given
    holes = [piece.code for piece in operand.pieces if isinstance(piece, Hole)]
    names = {word for hole in holes for word in re.findall(r"\w+", hole)}
    block = first.parent or first
    path = [node for node in ancestors(given) if block in ancestors(node.parent)]
    if any(node.type in ("for_statement", "defer_statement", "go_statement") for node in path):
        return False
    between = [
        node
        for node in descendants(block)
        if first.end_byte <= node.start_byte and node.end_byte <= given.start_byte
        if not any(step in ancestors(node) for step in operand.statements)
    ]
    # What the call's own statement assigns is assigned afterwards.
    statement = next(node for node in path if node.parent and node.parent.type == "statement_list")
    earlier = [node for node in between if node.end_byte <= statement.start_byte]
    if any("(" in hole for hole in holes):
        return not any(node.type == "call_expression" for node in earlier)
    return not any(node.type == "identifier" and code(node) in names for node in earlier)


def _pieces(node: Syntax) -> list[Piece] | None:
    inner = parts(node)
    if any(child.type == "comment" for child in node.children):
        return None
    if node.type in STRINGS:
        return None if _BYTE_ESCAPE.search(code(node)) else [string_value(code(node))]
    if node.type == "parenthesized_expression":
        return _pieces(inner[0])
    if node.type == "binary_expression" and code(node.child_by_field_name("operator")) == "+":
        left, right = map(_pieces, inner)
        return left + right if left and right else None
    if node.type == "call_expression" and code(inner[0]) == f"{name_of('fmt', node)}.Sprintf":
        return _formatted(parts(inner[-1]))
    return [Hole(code(node), True)]


def _formatted(arguments: list[Syntax]) -> list[Piece] | None:
    template = _pieces(arguments[0]) if arguments else None
    if not template or any(isinstance(piece, Hole) for piece in template):
        return None
    pieces: list[Piece] = []
    values = arguments[1:]
    for index, part in enumerate(_DIRECTIVE.split("".join(map(str, template)))):
        if index % 2 == 0 or part == "%%":
            pieces.append(part[:1] if index % 2 else part)
        elif part in ("%s", "%v", "%d") and values and values[0].type != "variadic_argument":
            value = values.pop(0)
            pieces.append(
                Hole(code(value), True) if _is_string(value) else Printed(code(value), False, part)
            )
        else:
            return None
    return None if values else pieces


def _is_string(value: Syntax) -> bool:
    """`%s` takes bytes and other types too, so only a declaration or a well-known call tells."""
    function = next((node for node in ancestors(value) if node.type in FUNCTIONS), value)
    name = re.escape(code(value))
    declared = rf"(?<![\w.]){name}(?:(?:, \w+)* string\b| := {_GIVES_TEXT}\s*$)"
    return bool(re.fullmatch(_GIVES_TEXT, code(value)) or re.search(declared, code(function), re.M))


def _literal(text: str, newline: str) -> str:
    can_be_raw = "`" not in text and re.sub(r"[\n\t]", "", text).isprintable()
    if can_be_raw and ("\n" in text or '"' in text):
        return "`" + text.replace("\n", newline) + "`"
    return json.dumps(text, ensure_ascii=False)


def spelled(pieces: Pieces, place: Syntax, newline: str) -> str:
    """An expression of type string. Any hole that may not be one came from a call to `fmt`."""
    holes = [piece for piece in pieces if isinstance(piece, Hole)]
    if all(hole.is_text for hole in holes):
        codes = [p.code if isinstance(p, Hole) else _literal(p, newline) for p in pieces]
        return " + ".join(codes) or '""'
    template = "".join(
        p.replace("%", "%%") if isinstance(p, str) else getattr(p, "verb", "%s") for p in pieces
    )
    arguments = ", ".join(hole.code for hole in holes)
    return f"{name_of('fmt', place)}.Sprintf({_literal(template, newline)}, {arguments})"
