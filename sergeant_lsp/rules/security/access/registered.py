"""Reading one unit for its routes, its routers, and the guards that it puts on them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import EXPORT, TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.security.access import guards, naming
from sergeant_lsp.rules.security.access.configuration import configured
from sergeant_lsp.rules.security.access.declared import (
    VERBS,
    Item,
    declared_by,
    declared_class,
    methods_in,
)
from sergeant_lsp.rules.security.access.handlers import Target, target_of
from sergeant_lsp.rules.security.access.naming import vocabulary, words
from sergeant_lsp.rules.security.access.records import (
    ANY,
    UNORDERED,
    Cover,
    Guard,
    Guards,
    Route,
    Router,
    Routing,
)
from sergeant_lsp.rules.security.access.scope import Scope, options_of, text_in

_ANY_METHOD = vocabulary("all Any Handle HandleFunc add_url_rule add_api_route")
_USES = vocabulary("use Use Pre addHook before_request")
_MOUNTS = vocabulary("Mount mount include_router register_blueprint register add_resource")
_GROUPS = vocabulary("Group group With Route route PathPrefix Party")
_SAME_ROUTER = vocabulary("Subrouter routes Routes middleware")
_CONSTRUCTORS = vocabulary("APIRouter FastAPI Blueprint Router NinjaAPI Namespace")
_URL_TABLES = vocabulary("path re_path url")
_ENTERED = (ir.Call, ir.Assign, ir.Function, ir.Class)


@remembered(Routing)
def unit_routing(program: Program, path: str, unit: str) -> Routing:
    reader = _Reader(Scope(program, path, unit))
    reader.read()
    return reader.found


def _url(node: ir.Node | None) -> str | None:
    text = text_in(node)
    return text if text is not None and ("/" in text or text in ("", "*")) else None


def _prefix(call: ir.Call) -> str:
    options = options_of(call)
    given = [options.get("prefix"), options.get("url_prefix")]
    return next(filter(None, [*map(text_in, given), *map(_url, call.arguments[:2])]), "")


class _Reader:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.unit = "" if scope.unit == TOP_LEVEL else scope.unit
        self.found = Routing()
        self._routers: dict[str, Router] = {}
        """The variables that are known to hold routers."""
        self._urls: dict[Router, str] = {}
        """Those made by `route(url)`, whose routes give no URL of their own."""
        self._count = 0

    def read(self) -> None:
        if self.unit:
            self._add(*declared_by(self.scope, self.scope.function, self._router))
        self._visit(self.scope.function.body)

    def _add(self, *items: Item, ordered: bool = False) -> None:
        for item in items:
            self._count += 1
            order = self._count if ordered else UNORDERED
            if type(item) is Route:
                self.found.routes.append(replace(item, order=order))
            elif type(item) is Cover and (item.guards or item.child or item.decides):
                place = self.scope.path, self.scope.unit
                self.found.covers.append(replace(item, order=order, place=place))

    def _visit(self, nodes: object) -> None:
        for node in walk(nodes, skip=_ENTERED):
            if type(node) is ir.Call:
                self._call(node)
            elif type(node) is ir.Assign:
                self._assignment(node)
            elif type(node) is ir.Function:
                self._add(*declared_by(self.scope, node, self._router))
                with self._inside(node):
                    self._visit(node.body)
            elif type(node) is ir.Class:
                self._add(*declared_class(self.scope, node))
                self._visit(node.decorators)
            elif type(node) is ir.Entries:
                self._add(*configured(self.scope, node))

    @contextmanager
    def _inside(self, function: ir.Function) -> Iterator[None]:
        outside = self._routers, self.scope.variables
        hidden = {parameter.name for parameter in function.parameters}
        self._routers = {k: v for k, v in self._routers.items() if k not in hidden}
        self.scope.variables = dict(self.scope.variables)
        self.scope.enter(function)
        yield
        self._routers, self.scope.variables = outside

    def _assignment(self, node: ir.Assign) -> None:
        name, value = dotted_name(node.target), node.value
        self._add(*configured(self.scope, node))
        if type(value) is ir.Call and (made := self._call(value, name)):
            self._routers[name] = made
        elif type(value) is not ir.Call:
            self._visit(value)
        verb = name.removeprefix(f"{EXPORT}.")
        if verb != name and verb in VERBS and value is not None:
            self._exported(verb, node, value)
        if self.unit or name in self.scope.variables:
            self.scope.assign(node)

    def _exported(self, verb: str, node: ir.Assign, value: ir.Node) -> None:
        """Next.js serves the function that a `route` file exports under a method's name."""
        folder, _, file = self.scope.path.rpartition("/")
        if file.startswith("route."):
            url = f"/{folder}".rpartition("/app")[2]
            self._route(Router(self.scope.path, "", ""), (verb,), url, [value], node)

    def _router(self, node: ir.Node) -> Router:
        if type(node) is ir.Call:
            return self._call(node) or self._new("")
        name = dotted_name(node)
        if name not in self._routers:
            is_local = name in self.scope.variables
            home = None if is_local else self.scope.home(node)
            unit = self.unit if is_local else ""
            self._routers[name] = (
                Router(home[0], "", home[1]) if home else Router(self.scope.path, unit, name)
            )
        return self._routers[name]

    def _new(self, name: str) -> Router:
        self._count += 1
        if "." in name or (name and not self.unit and name not in self._routers):
            return Router(self.scope.path, "", name)
        is_first = name and name not in self._routers
        return Router(self.scope.path, self.unit, name if is_first else f"{name}#{self._count}")

    def _call(self, call: ir.Call, variable: str = "") -> Router | None:
        """The router that the call makes, or gives back for a chain to go on with."""
        name, given, callee = last_name(call), call.arguments, call.callee
        on = callee.target if type(callee) is ir.Attribute else None
        if name in _CONSTRUCTORS:
            made = self._new(variable)
            own = guards.option_guards(self.scope, options_of(call))
            self._add(Cover(made, "", own), Cover(made, _prefix(call), (), made))
            return made
        if on is not None and name in ("Methods", "Method") and type(on) is ir.Call:
            return self._with_methods(on, given)
        if on is not None and (router := self._on_router(on, name, call, variable)):
            return router
        if name in _URL_TABLES and len(given) > 1 and text_in(given[0]) is not None:
            self._table_row(call)
            return None
        self._visit([callee, given, call.keywords])
        self._add(*configured(self.scope, call))
        self._handed_on(call)
        return None

    def _with_methods(self, route: ir.Call, given: Sequence[ir.Node]) -> Router | None:
        routes, count = self.found.routes, len(self.found.routes)
        made = self._call(route)
        routes[count:] = [replace(found, methods=methods_in(given)) for found in routes[count:]]
        return made

    def _on_router(self, on: ir.Node, name: str, call: ir.Call, variable: str) -> Router | None:
        given = call.arguments
        verb = "DELETE" if name == "del" else name.removeprefix("add_").upper()
        url = _url(given[0]) if given else None
        if name == "route" and "method" in (options := options_of(call)):
            url = text_in(options.get("url") or options.get("path"))
            router = self._router(on)
            self._route(router, methods_in(options["method"]), url or "", given, call)
            return router
        if verb in VERBS or name in _ANY_METHOD:
            if url is not None and (len(given) > 1 or call.keywords):
                router = self._router(on)
                method, _, rest = url.partition(" ")
                methods = methods_in([ir.Name(0, 0, verb), ir.Name(0, 0, method), call.keywords])
                self._route(router, methods, rest or url, given[1:], call)
                return router
            if url is None and "route" in map(last_name, walk(on, skip=(ir.Function,))):
                router = self._router(on)
                if router in self._urls:
                    self._route(router, methods_in(ir.Name(0, 0, verb)), "", given, call)
                return router
        elif name in _USES or name in _MOUNTS:
            router = self._router(on)
            self._use(router, name, call)
            return router
        elif name in _GROUPS and (url is not None or name != "route"):
            return self._group(on, call, variable)
        elif name in _SAME_ROUTER and type(on) is ir.Call:
            return self._call(on, variable)
        elif name == "exempt" and given and words(last_name(on)) & naming.CSRF:
            exempt = (Guard(dotted_name(call.callee), "csrf-exempt"),)
            self._add(Cover(self._router(given[0]), "", exempt))
        return None

    def _group(self, on: ir.Node, call: ir.Call, variable: str) -> Router:
        parent, made = self._router(on), self._new(variable)
        bodies = [given for given in call.arguments if type(given) is ir.Function]
        bodies = [body for body in bodies[-1:] if len(body.parameters) < 2]
        own = guards.guards_in(self.scope, [g for g in call.arguments if g not in bodies])
        self._add(Cover(parent, _prefix(call), own, made), ordered=True)
        if last_name(call) == "route":
            self._urls[made] = ""
        for body in bodies:
            self._nested(body, dotted_name(on), made)
        return made

    def _nested(self, body: ir.Function, outer: str, router: Router) -> None:
        """A function that fills a router, which is its parameter or else the one outside it."""
        with self._inside(body):
            self._routers[body.parameters[0].name if body.parameters else outer] = router
            self._visit(body.body)

    def _use(self, router: Router, name: str, call: ir.Call) -> None:
        scope, url = self.scope, _prefix(call)
        is_ordered = name == "use" or (name == "Use" and self._imports("github.com/gin-gonic/gin"))
        options = guards.option_guards(scope, options_of(call))
        passed: Guards = ()
        for given in call.arguments:
            if isinstance(given, ir.Const | ir.Concat | ir.Entries):
                continue
            if type(given) is ir.Function and name == "register":
                made = self._new("")
                self._add(Cover(router, url, options, made))
                self._nested(given, "", made)
                continue
            own = guards.guards_in(scope, [given])
            is_guard = any(guard.kind != "unknown" for guard in own)
            is_last = given is call.arguments[-1] and len(call.arguments) > 1
            may_mount = name in _MOUNTS or (name == "use" and (is_last or not is_guard))
            if may_mount and (child := self._child(given)):
                wrappers = own if type(given) is ir.Call else ()
                self._add(Cover(router, url, (*passed, *options, *wrappers), child), ordered=True)
            elif name in _USES or name == "register":
                passed += own
                self._add(Cover(router, url, own), ordered=is_ordered)

    def _imports(self, library: str) -> bool:
        return self.scope.program.names.imports(self.scope.path, library)

    def _child(self, node: ir.Node) -> Router | None:
        """The routers that an argument stands for, or that the function it names fills."""
        if type(node) is ir.Call:
            if type(node.callee) is ir.Attribute and node.callee.name in ("routes", "middleware"):
                return self._child(node.callee.target)
            inner = [self._routers.get(dotted_name(given)) for given in node.arguments[-1:]]
            if any(inner):
                return inner[0]
            if last_name(node) in _GROUPS | _CONSTRUCTORS:
                return self._call(node)
            node = node.callee
        if dotted_name(node) in self._routers:
            return self._routers[dotted_name(node)]
        value = self.scope.value(node)
        symbol = value.symbol
        if symbol is not None and symbol.kind == "function":
            function = Scope(self.scope.program, symbol.path, symbol.name).function
            is_middleware = any(
                words(p.name) & {"req", "request", "ctx", "next"} for p in function.parameters
            )
            return None if is_middleware else Router(symbol.path, symbol.name, ANY)
        if symbol is not None and symbol.kind in ("class", "instance"):
            return Router(symbol.path, "", symbol.name)
        home = self.scope.home(node)
        if home is None or (home[0] == self.scope.path and home[1] not in self._routers):
            return None
        return (
            Router(home[0], ANY, ANY)
            if home[1].startswith(EXPORT)
            else Router(home[0], "", home[1])
        )

    def _table_row(self, call: ir.Call) -> None:
        """One of Django's URL patterns."""
        scope, url = self.scope, text_in(call.arguments[0]) or ""
        router = self._routers.get("<table>") or Router(scope.path, "", "<table>")
        view = call.arguments[1]
        own: Guards = ()
        if last_name(view) != "include":
            found = target_of(scope, view)
            child = found.symbol and Router(found.symbol.path, "", found.symbol.name)
            own = found.wrappers
        elif (
            module := text_in(view.arguments[0])
            if type(view) is ir.Call and view.arguments
            else None
        ):
            path = scope.program.ask(("resolve", scope.path, module))
            child = path and Router(path, ANY, ANY)
        else:
            child, outside = self._new(""), dict(self._routers)
            self._routers["<table>"] = child
            self._visit(view)
            self._routers = outside
        if child:
            self._add(Cover(router, url, own, child))

    def _handed_on(self, call: ir.Call) -> None:
        """A router that is passed to a function is either wrapped in a guard, or filled there."""
        for index, given in enumerate(call.arguments):
            is_group = type(given) is ir.Call and last_name(given) in _GROUPS
            router = self._last_group() if is_group else self._routers.get(dotted_name(given))
            if router is None:
                continue
            symbol = self.scope.value(call.callee).symbol
            name = last_name(call)
            kind = naming.kind_named(dotted_name(call.callee) or name)
            if kind and not words(name) & {"register", "setup", "mount", "add", "handlers"}:
                self._add(Cover(router, "", (Guard(name, kind),)))
            if symbol is not None and symbol.kind == "function":
                self._filled(router, symbol, index, call)

    def _last_group(self) -> Router | None:
        return self.found.covers[-1].child if self.found.covers else None

    def _filled(self, router: Router, symbol: Symbol, index: int, call: ir.Call) -> None:
        parameters = Scope(self.scope.program, symbol.path, symbol.name).function.parameters
        if index < len(parameters):
            if parameters[index].name in ("next", "h", "handler"):
                self._add(Cover(router, "", guards.guards_in(self.scope, [call.callee])))
            child = Router(symbol.path, symbol.name, parameters[index].name)
            self._add(Cover(router, "", (), child), ordered=True)

    def _route(
        self,
        router: Router,
        methods: tuple[str, ...],
        url: str,
        given: Sequence[ir.Node],
        call: ir.Node,
    ) -> None:
        scope, options = self.scope, options_of(call)
        rest = [node for node in given if not isinstance(node, ir.Entries | ir.Const)]
        if len(rest) == 1 and type(rest[0]) is ir.Items:
            rest = list(rest[0].items)
        rest += [options[key] for key in ("handler", "view_func", "endpoint") if key in options]
        if not rest:
            return
        handler = rest.pop(0 if self._imports("github.com/labstack/echo") else -1)
        found: Target = target_of(scope, handler)
        own = (*guards.guards_in(scope, rest), *guards.option_guards(scope, options))
        own += found.wrappers
        is_ordered = not last_name(call).startswith("Handle")
        child = self._routers.get(found.name)
        if found.symbol is not None and found.symbol.kind != "function":
            child = Router(found.symbol.path, "", found.symbol.name)
        if child is not None:
            self._add(Cover(router, "" if child in self._routers.values() else url, own, child))
        elif found.as_guard:
            cover = Cover(router, url, (*own, *found.as_guard), methods=methods)
            self._add(cover, ordered=is_ordered)
        else:
            start, end = call.start, call.end
            if type(call) is ir.Call and type(call.callee) is ir.Attribute:
                callee = call.callee
                is_chained = type(callee.target) is ir.Call
                start = callee.end - len(callee.name) if is_chained else start
                end = call.arguments[0].end if url else callee.end
            route = Route(
                router, methods, url, found.name, (*own, *found.marks), found.conduct, scope.unit,
                start, end,
            )  # fmt: skip
            self._add(route, ordered=is_ordered)
