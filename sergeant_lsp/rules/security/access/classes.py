"""What a class gives the routes that are its methods."""

from msgspec import Struct

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.security.access import guards, naming
from sergeant_lsp.rules.security.access.conduct import unit_conduct
from sergeant_lsp.rules.security.access.naming import vocabulary
from sergeant_lsp.rules.security.access.records import Guard, Guards
from sergeant_lsp.rules.security.access.scope import Scope, options_of, text_in

_PREFIXES = vocabulary("RequestMapping Path Controller WebServlet route")
_VIEWS = ("View", "ViewSet", "Resource", "RequestHandler", "HttpServlet", "HTTPEndpoint")
_FRAMEWORKS = (
    "django.", "rest_framework.", "flask", "tornado.", "starlette.", "aiohttp.", "java", "jakarta.",
)  # fmt: skip
_PERMISSION_CLASSES = "permission_classes"


class Owner(Struct, array_like=True):
    url: str = ""
    guards: Guards = ()
    is_view: bool = False
    """Whether a framework calls its methods by their names."""
    takes_defaults: bool = False
    """Whether REST framework's default permissions apply to it."""


def url_in(decorator: ir.Node) -> str:
    options = options_of(decorator)
    given = [*getattr(decorator, "arguments", ())[:1], *map(options.get, ("value", "path", "rule"))]
    found = (text_in(node) for node in given)
    return next((text for text in found if text is not None), "")


@remembered(Owner)
def owner_of(program: Program, path: str, name: str) -> Owner:
    owner, settled = Owner(), set[str]()
    lineage = [Symbol("class", path, name)]
    for symbol in lineage:
        outline = program.outline(symbol.path)
        declared = outline and outline.classes.get(symbol.name)
        if not declared:
            continue
        scope = Scope(program, symbol.path)
        owner.guards += _own_guards(scope, symbol, declared, settled)
        for decorator in declared.decorators:
            if last_name(decorator) in _PREFIXES:
                owner.url = owner.url or url_in(decorator)
        for node, base in zip(declared.bases, program.names.bases(symbol), strict=False):
            if base.symbol is None:
                owner.is_view |= last_name(node).endswith(_VIEWS)
                owner.takes_defaults |= (base.name or "").startswith("rest_framework.")
            elif base.symbol not in lineage and len(lineage) < limits.MAX_FIELDS:
                lineage.append(base.symbol)
            if base.symbol is None and not (base.name or "").startswith(_FRAMEWORKS):
                owner.guards += (Guard(last_name(node), "unknown"),)
            is_mixin = last_name(node).endswith("Mixin") or base.symbol is None
            if is_mixin and (kind := naming.kind_named(last_name(node))):
                owner.guards += (Guard(last_name(node), kind),)
    owner.takes_defaults &= _PERMISSION_CLASSES not in settled
    return owner


def _own_guards(scope: Scope, symbol: Symbol, declared: ir.Class, settled: set[str]) -> Guards:
    """`settled` has the attributes that a subclass has set, which hide this class's."""
    found = guards.guards_in(
        scope, [d for d in declared.decorators if last_name(d) not in _PREFIXES]
    )
    for member in declared.body:
        if type(member) is not ir.Assign:
            continue
        name = last_name(member.target)
        if name == "get_permissions":
            found += (Guard(name, "access"),)
        elif name in guards.CLASS_SETTINGS and name not in settled and member.value is not None:
            settled.add(name)
            key = _PERMISSION_CLASSES if name == _PERMISSION_CLASSES else "decorators"
            found += guards.option_guards(scope, {key: member.value})
        elif last_name(member.value) == "Depends":
            found += guards.guards_in(scope, [member.value])
    for method in guards.entry_methods(scope.program, symbol):
        found += guards.marks(scope.program, method.path, method.name)
        found += unit_conduct(scope.program, method.path, method.name).guards
    return found
