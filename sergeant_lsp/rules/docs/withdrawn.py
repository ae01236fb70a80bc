"""What a change withdrew that a document could still show."""

import re
from collections.abc import Iterator
from posixpath import basename
from typing import Literal

from msgspec import Struct

from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.core import limits
from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.paths import is_document, is_product
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import walk
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.comparing import Comparison
from sergeant_lsp.rules.vanished import WORD, vanished_words, without_comments

Kind = Literal["name", "parameter", "option", "variable", "setting", "route", "file", "folder"]

_KEY = r"""[(\[]\s*["']"""
_LITERALS: tuple[tuple[Kind, str], ...] = (
    ("option", r"""(?i:argument|option)\w*\([^()]*?["' ](--[a-z][\w-]+)"""),
    ("option", r"""[fF]lags?(?:\(\))?\.[A-Z]\w+\((?:&[\w.]+, *)?"([a-z][\w-]+)\""""),
    ("variable", rf"(?i:env)\w*(?:\.get)?(?:{_KEY}|\.)([A-Z][A-Z\d_]{{2,}})\b"),
    ("setting", rf"""(?i:conf|setting|option|propert)\w*(?:\.get\w*)?{_KEY}([\w.-]{{4,}})["']"""),
    ("route", rf"""(?i:\.(?:route|get|post|put|delete|handle\w*)|mapping){_KEY}(/[\w/-]+)["']"""),
)


class Withdrawn(Struct, frozen=True):
    kind: Kind
    name: str
    path: str
    """Of the file that had it."""
    owner: str = ""
    """A member's class, or a parameter's function."""
    is_field: bool = False
    """Objects get fields without declaring them, so any use of the name may provide one."""

    @property
    def is_path(self) -> bool:
        return self.kind in ("file", "folder")


def withdrawn_by(change: Comparison) -> Iterator[Withdrawn]:
    """From the changed files. Another file may still provide it: see `still_provided`."""
    vacated = [
        file.old_path
        for file in change.files
        if file.old_path and file.status != "modified" and file.old_path not in change.after.paths
    ]
    yield from (Withdrawn("file", path, path) for path in vacated)
    # A patch's hunks, and files that are not reviewed, tell nothing of what else a folder holds.
    left = [] if change.fragments else [path for path in vacated if path in change.before.paths]
    if emptied := _folders(left):
        emptied -= _folders([*change.after.paths, *(f.path for f in change.files if f.new_path)])
        yield from (Withdrawn("folder", folder, folder) for folder in sorted(emptied))
    for file in change.sources:
        if file.old_path and is_product(file.old_path) and file.removed:
            yield from _literals(change, file)
            yield from _declarations(change, file, file.old_path)
            yield from _parameters(change, file, file.old_path)


def _folders(paths: list[str]) -> set[str]:
    nearest = {path[: path.rfind("/") + 1] for path in paths}
    return {path[:at] for path in nearest for at, letter in enumerate(path) if letter == "/"}


def _literals(change: Comparison, file: ChangedFile) -> Iterator[Withdrawn]:
    old = (line.content for hunk in file.hunks for line in hunk.lines if line.type != "add")
    code = without_comments("\n".join(old))
    found = {(kind, name) for kind, pattern in _LITERALS for name in re.findall(pattern, code)}
    text = change.after.program.text(file.path) if found and file.new_path else None
    left = without_comments(str(text or ""))
    for kind, name in sorted(found):
        if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", left):
            yield Withdrawn(kind, name, file.path)


def _declared(outline: Outline) -> set[str]:
    """Qualified names, without those that are only imported."""
    names = {name.partition("#")[0] for name in outline.module.units}
    for name, assignments in outline.assignments.items():
        for assignment in assignments:
            value = assignment.value
            if type(assignment.target) is ir.Attribute:
                names.add(f"{name}.{assignment.target.name}")
            elif not any(type(part) is ir.Import for part in walk(value, skip=(ir.Class,))):
                names.add(name)
    return names


def _declarations(change: Comparison, file: ChangedFile, old_path: str) -> Iterator[Withdrawn]:
    words = vanished_words(change, file)
    outline = change.before.program.outline(old_path) if words else None
    for qualified in sorted(_declared(outline)) if outline else ():
        owner, _, name = qualified.rpartition(".")
        if name in words and not any(part[:1] == "_" for part in qualified.split(".")):
            owner = last_word if WORD.fullmatch(last_word := owner.rpartition(".")[2]) else ""
            is_field = bool(owner and outline and qualified not in outline.module.units)
            yield Withdrawn("name", name, file.path, owner, is_field or ".d." in old_path)


def _parameters(change: Comparison, file: ChangedFile, old_path: str) -> Iterator[Withdrawn]:
    """Only Python's callers name them."""
    if language_name(file.path) != "python":
        return
    if not any("def " in line.content or "," in line.content for line in file.removed):
        return
    for unit in change.edited_units(file):
        was = change.before.program.function(old_path, unit.old) if unit.old else None
        now = change.after.program.function(file.path, unit.new) if unit.new else None
        if was and now and not any(it.kind == "keywords" for it in now[0].parameters):
            called = was[1] if was[0].name == "__init__" and was[1] else was[0].name
            kept = {parameter.name for parameter in now[0].parameters}
            for parameter in was[0].parameters:
                if parameter.name not in kept:
                    yield Withdrawn("parameter", parameter.name, file.path, called)


def still_provided(change: Comparison, things: list[Withdrawn]) -> set[Withdrawn]:
    """Those that moved to another file, or have a namesake there."""

    def is_code(path: str) -> bool:
        return is_product(path) and not is_document(path) and not basename(path).startswith(".env")

    wanted = [it for it in things if not it.is_path]
    words = {it.owner if it.kind == "parameter" else it.name for it in wanted}
    holders = change.after.mentioning(words, is_code)
    provided = set()
    for thing in wanted:
        if thing.kind in ("name", "parameter") and not thing.is_field:
            word = thing.owner if thing.kind == "parameter" else thing.name
            paths = [it for it in holders[word] if language_name(it) and it != thing.path]
            is_common = len(paths) > limits.MAX_NAMESAKE_FILES
            if is_common or any(_declares(change, path, word) for path in paths):
                provided.add(thing)
        elif any(language_name(path) for path in holders[thing.name]):
            provided.add(thing)
    return provided


def _declares(change: Comparison, path: str, name: str) -> bool:
    outline = change.after.program.outline(path)
    if outline is None:
        return False
    exported = (
        key.value
        for node in walk(outline.module.body)
        if type(node) is ir.Entries
        for key, _ in node.entries
        if type(key) is ir.Const
    )
    return name in {it.rpartition(".")[2] for it in _declared(outline)} or name in exported
