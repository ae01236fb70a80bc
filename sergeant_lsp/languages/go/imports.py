"""Finding the folder that a Go import names, and what the importing file calls it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from sergeant_lsp.languages.language import Project

OWN_PACKAGE = "."
_MAJOR_VERSION = re.compile(r"(?:/v(?:[2-9]|[1-9]\d+)|\.v\d+)(?=/|$)")
_DECORATION = re.compile(r"^go-|[-.]go$")
_MODULE = re.compile(r'^[ \t]*module\s+"?([^\s"]+)', re.MULTILINE)
_REPLACED = re.compile(r'(?<![^\s"])([^\s"]+)"?(?:[ \t]+v\S+)?[ \t]+=>[ \t]+"?(\.[^\s"]*)')
_STANDARD = """
    archive bufio bytes cmp compress container context crypto database debug embed encoding errors
    expvar flag fmt go hash html image index io iter log maps math mime net os path plugin reflect
    regexp runtime slices sort strconv strings sync syscall testing text time unicode unique unsafe
"""
_STANDARD_ROOTS = frozenset(_STANDARD.split())


def is_standard(module: str) -> bool:
    return module.partition("/")[0] in _STANDARD_ROOTS


def library_name(module: str) -> str:
    return _MAJOR_VERSION.sub("", module)


def package_names(module: str) -> list[str]:
    """What a package is probably called. A last `v2` may be a version or the name itself."""
    last = module.rpartition("/")[2]
    usual = re.sub(r"\W", "", _DECORATION.sub("", library_name(module).rpartition("/")[2]))
    return [usual, last] if last != usual and last.isidentifier() else [usual]


def package_files(folder: str, name: str, project: Project) -> Sequence[str]:
    """Tests come last, as only other tests see what they declare."""
    folder = "" if folder == "./" else folder[:-1]
    return _in_folder(folder, tuple(project.named(posixpath.basename(folder))))


@lru_cache(maxsize=64)
def _in_folder(folder: str, found: tuple[str, ...]) -> Sequence[str]:
    paths = [path for path in found if path.endswith(".go") and posixpath.dirname(path) == folder]
    return sorted(paths, key=lambda path: path.endswith("_test.go"))


def resolve(importer: str, module: str, project: Project) -> str | None:
    here = posixpath.dirname(importer)
    if module.startswith("."):
        return _folder(here, module)
    if is_standard(module):
        return None
    roots = list(_modules(importer, project))
    matching = [(name, root) for name, root in roots if f"{module}/".startswith(f"{name}/")]
    matching.sort(key=lambda found: (-len(found[0]), -_shared(found[1], importer)))
    folders = [_folder(root, module[len(name) + 1 :]) for name, root in matching]
    if not any(root == "./" or importer.startswith(root) for _, root in roots):
        folders += _by_ending(module, importer, project)
    return next((folder for folder in folders if package_files(folder, "", project)), None)


def _folder(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts)) + "/"


def _shared(folder: str, importer: str) -> int:
    return len(posixpath.commonprefix([folder, importer]))


def _modules(importer: str, project: Project) -> Iterator[tuple[str, str]]:
    """Each module's name and folder. Any in the project counts, as a `go.work` would have it."""
    for path in project.named("go"):
        folder, name = posixpath.split(path)
        text = project.text(path) if name == "go.mod" else None
        if text is not None:
            own, replaced = _declared(folder, text.data)
            yield from own
            if not folder or importer.startswith(f"{folder}/"):
                yield from replaced


@lru_cache(maxsize=256)
def _declared(folder: str, manifest: bytes) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    content = re.sub(r"//.*", "", manifest.decode())
    own = [(module, _folder(folder)) for module in _MODULE.findall(content)]
    return own, [(old, _folder(folder, new)) for old, new in _REPLACED.findall(content)]


def _by_ending(module: str, importer: str, project: Project) -> list[str]:
    """With no `go.mod` in sight, the folders that end as the import does, the likeliest first."""
    if library_name(module) != module:
        return []
    words = module.split("/")
    folders = {_folder(posixpath.dirname(path)) for path in project.named(words[-1])}
    folders.discard(_folder(posixpath.dirname(importer)))
    # A module's own name is at most a host, an owner and a repository.
    endings = ["/".join(words[skipped:]) for skipped in range(min(4, len(words)))]
    nearest = sorted(folders, key=lambda folder: (-_shared(folder, importer), folder))
    return [f for ending in endings for f in nearest if f"/{f}".endswith(f"/{ending}/")]
