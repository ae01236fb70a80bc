"""Reading the pieces of a built string, and spelling pieces as a string."""

import re
from collections.abc import Sequence

from msgspec import Struct
from tree_sitter import Node as Syntax

from sergeant_lsp.languages.built_text import Hole, Piece, Pieces, merged
from sergeant_lsp.languages.fix_syntax import ancestors, code, descendants
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.javascript.fixes.syntax import Call, call_of, is_written, variables
from sergeant_lsp.languages.javascript.functions import FUNCTIONS
from sergeant_lsp.languages.javascript.literals import unescape
from sergeant_lsp.languages.lowering import parts

_ACTS = ("call_expression", "new_expression", "await_expression", "update_expression")
_REPEATS = ("for_statement", "for_in_statement", "while_statement", "do_statement", *FUNCTIONS)
_BLOCKS = ("statement_block", "program", "switch_case")
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


class Built(Struct):
    """A string that a call is given."""

    node: Syntax
    pieces: list[Piece]
    declaration: Syntax | None = None
    """The statement that builds it, where the call is given a variable."""
    last: Syntax | None = None
    """The last of the statements that follow that one and add to the variable."""


def built(given: Syntax) -> Built | None:
    """None unless the holes could be evaluated at the call, with the same values."""
    declarator = _declarator(given) if given.type.endswith("identifier") else None
    node = declarator.child_by_field_name("value") if declarator else given
    pieces = node and _pieces(node)
    if not node or not pieces or any(inner.type == "comment" for inner in descendants(node)):
        return None
    if declarator and declarator.parent and not _can_move(node, declarator.parent, given):
        return None
    return Built(node, merged(pieces), declarator.parent if declarator else None)


def built_in_steps(given: Syntax) -> Built | None:
    """As `built`, but a run of `+=` statements may follow the variable's declaration."""
    name = code(given)
    for block in ancestors(given) if given.type.endswith("identifier") else ():
        for statement in parts(block) if block.type in _BLOCKS else ():
            if re.match(rf"(?:let|var)\s+{re.escape(name)}\b", code(statement)):
                return _added_to(statement, given) or built(given)
    return built(given)


def _added_to(declaration: Syntax, use: Syntax) -> Built | None:
    steps, last = [parts(declaration)[0]], declaration
    adds = re.compile(rf"{re.escape(code(use))}\s*\+=")
    while (step := last.next_named_sibling) and adds.match(code(step)):
        steps, last = [*steps, parts(step)[0]], step
    values = [parts(step)[-1] for step in steps]
    first = _pieces(values[0])
    if not first or len(steps) == 1 or len(parts(declaration)) > 1:
        return None
    is_plain = all(inner.type != "comment" for step in steps for inner in descendants(step))
    is_alone = _declarator(use, [parts(step)[0] for step in steps[1:]]) == steps[0]
    if not (is_plain and is_alone and all(_can_move(value, last, use) for value in values)):
        return None
    pieces = [*first, *(piece for value in values[1:] for piece in _operand(value))]
    return Built(values[0], merged(pieces), declaration, last)


def _declarator(use: Syntax, additions: Sequence[Syntax] = ()) -> Syntax | None:
    """Of a local variable that is given one value, and used only here."""
    for block in ancestors(use):
        if block.type not in _BLOCKS:
            continue
        first, *others = variables(block, code(use)) or [use]
        declarator = first.parent
        if others == [*additions, use] and declarator and declarator.type == "variable_declarator":
            statement = declarator.parent
            is_var = block.type != "program" and code(statement).startswith("var")
            escapes = is_var and block.parent and not block.parent.child_by_field_name("parameters")
            return declarator if statement and statement.parent == block and not escapes else None
    return None


def _can_move(value: Syntax, declaration: Syntax, use: Syntax) -> bool:
    block = declaration.parent
    assert block
    names = {code(variable) for variable in variables(value)}
    later = [v for v in variables(block) if v.start_byte >= value.end_byte and code(v) in names]
    # A function that is given an object meanwhile may change it.
    lent = [
        v
        for v in later
        if v.end_byte <= use.start_byte and v.parent and v.parent.type == "arguments"
    ]
    if any(map(is_written, later)) or any(f"{code(v)}." in code(value) for v in lent):
        return False
    way = [node for node in ancestors(use) if node.start_byte >= declaration.end_byte]
    is_repeated = any(node.type in _REPEATS for node in way)
    inside = {node.type for node in descendants(value)}
    if "this" in inside and any(node.type.startswith("function") for node in way):
        return False
    is_next = bool(way) and parts(block)[parts(block).index(declaration) + 1] == way[-1]
    return inside.isdisjoint(_ACTS) or (is_next and not is_repeated)


def _pieces(node: Syntax) -> list[Piece] | None:
    """None for an expression that is not known to be a string."""
    inner = parts(node)
    if node.type == "parenthesized_expression":
        return _pieces(inner[0])
    if node.type == "string":
        return [unescape(code(node)[1:-1])]
    if node.type == "template_string":
        return [
            _hole(parts(part)[0]) if part.type == "template_substitution" else unescape(code(part))
            for part in inner
        ]
    if node.type == "binary_expression" and code(node.child_by_field_name("operator")) == "+":
        left = _pieces(inner[0])
        return None if left is None else left + _operand(inner[-1])
    call = call_of(node)
    is_method = call and call.arguments and call.callee.type == "member_expression"
    return _method_pieces(parts(call.callee)[0], call) if call and is_method else None


def _method_pieces(owner: Syntax, call: Call) -> list[Piece] | None:
    method, first = code(parts(call.callee)[-1]), _pieces(call.arguments[0])
    if method == "concat" and (start := _pieces(owner)):
        return start + [piece for given in call.arguments for piece in _operand(given)]
    if method == "join" and first and owner.type == "array" and "..." not in code(owner):
        return [piece for item in parts(owner) for piece in (*first, *_operand(item))][len(first) :]
    if code(call.callee) == "util.format" and first and len(merged(first)) == 1:
        before, *afters = str(merged(first)[0]).split("%s")
        if len(afters) == len(call.arguments) - 1 and "%" not in before + "".join(afters):
            filled = zip(call.arguments[1:], afters, strict=True)
            return [before, *(p for given, after in filled for p in (*_operand(given), after))]
    return None


def _operand(node: Syntax) -> list[Piece]:
    return _pieces(node) or [_hole(node)]


def _hole(node: Syntax) -> Hole:
    while node.type == "parenthesized_expression":
        node = parts(node)[0]
    return Hole(f"({code(node)})" if node.type == "sequence_expression" else code(node))


def usual_quote(site: FixSite) -> str:
    found = re.search(rb"""(?:require\(|from )(['"])""", site.text.data)
    return found[1].decode() if found else "'"


def spelled(pieces: Pieces, quote: str, newline: str = "\n") -> str:
    """A string literal, or a template where there are holes."""
    texts = [piece for piece in pieces if isinstance(piece, str)]
    if len(texts) < len(pieces):
        quote = "`"
    elif quote != "`" and any(quote in text for text in texts):
        quote = "'" if quote == '"' else '"'

    def escaped(match: re.Match[str]) -> str:
        if quote == "`" and match[0] in "\n\t":
            return match[0].replace("\n", newline)
        return _ESCAPES.get(match[0], f"\\{match[0]}")

    special = r"[\\\n\r\t`]|\$(?=\{)" if quote == "`" else rf"[\\\n\r\t{quote}]"
    inside = (
        re.sub(special, escaped, p) if isinstance(p, str) else f"${{{p.code}}}" for p in pieces
    )
    return f"{quote}{''.join(inside)}{quote}"
