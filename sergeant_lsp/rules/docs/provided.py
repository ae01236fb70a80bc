"""Whether the project's code still has a name. In doubt, it does."""

import re
from collections.abc import Iterator, Sequence

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.paths import is_product
from sergeant_lsp.languages.blanking import without_prose
from sergeant_lsp.languages.dependencies import dependencies_in, files_of, importable
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.words import vocabulary, words_of

MAX_INDEXED_FILES = 300
"""A larger project is not searched for a name that the docs give without its module."""
MAX_REEXPORTING_FILES = 40

_DECLARED = rb"\b(?:def|class|function|func(?: \([^)]*\))?|type|interface|void) +(\w+)"
_MAKES_NAMES = {
    "python": rb"\n(?:def )?__getattr__|globals\(\)|locals\(\)[\[.]|sys\.modules|__path__|\bexec\(",
    "class": rb"__getattr(?:ibute)?__|metaclass|setattr\(|lombok|\.prototype\b|Proxy\(|declare ",
}
_INHERITED = vocabulary(
    "toString equals hashCode getClass class values valueOf name ordinal prototype mro length"
)
_VERBS = vocabulary("get set is to on use add has create new make from with of as run load read")
_EMPTY_BASES = vocabulary("object ABC Generic Protocol Serializable")


def source_lists(program: Program) -> Iterator[Sequence[str]]:
    return (program.named(f"*{name}") for name in ("python", "javascript", "java", "go"))


def indexed_files(program: Program) -> list[str]:
    paths = [path for paths in source_lists(program) for path in paths]
    return paths if len(paths) <= MAX_INDEXED_FILES else []


@remembered(str)
def words_in_file(program: Program, path: str, _: str) -> str:
    """Between spaces. Those that it declares are there again after a `=`."""
    text = program.text(path)
    if text is None or not text.data:
        return ""
    code = without_prose(language_name(path) or "", text.data)
    words = {
        *re.findall(rb"[A-Za-z_]\w*", code),
        *(b"=" + it for it in re.findall(_DECLARED, code)),
    }
    return f" {b' '.join(sorted(words)).decode()} "


@remembered(bool)
def file_lacks(program: Program, path: str, word: str) -> bool:
    """A generated file has no words to go by."""
    words = words_in_file(program, path, "")
    return f" {word} " not in words and (bool(words) or not program.files.unmasked(path).strip())


@remembered(str)
def words_in_project(program: Program, _: str, __: str) -> str:
    """As for a file, with `:path` after each declared one. Empty for a large project."""
    words = set()
    for path in indexed_files(program):
        for word in words_in_file(program, path, "").split():
            if word[0] != "=":
                words.add(word)
            elif is_product(path):
                words.add(f"{word}:{path}")
    return "\n".join(["", *sorted(words), ""]) if words else ""


@remembered(bool)
def project_lacks(program: Program, _: str, word: str) -> bool:
    words = words_in_project(program, "/", "")
    return bool(words) and f"\n{word}\n" not in words


@remembered(list[str])
def files_declaring(program: Program, _: str, name: str) -> list[str]:
    words = words_in_project(program, "/", "")
    named = (it for stem in (name, "_".join(words_of(name))) for it in program.named(stem))
    found = {it for it in named if language_name(it) and is_product(it)}
    found = {it for it in found if f" ={name} " in words_in_file(program, it, "")}
    return sorted({*found, *re.findall(rf"\n={name}:(.+)", words)})


@remembered(str)
def likely_successor(program: Program, _: str, name: str) -> str:
    """A declared name in the same style that differs from this one by a single word."""
    wanted = words_of(name)
    for other in re.findall(r"\n=(\w+):", words_in_project(program, "/", "")):
        words = words_of(other)
        is_alike = ("_" in other) == ("_" in name) and other[0].isupper() == name[0].isupper()
        if is_alike and len(words) > 1 and len(set(words) ^ set(wanted)) <= 2:
            shared = set(words) & set(wanted)
            if len(shared) >= max(len(words), len(wanted)) - 1 and shared - _VERBS:
                return str(other)
    return ""


@remembered(bool)
def module_lacks(program: Program, path: str, name: str) -> bool:
    """Whether importing a name from a Python or JavaScript file, or a Go package, would fail."""
    if path.endswith("/"):
        return all(file_lacks(program, file, name) for file in files_of("go", path, program))
    if language_name(path) == "python" and name in program.ask(("shapes", path, "")).entries:
        return False
    files = [path]
    for file in files:
        passed_on = _passed_on(program, file, name)
        if passed_on is None or len(files) > MAX_REEXPORTING_FILES:
            return False
        files += [other for other in dict.fromkeys(passed_on) if other not in files]
    return True


def _passed_on(program: Program, path: str, name: str) -> list[str] | None:
    """The files whose names are this one's too. None if it may have the name itself."""
    text, outline = program.text(path), program.outline(path)
    if text is None or outline is None or outline.module.unparsed:
        return None
    module = outline.module
    if language_name(path) == "python":
        inside = [(it.start, it.end) for it in module.units.values()]
        inside += [(it.start, it.end) for it in outline.classes.values()]
        uses = re.finditer(rb"(?<![\w.])%b\b" % name.encode(), without_prose("python", text.data))
        is_bound = any(not any(s <= it.start() < e for s, e in inside) for it in uses)
        is_bound = is_bound or name in outline.assignments or name in module.reassigned
        if is_bound or re.search(_MAKES_NAMES["python"], b"\n" + text.data):
            return None
        others = module.open_imports
    elif not file_lacks(program, path, name) or re.search(rb"exports\[|exports, [^'\"]", text.data):
        return None
    elif re.search(rb"exports\s*=\s*(?![\s{])|\.\.\.|Object\.assign", text.data):
        return _required(program, path)
    else:
        others = module.reexports
    targets = [program.ask(("resolve", path, other)) for other in others]
    return None if any(not it or it.endswith("/") for it in targets) else targets


def _required(program: Program, path: str) -> list[str] | None:
    """What is assigned to `module.exports` may be made of anything that the file loads."""
    text = program.text(path)
    if text is None or re.search(rb"(?:exports\s*=|\.\.\.)\s*require\(['\"][^.]", text.data):
        return None
    targets = (program.ask(("resolve", path, it.module)) for it in dependencies_in(path, text))
    return [target for target in targets if target]


def class_lacks(program: Program, owner: Symbol, name: str) -> bool:
    """Only where all of its bases are the project's own."""
    language, classes = language_name(owner.path) or "", [owner]
    if name in _INHERITED or name.startswith("_"):
        return False
    for symbol in classes:
        files = files_of(language, importable(symbol.path), program)
        if not all(file_lacks(program, file, name) for file in files):
            return False
        text, outline = program.text(symbol.path), program.outline(symbol.path)
        declared = outline and outline.classes.get(symbol.name)
        if not text or not declared or re.search(_MAKES_NAMES["class"], text.data):
            return False
        for base in program.names.bases(symbol):
            if base.symbol and base.symbol.kind == "class":
                classes += [] if base.symbol in classes else [base.symbol]
            elif (base.name or "").rpartition(".")[2] not in _EMPTY_BASES:
                return False
    return True
