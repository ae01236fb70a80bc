"""Moving the values out of a built SQL query, whatever language builds it."""

import re
from collections.abc import Collection

from msgspec import Struct

from sergeant_lsp.languages.built_text import MARK, Hole, Piece, Pieces, marked, merged, unmarked

# A sink row's `style`: how to write a placeholder, and how to find one.
_STYLES = {
    "qmark": ("?", r"\?\d*"),
    "format": ("%s", r"%s"),
    "numeric": (":{number}", r"(?<!:):\d+"),
    "dollar": ("${number}", r"\$\d+"),
    "ordinal": ("?{number}", r"\?\d*"),
    "named": (":{name}", r"(?<!:):[A-Za-z_]\w*"),
    "at": ("@{name}", r"@[A-Za-z_]\w*"),
    "pyformat": ("%({name})s", r"%\(\w+\)s"),
}
_TOKEN = r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|--.*|/\*[\s\S]*?\*/|[\w.\0]+|[<>!]=|<>|::|\S"""
_STATEMENT = re.compile(r"[\s(]*(?:select|insert|update|delete|replace|merge|with|from)\b", re.I)
_BEFORE_VALUE = frozenset(
    {"=", "<", ">", "<=", ">=", "<>", "!=", "like", "ilike", "between", "limit", "offset"}
)
_BEFORE_NAME = frozenset({"from", "join", "into", "update", "by", "select"})
_CONSTANT_WORDS = frozenset({"in", "any", "all", "cast", "interval"})
# Text that was escaped or joined for the query would mean something else as a parameter.
_PREPARED = re.compile(r"(?i)escape|quot|join|repr\b|replace\w*\(.*['\"]['\"]")
_MANY = re.compile(r"(?i)(?:value|placeholder|column|field|param|val|col|id)s\W*$|clause|sql")


class Parameter(Struct, frozen=True):
    """A value that the query's text used to hold."""

    pieces: Pieces
    """One hole, or a literal's whole content, such as a hole between LIKE's wildcards."""
    name: str
    """What its placeholder calls it, in a style with names."""
    was_quoted: bool
    is_count: bool
    """It follows LIMIT or OFFSET, where some drivers refuse a string."""


class Query(Struct, frozen=True):
    text: list[Piece]
    """A hole that stands for a table or a column stays."""
    parameters: list[Parameter | int]
    """In the order to pass them. A number is the index of one that the call already passes."""


def parameterise(
    pieces: Pieces,
    style: str,
    given: int | Collection[str] = 0,
    doubles_percent: bool = False,
    double_quotes: bool = False,
) -> Query | None:
    """None unless the query is sure to mean the same afterwards.

    `given` is how many parameters the call already passes or, in a style with names, their names.
    `doubles_percent` is for a driver that reads `%%` as `%` once it has parameters, and
    `double_quotes` for a database that reads "text" as a string.
    """
    found = marked(pieces)
    if found is None or style not in _STYLES or not _STATEMENT.match(found[0]):
        return None
    sql, holes = found
    spelling, placeholder = _STYLES[style]
    count = given if isinstance(given, int) else len(given)
    names = set() if isinstance(given, int) else set(given)
    is_ordered = "{" not in spelling
    parameters: list[Parameter | int] = [] if is_ordered else [*range(count)]
    matches = list(re.finditer(f"(?P<placeholder>{placeholder})|{_TOKEN}", sql))
    tokens = [match[0].lower() for match in matches]
    if not _is_one_statement(tokens):
        return None

    def kept(text: str) -> list[Piece]:
        return unmarked(text.replace("%", "%%") if doubles_percent and not count else text, holes)

    text: list[Piece] = []
    position, passed = 0, 0
    for index, match in enumerate(matches):
        token = match[0]
        if match["placeholder"]:
            # Oracle binds in the order of the text, whatever the numbers say.
            is_late = style == "numeric" and position
            if not count or is_late or (is_ordered and token != spelling):
                return None
            parameters += [passed] if is_ordered else []
            passed += 1
        if MARK not in token or _is_name(tokens, index):
            continue
        text += kept(sql[position : match.start()])
        content = _content(token, double_quotes)
        if content is None or not _is_value(tokens, index):
            return None
        value = unmarked(
            content.replace("%%", "%") if doubles_percent and count else content, holes
        )
        codes = [piece.code for piece in value if isinstance(piece, Hole)]
        if any(map(_PREPARED.search, codes)) or (token == MARK and _MANY.search(codes[0])):
            return None
        name = _new_name(codes[0], names)
        is_count = tokens[index - 1] in ("limit", "offset")
        parameters.append(Parameter(value, name, token != MARK, is_count))
        text.append(spelling.format(number=len(parameters), name=name))
        position = match.end()
    if not position or (is_ordered and passed != count):
        return None
    return Query(merged([*text, *kept(sql[position:])]), parameters)


def _is_one_statement(tokens: list[str]) -> bool:
    """With every quote closed, in a way that all databases agree on."""
    escapes = any("\\'" in token or '\\"' in token for token in tokens)
    return not escapes and ";" not in tokens[:-1] and {"'", '"', "`"}.isdisjoint(tokens)


def _content(token: str, double_quotes: bool) -> str | None:
    """The value that a bare hole or a string literal spells."""
    if token == MARK:
        return token
    quote = token[0]
    if "\\" in token or quote not in ("'\"" if double_quotes else "'"):
        return None
    return token[1:-1].replace(quote * 2, quote)


def _is_name(tokens: list[str], index: int) -> bool:
    return tokens[index - 1] in _BEFORE_NAME and tokens[index][0] not in "'-/"


def _is_value(tokens: list[str], index: int) -> bool:
    before, after = tokens[index - 1], "".join(tokens[index + 1 : index + 2])
    if after in ("(", "::", "[") or after[:1] in ("'", '"', ".", MARK):
        return False
    if before in _BEFORE_VALUE or (before == "and" and tokens[index - 3] == "between"):
        return True
    if before in ("+", "-") or (before == "|" and tokens[index][0] == "'"):
        return True
    if before not in ("(", ",") or after not in (")", ","):
        return False
    opener = _opener(tokens, index)
    is_string = tokens[index][0] == "'"
    return opener == "values" or (
        is_string and opener.isidentifier() and opener not in _CONSTANT_WORDS
    )


def _opener(tokens: list[str], index: int) -> str:
    """The word before the bracket that a token is in, or before the first of several rows."""
    depth = 0
    for at in range(index - 1, 0, -1):
        depth += (tokens[at] == ")") - (tokens[at] == "(")
        if depth < 0:
            is_later_row = tokens[at - 2 : at] == [")", ","]
            return _opener(tokens, at - 2) if is_later_row else tokens[at - 1]
    return ""


def _new_name(code: str, taken: set[str]) -> str:
    """After the key that the expression looks up, or else its last name."""
    key = re.search(r"""["']([A-Za-z]\w*)["']""", code, re.ASCII)
    words = re.findall(r"[A-Za-z]\w*\b(?!\()", code, re.ASCII)
    name = stem = key[1] if key else words[-1] if words else "value"
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}{number}"
    taken.add(name)
    return name
