"""Links and paths in a page that lead to no file of the project."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from unicodedata import normalize
from urllib.parse import unquote

from sergeant_lsp.analysis.program import PASSED_OVER, Program
from sergeant_lsp.rules.docs.pages import Page
from sergeant_lsp.rules.docs.provided import source_lists
from sergeant_lsp.rules.path_patterns import matched_part
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.words import vocabulary

# A review lists these kinds of file. It does not list pictures or archives, or know of folders.
_ENDINGS = "md mdx markdown rst adoc txt py pyi js mjs cjs jsx ts tsx java go sh ps1 yml yaml toml"
_LISTED = tuple(f".{it}" for it in f"{_ENDINGS} json cfg ini sql xml properties proto".split())
_NAMED = ("LICENSE", "Makefile", "Dockerfile")
_UNLISTED = r"""(?ix)(?:^|/)(?: node_modules | vendor\w* | _vendor | third[_-]?party | \w*-?dist
  | (?<!doc/)_?build | target | out | \.?venv | \.git | generated | site-packages )/
  | [.-]min\.js$ | _pb2\.py$ | \.pb\.go$ | lock\.\w+$ | shrinkwrap"""
_MARKDOWN_LINK = (
    rb"""\]\((?:<([^>\n#?]+)|([^\s()<>#?]+)(?=[\s)#?]))"""
    rb"""|\n {0,3}\[[^\]^\n]+\]: +<?([^\s>#?]+)|\bhref=["']([^"'#?\n]+)"""
)
_RST_LINK = rb"\.\. (?:literal)?include:: +(\S+)|<([^\s<>#?]+)>`_"
_PATH = rb"(?<![^\s`(\"'=])(?:\./)?((?:[\w.-]+/)+[\w.-]*\w\.[a-z]+)(?![\w/*{<-]|\.\w)"
_COMMAND = rb"(?m)^[ \t]*(?:\$ )?(?:(?:python3?|node|(?:ba)?sh|go run|pytest|pip install -r) +|\./)"
_IMAGINED = r"""(?ix)\b(?: creat\w+ | add | adding | your | example | e\.g | such\s+as | like | new
  | generat\w+ | writ\w+ | save\w* | suppose | imagine | say | would | will | if | optional\w*
  | copy | put | place | named | called | default\w* | output\w* )\b"""
_PLACEHOLDER = (
    r"(?i)(?:^|[/_.-])(?:my|your|foo|bar|baz|xx+|example|sample|some|path/to|name|\.\.\.)"
)
_SHOUTED = r"/[A-Z_]{4,}(?:/|\.(?!md|txt|rst))"
_ANY_PROJECTS = vocabulary(
    """src lib app apps test tests config configs docs doc scripts bin cmd internal pkg main java
    resources public static templates components pages routes models views controllers api utils
    server client examples packages plugins migrations services middleware .github workflows"""
)
_ANY_FILES = _ANY_PROJECTS | vocabulary("index App conftest settings setup __init__ db user users")
_SOURCES = (".py", ".js", ".ts", ".go", ".java")
_ABOUT_THE_REPOSITORY = r"(?i)readme|contribut|develop|architect|hacking|agents|claude|maintain"
_MARKERS = (".gitignore", "README.md", "README.rst", "LICENSE", "mkdocs.yml", "docs/index.md")


def missing_files(program: Program, page: Page) -> Iterator[Hit]:
    if page.path.startswith(".github/") and "template" in page.path.lower():
        return
    links = [it for it in _links(page) if it[2].endswith(_LISTED) or it[2].endswith(_NAMED)]
    broken = [it for it in links if _is_missing(program, page, _readings(page.path, it[2]))]
    # One file that is reviewed apart from its project has nothing beside it.
    if broken and (len(broken) < len(links) or _has_company(program, page.path)):
        for start, end, target in broken:
            message = "This links to a file that does not exist. Correct the link."
            yield Hit(start, end, message, 90, identity=posixpath.basename(target))
    yield from _missing_paths(program, page, {posixpath.basename(it[2]) for it in links})


def _missing_paths(program: Program, page: Page, linked: set[str]) -> Iterator[Hit]:
    paths = [it for it in _paths(page) if posixpath.basename(it[2]) not in linked]
    readings = {path: _from_each_folder(page.path, path) for _, _, path in paths}
    present = {path for path, meant in readings.items() if _is_listed(program, meant)}
    folders = set(map(posixpath.dirname, present))
    for start, end, path in paths:
        if path in present or re.search(f"{_PLACEHOLDER}|(?-i:{_SHOUTED})", path):
            continue
        if not _is_the_projects(program, page, path, folders) or _is_elsewhere(program, path):
            continue
        is_imagined = re.search(_IMAGINED, page.introduction(start))
        if not is_imagined and _is_missing(program, page, readings[path]):
            message = f"The project has no file `{path}`. Update the document."
            yield Hit(start, end, message, 85, identity=path)


def _links(page: Page) -> Iterator[tuple[int, int, str]]:
    is_rst = page.path.endswith((".rst", ".txt"))
    pattern, words = (_RST_LINK, page.shown) if is_rst else (_MARKDOWN_LINK, page.sentences)
    for found in re.finditer(pattern, words):
        start, end = found.span(found.lastindex or 0)
        target = unquote(page.text.slice(start, end)).replace("\\_", "_")
        is_local = not re.search(r"[:{}$*@\\]|^//|^~|^www\.|^[\w-]+\.(?:com|org|io)/", target)
        # In reStructuredText, an indented directive is mostly one that a sample shows.
        is_shown = is_rst and found[1] and words[found.start() - 1 : found.start()] == b" "
        if is_local and not is_shown:
            yield start, end, target


def _paths(page: Page) -> Iterator[tuple[int, int, str]]:
    """In inline code, and as what a sample's command runs."""
    pattern = re.compile(_PATH)
    found = [
        (at + it.start(1), at + it.end(1))
        for at, code in page.inline_code()
        if b"/" in code
        for it in pattern.finditer(code)
    ]
    for command in re.finditer(_COMMAND, page.shown):
        start = command.end() - 2 * command[0].endswith(b"./")
        found += [it.span(1)] if (it := pattern.match(page.shown, start)) else []
    for start, end in found:
        if (path := page.text.slice(start, end)).endswith(_LISTED) and not path.startswith(".."):
            yield start, end, path


def _folders_above(path: str) -> list[str]:
    """From its own outward. Each ends in a slash, but for the root."""
    return [path[: at + 1] for at in range(len(path), -1, -1) if path[at : at + 1] == "/"] + [""]


def _from_each_folder(document: str, path: str) -> list[str]:
    return [posixpath.normpath(folder + path) for folder in _folders_above(document)]


def _readings(document: str, target: str) -> list[str]:
    """What a link may mean, to a code host or to a site's generator."""
    if target.startswith("/"):
        found = _from_each_folder(document, target[1:]) + [
            it for root in ("public", "static") for it in _from_each_folder(document, root + target)
        ]
    else:
        found = [posixpath.normpath(posixpath.join(posixpath.dirname(document), target))]
        found += [] if target.startswith("..") else [posixpath.normpath(target)]
        # Some sites read every link from the top of their docs.
        if "/" in target and target.partition("/")[0] in document.split("/"):
            found += _from_each_folder(document, target)
    # A translation falls back on the original.
    locale = r"(?<![^/])[a-z]{2}(?:[_-][A-Za-z]{2,4})?/"
    return found + [re.sub(locale, other, found[0], count=1) for other in ("en/", "")]


def _is_listed(program: Program, paths: Iterable[str]) -> bool:
    """macOS may store an accent apart from its letter."""
    spellings = (normalize(form, path) for path in paths for form in ("NFC", "NFD"))
    return any(program.ask(("version", path, "")) for path in dict.fromkeys(spellings))


def _is_missing(program: Program, page: Page, readings: list[str]) -> bool:
    if readings[0].startswith("..") or _is_listed(program, readings):
        return False
    return not any(_may_be_unlisted(program, page.path, it) for it in dict.fromkeys(readings))


def _may_be_unlisted(program: Program, document: str, path: str) -> bool:
    if re.search(_UNLISTED, path) or _holds_sources(program, f"{path}/"):
        return True
    if any(f"{path}/".startswith(f"{it.rstrip('/')}/") for it in program.named(PASSED_OVER)):
        return True
    submodules = re.findall(r"(?m)^[ \t]*path *= *(.*\S)", str(program.text(".gitmodules") or ""))
    if any(path.startswith(f"{folder}/") for folder in submodules):
        return True
    for owner in (document, path):
        folder, excluded = program.files.settings_folder(owner), program.files.settings_of(owner)
        if path.startswith(folder) and matched_part(excluded.exclude, path[len(folder) :]):
            return True
    for folder in _folders_above(path):
        for name in (".gitignore", ".ignore", ".gitattributes"):
            lines = str(program.text(folder + name) or "").splitlines()
            if name == ".gitattributes":
                lines = [line.split()[0] for line in lines if re.search(r"\slinguist-[gv]", line)]
            if matched_part(map(str.strip, lines), path[len(folder) :]):
                return True
    return False


def _has_company(program: Program, document: str) -> bool:
    markers = (marker for marker in _MARKERS if marker != document)
    return any(source_lists(program)) or _is_listed(program, markers)


def _holds_sources(program: Program, folder: str) -> bool:
    for paths in source_lists(program):
        at = bisect_left(paths, folder)
        if at < len(paths) and paths[at].startswith(folder):
            return True
    return False


def _is_the_projects(program: Program, page: Page, path: str, shown_folders: set[str]) -> bool:
    """Any project has a `src/index.js`, so a guide that names one means the reader's."""
    *folders, _ = path.split("/")
    own = next((at for at, name in enumerate(folders) if name not in _ANY_PROJECTS), None)
    if own is not None and _holds_sources(program, "/".join(folders[: own + 1]) + "/"):
        return True
    if own == 0:
        return _holds_sources(program, f"src/{folders[0]}/")
    folder = "/".join(folders)
    if re.search(r"(?i)tutorial|guide|how-?to|recipe|example", page.path):
        return False
    if not re.search(_ABOUT_THE_REPOSITORY, posixpath.basename(page.path)):
        is_particular = posixpath.basename(path).partition(".")[0] not in _ANY_FILES
        is_own = folder in shown_folders or (is_particular and path.endswith(_SOURCES))
        return is_own and _holds_sources(program, f"{folder}/")
    is_at_the_top = posixpath.dirname(page.path) in ("", ".github", "docs")
    is_upkeep = is_at_the_top and folder in ("scripts", "docs") and _has_company(program, page.path)
    return is_upkeep or folder in shown_folders or _holds_sources(program, f"{folders[0]}/")


def _is_elsewhere(program: Program, path: str) -> bool:
    """A path is often given from a source root or a package, and not from the top."""
    name = posixpath.basename(path)
    if any(it.endswith(f"/{path}") for it in program.named(name.partition(".")[0])):
        return True
    top = path.partition("/")[0]
    roots = {it[: it.rfind(f"{top}/")] for it in program.named(top) if f"/{top}/" in it}
    return _is_listed(program, (root + path for root in sorted(roots)))
