"""The project's own files that an import stands for."""

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.languages.dependencies import Dependency, targets_of


def imported_by(program: Program, path: str, dependency: Dependency) -> list[str]:
    def resolve(module: str) -> str | None:
        target: str | None = program.ask(("resolve", path, module))
        return target

    return targets_of(path, dependency, resolve, program)
