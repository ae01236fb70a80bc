"""What a file imports, read from its text, so that following imports costs no parse."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.blanking import without_prose
from sergeant_lsp.languages.registry import language_name, language_named

if TYPE_CHECKING:
    from sergeant_lsp.languages.language import Project

Timing = Literal["eager", "deferred", "type"]
Resolve = Callable[[str], str | None]

_PYTHON = rb"\n([ \t]*+)(?:from[ \t]+([\w.\x80-\xff]+)[ \t]+)?import\b[ \t]*(%b)"
_LISTED = rb"\([^)]*\)|(?:\\\r?\n|[^\r\n;])+"
_SPECIFIER = rb"""["']([^"'\r\n]+)["']"""
_STATIC = rb"(?m)(?:^|;)[ \t]*((?:import|export)\b(?:([\w$\s{},*\x80-\xff]*?)\bfrom)?\s*%b)"
_CALLED = rb"(require|import)\(\s*%b\s*\)"
_OPENS_FUNCTION = rb"\b(?:function|class)\b|=>|(?<!if )(?<!if)\([^()]*\)\s*(?::[^={]+)?\{"
_WRAPPER = rb"[;!(]+\s*(?:function\b|\(\)\s*=>)"
_BEFORE_A_TYPE = (
    rb"(?:[^|]\||[^&]&|:|\w<(?:[^<>()]*,)?"
    rb"|\b(?:as|implements|keyof|satisfies)|\b(?:interface|type) \w.*)\s*$"
)
_QUALIFIED = rb'"(?:[^"\\\r\n]|\\.)*"|(?<![\w.])((?:[a-z]\w*\.){2,})([A-Z]\w*)'


class Dependency(Struct, frozen=True):
    start: int
    end: int
    module: str
    """As the source spells it."""
    names: tuple[str, ...] = ()
    """What is taken from it, where that may be a file of its own."""
    timing: Timing = "eager"


def dependencies_in(path: str, text: Text, only_eager: bool = False) -> list[Dependency]:
    found = _READERS[language_name(path) or ""](path, text.parsable(), only_eager)
    return [it for it in found if it.timing == "eager" or not only_eager]


def targets_of(path: str, wanted: Dependency, resolve: Resolve, project: Project) -> list[str]:
    """The project's files, and the folders of whole packages, that an import stands for."""
    language, top = language_named(language_name(path) or ""), wanted.module.partition(".")[0]
    if language.dialect.submodules and top in sys.stdlib_module_names and not project.named(top):
        return []
    target = resolve(wanted.module)
    if target is None or not wanted.names:
        return [target] if target else []
    if not language.dialect.submodules:
        is_package = target.endswith("/")
        files = language.package_files(target, wanted.names[0], project) if is_package else ()
        return [*files[:1]] or [target]
    if not target.endswith(("/", "__init__.py")):
        return [target]
    folder = target.removesuffix("__init__.py").removeprefix("./")
    found = []
    for name in wanted.names:
        known, files = project.named(name), (f"{folder}{name}/__init__.py", f"{folder}{name}.py")
        found.append(next((file for file in files if file in known), target))
    return list(dict.fromkeys(found))


def files_of(language: str, target: str, project: Project) -> list[str]:
    """A file itself, or those that make up a package which is imported whole."""
    if not target.endswith("/"):
        return [target]
    return list(language_named(language).package_files(target, "", project))


def importable(path: str) -> str:
    """What other files' imports name in order to get this one."""
    return f"{posixpath.dirname(path) or '.'}/" if language_name(path) == "go" else path


def _python(path: str, source: bytes, only_eager: bool) -> Iterator[Dependency]:
    # The line end in front lets the first line be found like any other, and fast.
    source = b"\n" + source
    if only_eager:
        # They mostly end early, and the definitions after them need not be read.
        last = max(map(source.rfind, (b"\nimport ", b"\nfrom ", b"\ntry:", b"\nif ", b"\nwith ")))
        after = re.compile(rb"\n(?:def|class) ").search(source, last + 1)
        source = source[: after.start()] if after else source
    code = without_prose("python", source)
    for found in re.finditer(_PYTHON % _LISTED, code):
        listed = found[3].decode(errors="replace").replace("\\", " ").strip("() \t")
        names = tuple(item.split()[0] for item in listed.split(",") if item.split())
        span = found.end(1) - 1, found.start(3) + len(found[3].rstrip()) - 1
        timing = _python_timing(code, found.start(1), len(found[1]))
        if found[2]:
            yield Dependency(*span, found[2].decode(errors="replace"), names, timing)
        else:
            yield from (Dependency(*span, name, (), timing) for name in names)


def _lines_around(code: bytes, start: int, indent: int) -> Iterator[bytes]:
    """The headers of the blocks that hold the line at `start`, from the innermost outward."""
    while indent and start:
        end, start = start, code.rfind(b"\n", 0, start - 1) + 1
        line = code[start:end].lstrip()
        if line and end - start - len(line) < indent and not line.startswith((b")", b"]")):
            indent = end - start - len(line)
            yield line


def _python_timing(code: bytes, start: int, indent: int) -> Timing:
    for header in _lines_around(code, start, indent):
        if re.match(rb"(?:el)?if +\(?(?:\w+\.)?(?:TYPE_CHECKING|MYPY|False)\b", header):
            return "type"
        if header.startswith((b"def ", b"async ", b"if __name__")):
            return "deferred"
    return "eager"


def _javascript(path: str, source: bytes, only_eager: bool) -> Iterator[Dependency]:
    code, is_typed = without_prose("javascript", source), "ts" in path.rpartition(".")[2]
    for found in re.finditer(_STATIC % _SPECIFIER, code):
        is_type = is_typed and (".d." in path or _is_erased(found, code))
        module = found[3].decode(errors="replace")
        yield Dependency(*found.span(1), module, (), "type" if is_type else "eager")
    for found in re.finditer(_CALLED % _SPECIFIER, code):
        start = code.rfind(b"\n", 0, found.start()) + 1
        lead = code[start : found.start()]
        if re.search(rb"(?:[\w$]|(?<!\.)\.)\Z", lead) or (lead.count(b'"') + lead.count(b"'")) % 2:
            continue
        headers = [lead, *_lines_around(code, start, len(lead) - len(lead.lstrip()))]
        is_late = found[1] == b"import" or any(
            re.search(_OPENS_FUNCTION, line) and not re.match(_WRAPPER, line) for line in headers
        )
        module = found[2].decode(errors="replace")
        yield Dependency(*found.span(), module, (), "deferred" if is_late else "eager")


def _is_erased(statement: re.Match[bytes], code: bytes) -> bool:
    """Whether TypeScript drops an import, because it brings only types."""
    clause = (statement[2] or b"").strip()
    if re.match(rb"type\b\s*[^\s,]", clause):
        return True
    items = [words for item in re.split(rb"[{},]", clause) if (words := item.split())]
    values = [words[-1] for words in items if words[0] != b"type" or len(words) == 1]
    if not items or (values and statement[1].startswith(b"export")):
        return False
    return all(_is_only_a_type(name, code, statement.end()) for name in values)


def _is_only_a_type(name: bytes, code: bytes, start: int) -> bool:
    if not name[:1].isupper() or (name.isupper() and len(name) > 1):
        return False
    used = False
    while (at := code.find(name, start)) >= 0:
        start, lead = at + len(name), code[code.rfind(b"\n", 0, at) + 1 : at]
        after = code[start : start + 1]
        if not re.search(rb"""[\w$/"']""", lead[-1:] + after):
            if after in (b".", b"(") or not re.search(_BEFORE_A_TYPE, lead[-200:]):
                return False
            used = True
    return used


def _go(path: str, source: bytes, only_eager: bool) -> Iterator[Dependency]:
    end = source.find(b"\nfunc ", max(source.find(b"\nimport"), 0))
    code = without_prose("go", source[:end] if end >= 0 else source)
    for block in re.finditer(rb"(?m)^[ \t]*import\b[ \t]*(?:\([^)]*\)|.*)", code):
        for found in re.compile(rb'["`]([^"`\s]+)["`]').finditer(code, *block.span()):
            yield Dependency(*found.span(), found[1].decode(errors="replace"))


def _java(path: str, source: bytes, only_eager: bool) -> Iterator[Dependency]:
    if only_eager:
        source = source[: source.find(b";", source.rfind(b"import ")) + 1]
    code, end = without_prose("java", source), 0
    for found in re.finditer(rb"\bimport\s+(?:static\s+)?([\w.\x80-\xff]+?)(\.\*)?\s*;", code):
        words, end = found[1].decode(errors="replace").split("."), found.end()
        at = next((index for index, word in enumerate(words) if word[:1].isupper()), len(words))
        yield Dependency(*found.span(), ".".join(words[:at]), tuple(words[at : at + 1]))
    for found in re.compile(_QUALIFIED).finditer(code, end) if not only_eager else ():
        if found[1]:
            package, name = found[1][:-1].decode(), found[2].decode()
            yield Dependency(*found.span(), package, (name,), "deferred")


_READERS = {"python": _python, "javascript": _javascript, "go": _go, "java": _java}
