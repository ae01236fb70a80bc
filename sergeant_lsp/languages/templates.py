"""What a template prints without escaping: Jinja, Django, Tornado, Nunjucks, EJS and Handlebars."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

Keys = tuple[str | None, ...]
"""A variable of the template's context and the keys below it. None is any item."""

_TAG = re.compile(
    rb"(?s)\{#.*?#\}|\{\{!.*?\}\}|<%#.*?%>"
    rb"|\{\{\{(?P<triple>.*?)\}\}\}|\{\{[-+]?(?P<value>.*?)-?\}\}|\{%[-+]?(?P<statement>.*?)-?%\}"
    rb"|<%(?P<mode>[-=_]?)(?P<code>.*?)[-_]?%>"
)
_PAIRS = (
    (rb"\{(?<!\{\{)#", b"#}", b"{ "),
    (rb"\{%", b"%}", b"{ "),
    (rb"<%", b"%>", b"< "),
    (rb"\{\{\{", b"}}}", b"{{ "),
    (rb"\{\{", b"}}", b"  "),
)
_CHAIN = re.compile(
    r"""["'](?:\\.|[^"'\\])*["']|(?<![\w.])([A-Za-z_]\w*(?:\??\.\w+|\[["']\w+["']\])*)"""
    r"""(?:(?<=\.get)\(\s*["'](\w+)["']|(?P<called>\s*\())?"""
)
_KEYWORDS = re.compile(
    r"(?i)if|else|and|or|not|in|is|true|false|none|null|undefined|typeof|this|loop"
)
_ESCAPES = re.compile(
    r"(?i)escape|saniti[sz]e|bleach|clean|purify|strip_?tags|encode|\b(?:e|int|float|length|count"
    r"|tojson|json_script|urlize|linebreaks|linebreaksbr|slugify|date|url_for|include|xss)\b"
)
_LOOP = re.compile(r"for\s+(?P<names>[\w\s,]+?)\s+in\s+(?P<whole>.+)", re.DOTALL)
_SCRIPT_LOOP = re.compile(
    r"(?<![\w.])(?P<whole>[\w.]+)\.(?:forEach|map)\(\s*(?:function\s*)?\(?\s*(?P<names>\w+)"
    r"|for\s*\(\s*(?:const|let|var)\s+(?P<name>\w+)\s+of\s+(?P<of>[\w.]+)"
)
_BINDING = re.compile(r"(?:set|with)\s+(\w+)\s*=\s*(.+)", re.DOTALL)
_OTHER_TEMPLATE = re.compile(r"""(?:include|extends)\s*\(?\s*["']([^"']+)["']""")


class Output(Struct, frozen=True):
    start: int
    end: int
    reads: tuple[Keys, ...]
    is_marked: bool
    """Whether its own tag turns escaping off."""


class Template(Struct, frozen=True):
    outputs: tuple[Output, ...]
    uses: tuple[str, ...]
    """The templates that it includes or extends, which see the same context."""


def has_tags(text: str) -> bool:
    return "{{" in text or "{%" in text or "<%" in text


@lru_cache(maxsize=64)
def read_template(source: bytes, escapes: bool = True) -> Template:
    """`escapes` says whether the engine escapes `{{ }}` until it is told not to."""
    outputs, uses = [], []
    escaping, bound = [escapes], dict[str, tuple[Keys, ...]]()
    skipping = ""
    for tag in _TAG.finditer(_without_unclosed(source)):
        parts = {name: part.decode().strip() for name, part in tag.groupdict().items() if part}
        statement, value = parts.get("statement", ""), parts.get("value", "")
        word, _, rest = statement.partition(" ")
        if skipping or statement in ("raw", "verbatim") or word == "comment":
            skipping = "" if word == skipping else skipping or f"end{word}"
            continue
        if word == "autoescape":
            escaping.append(rest.strip().lower() not in ("false", "off", "none"))
        elif word == "endautoescape" and len(escaping) > 1:
            escaping.pop()
        code = statement or parts.get("code", "")
        uses += _OTHER_TEMPLATE.findall(code)
        bound |= _bindings(code, bound)
        marked = parts.get("triple") or (rest if word == "raw" else "")
        marked = marked or (code if parts.get("mode") == "-" else "")
        marked = marked or (value if re.search(r"\|\s*safe\b", value) else "")
        printed = marked or ("" if escaping[-1] else value)
        if printed and (reads := tuple(_reads(printed, bound))):
            outputs.append(Output(*tag.span(), reads, bool(marked)))
    return Template(tuple(outputs), tuple(uses))


def _without_unclosed(source: bytes) -> bytes:
    """Each opening that nothing closes, as in CSS's `{#id`, would be searched from to the end."""
    for opening, closing, harmless in _PAIRS:
        start = source.rfind(closing) + 1
        source = source[:start] + re.sub(opening, harmless, source[start:])
    return source


def _bindings(code: str, bound: dict[str, tuple[Keys, ...]]) -> dict[str, tuple[Keys, ...]]:
    if binding := _BINDING.match(code):
        return {binding[1]: tuple(_reads(binding[2], bound)) or _fetched(binding[1], binding[2])}
    loop = _LOOP.match(code) or _SCRIPT_LOOP.search(code)
    if loop is None:
        return {}
    found = loop.groupdict()
    whole = re.sub(r"\.(?:items|values|all)\b(?:\(\))?", "", found["whole"] or found["of"])
    items = tuple((*keys, None) for keys in _reads(whole, bound))
    names = re.findall(r"\w+", found["names"] or found["name"])
    return {name: items or _fetched(name, whole) for name in names}


def _fetched(name: str, expression: str) -> tuple[Keys, ...]:
    """What a function fetches, such as flashed messages, is unknown, and stands for itself."""
    return ((name,),) if re.match(r"\s*(?:get|load|fetch|list)\w*\(", expression) else ()


def _reads(expression: str, bound: dict[str, tuple[Keys, ...]]) -> Iterator[Keys]:
    """The variables whose text comes out of an expression as it went in."""
    value, *filters = re.split(r"(?<!\|)\|(?!\|)", expression)
    called = re.findall(r"(?<![\w.])([\w.]+)\s*\(", value)
    if any(_ESCAPES.search(name.partition("(")[0].partition(":")[0]) for name in called + filters):
        return
    # Only the branches of a condition are printed.
    value = re.sub(r"\sif\s.*?(\selse\s|$)|^[^?]*\?(?![.?])", " ", value)
    for chain in _CHAIN.finditer(value):
        names = re.findall(r"\w+", chain[1] or "")
        names = names[:-1] if chain["called"] or chain[2] else names
        names = [*names[names[:1] == ["locals"] :], *filter(None, [chain[2]])]
        if names and not _KEYWORDS.fullmatch(names[0]):
            for root in bound.get(names[0], ((names[0],),)):
                yield (*root, *names[1:])
