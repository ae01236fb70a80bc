"""Guards that an application's settings put on all of its routes."""

from collections.abc import Iterator

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.security.access import guards, naming
from sergeant_lsp.rules.security.access.naming import vocabulary, words, words_in
from sergeant_lsp.rules.security.access.records import ANY, EVERYWHERE, Cover, Guard, Router
from sergeant_lsp.rules.security.access.scope import Scope, options_of, text_in

REST_DEFAULTS = Router(ANY, ANY, "DEFAULT_PERMISSION_CLASSES")
_MATCHERS = vocabulary(
    "requestMatchers antMatchers mvcMatchers pathMatchers anyRequest anyExchange"
)
_GLOBAL = vocabulary("useGlobalGuards add_middleware addFilter")


def configured(scope: Scope, node: ir.Node) -> Iterator[Cover]:
    match node:
        case ir.Assign(target=ir.Name(id="MIDDLEWARE" | "MIDDLEWARE_CLASSES"), value=value):
            named_so = [node for node in _classes(value) if naming.kind_named(last_name(node))]
            yield Cover(EVERYWHERE, "", guards.guards_in(scope, named_so))
        case ir.Entries(entries=entries):
            named = {key.value: value for key, value in entries if type(key) is ir.Const}
            if REST_DEFAULTS.name in named:
                listed = ir.Items(0, 0, _classes(named[REST_DEFAULTS.name]))
                found = guards.permission_classes(scope, listed)
                # Leaving all open says nothing of any one view.
                yield Cover(REST_DEFAULTS, "", tuple(g for g in found if g.kind != "public"))
            elif last_name(named.get("provide")) == "APP_GUARD":
                used = [named.get("useClass"), named.get("useExisting")]
                yield Cover(EVERYWHERE, "", guards.guards_in(scope, used))
        case ir.Call():
            yield from _called(scope, node)


def _classes(node: ir.Node | None) -> list[ir.Node]:
    """Django's settings name them in strings."""
    names = [str(n.value).rpartition(".") for n in walk(node) if type(n) is ir.Const]
    return [ir.Import(0, 0, module, name) for module, _, name in names]


def _called(scope: Scope, call: ir.Call) -> Iterator[Cover]:
    name = last_name(call)
    inner = call.callee.target if type(call.callee) is ir.Attribute else None
    if name in _GLOBAL:
        yield Cover(EVERYWHERE, "", guards.guards_in(scope, call.arguments))
    elif name in ("CSRFProtect", "init_app") and call.arguments:
        if words(dotted_name(call.callee)) & naming.CSRF:
            yield Cover(EVERYWHERE, "", (Guard("CSRFProtect", "csrf"),))
    elif name == "addInterceptor":
        yield Cover(EVERYWHERE, "", guards.guards_in(scope, call.arguments))
    elif name == "forRoutes" and type(inner) is ir.Call:
        applied = [
            n.arguments for n in walk(inner) if type(n) is ir.Call and last_name(n) == "apply"
        ]
        yield Cover(EVERYWHERE, "", guards.guards_in(scope, applied[0] if applied else ()))
    elif type(inner) is ir.Call and last_name(inner) in _MATCHERS:
        yield from _matched(name, call, inner)
    elif name in ("ignoringRequestMatchers", "ignoringAntMatchers"):
        exempt = (Guard(name, "csrf-exempt"),)
        yield from (Cover(EVERYWHERE, text_in(given) or "{}", exempt) for given in call.arguments)
    elif (name == "disable" and last_name(inner) == "csrf" and type(inner) is ir.Call) or (
        name == "csrf" and "disable" in words_in(call.arguments)
    ):
        yield Cover(EVERYWHERE, "", (Guard("csrf.disable", "csrf-exempt"),))
    elif name == "Middleware" and not options_of(call).keys() & {"backend"}:
        yield Cover(EVERYWHERE, "", guards.guards_in(scope, call.arguments[:1]))


def _matched(rule: str, call: ir.Call, matcher: ir.Call) -> Iterator[Cover]:
    """One line of a Spring Security filter chain."""
    kind = guards.expression_kind(
        text_in(next(iter(call.arguments), None)) or "" if rule == "access" else rule
    )
    given = matcher.arguments
    methods = tuple(last_name(n) for n in given if "HttpMethod" in dotted_name(n))
    urls = [text_in(n) or "{}" for n in given if "HttpMethod" not in dotted_name(n)]
    # Opening all that is left says nothing of any one route.
    is_rest = kind == "public" and (not urls or urls == ["/**"])
    for url in urls or ["/**"]:
        found = () if is_rest else (Guard(rule, kind),)
        yield Cover(EVERYWHERE, url, found, methods=methods, decides=True)
