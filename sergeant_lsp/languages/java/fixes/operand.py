"""The built string that a call is given, in place or in a variable that only it reads."""

import re

from msgspec import Struct
from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit
from sergeant_lsp.languages.built_text import Hole, Piece, Pieces, merged
from sergeant_lsp.languages.fix_syntax import ancestors, code, descendants
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.java.fixes.building import added, pieces_of, spelled
from sergeant_lsp.languages.java.fixes.places import (
    arguments,
    assigned_value,
    bare,
    call_on,
    child,
    function_of,
    is_declared,
    method,
    statement_of,
    type_node,
    variables,
)

_PREPARES = re.compile(r"""(?i)escape|encode|quot|join\w*\(|replace\w*\(.*'|".*(?:'|, | -).*\"""")


class Operand(Struct):
    pieces: list[Piece]
    start: int
    end: int
    """The code that the new string replaces."""
    given: Syntax
    variable: Syntax | None = None
    """Where the variable that holds it is declared."""

    def spelled(self, pieces: Pieces, site: FixSite) -> str:
        block = re.search(r'"""\s*?(\r?\n[ \t]*)', site.text.slice(self.start, self.end))
        return spelled(pieces, block[1] if block else "")

    def rewritten(self, pieces: Pieces, site: FixSite) -> Edit:
        text, first = self.spelled(pieces, site), site.text.slice(self.start, self.end)
        builder = self.variable and re.match(r"new\s+\w+", first)
        return Edit(self.start, self.end, f"{builder[0]}({text})" if builder else text)

    def removed(self, site: FixSite) -> Edit:
        """Takes out the statements that fill the variable."""
        assert self.variable
        before = statement_of(self.variable).prev_sibling or self.variable
        return Edit(before.end_byte, site.text.data.index(b";", self.end) + 1, "")


def built_operand(given: Syntax | None) -> Operand | None:
    if given is None:
        return None
    name = (child(given, "object") if method(given) == "toString" else None) or bare(given)
    if name.type == "identifier":
        found = _from_variable(name, given)
    else:
        pieces = pieces_of(given)
        found = Operand(pieces, *given.byte_range, given) if pieces else None
    if found is None:
        return None
    scope = function_of(given)
    inside = (n for n in descendants(scope) if found.start <= n.start_byte < found.end)
    holes = [piece.code for piece in found.pieces if isinstance(piece, Hole)]
    values = [code(assigned_value(place)) for hole in holes for place in variables(scope, hole)]
    is_prepared = any(map(_PREPARES.search, values))
    return None if is_prepared or any(node.is_extra for node in inside) else found


def _from_variable(use: Syntax, given: Syntax) -> Operand | None:
    """The variable is declared, added to by the next statements, and read once."""
    scope = function_of(use)
    places = [place for place in variables(scope, code(use)) if place != use]
    value = assigned_value(places[0]) if places and is_declared(places[0]) else None
    pieces = pieces_of(value) if value else None
    if value is None or pieces is None or function_of(value) != scope:
        return None
    statement, end = statement_of(value), value.end_byte
    if len(statement.children_by_field_name("declarator")) != 1 or not type_node(places[0]):
        return None
    for place in places[1:]:
        following = statement_of(place)
        if following == statement and code(place.parent).startswith(f"{code(place)} +"):
            continue
        more = _addition(place) if following == statement.next_named_sibling else None
        if more is None or following.start_byte != place.start_byte:
            return None
        statement, end = following, following.named_children[0].end_byte
        pieces += more
    found = Operand(merged(pieces), value.start_byte, end, given, places[0])
    is_after = statement.parent in [*ancestors(use)] and end <= use.start_byte
    return found if is_after and _is_movable(found, scope) else None


def _addition(place: Syntax) -> list[Piece] | None:
    """What `text += a`, `text = text + a` or `text.append(a).append(b)` adds."""
    if value := assigned_value(place):
        if code(child(place.parent, "operator")) == "+=":
            return added(value)
        first, *rest = pieces_of(value) or [""]
        return rest if isinstance(first, Hole) and first.code == code(place) else None
    pieces: list[Piece] = []
    while call := call_on(place):
        if method(call) != "append" or len(arguments(call)) != 1:
            return None
        place = call
        pieces += added(arguments(call)[0])
    return pieces if place.parent and place.parent.type == "expression_statement" else None


def _is_movable(operand: Operand, scope: Syntax) -> bool:
    """Whether the holes would have the same values at the call."""
    holes = [piece.code for piece in operand.pieces if isinstance(piece, Hole)]
    looked_into = {w for hole in holes if not hole.isidentifier() for w in re.findall(r"\w+", hole)}
    for place in variables(scope):
        if operand.end <= place.start_byte < operand.given.start_byte:
            changes = assigned_value(place) or (place.parent or place).type == "update_expression"
            if code(place) in looked_into or (changes and code(place) in holes):
                return False
    return True
