"""Following a context into the template that it is rendered with."""

import posixpath
import re

from msgspec.structs import replace

from sergeant_lsp.analysis.flows import SinkUse
from sergeant_lsp.analysis.interpreter import apis, members, objects, sinks
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.kinds import bit
from sergeant_lsp.analysis.taints import Hop, Site
from sergeant_lsp.analysis.values import UNKNOWN, Value, constant, join_all, text_of
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.languages.pages import is_page
from sergeant_lsp.languages.templates import Keys, Output, has_tags, read_template

# Flask leaves escaping off for these endings.
_UNESCAPED = (".jinja", ".jinja2", ".j2")
_MARKUP = re.compile(rb"</\w+>|<(?:br|img|input)\b")
_NOT_A_PAGE = re.compile(r"(?i)application/(?!xhtml)[\w.+-]+(?:;.*)?|text/(?:plain|csv)\b.*")
_FREE_TEXT = re.compile(r"(?i).*(?:name|title|text|description|comment|body|content|bio|subject)")
STORED = "<stored>"
"""The library name of what users may have saved, which no flow can be followed through."""


@operation
def _render(use: Use) -> Value:
    """Operands, in any order: a template's name or text, and mappings. Keywords are context too."""
    return _rendered(use, True)


@operation
def _render_unescaped(use: Use) -> Value:
    """As `render`, by an engine that does not escape."""
    return _rendered(use, False)


@operation
def _render_returned(use: Use) -> Value:
    """Operand: the context that a view returns. Its decorator or its class names the template."""
    run, frame = use.run, use.run.frame
    marks = [mark for mark in frame.function.decorators if type(mark) is ir.Call]
    names = [run.resolve(given) for mark in marks for given in mark.arguments[:1]]
    if frame.home and frame.home.symbol:
        names.append(run.names.member(frame.home.symbol, "template_name") or UNKNOWN)
    for name in filter(is_page, [text_of(value) or "" for value in names]):
        call = replace(use.call, label=name)
        _rendered(replace(use, call=call, values=[constant(name), use[0]]), True)
    return UNKNOWN


@operation
def _stop_escaping(use: Use) -> Value:
    """The templates near this code now print free text as it is. Each name counts once in each."""
    run, folder = use.run, posixpath.dirname(use.run.frame.path)
    stored = apis.read(run, run.library.api(STORED), None, use.node)
    pages = [p for p in run.program.named("templates") if is_page(p) and p.startswith(folder)]
    for path in pages if run.own else ():
        text, seen = run.program.text(path), set()
        for output in read_template(text.data if text else b"", False).outputs:
            for keys in output.reads if not output.is_marked else ():
                if keys[0] not in seen and _FREE_TEXT.fullmatch(keys[-1] or ""):
                    seen.add(keys[0])
                    site = Site(path, TOP_LEVEL, output.start, output.end)
                    sinks.reach(run, _sink(site, keys), stored)
    return UNKNOWN


@operation
def _send_headers(use: Use) -> Value:
    """After a content type that is no page's, anywhere in the operands, a body holds no markup."""
    held = list(use.values)
    for value in held:
        if len(held) < limits.MAX_SUMMARY_SIZE:
            held += (value.fields or {}).values()
    if any(_NOT_A_PAGE.fullmatch(text_of(value) or "") for value in held):
        use.run.disarmed |= bit("xss")
    return UNKNOWN


@operation
def _send_chunks(use: Use) -> Value:
    """Operand: a body, as a list of its pieces. What another application gives is its own."""
    if use[0].fields is not None or use[0].text:
        site = use.run.site(use.node)
        sink = SinkUse("xss", site, site, "", "<return>", "text")
        sinks.reach(use.run, sink, objects.element(use.run, use[0], use.node))
    return UNKNOWN


def _rendered(use: Use, engine_escapes: bool) -> Value:
    run = use.run
    named = next((value for value in use.values if text_of(value)), UNKNOWN)
    name = text_of(named) or ""
    context = [v for v in use.values if v is not named and (v.taints or v.fields or v.options)]
    if not name or not (context or use.call.keywords):
        return UNKNOWN
    run.sinks_met += 1
    if has_tags(name):
        source = name.encode()
        for output in read_template(source, engine_escapes or not _MARKUP.search(source)).outputs:
            _print(use, context, output, run.site(use.node))
        return UNKNOWN
    paths = _find(run, name, run.frame.path)
    for path in paths:
        text = run.program.text(path)
        source = text.data if text else b""
        if engine_escapes:
            escapes = not (path.endswith(_UNESCAPED) and use.call.name.startswith("flask."))
        else:
            # Such an engine writes configuration and mail too.
            escapes = not _MARKUP.search(source)
        template = read_template(source, escapes)
        for output in template.outputs:
            _print(use, context, output, Site(path, TOP_LEVEL, output.start, output.end))
        if len(paths) < limits.MAX_TEMPLATES:
            paths += [
                p for other in template.uses for p in _find(run, other, path) if p not in paths
            ]
    return UNKNOWN


def _find(run: Run, name: str, near: str) -> list[str]:
    """Of the files whose path ends so, the nearest."""
    tail = "/" + posixpath.normpath(name).replace("../", "").lstrip("/")
    stem = tail.rpartition("/")[2].partition(".")[0]
    pages = [path for path in run.program.named(stem) if is_page(path)] if stem else []
    found = [
        p for p in pages if f"/{p}".endswith(tail) or f"/{p}".rpartition(".")[0].endswith(tail)
    ]
    found.sort(key=lambda path: (-len(posixpath.commonprefix([path, near])), len(path)))
    return found[:1]


def _sink(site: Site, keys: Keys) -> SinkUse:
    return SinkUse("xss", site, site, str(keys[0]), "<template>", "text")


def _print(use: Use, context: list[Value], output: Output, site: Site) -> None:
    call = Hop(use.run.site(use.node), f"passed to `{use.call.label}`")
    for keys in output.reads:
        value = _value_of(use, context, keys)
        if value.taints or value.options:
            sinks.reach(use.run, _sink(site, keys), value, (call,))


def _value_of(use: Use, context: list[Value], keys: Keys) -> Value:
    run, node, (root, *path) = use.run, use.node, keys
    # A request that is passed along is not the context, and has no key for every name.
    mappings = [value for value in context if value.fields is not None or value.name is None]
    value = use.call.keywords.get(root or "") or join_all(
        [objects.read_key(run, mapping, root or "", node) for mapping in mappings]
    )
    for key in path:
        value = (
            members.read_attribute(run, value, key, node)
            if key
            else objects.element(run, value, node)
        )
    return value
