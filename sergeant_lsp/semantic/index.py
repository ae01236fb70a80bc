"""Read-only questions about functions: where they are, what they call and what calls them."""

import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick

from sergeant_lsp.analysis.names import language_of
from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.errors import EarlierCrash
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.semantic.disclosure import Disclosure
from sergeant_lsp.semantic.resolving import Scope
from sergeant_lsp.workspace.snapshot import Snapshot

MAX_FILES_SEARCHED_FOR_CALLERS = 4
MAX_FILES_SEARCHED_FOR_A_DEFINITION = 12

_WORD_BYTE = re.compile(rb"[\w$]")
_DECLARES = rb"\b(?:def|class|function|func|interface|type|enum|record|const|let|var)\b[^\n=]{0,80}"


class Definition(NamedTuple):
    """A function, a class or a variable, with its first and last line."""

    path: str
    name: str
    first: int
    last: int


class Call(NamedTuple):
    within: Definition
    first: int
    last: int


class Index:
    """Answers only from files that may be shown, and alike whatever has been cached."""

    def __init__(
        self, program: Program, snapshot: Snapshot, disclosure: Disclosure, partial: Container[str]
    ) -> None:
        self._program, self._snapshot, self._disclosure = program, snapshot, disclosure
        self._partial = partial
        self._functions: dict[str, dict[str, Definition]] = {}
        self._mentions: dict[str, list[str]] = {}
        self._sources: dict[str, bytes] | None = None

    def is_partial(self, path: str) -> bool:
        """Whether only a patch's hunks are known of it, so that nothing around them is real."""
        return path in self._partial

    def _outline(self, path: str) -> Outline | None:
        if not language_name(path) or self.is_partial(path) or self._disclosure.withheld(path):
            return None
        return self._program.files.outline(path)

    def _placed(self, path: str, name: str, start: int, end: int) -> Definition:
        text = self._program.files.text(path)
        assert text
        return Definition(path, name, text.line_of(start), text.line_of(max(start, end - 1)))

    def functions(self, path: str) -> dict[str, Definition]:
        """Those that are not inside another, by their unit's name, from the top."""
        if path not in self._functions:
            outline = self._outline(path)
            units = sorted(outline.module.units.values() if outline else (), key=lambda u: u.start)
            self._functions[path] = {
                u.name: self._placed(path, u.name, u.start, u.end) for u in units
            }
        return self._functions[path]

    def enclosing(self, path: str, line: int) -> Definition | None:
        around = (it for it in self.functions(path).values() if it.first <= line <= it.last)
        return next(around, None)

    def imports(self, path: str) -> set[str]:
        """The project's files that a file imports, and its folders, which end in a slash."""
        outline, found = self._outline(path), set()
        for assignments in outline.assignments.values() if outline else ():
            for node in (it.value for it in assignments if type(it.value) is ir.Import):
                member = f"{node.module}{'.' * (not node.module.endswith('.'))}{node.name}"
                for module in (node.module, member) if node.name else (node.module,):
                    with suppress(EarlierCrash):
                        found.add(self._program.ask(("resolve", path, module)))
        return found - {None}

    def callees(self, path: str, unit: str, lines: Container[int]) -> Iterator[Definition]:
        """What the calls on these lines of a unit reach."""
        return (target for _, target in self._calls(path, unit, lines=lines))

    def callers(self, function: Definition) -> Iterator[Call]:
        """The nearest first, and tests last. Only calls that resolve to it."""
        name, plain = called_name(function.name), function.name.partition("#")[0]
        home = {function.path.rpartition("/")[2].partition(".")[0], *function.name.split(".")[:-1]}
        folder = function.path.rpartition("/")[0]

        def distance(path: str) -> tuple[bool, bool, bool, str]:
            is_beside = path.rpartition("/")[0] == folder
            knows_it = is_beside or any(word.encode() in self._read()[path] for word in home)
            return path != function.path, not knows_it, is_test(path), path

        language = language_name(function.path)
        naming = [path for path in self._naming(name) if language_name(path) == language]
        for path in sorted(naming, key=distance)[:MAX_FILES_SEARCHED_FOR_CALLERS]:
            for unit in self._units_naming(path, name):
                if (path, unit) == (function.path, function.name):
                    continue
                for call, target in self._calls(path, unit, name):
                    # A call is not matched to one overload.
                    if (target.path, target.name.partition("#")[0]) == (function.path, plain):
                        yield call
                        break

    def definitions(self, symbol: str, near: Collection[str]) -> list[Definition]:
        """What a name such as `total` or `Cart.total` may mean, those in `near` files first."""
        parts = re.findall(r"[\w$]+", symbol.partition("(")[0])
        if not parts:
            return []
        name = parts[-1]
        declares = re.compile(_DECLARES + re.escape(name.encode()))
        stems = set(parts)

        def distance(path: str) -> tuple[bool, bool, bool, bool, str]:
            is_named = path.rpartition("/")[2].partition(".")[0] in stems
            is_likely = is_named or bool(declares.search(self._read()[path]))
            return not is_likely, path not in near, not is_named, is_test(path), path

        paths = sorted(self._naming(name), key=distance)[:MAX_FILES_SEARCHED_FOR_A_DEFINITION]
        found = [it for path in paths for it in self._declared(path, name)]
        qualified = ".".join(parts[-2:])
        return [it for it in found if it.name.partition("#")[0].endswith(qualified)] or found

    def _declared(self, path: str, name: str) -> Iterator[Definition]:
        outline = self._outline(path)
        if outline is None:
            return
        functions = self.functions(path).values()
        yield from (it for it in functions if it.name.partition("#")[0].split(".")[-1] == name)
        for spelled, (made, *_) in outline.assignments.items():
            is_alias = isinstance(made.value, ir.UnitRef | ir.Import) or spelled.startswith("<")
            if spelled.split(".")[-1] == name and not is_alias:
                yield self._placed(path, spelled, made.start, made.end)

    def _definition(self, symbol: Symbol) -> Definition | None:
        if symbol.kind == "class":
            made = f"{symbol.name}.{language_of(symbol.path).dialect.constructor}"
            return self.functions(symbol.path).get(made)
        return self.functions(symbol.path).get(symbol.name) if symbol.kind == "function" else None

    def _read(self) -> dict[str, bytes]:
        """Only to search in."""
        if self._sources is None:
            paths = filter(language_name, self._snapshot.versions)
            self._sources = {path: self._program.files.unmasked(path) for path in paths}
        return self._sources

    def expect(self, names: Iterable[str]) -> None:
        """Searches the project for many names in one pass, ahead of the questions about them."""
        wanted = sorted(set(filter(None, names)) - self._mentions.keys())
        if not wanted:
            return
        search = BytesAhoCorasick([name.encode() for name in wanted])
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for path, data in self._read().items():
            for index, start, end in search.find_matches_as_indexes(data, overlapping=True):
                paths = found[wanted[index]]
                if path in paths or _WORD_BYTE.match(data, end):
                    continue
                if not (start and _WORD_BYTE.match(data, start - 1)):
                    paths[path] = None
        self._mentions |= {name: list(found[name]) for name in wanted}

    def _naming(self, name: str) -> list[str]:
        self.expect([name])
        return self._mentions.get(name, [])

    def _units_naming(self, path: str, name: str) -> list[str]:
        outline, text = self._outline(path), self._program.files.text(path)
        if outline is None or text is None:
            return []
        word, units = name.encode(), outline.module.units.values()
        return [
            *(it.name for it in units if text.data.find(word, it.start, it.end) >= 0),
            TOP_LEVEL,
        ]

    def _calls(
        self, path: str, unit: str, name: str | None = None, lines: Container[int] | None = None
    ) -> Iterator[tuple[Call, Definition]]:
        """A unit's calls to the project's functions: those by a name, or on some lines."""
        outline, text = self._outline(path), self._program.files.text(path)
        if outline is None or text is None:
            return
        declared = outline.module.units.get(unit)
        try:
            function = self._program.files.function(path, unit)
        except Exception:
            return  # The review of this file has met the same crash, and reported it.
        if function is None:
            return
        offset = declared.start if declared else 0
        within = self.functions(path).get(unit) or Definition(path, unit, 1, text.line_count)
        nodes = list(walk(function))
        scope = Scope(
            self._program.names, path, function, declared.owner if declared else None, nodes
        )
        for node in nodes:
            if type(node) is not ir.Call or (name and last_name(node.callee) != name):
                continue
            first, last = text.line_of(offset + node.start), text.line_of(offset + node.end - 1)
            if lines is None or any(line in lines for line in range(first, last + 1)):
                with suppress(EarlierCrash):
                    symbol = scope.meaning(node.callee)
                    if target := symbol and self._definition(symbol):
                        yield Call(within, first, last), target


def called_name(unit: str) -> str:
    """The name that a call spells: a constructor's is its class's."""
    *owners, name = unit.partition("#")[0].split(".")
    return owners[-1] if owners and name in ("__init__", "constructor", "<init>") else name
