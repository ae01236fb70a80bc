"""Where a project starts."""

import os
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from sergeant_lsp.core.errors import SergeantError

MANIFESTS = (
    "sergeant.toml", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile",
    "manage.py", "package.json", "deno.json", "go.mod", "pom.xml", "build.gradle",
    "build.gradle.kts",
)  # fmt: skip


def located(path: Path) -> Path:
    """The absolute path, through real folders. A link to a file stays where it is."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def find_root(paths: Sequence[Path]) -> Path:
    """The workspace root for these files and folders, or for the current folder if none."""
    places = [located(path) for path in paths] or [Path.cwd().resolve()]
    folders = [place if place.is_dir() else place.parent for place in places]
    try:
        common = Path(os.path.commonpath(folders))
    except ValueError:
        raise SergeantError("the paths are on different drives; review each on its own") from None
    # A home folder that tracks its dot-files does not make everything below it one project.
    enclosing = [folder for folder in (common, *common.parents) if is_project(folder)]
    if repository := next(filter(is_repository, enclosing), None):
        return repository
    if any(place.is_dir() for place in places):
        return common
    if (current := _current_folder()) in enclosing:
        return current
    return next(filter(_has_manifest, enclosing), common)


def resolve_paths(paths: Sequence[Path]) -> tuple[Path, tuple[str, ...]]:
    """The root for paths as a user typed them, and each as the listing spells it; "." is all."""
    for path in paths:
        if not path.exists():
            raise SergeantError(f"{path}: no such file or folder")
    root = find_root(paths)
    return root, tuple(dict.fromkeys(_spelled(root, path) for path in paths or [Path()]))


def _spelled(root: Path, path: Path) -> str:
    place = path.resolve() if path.resolve().is_relative_to(root) else located(path)
    return as_listed(root, place)


def as_listed(root: Path, place: Path) -> str:
    """The path from the root to a place in it, which need not exist, as the listing spells it.

    macOS opens a file by any case and any form of its accents, but lists it by one.
    """
    spelled = root
    for name in place.relative_to(root).parts:
        spelled /= _listed_name(spelled, name)
    return spelled.relative_to(root).as_posix()


def _listed_name(folder: Path, name: str) -> str:
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except OSError:
        return name
    if name in names or not os.path.lexists(folder / name):
        return name
    return next((other for other in names if folded(other) == folded(name)), name)


def folded(name: str) -> str:
    """The same for all the names that macOS or Windows would take for one."""
    return normalize("NFC", name).casefold()


def is_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def is_project(root: Path) -> bool:
    """Whether a folder may be crawled unasked: it is not one where unrelated things pile up."""
    root = root.resolve()
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 - Path.home can raise
    if root == root.parent or root == home or root in home.parents:
        return False
    if root.parent == home and root.name in ("Desktop", "Documents", "Downloads"):
        return False
    temporary = ("/tmp", "/var/tmp", os.environ.get("TMPDIR"), os.environ.get("TEMP"))
    return is_repository(root) or all(root != Path(name).resolve() for name in temporary if name)


def _has_manifest(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in MANIFESTS)


def _current_folder() -> Path | None:
    try:
        return Path.cwd().resolve()
    except FileNotFoundError:  # A server can outlive the folder that it was started in.
        return None
