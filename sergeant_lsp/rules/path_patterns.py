"""Which part of a path a list of patterns, written as in .gitignore, stands for."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase


def matched_part(patterns: Iterable[str], path: str) -> str | None:
    """The file, or the folder above it, that the last matching pattern names."""
    names, found = path.split("/"), None
    for pattern in patterns:
        body = pattern.removeprefix("!").replace("\\", "/").rstrip("/")
        globs = [glob for glob in body.removesuffix("/**").split("/") if glob not in ("", ".")]
        depth = next(_depths(globs if "/" in body else ["**", *globs], names, 0), 0)
        if globs and depth:
            found = None if pattern.startswith("!") else "/".join(names[:depth])
    return found


def _depths(globs: Sequence[str], names: Sequence[str], depth: int) -> Iterator[int]:
    if not globs:
        yield depth
    elif globs[0] == "**":
        for skipped in range(depth, len(names)):
            yield from _depths(globs[1:], names, skipped)
    elif depth < len(names) and fnmatchcase(names[depth], globs[0]):
        yield from _depths(globs[1:], names, depth + 1)
