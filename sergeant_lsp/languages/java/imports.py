"""Finding the project's packages, and the files that declare their classes."""

import posixpath
import re

from sergeant_lsp.core import limits
from sergeant_lsp.languages.language import Project

UNNAMED_PACKAGE = "."
_PACKAGE = re.compile(rb"(?:^|\r|\*/)[ \t]*package\s+([^\s;]+)\s*;", re.MULTILINE)
_EVERYDAY_CLASSES = re.compile(
    r"String(?:Builder|Buffer)?|Object|Integer|Long|Boolean|Double|Math|System|Thread|Class"
    r"|(?:Runtime|IllegalArgument|IllegalState)?Exception|Override|SuppressWarnings|Deprecated"
)


def resolve(importer: str, module: str, project: Project) -> str | None:
    """A package gives its folder, and a class, whose members are imported, its file."""
    if module.startswith("java."):
        return None
    home, own = posixpath.dirname(importer), _package_of(importer, project)
    if module == own:
        return f"{home or '.'}/"
    package, _, last = module.rpartition(".")
    if last[:1].isupper() and (folder := resolve(importer, package or own, project)):
        files = package_files(folder, last, project) if folder.endswith("/") else []
        return next(iter(files), None)
    one_of_each = {posixpath.dirname(path): path for path in _sources(last, project)}
    paths = [path for path in one_of_each.values() if _may_be_in(module, path, home, own)]
    if not paths and not _is_laid_out(home, own):
        everything = _sources("*java", project)
        paths = everything if len(everything) <= limits.MAX_SEARCHED_SIBLINGS else []
    found = [posixpath.dirname(path) for path in paths if _package_of(path, project) == module]
    return f"{_nearest_first(found, importer)[0] or '.'}/" if found else None


def package_files(folder: str, name: str, project: Project) -> list[str]:
    """A package may be spread over several source roots and modules."""
    folder = folder.removeprefix("./").removesuffix("/")
    named = [p for p in _sources(name, project) if posixpath.basename(p) == f"{name}.java"]
    if (own := posixpath.join(folder, f"{name}.java")) in named:
        return [own]
    if not named and (not name[:1].isupper() or _EVERYDAY_CLASSES.fullmatch(name)):
        return []
    files = _sources(posixpath.basename(folder), project)
    files = [path for path in files if posixpath.dirname(path) == folder]
    package = _package_of(files[0], project) if files and named else UNNAMED_PACKAGE
    if package != UNNAMED_PACKAGE:
        alike = [p for p in named if _may_be_in(package, p, folder, package)]
        if elsewhere := [path for path in alike if _package_of(path, project) == package]:
            return _nearest_first(elsewhere, folder)
    if len(files) > limits.MAX_SEARCHED_SIBLINGS:
        return []
    # A class that is not public may be in any file of its package.
    declares = re.compile(rb"(?:class|interface|enum|record)\s+%b\b" % re.escape(name).encode())
    return [p for p in files if (text := project.text(p)) and declares.search(text.data)]


def _sources(word: str, project: Project) -> list[str]:
    return [path for path in project.named(word) if path.endswith(".java")]


def _package_of(path: str, project: Project) -> str:
    text = project.text(path)
    declared = _PACKAGE.search(text.data) if text else None
    return declared[1].decode(errors="replace") if declared else UNNAMED_PACKAGE


def _is_laid_out(folder: str, package: str) -> bool:
    """Whether folders follow packages, as build tools expect and the compiler does not."""
    return f"/{folder}".endswith("/" + package.replace(".", "/"))


def _may_be_in(package: str, path: str, known_folder: str, its_package: str) -> bool:
    """One package that is not laid out shows that folders say nothing in this project."""
    is_laid_out = _is_laid_out(known_folder, its_package)
    return not is_laid_out or _is_laid_out(posixpath.dirname(path), package)


def _nearest_first(paths: list[str], to: str) -> list[str]:
    return sorted(paths, key=lambda path: -len(posixpath.commonprefix([path, to])))
