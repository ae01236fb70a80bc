"""Tells files and folders that nobody here wrote by hand, from their names."""

import re
from collections.abc import Collection

BINARY, GENERATED, MINIFIED, VENDORED = "binary", "generated", "minified", "vendored"

_BINARY_ENDINGS = """
    png jpg jpeg gif bmp ico icns webp avif heic tif tiff psd ttf otf woff woff2 eot
    mp3 mp4 m4a wav ogg flac avi mov mkv webm pdf doc docx xls xlsx ppt pptx odt ods
    zip gz tgz bz2 xz zst lzma 7z rar tar jar war whl egg apk dmg iso deb rpm
    pyc pyo pyd class o a so dylib dll exe lib wasm node mo
    sqlite sqlite3 parquet feather npy npz pkl h5 onnx pt safetensors
"""
_BY_ENDING = dict.fromkeys(_BINARY_ENDINGS.split(), BINARY)
_LOCK_FILES = """
    package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock
    poetry.lock uv.lock pdm.lock Pipfile.lock pylock.toml pixi.lock conda-lock.yml go.sum
    go.work.sum gradle.lockfile Cargo.lock Gemfile.lock composer.lock flake.lock
"""
_BY_NAME = dict.fromkeys(_LOCK_FILES.split(), "lock file")
_MINIFIED_ENDINGS = (".min.js", "-min.js", ".min.mjs", ".min.css")
_GENERATED_ENDINGS = (".js.map", ".mjs.map", ".css.map", ".ts.map", "_pb2.py", ".pb.go")
_SOURCE = re.compile(r"\.(?:py|pyw|[cm]?[jt]sx?|java|go)$")
_ENVIRONMENT_FILE = re.compile(r"(?i)\.env(?:rc)?(?:[._-].*)?|.*\.env|\.flaskenv|\.dev\.vars")

_INSTALLED = {
    **dict.fromkeys(("node_modules", "bower_components", "jspm_packages", ".yarn"), VENDORED),
    **dict.fromkeys((".venv", ".tox", ".nox", "site-packages"), "virtual environment"),
    **dict.fromkeys(("__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache"), "cache"),
}
_COPIED = {
    **dict.fromkeys(("vendored", "_vendor", "third_party", "third-party", "thirdparty"), VENDORED),
    **dict.fromkeys((".next", ".nuxt", ".svelte-kit", "htmlcov"), GENERATED),
}
_LIBRARY_FOLDERS = frozenset({"lib", "libs", "deps", "extern", "external"})
_LICENCE = re.compile(r"(?i)(?:licen[cs]e|copying)(?:[.-](?:md|txt|mit))?")
_MANIFESTS = frozenset(
    {"package.json", "project.json", "deno.json", "pyproject.toml", "setup.py", "go.mod",
     "pom.xml", "build.gradle", "build.gradle.kts", "Cargo.toml"}
)  # fmt: skip
# A shop's own code about its vendors lives in folders of the same name as copied libraries do.
_APPLICATION_FILES = frozenset({"apps.py", "urls.py", "routes.py", "views.py", "models.py"})
_APPLICATION_FOLDERS = frozenset(
    {"api", "components", "controllers", "features", "java", "kotlin", "modules", "pages",
     "routers", "routes", "services", "templates", "views"}
)  # fmt: skip


def kind_of_file(name: str) -> str | None:
    """Why a file of this name is not worth reading."""
    if kind := _BY_ENDING.get(name.rpartition(".")[2].lower()) or _BY_NAME.get(name):
        return kind if "." in name else None
    if name.endswith(_MINIFIED_ENDINGS):
        return MINIFIED
    return GENERATED if name.endswith(_GENERATED_ENDINGS) else None


def is_source(name: str) -> bool:
    return bool(_SOURCE.search(name))


def is_environment_file(name: str) -> bool:
    return bool(_ENVIRONMENT_FILE.fullmatch(name))


def installed_folder(name: str, entries: Collection[str]) -> str | None:
    """The kind of a folder that a tool fills and a review never enters unasked."""
    if "pyvenv.cfg" in entries or "conda-meta" in entries:
        return "virtual environment"
    if name == "venv" and "__init__.py" not in entries:
        return "virtual environment"
    return _INSTALLED.get(name)


def _has_own_licence(entries: Collection[str]) -> bool:
    """A package of the project's own may have a licence too, but then it has a manifest."""
    return any(map(_LICENCE.fullmatch, entries)) and _MANIFESTS.isdisjoint(entries)


def copied_folder(prefix: str, name: str, entries: Collection[str]) -> str | None:
    """The kind of a folder that seems to hold others' code or a build's."""
    if prefix[:-1].rpartition("/")[2] in _LIBRARY_FOLDERS and _has_own_licence(entries):
        return VENDORED
    if name in ("apidocs", "javadoc") and "index.html" in entries and "__init__.py" not in entries:
        return GENERATED
    name = "dist" if name.endswith("-dist") else name
    if name not in ("vendor", "dist"):
        return _COPIED.get(name)
    if not _APPLICATION_FOLDERS.isdisjoint(prefix.split("/")) and "static/" not in prefix:
        return None
    if name == "dist":
        return None if "__init__.py" in entries else GENERATED
    return VENDORED if _APPLICATION_FILES.isdisjoint(entries) else None
