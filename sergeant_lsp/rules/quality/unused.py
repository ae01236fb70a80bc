"""Private declarations whose names are used nowhere."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.blanking import without_comments
from sergeant_lsp.languages.dependencies import files_of, importable
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.words import vocabulary

_CALLED_BY_THE_RUNTIME = vocabulary(
    """_ main init constructor serialVersionUID serialPersistentFields readObject writeObject
    readResolve writeReplace readObjectNoData"""
)
_IS_A_MODULE = rb"(?m)^(?:import|export)\b|\brequire\(|\bexports\b"
_COMPUTED = rb"""(?:getattr|globals)\(.*?["'](_\w*)(?:["']\s*\+|[{%])|["'](_\w+_)(?:["']|[{%])"""
_EXPORTED = rb"\bexport\s+\w+\s+((?:\w+\s+){0,2}\*?[\w$\x80-\xff]+)"
_FEW_NAMES = 100
_PRIVATE_WORD = rb"_(?<!\w_)_?[A-Za-z]\w*"


class _Code:
    """What is searched for in a file once, however many names it declares."""

    def __init__(self, data: bytes, outline: Outline, names: int) -> None:
        self.data = data
        self.listed = {it.rpartition(">.")[2] for it in outline.assignments if ">." in it}
        self._places: dict[bytes, int | None] = {}
        for word in re.finditer(rb"\w+", data) if names > _FEW_NAMES else ():
            self._places[word[0]] = None if word[0] in self._places else word.start()

    def sole_use(self, name: bytes) -> int | None:
        if name in self._places:
            return self._places[name]
        uses = _uses(self.data, name)
        start = next(uses, None)
        return start if next(uses, None) is None else None

    @cached_property
    def computed_prefixes(self) -> tuple[str, ...]:
        return tuple((a or b).decode() for a, b in re.findall(_COMPUTED, self.data))

    @cached_property
    def exported(self) -> set[bytes]:
        return {
            word
            for said in re.findall(_EXPORTED, self.data)
            for word in said.replace(b"*", b" ").split()
        }

    @cached_property
    def is_a_module(self) -> bool:
        return bool(re.search(_IS_A_MODULE, self.data))


def unused_in(program: Program, path: str) -> Iterator[tuple[str, Hit]]:
    language, text, outline = language_name(path), program.text(path), program.outline(path)
    if not language or not text or not outline or outline.module.unparsed or ".d." in path:
        return
    source = text.parsable()
    private = [it for it in _declared(outline) if _is_private(language, source, *it)]
    code = without_comments(language, source) if private else b""
    file = _Code(code, outline, len(private))
    for owner, name, node in private:
        start = file.sole_use(name.encode())
        if start is not None and not _may_be_used(program, path, file, owner, name, node):
            message = f"Nothing uses `{name}`, which is private. Remove it."
            yield TOP_LEVEL, Hit(start, start + len(name.encode()), message, 85, identity=owner)


def _declared(outline: Outline) -> Iterator[tuple[str, str, ir.Assign]]:
    """Each with the name of its class, if any, and its own."""
    for qualified, (node, *others) in outline.assignments.items():
        owner, _, name = qualified.rpartition(".")
        is_own = type(node.target) is ir.Name and type(node.value) is not ir.Import
        if is_own and not others and "<" not in qualified and name not in _CALLED_BY_THE_RUNTIME:
            yield owner, name, node


def _is_private(language: str, source: bytes, owner: str, name: str, node: ir.Assign) -> bool:
    is_definition = type(node.value) in (ir.UnitRef, ir.Class)
    if language == "python":
        is_hidden = name.startswith("_") and not name.endswith("_")
        return is_hidden and (is_definition or (not owner and _is_inert(node.value)))
    if language == "go":
        return name[0].islower() and (is_definition or (not owner and _is_inert(node.value)))
    if owner or language == "java":
        lead = source[source.rfind(b"\n", 0, node.start) + 1 : node.start]
        head = re.split(rb"[;{}]", lead)[-1] + source[node.start : node.end].partition(b"(")[0]
        return name.startswith("#") or bool(re.match(rb"\s*(?:\w+ )*?private\b", head))
    return is_definition or _is_inert(node.value)


def _is_inert(value: ir.Node | None) -> bool:
    """A call may be there for what it does."""
    return type(value) in (ir.Const, ir.Items, ir.Entries, ir.Pattern)


def _uses(code: bytes, name: bytes) -> Iterator[int]:
    at = -1
    while (at := code.find(name, at + 1)) >= 0:
        beside = code[at - 1 : at] + code[at + len(name) : at + len(name) + 1]
        if not re.search(rb"\w", beside):
            yield at


def _may_be_used(
    program: Program, path: str, file: _Code, owner: str, name: str, node: ir.Assign
) -> bool:
    code = file.data
    language, outline, value = language_name(path), program.outline(path), node.value
    found = program.function(path, value.name) if type(value) is ir.UnitRef else None
    marks = found[0].decorators if found else value.decorators if type(value) is ir.Class else ()
    if {*map(last_name, (*marks, *node.decorators))} - {"staticmethod", "classmethod", "property"}:
        return True
    if language == "python":
        prefixes = file.computed_prefixes
        is_hook = owner and _extends_a_library(program, Symbol("class", path, owner), set())
        return bool(name.startswith(prefixes) or is_hook or is_named_twice(program, "/", name))
    if language == "go":
        others = (it for it in files_of("go", importable(path), program) if it != path)
        is_linked = re.search(rb"//(?:export|go:linkname) ", program.files.unmasked(path))
        return bool(is_linked) or any(names_it(program, other, name) for other in others)
    if owner:
        # A framework reads the fields of a class that it marks, and a template its members.
        holder = outline and outline.classes.get(owner)
        is_read = language != "java" or type(value) is not ir.UnitRef
        is_data = is_read and language == "java" and holder and holder.bases and not name.isupper()
        return bool(is_data or (is_read and holder and holder.decorators) or b"this[" in code)
    is_exported = name.encode() in file.exported
    is_wrapped = node.start and code[code.rfind(b"\n", 0, node.start) + 1] in b" \t"
    is_listed = name in file.listed
    return bool(is_exported or is_wrapped or is_listed or not file.is_a_module)


def _extends_a_library(program: Program, owner: Symbol, met: set[Symbol]) -> bool:
    met.add(owner)
    return any(
        _extends_a_library(program, base.symbol, met) if base.symbol else True
        for base in program.names.bases(owner)
        if base.symbol not in met
    )


@remembered(bool)
def names_it(program: Program, path: str, name: str) -> bool:
    """Generated files count too, although they are not reviewed."""
    program.ask(("version", path, ""))
    return next(_uses(program.files.unmasked(path), name.encode()), None) is not None


@remembered(list[str])
def private_words(program: Program, path: str, _: str) -> list[str]:
    text = program.text(path)
    return sorted({word.decode() for word in re.findall(_PRIVATE_WORD, text.data if text else b"")})


@remembered(str)
def shared_private_words(program: Program, _: str, __: str) -> str:
    """Python lets any file use another's private names, and tests often do."""
    words = Counter(
        it for path in program.named("*python") for it in private_words(program, path, "")
    )
    return f" {' '.join(sorted(word for word, count in words.items() if count > 1))} "


@remembered(bool)
def is_named_twice(program: Program, _: str, name: str) -> bool:
    return f" {name} " in shared_private_words(program, "/", "")
