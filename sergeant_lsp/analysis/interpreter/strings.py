"""Building strings, and what the text around some data says about it."""

import re

from sergeant_lsp.analysis.interpreter import objects
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.kinds import DESTINATION, INJECTIONS, STRUCTURAL, bit
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.taints import (
    AFTER_SPACE,
    AS_ARGUMENT,
    AS_VALUE,
    BUILT,
    NO_DOTS,
    NORMALISED,
    QUOTES_DOUBLED,
    Hop,
    Taints,
    altered,
    union,
    with_hop,
)
from sergeant_lsp.analysis.values import (
    CONTENT,
    HOLE,
    UNKNOWN,
    Value,
    all_taints,
    constant,
    join_all,
    taints_in,
    text_of,
)
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir

_FIXED_DESTINATION = re.compile(
    r"(?:redirect:)?(?:(?:[a-zA-Z][\w+.-]*:|\0)?//[^/?#]+[/?#]|/[^/\\]|\.{1,2}/|[?#]|[^:/?#]+(?:[?#]|/(?!/)))"
)
_BEFORE_VALUE = re.compile(r"[a-zA-Z_]\w*[\"`\]]?\s*(?:[=<>]|!=|[<>]=|\sI?LIKE)\s*\"?%?$", re.I)
_PRINTF = re.compile(
    r"%(?:\((?P<key>[^)]*)\)|(?P<position>\d+)\$|\[(?P<index>\d+)\])?[-#0 +,]*[\d*]*(?:\.[\d*]+)?"
    r"(?P<verb>[a-zA-Z%])"
)
_BRACES = re.compile(r"\{\{|\}\}|\{(?P<field>[^{}!:,]*)(?P<spec>[^{}]*)\}")
_DOLLARS = re.compile(r"\$\$|\$\{?(?P<field>\w+)\}?(?P<spec>)")
_NUMERIC_VERBS = "diouefgEFG"


def has_fixed_destination(text: str) -> bool:
    """Whether a URL that starts so goes to the same host whatever follows."""
    return _FIXED_DESTINATION.match(text) is not None


def as_text(value: Value) -> Value:
    """A string builder's content, or the value itself."""
    return value.fields.get(CONTENT, value) if value.fields else value


def concatenate(run: Run, pieces: list[Value], node: ir.Node) -> Value:
    text, is_constant, is_built = "", True, False
    holes: list[tuple[int, Taints]] = []
    for piece in pieces:
        const = piece.const
        if type(const) is str or type(const) is int:
            text += str(const)
            is_built |= type(const) is str and const != ""
            continue
        is_constant = False
        if piece.fields or piece.options:
            piece = as_text(piece)
            taints = all_taints(piece)
        else:
            taints = piece.taints
        if taints:
            holes.append((len(text), taints))
        inner = text_of(piece)
        is_built |= bool(inner and inner != HOLE)
        text += inner or HOLE
    if is_constant:
        return constant(text)
    result: Taints = ()
    for position, taints in holes:
        clear, flag = _context(text[:position])
        flag |= BUILT if is_built else 0
        if text.count("'", 0, position) % 2 and all(t.flags & QUOTES_DOUBLED for t in taints):
            clear |= bit("sql-injection")
        # It cannot climb, and in the middle of a name it cannot start again from the root.
        if (
            position
            and text[position - 1] not in "/\\\0"
            and all(t.flags & NO_DOTS for t in taints)
        ):
            clear |= bit("path-traversal")
        result = union(result, altered(taints, clear, flag, NORMALISED))
    if run.has_source and is_built and result:
        result = _built(result, Hop(run.site(node), "built into a string"))
    if len(text) > limits.MAX_STRING:
        text = text[: limits.MAX_STRING // 2] + HOLE + text[-limits.MAX_STRING // 4 :]
    return Value(result, text=text if is_built else None)


def _built(taints: Taints, hop: Hop) -> Taints:
    """`a + b + c` is one step of a trace, and not two."""
    site, result = hop.site, []
    for taint in taints:
        last = taint.hops[-1] if taint.hops else None
        if last and last.note == hop.note and last.site.unit == site.unit and (
            site.start <= last.site.start and last.site.end <= site.end
        ):  # fmt: skip
            taint = type(taint)(taint.origin, taint.path, taint.kinds, taint.flags, taint.hops[:-1])
        result.append(taint)
    return with_hop(tuple(result), hop)


def _context(before: str) -> tuple[int, int]:
    """The kinds that data after this text is safe for, and the flags for where it stands."""
    if not before:
        return STRUCTURAL, 0
    clear = STRUCTURAL | (DESTINATION if has_fixed_destination(before) else 0)
    flag = AS_ARGUMENT if " " in before.lstrip() and before[0] != HOLE else 0
    flag |= AFTER_SPACE if " " in before.lstrip() else 0
    if before.count("'") % 2 or (
        before.rstrip(' "%')[-1:] in "=<>eE" and _BEFORE_VALUE.search(before[-48:])
    ):
        flag |= AS_VALUE
    return clear, flag


def _unknown_format(run: Run, template: Value, call: Invocation) -> Value:
    given = [*call.arguments, *call.keywords.values(), call.more, call.spread]
    taints = altered(taints_in([template, *filter(None, given)]), STRUCTURAL, 0, NORMALISED)
    return Value(taints) if taints else UNKNOWN


def _argument(run: Run, call: Invocation, key: str | int) -> Value:
    if type(key) is int:
        return call.arguments[key] if key < len(call.arguments) else call.more or UNKNOWN
    if key in call.keywords:
        return call.keywords[str(key)]
    return objects.read_key(run, call.spread, key, call.node) if call.spread else UNKNOWN


def _literal(template: Value, text: str, first: bool) -> Value:
    """A piece of a template. The template's own data is counted with the first."""
    if template.const is not None:
        return constant(text)
    return Value(template.taints if first else (), text=text or HOLE)


def _numeric(value: Value) -> Value:
    return value if type(value.const) is int else Value(altered(all_taints(value), INJECTIONS))


def printf(run: Run, template: Value, call: Invocation) -> Value:
    text = text_of(template)
    if text is None:
        return _unknown_format(run, template, call)
    pieces, position, following = list[Value](), 0, 0
    for match in _PRINTF.finditer(text):
        pieces.append(_literal(template, text[position : match.start()], not pieces))
        position, verb = match.end(), match["verb"]
        if verb in "%n":
            pieces.append(constant("%" if verb == "%" else "\n"))
            continue
        numbered = match["position"] or match["index"]
        following += match[0].count("*")
        value = _argument(run, call, match["key"] or (int(numbered) - 1 if numbered else following))
        following += not numbered
        # Go prints an operand of the wrong type instead of failing, but its types are declared.
        pieces.append(_numeric(value) if verb in _NUMERIC_VERBS else _spelled(value, match[0]))
    pieces.append(_literal(template, text[position:], not pieces))
    if template.const is None and not call.spread:
        pieces += [*call.arguments[following:], *filter(None, [call.more])]
    return concatenate(run, pieces, call.node)


def _spelled(value: Value, directive: str) -> Value:
    """Padding and quoting change a constant's text."""
    is_plain = directive[-1] in "sv}" and not any(mark in directive for mark in ".!:-")
    return value if is_plain or value.const is None else UNKNOWN


def braces(run: Run, template: Value, call: Invocation, dollars: bool = False) -> Value:
    """`{}`, `{0}` and `{name}` or, with `dollars`, `$name`."""
    text = text_of(template)
    if text is None:
        return _unknown_format(run, template, call)
    pieces, position, following = list[Value](), 0, 0
    for match in (_DOLLARS if dollars else _BRACES).finditer(text):
        pieces.append(_literal(template, text[position : match.start()], not pieces))
        position = match.end()
        if match["field"] is None:
            pieces.append(constant(match[0][0]))
            continue
        name, *path = re.split(r"[.\[]", match["field"].replace("]", ""))
        value = _argument(run, call, int(name) if name.isdecimal() else name or following)
        following += not name
        for key in path:
            value = objects.read_key(run, value, int(key) if key.isdecimal() else key, call.node)
        is_numeric = match["spec"][:1] == ":" and match["spec"][-1] in _NUMERIC_VERBS
        pieces.append(_numeric(value) if is_numeric else _spelled(value, match[0]))
    pieces.append(_literal(template, text[position:], not pieces))
    if template.const is None and HOLE in text:
        pieces.append(join_all([UNKNOWN, *call.arguments[following:]]))
    return concatenate(run, pieces, call.node)
