"""The project as the interpreter sees it: names and summaries, each a remembered answer."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from sergeant_lsp.analysis.flows import Role, Summary
from sergeant_lsp.analysis.hierarchy import Hierarchy
from sergeant_lsp.analysis.interpreter import units
from sergeant_lsp.analysis.library import Library, has_rows
from sergeant_lsp.analysis.memo import Answer, Failure, Memo, Table
from sergeant_lsp.analysis.names import Names
from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.errors import Checkpoint, EarlierCrash, keep_going
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.core.text import Text
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.nodes import Function

WORD = "/"
"""Begins the pseudo-path under which the files that share a name are an input."""
PASSED_OVER = "*passed over"
"""The name shared by the files and folders that exist and are not reviewed, such as links."""


class Files(Protocol):
    def version(self, path: str) -> str | None: ...

    def named(self, word: str) -> Sequence[str]: ...

    def text(self, path: str) -> Text | None:
        """With secrets masked."""

    def unmasked(self, path: str) -> bytes:
        """Only to search in."""

    def outline(self, path: str) -> Outline | None: ...

    def function(self, path: str, unit: str) -> Function | None: ...

    def library(self, path: str) -> Library: ...

    def settings_of(self, path: str) -> Settings:
        """No answer needs to note these: with other settings, a review starts afresh."""

    def settings_folder(self, path: str) -> str:
        """Where the file that holds them is: nothing for the root, else it ends in a slash."""


class Words(Struct, array_like=True, tag=2):
    words: tuple[str, ...]


class Program:
    """`inspect` turns what was seen in a unit, or a crash there, into the output to remember."""

    def __init__(
        self,
        files: Files,
        inspect: Callable[[Observed | Exception], Any],
        answers: dict[str, Answer],
        stamps: dict[str, int],
        load: Callable[[str], Table] = lambda path: {},
    ) -> None:
        self.files = files
        self.checkpoint: Checkpoint = keep_going
        self._inspect = inspect
        self.names = Names(self)
        self.hierarchy = Hierarchy(self)
        own: dict[str, Answer] = {
            "version": lambda path, _: (files.version(path), None),
            "named": lambda path, _: (Words(tuple(files.named(path[len(WORD) :]))), None),
            "body": self._body,
            "variable": self._variable,
            "unit": self._unit,
            "entry": self._entry,
        }
        everything = {**own, **self.names.answers(), **self.hierarchy.answers(), **answers}
        inputs = frozenset({"version", "named"})
        self.memo = Memo(everything, inputs, frozenset(answers), stamps, load)
        self.ask = self.memo.ask

    def named(self, word: str) -> Sequence[str]:
        found: Words = self.ask(("named", WORD + word, ""))
        return found.words

    def text(self, path: str) -> Text | None:
        return self.files.text(path) if self.ask(("version", path, "")) else None

    def has_rows(self, importer: str, module: str) -> bool:
        return has_rows(importer, module)

    def outline(self, path: str) -> Outline | None:
        return self.files.outline(path) if self.ask(("version", path, "")) else None

    def defining(self, path: str, name: str) -> Outline | None:
        """The outline, to read one variable's assignments. Only a change to those matters."""
        return self.files.outline(path) if self.ask(("variable", path, name)) else None

    def function(self, path: str, unit: str) -> tuple[Function, str | None, bool] | None:
        """A unit's IR, its class and whether it is public. Only a change to those matters."""
        if not self.ask(("version", path, "") if unit == TOP_LEVEL else ("body", path, unit)):
            return None
        outline, function = self.files.outline(path), self.files.function(path, unit)
        if outline is None or function is None:
            return None
        declared = outline.module.units.get(unit)
        return (function, declared.owner, declared.public) if declared else (function, None, False)

    def summary(self, function: Symbol) -> Summary | None:
        """None in the first round of a cycle, and for a function that could not be analysed."""
        found: Summary | None = self.ask(("unit", function.path, function.name))
        return found

    def output(self, path: str, unit: str, role: Role | None = None) -> Any:
        """What `inspect` made of a unit, run by itself or as a framework's handler."""
        question = "unit", path, unit
        if role is not None:
            question = "entry", path, msgspec.json.encode((unit, role)).decode()
        record = self.memo.record(question)
        if type(record.value) is Failure:
            raise EarlierCrash(record.value.reason)
        return record.output

    def _body(self, path: str, name: str) -> tuple[str | None, None]:
        outline = self.outline(path)
        unit = outline and outline.module.units.get(name)
        text = self.files.text(path)
        if not outline or not unit or text is None:
            return None, None
        meaning = text.data if unit.broken else text.data[unit.start : unit.end]
        context = f"{unit.owner} {unit.public} {unit.start if unit.broken else unit.context}"
        return blake2b(meaning + context.encode(), digest_size=12).hexdigest(), None

    def _variable(self, path: str, name: str) -> tuple[str | None, None]:
        outline = self.outline(path)
        if not outline or name not in outline.assignments:
            return None, None
        made = [(it, id(it) in outline.conditional) for it in outline.assignments[name]]
        context = name in outline.module.reassigned, name.rpartition(".")[0] in outline.classes
        meaning = repr((made, context)).encode(errors="replace")
        return blake2b(meaning, digest_size=12).hexdigest(), None

    def _unit(self, path: str, name: str, role: Role | None = None) -> tuple[Summary | None, Any]:
        self.checkpoint()
        try:
            result = units.analyse(self, path, name, role)
        except Exception as crash:
            return None, self._inspect(crash)
        if result is None:
            return None, None
        summary, seen = result
        output = self._inspect(seen)
        summary.notes = seen.notes or None
        return summary, output

    def _entry(self, path: str, name: str) -> tuple[None, Any]:
        unit, role = msgspec.json.decode(name, type=tuple[str, Role])
        return None, self._unit(path, unit, role)[1]
