"""A language's library rows, indexed by resolved name."""

import re
from collections.abc import Iterator
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, get_args

import rtoml
from msgspec import Struct

from sergeant_lsp.analysis import kinds
from sergeant_lsp.core import models as rows
from sergeant_lsp.core.models import Models, Names
from sergeant_lsp.languages.registry import language_name

LIBRARIES = Path(__file__).parent / "libraries"
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")
_MAX_NAME = 160


def listed(names: Any) -> tuple[Any, ...]:
    """Rows give one value or several."""
    kind = type(names)
    return tuple(names) if kind is list or kind is tuple else (names,)


def expanded(names: Names) -> Iterator[str]:
    for name in listed(names):
        if "{" in name and (group := _ALTERNATIVES.search(name)):
            before, after = name[: group.start()], name[group.end() :]
            yield from expanded(tuple(before + o.strip() + after for o in group[1].split(",")))
        else:
            yield name


def rule_mask(names: Names) -> int:
    return kinds.mask(listed(names)) if names else kinds.INJECTIONS


class Api(Struct, eq=False, gc=False):
    """All that is known of one name."""

    name: str
    known: bool = False
    """Whether any row is about it or about a member of it."""
    scalar: bool = False
    data: bool = False
    has_members: bool = False
    extends: tuple[str, ...] = ()
    called: tuple[rows.Row, ...] = ()
    read: tuple[rows.Row, ...] = ()
    written: tuple[rows.Row, ...] = ()
    decorates: tuple[rows.Handler, ...] = ()
    overridden: tuple[rows.Handler, ...] = ()
    marks: tuple[rows.Parameter, ...] = ()


class Library:
    def __init__(self, language: str, own: Models | None = None) -> None:
        self.language = language
        self._given: set[str] = set()
        self._apis: dict[str, Api] = {}
        self._members: dict[tuple[str, str], Api] = {}
        self.untyped: dict[str, Api] = {}
        """The rows for members of values whose type is unknown."""
        self.guesses: dict[str, list[rows.Parameter]] = {}
        self.parameter_sources: dict[str, rows.Source] = {}
        self.variable_sources: dict[str, rows.Source] = {}
        self.settings: dict[str, list[rows.Misuse]] = {}
        self.handlers: list[rows.Handler] = []
        self.overridable: set[str] = set()
        self.named_handlers: list[rows.Handler] = []
        self.own_calls: dict[str, list[Api]] = {}
        """What the project's rows name, by last word. These may be its own functions."""
        self.own_traits: list[rows.Trait] = []
        self.custom_kinds = 0
        for models in _shipped(language):
            self._add(models)
        if own:
            self._add(own)
            self._index_own(own)

    def api(self, name: str) -> Api:
        return self._apis.get(name) or Api(name)

    def member(self, owner: str, name: str) -> Api:
        api = self._members.get((owner, name))
        if api is None:
            lineage = list(self.lineage(owner))
            candidates = [f"{base}.{word}" for word in (name, "*") for base in lineage]
            found = (self._apis[full] for full in candidates if full in self._apis)
            api = self._members[owner, name] = next(found, None) or Api(candidates[0][:_MAX_NAME])
        return api

    def is_given(self, name: str | None) -> bool:
        """Whether a framework gives its handlers objects of this type."""
        return name in self._given

    def source_mask(self, row: rows.Source) -> int:
        if row.rules:
            return rule_mask(row.rules)
        custom = self.custom_kinds if row.kind in ("request", "browser") else 0
        return (kinds.OF_SOURCE[row.kind] | custom) & ~kinds.mask(listed(row.harmless))

    def lineage(self, name: str, below: tuple[str, ...] = ()) -> Iterator[str]:
        yield name
        for base in self.api(name).extends:
            if base not in below:
                yield from self.lineage(base, (*below, name))

    def _declare(self, name: str) -> Api:
        api = self._apis.get(name)
        if api is None:
            api = self._apis[name] = Api(name, known=True)
            owner, _, member = name.rpartition(".")
            if owner == "*":
                self.untyped[member] = api
            elif owner:
                self._declare(owner).has_members = True
        return api

    def _rows(self, models: Models) -> Iterator[Any]:
        for table in fields(models):
            for row in getattr(models, table.name):
                if row.language in (None, self.language):
                    yield row

    def _add(self, models: Models) -> None:
        for row in self._rows(models):
            if isinstance(row, rows.Type):
                for api in map(self._declare, expanded(row.name)):
                    api.extends += tuple(expanded(row.extends))
                    api.has_members |= bool(row.extends)
                    api.scalar |= row.scalar
                    api.data |= row.data
                continue
            if isinstance(row, rows.Trait):
                self.own_traits.append(row)
                continue
            if isinstance(row, rows.Parameter):
                self._attach(row, row.decorator, "marks")
                for name in expanded(row.name):
                    self.guesses.setdefault(name, []).append(row)
                continue
            self._attach(row, row.call, "called")
            self._attach(row, row.read, "read")
            self._attach(row, row.write, "written")
            if isinstance(row, rows.Handler):
                self.handlers.append(row)
                self._given.update([entry.rpartition("=")[2] for entry in listed(row.parameters)])
                self._attach(row, row.decorator, "decorates")
                self._attach(row, row.method, "overridden")
                self.overridable |= {name.rpartition(".")[2] for name in expanded(row.method)}
                if row.function:
                    self.named_handlers.append(row)
            elif isinstance(row, rows.Source):
                self.parameter_sources |= dict.fromkeys(expanded(row.parameter), row)
                self.variable_sources |= dict.fromkeys(expanded(row.variable), row)
            elif isinstance(row, rows.Misuse):
                for name in expanded(row.setting):
                    self.settings.setdefault(name, []).append(row)
            elif isinstance(row, rows.Sink):
                self.custom_kinds |= kinds.bit(row.rule) & kinds.CUSTOM

    def _attach(self, row: object, names: Names, use: str) -> None:
        for name in expanded(names) if names else ():
            api = self._declare(name)
            setattr(api, use, (*getattr(api, use), row))

    def _index_own(self, own: Models) -> None:
        for row in self._rows(own):
            for name in expanded(() if type(row) is rows.Trait else getattr(row, "call", ())):
                found = self.own_calls.setdefault(name.rpartition(".")[2], [])
                if self._apis[name] not in found:
                    found.append(self._apis[name])


@cache
def _shipped(language: str) -> list[Models]:
    """A row with an unknown key fails here; the tests validate the values too."""
    kind_of = {table.name: get_args(table.type)[0] for table in fields(Models)}
    return [
        Models(
            **{
                table: tuple(kind_of[table](**row) for row in found)
                for table, found in rtoml.load(file).items()
            }
        )
        for file in sorted((LIBRARIES / language).glob("*.toml"))
    ]


@cache
def shipped_library(language: str) -> Library:
    return Library(language)


def has_rows(importer: str, module: str) -> bool:
    """Whether a module, as this file's language names it, is a library that the rows know."""
    return shipped_library(language_name(importer) or "").api(module).known
