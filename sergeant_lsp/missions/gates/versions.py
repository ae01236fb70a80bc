"""Whether the version that a project declares is the newest in its changelog."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError, fromstring

import rtoml

from sergeant_lsp.core.report import Clause
from sergeant_lsp.missions.gates.candidate import Candidate
from sergeant_lsp.workspace.git.history import tags_at_head
from sergeant_lsp.workspace.git.repository import open_repository

_CHANGELOG = re.compile(
    r"(?i)(?:docs?/)?(?:change[-_]?log|changes|history|news|release[-_]?notes|releases)"
    r"(?:\.(?:md|markdown|rst|txt|adoc))?"
)
_VERSION = re.compile(
    r"(?<![\d.])\d+(?:\.\d+)+(?:[-.]?(?:alpha|beta|rc|dev|post|pre|a|b|M)\.?\d*\b)*"
)
_DATE = re.compile(r"\b\d\d?\.\d\d?\.\d{4}\b")
_UNFINISHED = re.compile(r"(?i)[-.]?(?:dev|snapshot)\.?\d*$")
_ASSIGNED = re.compile(r"""(?im)^\s*_*version_*\s*(?::\s*\w+\s*)?[=: ]\s*["']?(\d+\.[\w.+-]+)""")
Read = Callable[[str], str]


class Declared(NamedTuple):
    version: str
    where: str


def version_clause(candidate: Candidate) -> Clause:
    def clause(is_met: bool, evidence: str, remedy: str = "") -> Clause:
        title = "The version and the changelog"
        return Clause.judged("version", title, is_met, evidence, remedy)

    logs = sorted(filter(_CHANGELOG.fullmatch, candidate.paths), key=lambda it: (it.count("/"), it))
    if not logs:
        return clause(False, "there is no changelog", "Add a changelog.")
    log, text = logs[0], candidate.text(logs[0])
    released = list(_releases(text))
    declared = declared_version(candidate.text) or _tagged(candidate)
    if not released:
        is_fine = (
            bool(declared and _UNFINISHED.search(declared.version)) and "unreleased" in text.lower()
        )
        return clause(is_fine, f"{log} names no version", f"Add this version to {log}.")
    # Some changelogs grow at the end.
    newest = max(released[0], released[-1], key=numbers)
    if declared is None:
        return clause(True, f"{log} is at {newest}, and no manifest or tag gives another version")
    evidence = f"{declared.where} has {declared.version}, and {log} is at {newest}"
    is_ahead = numbers(declared.version) >= numbers(newest)
    is_coming = bool(_UNFINISHED.search(declared.version)) and is_ahead
    is_same = _canonical(declared.version) == _canonical(newest)
    return clause(is_same or is_coming, evidence, f"Make {declared.where} and {log} agree.")


def numbers(version: str) -> tuple[int, ...]:
    found = re.search(r"\d+(?:\.\d+)*", version)
    return (*map(int, found[0].split(".")), 0, 0)[:4] if found else ()


def _canonical(version: str) -> str:
    """`1.2` is `1.2.0`, and `1.0.0-beta.1` is `1.0.0b1`."""
    plain = version.lower().partition("+")[0].replace("alpha", "a").replace("beta", "b")
    release = re.match(r"[\d.]*\d", plain)
    end = release.end() if release else 0
    return re.sub(r"(?:\.0)+$", "", plain[:end]) + re.sub(r"[-.]", "", plain[end:])


def _releases(changelog: str) -> Iterator[str]:
    lines = changelog.splitlines()
    for line, below in zip(lines, [*lines[1:], ""], strict=True):
        is_underlined = re.fullmatch(r"\s*([-=~^*#])\1{2,}\s*", below)
        is_heading = re.match(
            r"(?i)#{1,4} |=+ |(?:\*\*|\[)?(?:version |release |v)?\d+\.\d+(?!.*\]:)", line
        )
        if (is_underlined or is_heading) and (found := _VERSION.search(_DATE.sub("", line))):
            yield found[0]


def _tagged(candidate: Candidate) -> Declared | None:
    repository = open_repository(candidate.job.root)
    for tag in tags_at_head(repository) if repository else ():
        if found := _VERSION.search(tag):
            return Declared(found[0], f"the tag {tag}")
    return None


def declared_version(read: Read) -> Declared | None:
    """`read` gives nothing for a file that is not there. No file is ever run."""
    for where, version in _declarations(read):
        if isinstance(version, str) and version[:1].isdigit():
            return Declared(version.strip(), where)
    return None


def _declarations(read: Read) -> Iterator[tuple[str, object]]:
    project = _parsed(rtoml.loads, read("pyproject.toml"))
    yield "pyproject.toml", _at(project, "project.version") or _at(project, "tool.poetry.version")
    yield "package.json", _at(_parsed(json.loads, read("package.json")), "version")
    cargo = _parsed(rtoml.loads, read("Cargo.toml"))
    yield "Cargo.toml", _at(cargo, "package.version")
    if (pom := _parsed(fromstring, read("pom.xml"))) is not None:
        own = pom.findtext("{*}version") or ""
        yield (
            "pom.xml",
            pom.findtext(f"{{*}}properties/{{*}}{own[2:-1]}")
            if re.fullmatch(r"\$\{[\w.-]+\}", own)
            else own,
        )
    for path in ("VERSION", "version.txt"):
        yield path, read(path).strip().removeprefix("v")
    builds = ("setup.cfg", "setup.py", "gradle.properties", "build.gradle", "build.gradle.kts")
    for path in (*_version_modules(project), *builds):
        inline = (
            re.search(r"""\bversion\s*=\s*["'](\d[^"']*)""", read(path))
            if path == "setup.py"
            else None
        )
        found = _ASSIGNED.search(read(path)) or inline
        yield path, found and found[1]


def _version_modules(project: object) -> Iterator[str]:
    """Where Python's build backends are told to read a dynamic version from."""
    for key in ("tool.hatch.version.path", "tool.pdm.version.path"):
        yield str(_at(project, key) or "")
    attribute = str(_at(project, "tool.setuptools.dynamic.version.attr") or "")
    package = attribute.rpartition(".")[0] or str(_at(project, "project.name") or "")
    folder = package.replace("-", "_").replace(".", "/")
    for start in (folder, f"src/{folder}") if folder else ():
        yield from (f"{start}{end}.py" for end in ("", "/__init__", "/_version", "/__about__"))


def _parsed(parse: Callable[[str], Any], text: str) -> Any:
    with suppress(ValueError, ParseError):
        return parse(text)
    return None


def _at(table: object, key: str) -> object:
    return reduce(
        lambda it, name: it.get(name) if isinstance(it, dict) else None, key.split("."), table
    )
