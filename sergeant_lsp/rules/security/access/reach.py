"""How far a change to guards reaches beyond the files that it touches."""

from collections import Counter
from collections.abc import Mapping, Sequence

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import Unit
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.comparing import Comparison
from sergeant_lsp.rules.facts import Fact
from sergeant_lsp.rules.security.access import guards
from sergeant_lsp.rules.security.access.classes import owner_of
from sergeant_lsp.rules.security.access.conduct import unit_conduct
from sergeant_lsp.rules.security.access.naming import GUARD_WORDS, OPENING_WORDS, words
from sergeant_lsp.rules.security.access.records import (
    Guard,
    Guards,
    Kind,
)
from sergeant_lsp.rules.security.access.routing import (
    shared_covers,
)


def covers_differ(change: Comparison, file: ChangedFile) -> bool:
    old = shared_covers(change.before.program, file.old_path, "") if file.old_path else []
    new = shared_covers(change.after.program, file.path, "") if file.new_path else []
    return old != new


def also_affected(change: Comparison, files: list[ChangedFile]) -> set[str]:
    """Files whose routes may rest on a router, a class or a handler that the change touched."""
    language = language_name(files[0].path)
    if any(covers_differ(change, file) or _shares_less(change, file) for file in files):
        return set(change.after.program.named(f"*{language}"))
    return set()


def _shares_less(change: Comparison, file: ChangedFile) -> bool:
    """Whether a function, a class or a list that routes elsewhere may use has other guards now."""
    went, came = (
        Counter(word for line in lines for word in words(line.content))
        for lines in (file.removed, file.added)
    )
    is_suspect = (went - came).keys() & GUARD_WORDS or (came - went).keys() & OPENING_WORDS
    if not (file.old_path and file.new_path and is_suspect):
        return False
    old, new = change.before.program, change.after.program
    before, after = _declarations(old, file.old_path), _declarations(new, file.path)
    return any(
        _known(guards_of(old, file.old_path, name)) != _known(guards_of(new, file.path, name))
        for (guards_of, name), text in before.items()
        if after.get((guards_of, name), text) != text
    )


def _declarations(program: Program, path: str) -> dict[tuple[Fact[Guards], str], bytes]:
    """The text of each thing that a file declares, with the way to ask for its guards."""
    outline, text = program.outline(path), program.text(path)
    if outline is None or text is None:
        return {}
    variables = {name: made[-1] for name, made in outline.assignments.items()}
    kinds: list[tuple[Fact[Guards], Mapping[str, Unit | ir.Node]]] = [
        (_function_guards, outline.module.units),
        (_class_guards, outline.classes),
        (guards.variable_guards, variables),
    ]
    return {
        (guards_of, name): text.data[min(_starts(it)) : it.end]
        for guards_of, declared in kinds
        for name, it in declared.items()
    }


def _starts(declared: Unit | ir.Node) -> list[int]:
    return [declared.start, *(node.start for node in getattr(declared, "decorators", ()))]


def _function_guards(program: Program, path: str, unit: str) -> Guards:
    return guards.marks(program, path, unit) + unit_conduct(program, path, unit).guards


def _class_guards(program: Program, path: str, name: str) -> Guards:
    return owner_of(program, path, name).guards


def _known(found: Sequence[Guard]) -> set[Kind]:
    return {guard.kind for guard in found} - {"unknown", "aware"}


def is_checked_further_in(change: Comparison, files: list[ChangedFile], handlers: set[str]) -> bool:
    """Whether a function that is no handler gained a check, as a service does when one moves in."""
    for file in files:
        for edited in change.edited_units(file):
            if edited.new and edited.new.rpartition(".")[2] not in handlers:
                now = _known(unit_conduct(change.after.program, file.path, edited.new).guards)
                was = edited.old and unit_conduct(
                    change.before.program, file.old_path or "", edited.old
                )
                if now - _known(was.guards if was else ()):
                    return True
    return False
