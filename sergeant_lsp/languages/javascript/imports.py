"""Finding the project file that an import names, as Node and TypeScript do."""

import posixpath
import re
from collections.abc import Iterator

from sergeant_lsp.languages.javascript import manifests
from sergeant_lsp.languages.language import Project

_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
_BUILT_IN = frozenset({
    "assert", "buffer", "child_process", "cluster", "crypto", "dns", "events", "fs", "http",
    "http2", "https", "net", "os", "path", "process", "querystring", "readline", "stream", "tls",
    "url", "util", "vm", "worker_threads", "zlib",
})  # fmt: skip
_PACKAGE = re.compile(r"((?:@[^/]+/)?[^/]*)/?(.*)", re.DOTALL)
_BUILD_FOLDER = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm?|cjs|types)/)?")
_LOCAL_VERSIONS = ("workspace:", "file:", "link:", "*")
_MANIFEST = "package.json"


def library_name(module: str) -> str:
    """A path inside a package is a member of it: `node:fs/promises` is `fs.promises`."""
    if module.startswith((".", "/")):
        return module
    package, inside = _split(module.removeprefix("node:").removeprefix("npm:"))
    return f"{package}.{inside.removesuffix('.js').replace('/', '.')}" if inside else package


def _split(module: str) -> tuple[str, str]:
    match = _PACKAGE.fullmatch(module)
    assert match
    return match[1], match[2]


def resolve(importer: str, module: str, project: Project) -> str | None:
    endings = (
        _TYPESCRIPT + _JAVASCRIPT if importer.endswith(_TYPESCRIPT) else _JAVASCRIPT + _TYPESCRIPT
    )
    for target in _targets(importer, module, project):
        found = None if module.endswith(("/", ".")) else _file(target, endings, project)
        if found := found or _folder(target, endings, project):
            return found
    return None


def _beside(file: str, *relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), *relative))


def _targets(importer: str, module: str, project: Project) -> Iterator[str]:
    """The paths that a module may stand for, before endings and index files are tried."""
    if module.startswith("."):
        yield _beside(importer, module)
        return
    if ":" in module or _split(module)[0] in _BUILT_IN:
        return
    if config := manifests.nearest(importer, ("tsconfig.json", "jsconfig.json"), project):
        yield from _configured(config, module, project)
    own = manifests.nearest(importer, (_MANIFEST,), project)
    if module.startswith(("@/", "~/")):
        # Bundlers' settings are code, but nearly all of them give these the same meaning.
        yield from (_beside(own or "", folder, module[2:]) for folder in ("src", "."))
    elif own and module.startswith("#"):
        patterns = manifests.table(manifests.read(own, project).get("imports"))
        yield from (_beside(own, target) for target in manifests.mapped(module, patterns))
    else:
        yield from _in_workspace(own, module, project)


def _file(target: str, endings: tuple[str, ...], project: Project) -> str | None:
    stem, ending = posixpath.splitext(target)
    known = project.named(posixpath.basename(target).partition(".")[0])
    options = [target, *(stem + other for other in _TYPESCRIPT)] if ending in endings else []
    options += [target + other for other in (*endings, ".d.ts")]
    return next((option for option in options if option in known), None)


def _folder(folder: str, endings: tuple[str, ...], project: Project) -> str | None:
    manifest = posixpath.normpath(f"{folder}/{_MANIFEST}")
    for entry in [*_entries(manifest, "", project), _beside(manifest, "index")]:
        if found := _file(entry, endings, project) or _file(f"{entry}/index", endings, project):
            return found
    return None


def _entries(manifest: str, inside: str, project: Project) -> list[str]:
    """Where a package keeps a path of its own, or the sources from which that is built."""
    fields = manifests.read(manifest, project)
    if not fields:
        return []
    exports = fields.get("exports")
    if not any(key.startswith(".") for key in manifests.table(exports)):
        exports = {".": exports}
    targets = manifests.mapped(f"./{inside}".rstrip("/"), manifests.table(exports))
    targets += [inside] if inside else manifests.strings([fields.get("main"), fields.get("module")])
    targets += [_BUILD_FOLDER.sub("src/", target) for target in targets]
    targets += [f"src/{inside}"] if inside else ["index", "src/index"]
    return [_beside(manifest, target) for target in targets if not target.endswith(".d.ts")]


def _in_workspace(own: str | None, module: str, project: Project) -> list[str]:
    package, inside = _split(module)
    fields = manifests.read(own, project) if own else {}
    version = str(manifests.table(fields.get("dependencies")).get(package))
    # Reading every manifest for every import would be slow, so that takes a sign of a local one.
    word = "package" if version.startswith(_LOCAL_VERSIONS) else package.rpartition("/")[2]
    for path in project.named(word):
        is_manifest = posixpath.basename(path) == _MANIFEST
        if is_manifest and manifests.read(path, project).get("name") == package:
            return _entries(path, inside, project)
    return []


def _configured(config: str, module: str, project: Project) -> list[str]:
    """By `paths` and `baseUrl`, each from the first file in the `extends` chain that has it."""
    base = home = None
    patterns: manifests.Manifest = {}
    chain = [config]
    for path in chain:
        fields = manifests.read(path, project)
        options = manifests.table(fields.get("compilerOptions"))
        if base is None and isinstance(options.get("baseUrl"), str):
            base = _beside(path, options["baseUrl"])
        if home is None and "paths" in options:
            home, patterns = _beside(path), manifests.table(options["paths"])
        for other in manifests.strings([fields.get("extends"), fields.get("references")]):
            other = _beside(path, other.removesuffix(".json") + ".json")
            chain += [] if other in chain else [other]
    found = [f"{base or home}/{target}" for target in manifests.mapped(module, patterns)]
    return [posixpath.normpath(path) for path in found + ([f"{base}/{module}"] if base else [])]
