"""Names in a page that seem to be the project's own, and that its code does not have."""

import re
from collections.abc import Iterator

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.core.paths import is_product
from sergeant_lsp.languages.own_modules import (
    entry_files,
    is_everyones_package,
    own_module,
    submodule_of,
)
from sergeant_lsp.languages.registry import language_name, language_named
from sergeant_lsp.rules.docs import provided
from sergeant_lsp.rules.docs.pages import Page
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.words import vocabulary, words_of

Gap = tuple[int, str, str]
"""The offset of a word, the word, and what should have had it."""

_PYTHON_IMPORT = (
    rb"(?m)^[ \t>]*(?:from ([\w.]+) import (\([^)]*\)|[\w, ]+)|import ([\w.]+)(?![\w.;]))"
)
_DIRECTIVE = rb"(?m)^(?:\.\. auto(?:module|class|function|exception|method):: +|::: +)(\w+\.[\w.]+)"
_SCRIPT_IMPORT = (
    rb"""\b(?:import|const|let|var)\s++(?:\* as )?(\w+)?,?\s*+(?:\{([^{}]*)\})?\s*+"""
    rb"""(?:from\s*|=\s*require\()["']([^"'\n]+)["'](?!\)[.(])"""
)
_JAVA_NAME = rb"(?<![\w./-])(?<!package )((?:[a-z][a-z\d_]*\.){2,})([A-Z]\w*[a-z]\w*)"
_GO_IMPORT = rb'(?m)^[ \t]*(?:import )?(?:(\w+) )?"([\w.-]+/[\w./-]+)"[ \t\r]*$'
_DOTTED = rb"[~!]?([A-Za-z_]\w*(?:[.#][A-Za-z_]\w*)*)(\(.*\))?;?"
_NOT_CODE = r"""(?ix)\b(?: logg\w+ | metrics? | events? | keys? | topics? | signals? | permissions?
  | settings? | options? | propert\w+ | labels? | entry.?points? | namespaces? | config\w* | e\.g
  | for\s+example,\s+if
  | hypothetical | imagine | suppose | planned | future | todo | not | no )\b"""
_VARIABLES = vocabulary(
    """app api client server config conf settings db database model user users request response
    session logger log cache data service project test"""
)
_ANY_PROJECTS = _VARIABLES | vocabulary(
    """apps main utils util models views core lib src tests myapp mysite myproject example auth
    tasks schemas routes services common setup"""
)
_PLACEHOLDER = r"[Mm]y[A-Z_]|(?i:your|foo|some|.*xx|(?:feature|module|class|function)_?name)"
_CODE_ROLES = vocabulary("mod func class meth attr exc data obj const")
_ENDINGS = vocabulary(
    """py js ts go java md rst txt json toml yml yaml ini cfg conf xml html css sh log db sqlite
    com org io net dev exe jar zip env lock service properties pyi jsx tsx mjs cjs d"""
)


def missing_names(program: Program, page: Page) -> Iterator[Hit]:
    languages = [it for it in _IN_SAMPLES if program.named(f"*{it}")]
    gaps = [gap for language in languages for gap in _IN_SAMPLES[language](program, page)]
    for start, code in page.inline_code() if languages else ():
        if found := re.fullmatch(_DOTTED, code):
            gaps += _in_prose(program, page, start + found.start(1), found)
    for start, word, owner in gaps:
        is_whole = page.shown[start + len(word) : start + len(word) + 1].isascii()
        if is_whole and not page.defines(word) and not re.match(_PLACEHOLDER, word):
            message = f"{owner} has no `{word}`. Update the document."
            severity: Severity | None = "low" if _may_be_declared(page, start, word) else None
            yield Hit(start, start + len(word), message, 85, severity, identity=word)


def _may_be_declared(page: Page, start: int, word: str) -> bool:
    """Sphinx's docs declare an optional attribute, or a whole protocol, that no code has."""
    role = re.search(rb":(attr|meth):`[~!]?[\w.]*\Z", page.shown[max(start - 120, 0) : start])
    is_owner = page.shown.startswith(b".", start + len(word))
    return role is not None and (role[1] == b"attr" or (is_owner and word[0].isupper()))


def _own(program: Program, page: Page, language: str, module: str) -> str | None:
    target = own_module(language, page.path, module, program)
    return target if target and is_product(target) else None


def _python_gap(program: Program, target: str, start: int, words: list[str]) -> Iterator[Gap]:
    """`target` is the module of the first word, which is at `start`."""
    for at, word in enumerate(words[1:], 1):
        if inner := submodule_of(target, word, program):
            target = inner
            continue
        owner = ".".join(words[:at])
        if not target.endswith(".py") or word[:1] in ("", "_"):
            return
        if provided.module_lacks(program, target, word):
            yield start + len(owner) + 1, word, f"`{owner}`"
        elif words[at + 1 :] and word[0].isupper():
            value, member = program.names.binding(target, word), words[at + 1]
            symbol = value.symbol if value else None
            if symbol and symbol.kind == "class" and provided.class_lacks(program, symbol, member):
                yield start + len(owner) + len(word) + 2, member, f"`{word}`"
        return


def _python_samples(program: Program, page: Page) -> Iterator[Gap]:
    named = [(it.start(1), it[1], b"", 0) for it in re.finditer(_DIRECTIVE, page.shown)]
    for it in re.finditer(_PYTHON_IMPORT, page.shown):
        named.append((it.start(1 if it[1] else 3), it[1] or it[3], it[2] or b"", it.start(2)))
    imported: set[bytes] = set()
    for start, module, listed, listed_at in named:
        words = module.decode().split(".")
        target = words[0] and _own(program, page, "python", words[0])
        if not target or (words[0] in _ANY_PROJECTS and _is_the_readers(page)):
            continue
        gaps = list(_python_gap(program, target, start, words))
        yield from gaps
        listed = re.sub(rb"#.*", lambda comment: b" " * len(comment[0]), listed)
        for name in re.finditer(rb"(?:^|[(,])\s*([A-Za-z]\w*)", listed) if not gaps else ():
            for _, word, owner in _python_gap(program, target, 0, [*words, name[1].decode()]):
                yield listed_at + name.start(1), word, owner
        if not listed and not gaps and module not in imported:
            imported.add(module)
            yield from _python_calls(program, page, target, module)


def _python_calls(program: Program, page: Page, target: str, module: bytes) -> Iterator[Gap]:
    """`shop.cart.load()` in a sample, on a page that imports `shop.cart`."""
    if re.search(rb"\b%b *=[^=]" % module.partition(b".")[0], page.shown):
        return
    for call in re.finditer(rb"%b(?:\.\w+)+(?=\()" % re.escape(module), page.shown):
        if not re.match(rb"[\w./-]", page.shown[call.start() - 1 : call.start()]):
            yield from _python_gap(program, target, call.start(), call[0].decode().split("."))


def _is_the_readers(page: Page) -> bool:
    """Whether a page builds an application of its own, whose modules have everyday names."""
    return bool(re.search(r"(?i)tutorial|guide|how-?to|recipe|example|start|pattern", page.path))


def _script_samples(program: Program, page: Page) -> Iterator[Gap]:
    for found in re.finditer(_SCRIPT_IMPORT, page.shown):
        module = found[3].decode(errors="replace")
        if module.startswith(".") and "readme" not in page.path.lower():
            continue
        if (target := _own(program, page, "javascript", module)) is None:
            continue
        listed = re.sub(rb"//.*", lambda comment: b" " * len(comment[0]), found[2] or b"")
        names = [
            (found.start(2) + it.start(1), it[1].decode())
            for it in re.finditer(rb"(?:^|,)\s*(?!type |default\b)([A-Za-z]\w*)", listed)
        ]
        if (
            found[1]
            and len(re.findall(rb"\b%b\s*=(?!=)(?!\s*require)" % found[1], page.shown)) == 0
        ):
            calls = re.finditer(rb"(?<![\w./-])%b\.([a-z]\w*[A-Z]\w*)\(" % found[1], page.shown)
            names += [
                (it.start(1), it[1].decode())
                for it in calls
                if provided.project_lacks(program, "/", it[1].decode())
            ]
        for start, name in names:
            entries = [target, *entry_files(page.path, module, program)]
            is_missing = all(provided.module_lacks(program, it, name) for it in entries)
            if is_missing and not _is_a_type(program, name):
                yield start, name, f"`{module}`"


def _is_a_type(program: Program, name: str) -> bool:
    """A package's types may be declared apart from its code."""
    declarations = [it for it in program.named("*javascript") if ".d." in it]
    return name[0].isupper() and (
        len(declarations) > provided.MAX_REEXPORTING_FILES
        or not all(provided.file_lacks(program, it, name) for it in declarations)
    )


def _java_samples(program: Program, page: Page) -> Iterator[Gap]:
    for found in re.finditer(_JAVA_NAME, page.shown):
        package, name = found[1][:-1].decode(), found[2].decode()
        if any(it.endswith(f"{name}.java") for it in program.named(name)):
            continue
        folder = _own(program, page, "java", package)
        if folder and not language_named("java").package_files(folder, name, program):
            yield found.start(2), name, f"`{package}`"


def _go_samples(program: Program, page: Page) -> Iterator[Gap]:
    packages: dict[str, str | None] = {}
    for found in re.finditer(_GO_IMPORT, page.shown):
        module = found[2].decode()
        folder = _own(program, page, "go", module)
        above, _, last = module.rpartition("/")
        name = found[1].decode() if found[1] else _package_name(program, folder) or last
        packages[name] = folder if packages.get(name, folder) == folder else None
        is_version = re.fullmatch(r"v\d+", last)
        is_absent = not is_version and not own_module("go", page.path, module, program)
        if is_absent and own_module("go", page.path, above, program):
            yield found.end(2) - len(last), last, f"`{above}`"
    if root := _package_name(program, "./"):
        packages.setdefault(root, "./")
    for name, folder in packages.items():
        word = re.escape(name).encode()
        is_variable = re.search(rb"\b(?:var %b\b|%b(?:, \w+)? :=)" % (word, word), page.shown)
        if folder and not is_variable and not is_everyones_package(name):
            for use in re.finditer(rb"(?<![\w./-])%b\.([A-Z]\w*[a-z]\w*)" % word, page.shown):
                if provided.module_lacks(program, folder, use[1].decode()):
                    yield use.start(1), use[1].decode(), f"The package `{name}`"


def _package_name(program: Program, folder: str | None) -> str | None:
    name: str | None = program.ask(("title", folder, "go")) if folder else None
    return name


def _in_prose(program: Program, page: Page, start: int, found: re.Match[bytes]) -> list[Gap]:
    words, is_called = re.split("[.#]", found[1].decode()), bool(found[2])
    if words[-1] in _ENDINGS or not (is_called or words[1:]):
        return []
    role = re.search(rb"([\w-]+):`[~!]?\Z", page.shown[max(start - 24, 0) : start])
    if role and role[1].decode() not in _CODE_ROLES:
        return []
    if not words[1:]:
        gaps = _bare_call(program, page, start, words[0])
    elif words[0][0].isupper():
        gaps = _member(program, start, words, is_called)
    else:
        gaps = _in_module(program, page, start, words, is_called or bool(role))
    listed = list(gaps)
    if not listed or (not is_called and re.search(_NOT_CODE, page.introduction(start))):
        return []
    # A sample's own variable or class, or one that it takes from a library, is another thing.
    first = words[0].encode()
    binds = rb"(?m)\b%b *:?=[^=]|\bimport (?:[\w {,]*[ {,])%b\b|\b(?:as|macro) %b\b" % (
        first,
        first,
        first,
    )
    is_rebound = re.search(binds, page.shown) or page.defines(words[0])
    return [] if is_rebound else listed


def _bare_call(program: Program, page: Page, start: int, name: str) -> Iterator[Gap]:
    """It may be some library's, unless the project has a like name or a README's other calls."""
    is_function = len(words_of(name)) > 1 and (name[0].islower() or program.named("*go"))
    if not is_function or not provided.project_lacks(program, "/", name):
        return
    if successor := provided.likely_successor(program, "/", name):
        yield start, name, f"The project, which has a `{successor}`,"
        return
    others = {it.decode() for it in re.findall(rb"`(\w+)\([^`\n]*\)`", page.prose)} - {name}
    if (
        "/" not in page.path
        and others
        and all(provided.files_declaring(program, "/", other) for other in sorted(others))
    ):
        yield start, name, "The project"


def _member(program: Program, start: int, words: list[str], is_called: bool) -> Iterator[Gap]:
    owner, name = words[:2]
    # In a large project, some class shares its name with nearly any library's.
    if (not is_called and len(words_of(name)) < 2) or not provided.indexed_files(program):
        return
    files = provided.files_declaring(program, "/", owner)
    if files and all(
        provided.class_lacks(program, Symbol("class", it, owner), name) for it in files
    ):
        yield start + len(owner) + 1, name, f"`{owner}`"


def _in_module(
    program: Program, page: Page, start: int, words: list[str], is_code: bool
) -> Iterator[Gap]:
    """`shop.log` may be a file or a logger, and `cart.total` may be a variable's."""
    top, name = words[:2]
    if not (is_code or words[2:] or len(words_of(name)) > 1 or name[0].isupper()):
        return
    target = _own(program, page, "python", top) if program.named("*python") else None
    is_package = target and target.endswith(("/", "__init__.py"))
    is_everyday = top in _ANY_PROJECTS
    if target and is_package and (not is_everyday or submodule_of(target, name, program)):
        # Django names a model after its app, and an editor's settings are in camelCase.
        is_label = submodule_of(target, "apps", program) or re.match(r"[a-z]+[A-Z]", name)
        is_name = is_code or not is_label or submodule_of(target, name, program)
        if is_name and not (is_everyday and _is_the_readers(page)):
            yield from _python_gap(program, target, start, words)
    elif is_code and not words[2:] and top not in _VARIABLES:
        homes = [it for it in program.named(top) if language_name(it) and is_product(it)]
        homes = [it for it in homes if it.endswith(".go") or f"/{top}." in f"/{it}"]
        homes = [] if is_everyday and (_is_the_readers(page) or not target) else homes
        is_distinctive = target or len(words_of(name)) > 1
        if (
            homes
            and is_distinctive
            and not is_everyones_package(top)
            and provided.project_lacks(program, "/", name)
        ):
            yield start + len(top) + 1, name, f"`{top}`"


_IN_SAMPLES = {
    "python": _python_samples,
    "javascript": _script_samples,
    "java": _java_samples,
    "go": _go_samples,
}
