"""Resolving a module that a page of the docs names, as one of the project's users would."""

from __future__ import annotations

import posixpath
from bisect import bisect_left
from typing import TYPE_CHECKING

from sergeant_lsp.languages.registry import language_named

if TYPE_CHECKING:
    from sergeant_lsp.languages.language import Project

_GO_PACKAGES = """
    main atomic base64 binary bytes context csv errors exec filepath flag fmt fs html http io json
    log maps math net os path rand reflect regexp runtime signal slices slog sort sql strconv
    strings sync template testing time tls url xml
"""
_COMPILED = (".pyi", ".pyx", ".c", ".cpp")


def own_module(language: str, document: str, module: str, project: Project) -> str | None:
    """The project's file, or the folder that ends in `/`. None for another project's module."""
    resolve = language_named(language).resolve
    if language == "javascript":
        if entries := entry_files(document, module, project):
            return entries[0]
        return resolve(document, module, project) if module[0] not in "#~" else None
    if language == "go" and not any(it.endswith("go.mod") for it in project.named("go")):
        return None
    if language == "python" and not (project.named(module) or _holds(f"{module}/", project)):
        return None
    target = resolve(posixpath.basename(document), module, project)
    # A Python package often lies in a plain folder of the same name.
    is_plain = language == "python" and target and target.endswith("/")
    return (target and is_plain and submodule_of(target, module, project)) or target


def entry_files(document: str, package: str, project: Project) -> list[str]:
    """For the JavaScript package that a page is in. It may have one for each kind of importer."""
    from sergeant_lsp.languages.javascript import manifests

    manifest = manifests.nearest(document, ("package.json",), project)
    fields = manifests.read(manifest, project) if manifest else {}
    if manifest is None or fields.get("name") != package:
        return []
    exports = manifests.table(fields.get("exports"))
    listed = manifests.strings(
        [exports.get(".", exports), fields.get("main"), fields.get("module")]
    )
    resolve = language_named("javascript").resolve
    found = (resolve(manifest, f"./{entry}", project) for entry in ("", *listed))
    return [entry for entry in dict.fromkeys(found) if entry and not entry.endswith(".json")]


def is_everyones_package(name: str) -> bool:
    """Samples use Go's own packages without importing them."""
    return name in _GO_PACKAGES.split()


def submodule_of(package: str, name: str, project: Project) -> str | None:
    """In a Python package, which is given as its folder or its `__init__.py`."""
    if not package.endswith(("/", "__init__.py")):
        return None
    stem, known = package.removesuffix("__init__.py") + name, project.named(name)
    if found := next((it for it in (f"{stem}/__init__.py", f"{stem}.py") if it in known), None):
        return found
    if _holds(f"{stem}/", project):
        return f"{stem}/"
    return next((stem + it for it in _COMPILED if project.text(stem + it) is not None), None)


def _holds(folder: str, project: Project) -> bool:
    paths = project.named("*python")
    at = bisect_left(paths, folder)
    return at < len(paths) and paths[at].startswith(folder)
