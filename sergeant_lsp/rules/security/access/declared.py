"""Routes and hooks that a function's decorators, class or name declare."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.security.access import guards
from sergeant_lsp.rules.security.access.classes import Owner, owner_of, url_in
from sergeant_lsp.rules.security.access.conduct import conduct_of
from sergeant_lsp.rules.security.access.configuration import REST_DEFAULTS
from sergeant_lsp.rules.security.access.naming import names_in, vocabulary
from sergeant_lsp.rules.security.access.records import (
    EVERYWHERE,
    RESTRICTING,
    Conduct,
    Cover,
    Guard,
    Route,
    Router,
)
from sergeant_lsp.rules.security.access.scope import Scope, options_of

VERBS = vocabulary("GET POST PUT PATCH DELETE HEAD OPTIONS")
_ANY_METHOD = vocabulary("ROUTE API_ROUTE REQUEST ALL")
_VIEW_MARKS = vocabulary("api_view action require_http_methods require_POST require_GET")
_HOOKS = vocabulary("before_request middleware")
_BARE_VIEWS = vocabulary("View APIView MethodView Resource RequestHandler ViewSet")
_ACTIONS = {
    "list": "GET", "retrieve": "GET", "create": "POST", "update": "PUT", "destroy": "DELETE",
    "partial_update": "PATCH",
}  # fmt: skip
Item = Route | Cover


def _verb(decorator: ir.Node, in_class: bool) -> str | None:
    """`@app.get(...)`, or an annotation such as `@GetMapping` on a method."""
    name = last_name(decorator)
    verb = name.removesuffix("Mapping").upper()
    if verb not in VERBS | _ANY_METHOD:
        return None
    is_member = type(decorator) is ir.Call and type(decorator.callee) is ir.Attribute
    if is_member and name.islower():
        url = url_in(decorator)
        return verb if url[:1] in ("", "/", "{") or "ROUTE" in verb else None
    return verb if in_class and name[0].isupper() else None


def methods_in(nodes: object) -> tuple[str, ...]:
    names = {name.removeprefix("Method").removeprefix("require_") for name in names_in(nodes)}
    return tuple(sorted({name.upper() for name in names} & VERBS))


def declared_by(
    scope: Scope, function: ir.Function, router_of: Callable[[ir.Node], Router]
) -> Iterator[Item]:
    is_unit = function is scope.function
    decorators, home = function.decorators, scope.owner if is_unit else None
    verbs = {i: verb for i, d in enumerate(decorators) if (verb := _verb(d, home is not None))}
    if hooks := [d for d in decorators if last_name(d) in (*_HOOKS, "before_app_request")]:
        hook = hooks[0].callee if type(hooks[0]) is ir.Call else hooks[0]
        is_own = type(hook) is ir.Attribute and hook.name in _HOOKS
        router = router_of(hook.target) if is_own else EVERYWHERE  # type: ignore[attr-defined]
        yield Cover(router, "", _hook_guards(scope, function))
    elif function.name == "doFilter" or _is_next_middleware(scope, function):
        yield Cover(EVERYWHERE, "", _hook_guards(scope, function))
    elif verbs and not function.is_abstract:
        owner = owner_of(scope.program, scope.path, home) if home else Owner()
        conduct = conduct_of(scope, function)
        for index, verb in verbs.items():
            yield _decorated(scope, function, index, verb, owner, conduct, router_of, set(verbs))
    elif is_unit:
        yield from _view(scope, function)


def _is_next_middleware(scope: Scope, function: ir.Function) -> bool:
    folder, _, name = scope.path.rpartition("/")
    is_there = name in ("middleware.ts", "middleware.js") and folder in ("", "src")
    return is_there and function is scope.function and scope.unit in ("middleware", "default")


def _hook_guards(scope: Scope, function: ir.Function) -> tuple[Guard, ...]:
    done = conduct_of(scope, function).guards
    named = [Guard(function.name, guard.kind) for guard in done]
    marked = guards.guards_in(scope, [d for d in function.decorators if last_name(d) not in _HOOKS])
    return tuple(dict.fromkeys([*named, *(g for g in marked if g.kind in RESTRICTING)]))


def _decorated(
    scope: Scope,
    function: ir.Function,
    index: int,
    verb: str,
    owner: Owner,
    conduct: Conduct,
    router_of: Callable[[ir.Node], Router],
    routing: set[int],
) -> Route:
    decorators = function.decorators
    decorator = decorators[index]
    options = options_of(decorator)
    callee = decorator.callee if type(decorator) is ir.Call else decorator
    others = [d for i, d in enumerate(decorators) if i not in routing and last_name(d) != "Path"]
    found = guards.guards_in(scope, others)
    router = Router(scope.path, "", scope.owner or "")
    if type(callee) is ir.Attribute and callee.name.islower():
        router = router_of(callee.target)
        # The router keeps the function as it is here, so a wrapper that is added later never runs.
        inside = guards.guards_in(scope, [d for d in others if d.start > decorator.start])
        found = tuple(g for g in found if g in inside or g.kind not in RESTRICTING)
    methods = methods_in([options.get("methods"), options.get("method")])
    urls = [url_in(d) for d in decorators if d is decorator or last_name(d) == "Path"]
    return Route(
        router,
        (verb,) if verb in VERBS else methods or (("GET",) if "ROUTE" in verb else ()),
        joined(owner.url, *urls),
        scope.unit.partition("#")[0] if function is scope.function else function.name,
        (*found, *guards.option_guards(scope, options), *guards.parameter_guards(scope, function)),
        conduct,
        scope.unit,
        decorator.start,
        decorator.end,
        inherited=owner.guards,
    )


def joined(*urls: str) -> str:
    return "".join(f"/{part}" for url in urls for part in url.split("/") if part)


def _view(scope: Scope, function: ir.Function) -> Iterator[Item]:
    """A function or a method that is a view by its shape. Its URL is declared elsewhere."""
    marks = [d for d in function.decorators if last_name(d) in _VIEW_MARKS]
    methods, name, owner = methods_in(marks), function.name, Owner()
    router = Router(scope.path, "", scope.owner or name)
    if scope.owner is not None:
        verb = _ACTIONS.get(name) or name.removeprefix("do").upper()
        if verb not in VERBS and not marks:
            return
        owner = owner_of(scope.program, scope.path, scope.owner)
        if not owner.is_view:
            return
        methods = methods or (verb if verb in VERBS else "GET",)
    elif not scope.path.endswith(".py") or [p.name for p in function.parameters[:1]] != ["request"]:
        return
    options = {key: value for mark in marks for key, value in options_of(mark).items()}
    own = guards.guards_in(scope, [d for d in function.decorators if d not in marks])
    inherited = () if "permission_classes" in options else owner.guards
    names = [last_name(decorator) for decorator in function.decorators]
    if "api_view" in names and "permission_classes" not in names:
        yield Cover(REST_DEFAULTS, "", (), router)
    conduct = conduct_of(scope, function)
    conduct = replace(conduct, responds=conduct.responds or bool(marks))
    yield Route(
        router,
        methods or (() if conduct.writes else ("GET",)),
        joined(owner.url),
        scope.unit,
        (*own, *guards.option_guards(scope, options)),
        conduct,
        scope.unit,
        *_name_span(scope),
        inherited=inherited,
        presumed=True,
    )


def _name_span(scope: Scope) -> tuple[int, int]:
    function, name = scope.function, scope.function.name.encode()
    header = max([function.start, *(decorator.end for decorator in function.decorators)])
    start = max(header, scope.code.find(name + b"(", header))
    return start, start + len(name)


def declared_class(scope: Scope, declared: ir.Class) -> Iterator[Item]:
    """A generic view answers requests with methods that it inherits."""
    if not declared.bases or not scope.path.endswith(".py"):
        return
    owner = owner_of(scope.program, scope.path, declared.name)
    router = Router(scope.path, "", declared.name)
    if owner.takes_defaults:
        yield Cover(REST_DEFAULTS, "", (), router)
    members = {last_name(node.target) for node in declared.body if type(node) is ir.Assign}
    bases = " ".join(map(last_name, declared.bases))
    has_own = any(name.upper() in VERBS or name in _ACTIONS for name in members)
    is_bare = all(last_name(base) in _BARE_VIEWS for base in declared.bases[-1:])
    if owner.is_view and not is_bare and (not has_own or "ModelViewSet" in bases):
        changes = ("Create", "Update", "Delete", "Destroy", "Form", "ModelViewSet")
        writes = any(word in bases for word in changes) and "ReadOnly" not in bases
        yield Route(
            router, () if writes else ("GET",), "", declared.name, (), Conduct(writes=writes),
            scope.unit,
            declared.start, declared.bases[-1].end, inherited=owner.guards, presumed=True,
        )  # fmt: skip
