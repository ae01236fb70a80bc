"""Following a context into the template that it is rendered with."""

import posixpath

from msgspec.structs import replace

from sergeant_lsp.analysis.flows import SinkUse
from sergeant_lsp.analysis.interpreter import objects, sinks
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.values import UNKNOWN, Hop, Site, Value, join_all, text_of
from sergeant_lsp.core import limits
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.languages.pages import is_page
from sergeant_lsp.languages.templates import Keys, Output, has_tags, read_template

# Flask leaves escaping off for these endings.
_UNESCAPED = (".jinja", ".jinja2", ".j2")


@operation
def _render(use: Use) -> Value:
    """Operands, in any order: a template's name or text, and mappings. Keywords are context too."""
    run = use.run
    named = next((value for value in use.values if text_of(value)), UNKNOWN)
    name = text_of(named) or ""
    context = [v for v in use.values if v is not named and (v.taints or v.fields or v.options)]
    if not name or not (context or use.call.keywords):
        return UNKNOWN
    run.has_sink = True
    if has_tags(name):
        for output in read_template(name.encode()).outputs:
            _print(use, context, output, run.site(use.node))
        return UNKNOWN
    paths = _find(run, name, run.frame.path)
    for path in paths:
        text = run.program.text(path)
        escapes = not (path.endswith(_UNESCAPED) and use.call.name.startswith("flask."))
        template = read_template(text.data if text else b"", escapes)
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


def _print(use: Use, context: list[Value], output: Output, site: Site) -> None:
    call = Hop(use.run.site(use.node), f"passed to `{use.call.label}`")
    sink = SinkUse("xss", site, site, "", "<template>", "text")
    for keys in output.reads:
        value = _value_of(use, context, keys)
        if value.taints or value.options:
            sinks.reach(use.run, replace(sink, label=str(keys[0])), value, (call,))


def _value_of(use: Use, context: list[Value], keys: Keys) -> Value:
    run, node, (root, *path) = use.run, use.node, keys
    # A request that is passed along is not the context, and has no key for every name.
    mappings = [value for value in context if value.fields is not None or value.name is None]
    value = use.call.keywords.get(root or "") or join_all(
        [objects.read_key(run, mapping, root or "", node) for mapping in mappings]
    )
    for key in path:
        value = (
            objects.read_attribute(run, value, key, node)
            if key
            else objects.element(run, value, node)
        )
    return value
