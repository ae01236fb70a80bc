"""The names that a file offers to code outside its project, by each language's conventions."""

import re

from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.paths import is_product
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import EXPORT
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.registry import language_for
from sergeant_lsp.rules.bugs.broken_caller.differences import module_word

_PRIVATE_PATH = re.compile(
    r"(?:^|/)(?:_(?!_init__)[^/]*|internal|scripts?|tools|migrations|(?:setup|noxfile|manage)\.py)(?:/|$)"
)
_HANDED_ON = r"(?:\* from|(?:exports[.\w]* =|\.\.\.|\w:) ?require\()"
_ENTRY = re.compile(
    r'"(?:main|module|import|require|default|exports|\.[^"]*)"\s*:\s*"(?:\./)?([^"]+)"'
)


def offered(program: Program, path: str) -> list[str]:
    """Top-level names, each before its `Class.member` names. A default export is `default`."""
    outline, language = program.outline(path), language_for(path)
    is_private = not is_product(path) or _PRIVATE_PATH.search(path)
    if outline is None or language is None or is_private or language.is_private(path):
        return []
    units, dialect = outline.module.units.values(), language.dialect
    members = list(
        dict.fromkeys(it.name.partition("#")[0] for it in units if it.public and it.owner)
    )
    if dialect.explicit_exports:
        names = _reached(program, path, exports(outline))
    elif dialect.detached_methods:
        is_library = outline.module.package != "main"
        # A method may be in another file than its type.
        members = [it for it in members if all(part[:1].isupper() for part in it.split("."))]
        names = [
            it for it in outline.assignments if is_library and it[:1].isupper() and "." not in it
        ]
    elif dialect.overloads:
        names = list(dict.fromkeys(member.partition(".")[0] for member in members))
    else:
        names = _python_names(path, outline)
    if not dialect.detached_methods:
        members = [it for it in members if it.partition(".")[0] in names and _is_shown(it)]
    return [*names, *members]


def _is_shown(member: str) -> bool:
    word = member.rpartition(".")[2]
    return not word.startswith("_") or word == "__init__"


def exports(outline: Outline) -> list[str]:
    names = []
    for node in outline.assignments.get(EXPORT, ()):
        if type(node.target) is ir.Attribute:
            names.append(node.target.name)
        elif type(node.value) is ir.Entries:
            names += (str(key.value) for key, _ in node.value.entries if type(key) is ir.Const)
        else:
            names.append("default")
    names += (it.partition(".")[2] for it in outline.assignments if it.startswith(f"{EXPORT}."))
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def _reached(program: Program, path: str, names: list[str]) -> list[str]:
    """Where a package names its entry files, only what those mention is public."""
    folder, manifest = path, None
    while manifest is None and folder:
        folder = folder.rpartition("/")[0]
        manifest = program.text(f"{folder}/package.json".lstrip("/"))
    if manifest is not None and re.search(r'"private"\s*:\s*true', str(manifest)):
        return []
    listed = [f"{folder}/{it}".lstrip("/") for it in _ENTRY.findall(str(manifest or ""))]
    entries = [str(text) for it in listed if (text := program.text(it))]
    if not entries or path in listed:
        return names
    words = set(re.findall(r"[\w$-]+", "\n".join(entries)))
    whole = re.compile(rf"{_HANDED_ON}.*\b{re.escape(module_word(path))}\b")
    return names if any(map(whole.search, entries)) else [it for it in names if it in words]


def _python_names(path: str, outline: Outline) -> list[str]:
    declared = [it.value for it in outline.assignments.get("__all__", ())]
    if len(declared) == 1 and type(declared[0]) is ir.Items:
        return [str(it.value) for it in declared[0].items if type(it) is ir.Const]
    names = []
    for name, assignments in outline.assignments.items():
        value = assignments[-1].value
        if type(value) is ir.Import:
            package = path.rpartition("/")[0].rpartition("/")[2]
            is_own = value.module.startswith(".") or package in value.module.split(".")
            is_offered = path.endswith("__init__.py") and is_own and bool(last_name(value))
        else:
            is_offered = isinstance(value, ir.UnitRef | ir.Class) or name.isupper()
        if is_offered and "." not in name and not name.startswith(("_", "<")):
            names.append(name)
    return names
