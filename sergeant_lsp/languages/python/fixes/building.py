"""Reading the ways in which Python builds a string, and writing one."""

import ast
import re
import warnings
from collections.abc import Callable
from string import Formatter

from tree_sitter import Node as Syntax

from sergeant_lsp.languages.built_text import Hole, Piece, Pieces, merged
from sergeant_lsp.languages.fix_syntax import code
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.python.fixes.syntax import bare, call_of

_DIRECTIVE = re.compile(r"%(?:\((\w+)\))?(.|$)", re.DOTALL)
_PRIMARY = frozenset({"identifier", "attribute", "subscript", "call", "integer"})
_PLAIN_CODE = re.compile(r"[\w.\[\]()]+")

Template = Callable[[Syntax], str | None]


def literal(node: Syntax) -> str | None:
    """The value of a string with no holes."""
    pieces = pieces_of(node)
    texts = [piece for piece in pieces or () if isinstance(piece, str)]
    return "".join(texts) if pieces is not None and len(texts) == len(pieces) else None


def pieces_of(node: Syntax, template: Template = literal) -> list[Piece] | None:
    """None for what is not a built string, or has a hole that is padded, rounded or quoted.

    `template` gives the text that is on the left of `%` or `.format`.
    """
    node = bare(node)
    children, operator = parts(node), code(node.child_by_field_name("operator"))
    if node.type == "string":
        return _string(children)
    if node.type == "concatenated_string":
        return _joined([pieces_of(child) for child in children])
    if operator == "+":
        return _joined([_operand(child) for child in children])
    if operator == "%":
        return _percent(template(children[0]), bare(children[-1]))
    call = call_of(node)
    if call is None or call.callee.type != "attribute":
        return None
    text, method = parts(call.callee)[0], code(parts(call.callee)[-1])
    if method == "format":
        numbered = {str(index): given for index, given in enumerate(call.arguments)}
        return _braces(template(text), numbered | call.keywords)
    separator, items = literal(text), call.operand(0)
    if method == "join" and separator is not None and items and items.type in ("list", "tuple"):
        between: list[Piece] = [separator]
        return _joined([p for item in parts(items) for p in (between, _operand(item))][1:])
    return None


def _hole(node: Syntax, is_text: bool = False) -> Hole:
    node = bare(node)
    return Hole(code(node) if node.type in _PRIMARY else f"({code(node)})", is_text)


def _operand(node: Syntax) -> list[Piece] | None:
    """What is added to a string has to be one."""
    is_string = bare(node).type in ("string", "concatenated_string", "binary_operator")
    return pieces_of(node) or (pieces_of(node) if is_string else [_hole(node, True)])


def _joined(groups: list[list[Piece] | None]) -> list[Piece] | None:
    return None if None in groups else merged(piece for group in groups for piece in group or ())


def _string(children: list[Syntax]) -> list[Piece] | None:
    opening, closing = code(children[0]).lower(), code(children[-1])
    if "b" in opening or "t" in opening:
        return None
    pieces: list[Piece] = []
    for child in children[1:-1]:
        if child.type == "interpolation":
            value = child.children[1]
            if code(child)[1:-1].strip() not in (code(value), f"{code(value)}!s"):
                return None
            pieces.append(_hole(value))
            continue
        # The space keeps a last quote or backslash apart from the closing quotes.
        with warnings.catch_warnings(action="ignore"):
            text = ast.literal_eval(f"{opening.replace('f', '')}{code(child)} {closing}")[:-1]
        pieces.append(text.replace("{{", "{").replace("}}", "}") if "f" in opening else text)
    return merged(pieces)


def _percent(template: str | None, given: Syntax) -> list[Piece] | None:
    if template is None:
        return None
    values = parts(given) if given.type == "tuple" else [given]
    pairs = [parts(pair) for pair in parts(given) if pair.type == "pair"]
    named = {literal(pair[0]): _hole(pair[-1]) for pair in pairs}
    pieces: list[Piece] = []
    position = 0
    for match in _DIRECTIVE.finditer(template):
        key = match[1]
        value: Piece | None = None
        if match[0] == "%%":
            value = "%"
        elif key:
            is_variable = given.type == "identifier"
            value = Hole(f'{code(given)}["{key}"]') if is_variable else named.get(key)
        elif values and values[0].type != "list_splat":
            value = _hole(values.pop(0))
        if value is None or match[2] not in ("s", "d", "%"):
            return None
        pieces += [template[position : match.start()], value]
        position = match.end()
    return None if values and "%(" not in template else merged([*pieces, template[position:]])


def _braces(template: str | None, values: dict[str, Syntax]) -> list[Piece] | None:
    if template is None:
        return None
    pieces: list[Piece] = []
    following = 0
    for text, field, spec, conversion in Formatter().parse(template):
        pieces.append(text)
        if field is None:
            continue
        name, dot, attribute = field.partition(".")
        value = values.get(name or str(following))
        following += not name
        if value is None or spec or conversion not in (None, "s") or "[" in attribute:
            return None
        pieces.append(Hole(_hole(value).code + dot + attribute))
    return merged(pieces)


def spelled(pieces: Pieces, newline: str | None = None) -> str:
    """Code for this text. With a `newline`, text of several lines is written as several."""
    holes = [piece for piece in pieces if isinstance(piece, Hole)]
    is_one = len(pieces) == len(holes) == 1
    if is_one or not all(_PLAIN_CODE.fullmatch(hole.code) for hole in holes):
        return " + ".join(
            spelled([p], newline)
            if isinstance(p, str)
            else p.code
            if p.is_text
            else f"str({p.code})"
            for p in pieces
        )
    whole = "".join(piece for piece in pieces if isinstance(piece, str))
    is_long = newline is not None and "\n" in whole
    quote = '"""' if is_long else "'" if '"' in whole and "'" not in whole else '"'
    ends_it = quote[0] if not is_long or '""' in whole or whole.endswith('"') else ""
    body = ""
    for piece in pieces:
        if isinstance(piece, Hole):
            body += f"{{{piece.code}}}"
            continue
        text = "".join(
            f"\\{c}" if c == ends_it else c if is_long and c in "\n\t" else repr(c)[1:-1]
            for c in piece
        )
        text = text.replace("{", "{{").replace("}", "}}") if holes else text
        body += text.replace("\n", newline or "\n")
    return f"{'f' if holes else ''}{quote}{body}{quote}"
