from collections.abc import Iterator
from heapq import heappop, heappush

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.taints import Hop, Site
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.core.text import Text
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.languages.dependencies import Dependency, dependencies_in, files_of, importable
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.architecture.imported import imported_by
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.rule import Example, Hit, Rule

MAX_FILES_FOLLOWED = 24
"""From one file, besides those that it imports itself."""
_COST_ELSEWHERE = 4
"""What a file outside its folder counts as. Few cycles that leave a folder are long."""


def _eager(program: Program, path: str) -> list[Dependency]:
    """Masking would cost more than the search, and of this text only resolved paths are kept."""
    if not program.ask(("version", path, "")):
        return []
    return dependencies_in(path, Text(program.files.unmasked(path)), only_eager=True)


def _members(program: Program, module: str, language: str) -> list[str]:
    return [file for file in files_of(language, module, program) if not is_test(file)]


@remembered(list[str])
def loaded_with(program: Program, module: str, language: str) -> list[str]:
    """What loading a file, or a package that is loaded whole, loads in turn."""
    importers: dict[tuple[str, tuple[str, ...]], tuple[str, Dependency]] = {}
    for file in _members(program, module, language):
        for dependency in _eager(program, file):
            importers.setdefault((dependency.module, dependency.names), (file, dependency))
    found = {target for it in importers.values() for target in imported_by(program, *it)}
    is_whole = module.endswith("/")
    return sorted(it for it in found if it != module and it.endswith("/") == is_whole)


@remembered(list[str])
def cycle_from(program: Program, path: str, language: str) -> list[str]:
    """The modules that lead back to a file. Its own imports are tried first, then the nearest."""
    home = importable(path)
    if home == path:
        first = loaded_with(program, path, language)
    else:
        first = [to for it in _eager(program, path) for to in imported_by(program, path, it)]
    queue: list[tuple[int, int, tuple[str, ...]]]
    queue = [(0, 1, (module,)) for module in sorted(set(first) - {home})]
    met, budget = {home, *first}, MAX_FILES_FOLLOWED
    folder = home[: home.rstrip("/").rfind("/") + 1]
    while queue and budget > 0:
        cost, length, route = heappop(queue)
        loaded = loaded_with(program, route[-1], language)
        if home in loaded:
            return list(route)
        budget -= cost * (1 if home == path else len(_members(program, route[-1], language)))
        for module in loaded:
            if module not in met:
                met.add(module)
                cost = 1 if module.startswith(folder) else _COST_ELSEWHERE
                heappush(queue, (cost, length + 1, (*route, module)))
    return []


def _check(program: Program, path: str) -> Iterator[tuple[str, Hit]]:
    language = language_name(path)
    route = cycle_from(program, path, language) if language else []
    if not language or not route:
        return
    home = importable(path)
    holders = [[path], *(_members(program, module, language) for module in route)]
    hops = [_hop(program, files, to) for files, to in zip(holders, [*route, home], strict=True)]
    chain = " → ".join(f"`{module}`" for module in (home, *route, home))
    message = (
        f"This import is part of a cycle: {chain}. Move what they share to a module that imports"
        " none of them."
    )
    yield TOP_LEVEL, Hit(hops[0].site.start, hops[0].site.end, message, 90, trace=tuple(hops))


def _hop(program: Program, files: list[str], target: str) -> Hop:
    return next(
        Hop(Site(file, TOP_LEVEL, it.start, it.end), f"imports {target}")
        for file in files
        for it in _eager(program, file)
        if target in imported_by(program, file, it)
    )


RULE = Rule(
    id="import-cycle",
    officer="architecture",
    severity="low",
    minor=True,
    title="Modules import each other",
    explanation="""\
When modules import each other, one of them runs while the other is half loaded. Whether that works
depends on which is imported first, and none of them can be understood or moved alone. Go refuses to
compile it.

The rule follows the imports that run when a file is loaded, and reports the one that leads back to
that file. Imports inside functions, dynamic `import()` and imports of types alone are no cycle.

Move what the modules share into one that imports neither, or import it where it is used.
""",
    example=Example(
        path="orders.py",
        bad="from billing import charge\n\nTAX = 0.2\n",
        good="TAX = 0.2\n",
        others={"billing.py": "from orders import TAX\n\n\ndef charge(order): ...\n"},
    ),
    check_file=_check,
)
