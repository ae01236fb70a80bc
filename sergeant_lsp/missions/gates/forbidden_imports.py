"""The modules that a project's standard forbids."""

import re
from collections.abc import Iterator
from time import perf_counter

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.report import Clause
from sergeant_lsp.core.wording import counted, some_of
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import walk
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.missions.gates.candidate import Candidate
from sergeant_lsp.missions.gates.own_findings import Fault, as_findings

_RULE = "forbidden-import"


def imports_clause(candidate: Candidate) -> Clause:
    started, program = perf_counter(), candidate.reviewed.reviewer.program
    forbidden = candidate.standard.forbidden_imports
    words = [re.split(r"[./]", name.rstrip("./"))[-1].encode() for name in forbidden]
    sources = [path for path in sorted(candidate.snapshot.versions) if language_name(path)]
    faults = {
        (path, module, offset): Fault(
            path, offset, f"The standard forbids importing `{name}`.", name
        )
        for path in sources
        if any(map(program.files.unmasked(path).__contains__, words))
        for module, offset in _imports(program, path)
        for name in forbidden
        if _is_part_of(module, name)
    }
    found = candidate.add(
        _RULE, as_findings(_RULE, faults.values(), program), perf_counter() - started
    )
    places = [f"{it.path}:{it.line}" for it in found]
    evidence = some_of(places) or f"none in {counted(len(sources), 'source file')}"
    title = f"Imports of {some_of(forbidden)}"
    remedy = f"Remove the forbidden imports at {some_of(places)}."
    return Clause.judged("forbidden-imports", title, not found, evidence, remedy)


def _is_part_of(module: str, name: str) -> bool:
    module, name = module.removeprefix("node:"), name.removeprefix("node:").rstrip("./*")
    return module == name or module.startswith((f"{name}.", f"{name}/"))


def _imports(program: Program, path: str) -> Iterator[tuple[str, int]]:
    outline, text = program.outline(path), program.text(path)
    if outline is None or text is None:
        return
    module = outline.module
    for unit, base in ((TOP_LEVEL, 0), *((name, it.start) for name, it in module.units.items())):
        for node in walk(program.files.function(path, unit)):
            if type(node) is ir.Import:
                yield f"{node.module}.{node.name}" if node.name else node.module, base + node.start
    # Imports that bind no name of their own leave no node.
    for name in (*module.open_imports, *module.reexports, *module.unnamed_imports):
        if name != module.package and (offset := text.data.find(name.encode())) >= 0:
            yield name, offset
