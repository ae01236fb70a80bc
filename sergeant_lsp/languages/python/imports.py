"""Finding the project file that a Python import names."""

import posixpath
import sys
from bisect import bisect_left

from sergeant_lsp.languages.language import Project


def resolve(importer: str, module: str, project: Project) -> str | None:
    relative = module.lstrip(".")
    stem = relative.replace(".", "/")
    if relative != module:
        climbs = "../" * (len(module) - len(relative) - 1)
        target = posixpath.normpath(posixpath.join(posixpath.dirname(importer), climbs, stem))
        return "./" if target == "." else _modules(target, project).get("")
    found, top = _modules(stem, project), module.partition(".")[0]
    roots = [root for root in found if found[root] != importer]
    if top in sys.stdlib_module_names or project.has_rows(importer, top):
        roots = [root for root in roots if _hides_library(root, top, importer, project)]
    elif not found:
        return _namespace(stem, importer, project)
    else:
        roots = [root for root in roots if _is_on_path(root, top, importer, project)]

    def nearness(root: str) -> tuple[bool, int, bool]:
        shared = posixpath.commonprefix([root, importer]).count("/")
        return not _is_package(root, project), shared, importer.startswith(root)

    return found[max(roots, key=nearness)] if roots else None


def _modules(stem: str, project: Project) -> dict[str, str]:
    """Each folder under which `stem` is a module, with that module's file or folder."""
    found: dict[str, str] = {}
    named = project.named(stem.rpartition("/")[2])
    paths = [path for path in named if stem in path and path.endswith(".py")]
    for path in paths:
        folder = path.rpartition("/")[0]
        if f"/{folder}".endswith(f"/{stem}"):
            found.setdefault(folder.removesuffix(stem), f"{folder}/")
    for ending in (f"{stem}.py", f"{stem}/__init__.py"):
        found |= {p.removesuffix(ending): p for p in paths if f"/{p}".endswith(f"/{ending}")}
    return found


def _namespace(stem: str, importer: str, project: Project) -> str | None:
    """A folder that holds only other packages, beside the importer or above it."""
    paths, folders = project.named("*python"), importer.split("/")[:-1]
    roots = ["".join(f"{name}/" for name in folders[:depth]) for depth in range(len(folders) + 1)]
    for root in [*reversed(roots), "src/"]:
        folder = f"{root}{stem}/"
        index = bisect_left(paths, folder)
        if index < len(paths) and paths[index].startswith(folder):
            return None if _is_package(root, project) else folder
    return None


def _hides_library(root: str, top: str, importer: str, project: Project) -> bool:
    """A folder of examples, or a package's own module, only shares a library's name."""
    is_module = f"{root}{top}.py" in project.named(top) or _is_package(f"{root}{top}/", project)
    is_near = importer.startswith(root) or _is_source_folder(root)
    return is_module and is_near and not _is_package(root, project)


def _is_on_path(root: str, top: str, importer: str, project: Project) -> bool:
    """Whether absolute imports in the importer plausibly start from this folder."""
    if _is_package(root, project):
        # A script is run from its own folder, although that folder is a package.
        parent = posixpath.dirname(root[:-1])
        return importer.startswith(root) and not _is_package(parent and f"{parent}/", project)
    return (
        importer.startswith(root)
        or _is_source_folder(root)
        or _is_package(f"{root}{top}/", project)
    )


def _is_source_folder(folder: str) -> bool:
    return f"/{folder}".endswith(("/src/", "/lib/"))


def _is_package(folder: str, project: Project) -> bool:
    return bool(folder) and f"{folder}__init__.py" in project.named(posixpath.basename(folder[:-1]))
