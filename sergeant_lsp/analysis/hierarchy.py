"""Looking down from a declaration to what implements it, anywhere in the project."""

from __future__ import annotations

import re
from itertools import chain
from typing import TYPE_CHECKING
from zlib import crc32

from sergeant_lsp.analysis.memo import Answer
from sergeant_lsp.analysis.names import Index, language_of
from sergeant_lsp.analysis.values import Symbol, Value
from sergeant_lsp.core import limits
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir.walk import last_name

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program

# A pattern that begins with one literal is searched for several times faster.
_HEADERS = [
    re.compile(keyword + rb" +\w+([^{:;=]{1,400})")
    for keyword in (b"class", b"interface", b"record", b"enum")
]
_METHODS_AND_FIELDS = [re.compile(rb"(?m)^func *\([^)]*\) *\w+|[\s{.]\w+(?:: | = )")]
_WORD = re.compile(rb"\w+")


def _digest(word: bytes) -> str:
    """The text was not masked, so no word of it is kept."""
    return f"{crc32(word) & 0xFFFFF:x}"


class Hierarchy:
    def __init__(self, program: Program) -> None:
        self._program = program

    def answers(self) -> dict[str, Answer]:
        return {
            "subtypes": lambda path, _: (self._subtypes(path), None),
            # These are kept together, so that verifying them loads one table and not each file's.
            "clues": lambda _, path: (self._clues(path), None),
            "hierarchy": lambda _, language: (self._everything(language), None),
            "below": lambda _, question: (self._below(*question.split(" ", 1)), None),
        }

    def implementations(self, owner: Symbol, method: str) -> list[Value]:
        """The methods that may run when one that has no body is called."""
        names = self._program.names
        if language_of(owner.path).dialect.detached_methods:
            wanted = names.method_names(owner)
            classes = self._entries(owner, method)[: limits.MAX_CANDIDATE_TYPES]
            classes = [c for c in classes if all(names.member(c, other) for other in wanted)]
        else:
            classes = [owner]
            for found in classes:
                below = self._entries(owner, found.name.rpartition(".")[2])
                if len(classes) < limits.MAX_CANDIDATE_TYPES:
                    classes += [c for c in below if c not in classes]
            classes = classes[1:]
        own = (names.declared(c.path, f"{c.name}.{method}") for c in classes)
        methods = [option for found in own if found for option in found.options or [found]]
        return methods if len(methods) <= limits.MAX_IMPLEMENTATIONS else []

    def stored(self, owner: Symbol, field: str) -> list[Value]:
        """The functions that the project keeps in a field."""
        found = self._entries(owner, f"{owner.name}.{field}")
        functions = [Value(symbol=Symbol("function", unit.path, unit.name)) for unit in found]
        return functions if len(functions) <= limits.MAX_STORED_FUNCTIONS else []

    def _entries(self, near: Symbol, key: str) -> list[Symbol]:
        found: Index = self._program.ask(("below", "/", f"{language_of(near.path).name} {key}"))
        entries = (entry.split(" ", 1) for entry in found.entries)
        return [Symbol("class", path, name) for name, path in entries]

    def _below(self, language: str, key: str) -> Index:
        """One key by itself, so that a new class elsewhere disturbs nobody who asked for it."""
        everything: Index = self._program.ask(("hierarchy", "/", language))
        paths = everything.entries.get(_digest(key.rpartition(".")[2].encode()), ())
        found = [self._program.ask(("subtypes", path, "")).entries.get(key, ()) for path in paths]
        return Index(dict.fromkeys(chain(*found), ()))

    def _everything(self, language: str) -> Index:
        entries: dict[str, list[str]] = {}
        for path in self._program.named(f"*{language}"):
            if not is_test(path):
                for clue in self._program.ask(("clues", "/", path)).entries:
                    entries.setdefault(clue, []).append(path)
        return Index({key: tuple(found) for key, found in entries.items()})

    def _clues(self, path: str) -> Index:
        """The keys that a file may have, from a search that is far cheaper than parsing it."""
        text = (
            self._program.files.unmasked(path) if self._program.ask(("version", path, "")) else b""
        )
        patterns = _METHODS_AND_FIELDS if language_of(path).dialect.detached_methods else _HEADERS
        words = _WORD.findall(b" ".join(chain(*[each.findall(text) for each in patterns])))
        return Index(dict.fromkeys(map(_digest, dict.fromkeys(words)), ()))

    def _subtypes(self, path: str) -> Index:
        """For each base's name, or each method's where types match by methods, the classes."""
        outline = self._program.outline(path)
        if outline is None:
            return Index({})
        module = outline.module
        if language_of(path).dialect.detached_methods:
            pairs = [(u.name.rpartition(".")[2], u.owner) for u in module.units.values() if u.owner]
        else:
            pairs = [(last_name(b), name) for name, c in outline.classes.items() for b in c.bases]
        pairs += [(key, unit) for key, units in module.stored.items() for unit in units]
        entries: dict[str, tuple[str, ...]] = {}
        for key, name in pairs:
            entries[key] = (*entries.get(key, ()), f"{name} {path}")
        return Index(entries)
