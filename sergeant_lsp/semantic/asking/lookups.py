"""Answers a model's questions from the index. It can name a symbol, and never a file to read."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice

from sergeant_lsp.semantic.asking.prompts import MAX_LOOKUPS_IN_A_ROUND, one_line
from sergeant_lsp.semantic.grounding.claims import said
from sergeant_lsp.semantic.material import Material
from sergeant_lsp.semantic.packet.context import MAX_CALLER_LINES, caller, excerpt
from sergeant_lsp.semantic.packet.shapes import Excerpt

MAX_LOOKUP_ROUNDS = 2
MAX_ANSWERS = 3
MAX_DEFINITION_LINES = 80
MAX_NAME_CHARACTERS = 120


@dataclass
class Lookups:
    """Those of one conversation."""

    material: Material
    near: Collection[str]
    excerpts: list[Excerpt] = field(default_factory=list)
    misses: list[str] = field(default_factory=list)
    _asked: set[tuple[str, str]] = field(default_factory=set)

    def answer(self, asked: list[dict[str, object]]) -> None:
        for lookup in asked[:MAX_LOOKUPS_IN_A_ROUND]:
            kind = "callers" if lookup.get("kind") == "callers" else "definition"
            name = said(lookup.get("name"), self.material, MAX_NAME_CHARACTERS)
            if (kind, name) in self._asked:
                continue
            self._asked.add((kind, name))
            found = self._found(kind, name)
            self.excerpts += (it for it in found if it not in self.excerpts)
            if not found:
                self.misses.append(one_line(f"No {kind} of `{name}` found."))

    def _found(self, kind: str, name: str) -> list[Excerpt]:
        material, index = self.material, self.material.index
        meant = index.definitions(name, self.near)[:MAX_ANSWERS]
        if kind == "definition":
            found = (excerpt(material, "definition", it, MAX_DEFINITION_LINES) for it in meant)
        else:
            calls = ((call, it) for it in meant for call in index.callers(it))
            found = (caller(material, call, it, MAX_CALLER_LINES) for call, it in calls)
        return list(islice(filter(None, found), MAX_ANSWERS))


def lookups_in(reply: dict[str, object]) -> list[dict[str, object]]:
    asked = reply.get("lookups")
    return (
        [it for it in asked if isinstance(it, dict) and it.get("name")]
        if isinstance(asked, list)
        else []
    )
