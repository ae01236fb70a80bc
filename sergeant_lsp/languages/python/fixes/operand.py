"""The built string that a call is given, in place or in a variable that only it reads."""

import re

from msgspec import Struct
from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit
from sergeant_lsp.languages.built_text import Hole, Piece, merged
from sergeant_lsp.languages.fix_syntax import ancestors, code, descendants, replacing
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.python.fixes.building import literal, pieces_of
from sergeant_lsp.languages.python.fixes.syntax import (
    bare,
    is_bound,
    module_of,
    scope_of,
    variables,
)

_LOOPS = ("for_statement", "while_statement")
_PREPARES = re.compile(r"""escape|quot|(?<!path\.)join\(|repr\(|replace\(.*['"]['"]""")
_SYNTAX = re.compile(r"""['"(]|, | -|^-.* |^NULL$|^CURRENT_""")
_SEVERAL = ("tuple", "expression_list", "list", "dictionary")


class Operand(Struct):
    pieces: list[Piece]
    start: int
    end: int
    """The code that the new string replaces."""
    given: Syntax
    variable: str | None = None
    """What the call should pass, where it formats a variable's template."""
    is_movable: bool = True
    """Whether the holes would have the same values at the call."""

    def rewritten(self, text: str, suffix: str = "") -> list[Edit]:
        """Puts new code for the string, and `suffix` after the call's argument."""
        edits = [Edit(self.start, self.end, text)]
        if self.variable is not None:
            edits.append(replacing(self.given, self.variable))
        end = self.given.end_byte
        return [*edits, Edit(end, end, suffix)] if suffix else edits


def built_operand(given: Syntax | None) -> Operand | None:
    if given is None:
        return None
    found = _from_variable(given) if bare(given).type == "identifier" else _in_place(given)
    if found is None or any(c.type == "comment" for c in _within(given, found.start, found.end)):
        return None
    names = {piece.code for piece in found.pieces if isinstance(piece, Hole)}
    return None if any(_is_prepared(name, given) for name in names) else found


def _within(near: Syntax, start: int, end: int) -> list[Syntax]:
    return [n for n in descendants(scope_of(near)) if start <= n.start_byte and n.end_byte <= end]


def _in_place(given: Syntax) -> Operand | None:
    if pieces := pieces_of(given):
        return Operand(pieces, given.start_byte, given.end_byte, given)
    name = next(iter(variables(given)), given)
    value = _values(name) if name.start_byte == bare(given).start_byte else []
    if len(value) != 1:
        return None
    pieces = pieces_of(given, lambda node: literal(value[0]) if node == name else None)
    return Operand(pieces, *value[0].byte_range, given, code(name)) if pieces else None


def _from_variable(given: Syntax) -> Operand | None:
    values = _values(bare(given))
    groups = [pieces_of(value) for value in values]
    if not values or None in groups:
        return None
    pieces = merged(piece for group in groups for piece in group or ())
    start, end = values[0].start_byte, values[-1].end_byte
    read = {code(name) for value in values for name in variables(value)}
    are_names = all(p.code.isidentifier() for p in pieces if isinstance(p, Hole))
    between = [n for n in variables(scope_of(given)) if end <= n.start_byte < given.start_byte]
    changes = any(
        code(name) in read and (is_bound(name) or not (are_names or code(name) == "self"))
        for name in between
    )
    return Operand(pieces, start, end, given, is_movable=not changes)


def _assignment(name: Syntax) -> Syntax | None:
    """The statement `name = ...` or `name += ...` that starts with this name."""
    parent = name.parent
    statement = parent.parent if parent and is_bound(name) else None
    return statement if statement and statement.type == "expression_statement" else None


def _values(use: Syntax) -> list[Syntax]:
    """What a variable is given, and what the next lines add, if nothing else reads the result."""
    scope, around = scope_of(use), list(ancestors(use))
    places = variables(scope, code(use))
    if use not in places or any(scope_of(place) != scope for place in places):
        return []
    first = last = places.index(use)
    values: list[Syntax] = []
    statement = None
    while first and (not values or code(values[0].prev_sibling) == "+="):
        first, following = first - 1, statement
        statement = _assignment(places[first])
        if statement is None or statement.parent not in around:
            return []
        if following is not None and statement.next_named_sibling != following:
            return []
        values.insert(0, parts(parts(statement)[0])[-1])
    if statement is None or code(values[0].prev_sibling) != "=":
        return []
    later = places[last + 1 :]
    if any(node.type in _LOOPS for node in around) and (first or later):
        return []
    if any(is_bound(p) and p.parent and p.parent.type.endswith("al_statement") for p in places):
        return []
    return values if not later or _starts_anew(later) else []


def _starts_anew(later: list[Syntax]) -> bool:
    """Whether each of these places follows an assignment that always runs before it."""
    fresh: list[Syntax] = []
    for place in later:
        statement, around = _assignment(place), list(ancestors(place))
        if statement is not None and parts(statement)[0].type == "assignment":
            fresh.append(statement)
        elif not any(s.end_byte <= place.start_byte and s.parent in around for s in fresh):
            return False
    return True


def _is_prepared(name: str, use: Syntax) -> bool:
    """Whether a variable holds text that is quoted, escaped or joined for its place."""
    scopes = (scope_of(use), module_of(use))
    places = [place for place in variables(scopes[1], name) if scope_of(place) in scopes]
    for statement in filter(None, map(_assignment, places)):
        value = parts(parts(statement)[0])[-1]
        texts = [piece for piece in pieces_of(value) or () if isinstance(piece, str)]
        is_built = value.type in _SEVERAL or any(map(_SYNTAX.search, texts))
        if is_built or _PREPARES.search(code(value)):
            return True
    return False
