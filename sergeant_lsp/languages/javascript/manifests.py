"""Reading package.json and tsconfig.json, which may have comments and trailing commas."""

import json
import posixpath
import re
from functools import lru_cache
from typing import Any

from sergeant_lsp.languages.language import Project

Manifest = dict[str, Any]
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[}\]])')


def exists(path: str, project: Project) -> bool:
    return path in project.named(posixpath.basename(path).partition(".")[0])


def read(path: str, project: Project) -> Manifest:
    """Empty for a file that is missing or half typed."""
    text = project.text(path) if exists(path, project) else None
    return _parsed(text.data) if text else {}


@lru_cache(maxsize=256)
def _parsed(data: bytes) -> Manifest:
    plain = _TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", data.decode(errors="replace")))
    try:
        return table(json.loads(plain))
    except (ValueError, RecursionError):
        return {}


def table(value: object) -> Manifest:
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    """Each string in a value, however it is nested in lists and conditions."""
    if isinstance(value, dict | list):
        held = value.values() if isinstance(value, dict) else value
        return [found for inner in held for found in strings(inner)]
    return [value] if isinstance(value, str) else []


def nearest(importer: str, names: tuple[str, ...], project: Project) -> str | None:
    """The file of one of these names in the closest folder that holds the importer."""
    known = {path for name in names for path in project.named(name.partition(".")[0])}
    folder = importer
    while folder and known:
        folder = posixpath.dirname(folder)
        for name in names:
            if (path := posixpath.join(folder, name)) in known:
                return path
    return None


def mapped(name: str, patterns: Manifest) -> list[str]:
    """What a table of names gives for one. The pattern with most before its `*` wins."""
    if name in patterns:
        return strings(patterns[name])
    for pattern in sorted(patterns, key=lambda key: -key.find("*")):
        before, star, after = pattern.partition("*")
        if star and name.startswith(before) and name.endswith(after):
            middle = name[len(before) : len(name) - len(after)]
            return [target.replace("*", middle) for target in strings(patterns[pattern])]
    return []
