"""The routes of a file and the covers of a project. A file that spells none is never read."""

import re
from collections.abc import Iterable
from itertools import islice

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.security.access.records import Cover, Routing
from sergeant_lsp.rules.security.access.registered import unit_routing

# Each begins with a literal, which makes searching for it fast.
_ROUTES = {
    "python": (
        rb"@[\w.]+\.(?:route|api_route|get|post|put|patch|delete)\(",
        rb"def (?:\w+\(|(?:get|post|put|patch|delete|list|create)\(self,)\s*request\b",
        rb"class \w+\([^)]*(?:View|ViewSet|Resource|Handler|Endpoint)\w*[,)]",
        rb"\.add_(?:url_rule|api_route|get|post|put|patch|delete)\(",
    ),
    "javascript": (
        rb"\.(?:get|post|put|patch|del|delete|all)(?:<.*>)?\(\s*\[?(?:['\"]/|`[/$]|\w+ \+ ['\"]/)",
        rb"\.route\(",
        rb"@(?:Get|Post|Put|Patch|Delete|All)\(",
        rb"export (?:async function|function|const) (?:GET|POST|PUT|PATCH|DELETE)\b",
    ),
    "java": (
        rb"@(?:(?:Get|Post|Put|Patch|Delete|Request)Mapping|GET|POST|PUT|PATCH|DELETE)\b",
        rb"void do(?:Get|Post|Put|Delete)\(",
    ),
    "go": (
        rb"\.(?:G(?:ET|et)|P(?:OST|ost|UT|ut|ATCH|atch)|D(?:ELETE|elete)|Any|Handle|HandleFunc)"
        rb"\(\s*(?:\w+ ?\+ ?)?\"(?:[/\"]|[A-Z]+ /)",
    ),
}
_COVERS = {
    "python": (
        rb"\.(?:before_(?:app_)?request|include_router|register_blueprint|add_middleware|exempt"
        rb"|middleware\(|add_resource|add_url_rule|init_app)",
        rb"urlpatterns", rb"MIDDLEWARE", rb"DEFAULT_PERMISSION_CLASSES", rb"CSRFProtect",
        rb"dependencies ?=", rb"Router\(", rb"Blueprint\(", rb"Middleware\(",
    ),
    "javascript": (
        rb"\.(?:use|register|addHook|useGlobalGuards|forRoutes)\(", rb"APP_GUARD",
        rb"function middleware\(",
    ),
    "java": (
        rb"\.(?:authorize(?:HttpRequests|Requests|Exchange)|addInterceptor|csrf)\b",
        rb"void doFilter\(",
    ),
    "go": (rb"\.(?:Use|Group|Mount|Route|With|Subrouter|NewServeMux|NewRouter)\(",),
}  # fmt: skip
_VIEW_METHOD = (
    rb"def (?:get|post|put|patch|delete|list|retrieve|create|(?:partial_)?update|destroy)\(",
    rb"@action\(",
)


def _spells(patterns: tuple[bytes, ...], data: bytes) -> bool:
    return any(re.search(pattern, data) for pattern in patterns)


def _reviewed_text(program: Program, path: str) -> tuple[str, bytes]:
    language = language_name(path)
    text = program.text(path) if language in _ROUTES and not is_test(path) else None
    return (language or "", text.data) if text else ("", b"")


def has_routes(program: Program, path: str) -> bool:
    language, data = _reviewed_text(program, path)
    return _spells(_ROUTES.get(language, ()), data)


def may_have_siblings(program: Program, path: str) -> bool:
    """Python spells each view by itself, so one spelling is one view."""
    language, data = _reviewed_text(program, path)
    found = (match for pattern in _ROUTES.get(language, ()) for match in re.finditer(pattern, data))
    return next(islice(found, int(language == "python"), None), None) is not None


def file_routing(program: Program, path: str) -> Routing:
    found = Routing()
    language, data = _reviewed_text(program, path)
    patterns = (*_ROUTES.get(language, ()), *_COVERS.get(language, ()))
    outline = program.outline(path) if _spells(patterns, data) else None
    if outline is None:
        return found
    texts = {name: data[unit.start : unit.end] for name, unit in outline.module.units.items()}
    names = [n for n, t in texts.items() if _spells((*patterns, *_VIEW_METHOD), t)]
    for name in (TOP_LEVEL, *names):
        routing = unit_routing(program, path, name)
        found.routes += routing.routes
        found.covers += routing.covers
    return found


@remembered(list[Cover])
def shared_covers(program: Program, path: str, _: str) -> list[Cover]:
    """Those that may reach other files. They hold no offsets, so few edits change them."""
    language, data = _reviewed_text(program, path)
    return file_routing(program, path).covers if _spells(_COVERS.get(language, ()), data) else []


@remembered(list[Cover])
def _all_covers(program: Program, _: str, language: str) -> list[Cover]:
    paths = [path for path in program.named(f"*{language}") if not is_test(path)]
    return [cover for path in paths for cover in shared_covers(program, path, "")]


def project_covers(program: Program, language: str, own: Iterable[Cover]) -> list[Cover]:
    """With those of the files in hand. This reads every file of the language, so ask late."""
    return list(dict.fromkeys([*_all_covers(program, "/", language), *own]))
