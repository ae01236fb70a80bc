"""Finding the project file that a Python import names."""

import posixpath
import sys

from sergeant_lsp.languages.language import Project

_SOURCE_FOLDERS = ("src/", "lib/")


def resolve(importer: str, module: str, project: Project) -> str | None:
    relative = module.lstrip(".")
    stem = relative.replace(".", "/")
    if relative != module:
        climbs = "../" * (len(module) - len(relative) - 1)
        target = posixpath.normpath(posixpath.join(posixpath.dirname(importer), climbs, stem))
        return "./" if target == "." else _modules(target, project).get("")
    found = _modules(stem, project)
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    roots = [root for root in found if _is_on_path(root, importer, found[root], project)]
    if is_standard:
        # A package of the application's may share a name with one that it never imports.
        roots = [r for r in roots if not _is_package(r, project) and importer.startswith(r)]
        roots = [r for r in roots if found[r].endswith(".py") and found[r] != importer]
    nearest = max(roots, key=lambda r: len(posixpath.commonprefix([r, importer])), default=None)
    return None if nearest is None else found[nearest]


def _modules(stem: str, project: Project) -> dict[str, str]:
    """Each folder under which `stem` is a module, with that module's file or folder."""
    found: dict[str, str] = {}
    paths = [path for path in project.named(posixpath.basename(stem)) if path.endswith(".py")]
    for path in paths:
        folder = posixpath.dirname(path)
        if f"/{folder}".endswith(f"/{stem}"):
            found.setdefault(folder.removesuffix(stem), f"{folder}/")
    for ending in (f"{stem}.py", f"{stem}/__init__.py"):
        found |= {p.removesuffix(ending): p for p in paths if f"/{p}".endswith(f"/{ending}")}
    return found


def _is_on_path(root: str, importer: str, module: str, project: Project) -> bool:
    """Whether absolute imports in the importer plausibly start from this folder."""
    if module == importer:
        return False
    if not root or f"/{root}".endswith(tuple(f"/{name}" for name in _SOURCE_FOLDERS)):
        return True
    if _is_package(root, project):
        # A script is run from its own folder, although that folder is a package.
        return importer.rpartition("/")[0] == root[:-1] and _is_script_folder(root, project)
    return importer.startswith(root) or _is_package(root + _top(module, root), project)


def _top(module: str, root: str) -> str:
    return module.removeprefix(root).partition("/")[0] + "/"


def _is_package(folder: str, project: Project) -> bool:
    return bool(folder) and f"{folder}__init__.py" in project.named(posixpath.basename(folder[:-1]))


def _is_script_folder(folder: str, project: Project) -> bool:
    parent = posixpath.dirname(folder[:-1])
    return not _is_package(parent and f"{parent}/", project)
