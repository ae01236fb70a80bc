"""Patterns as in .gitignore, matched one folder at a time, with no need for the files to exist."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase, translate
from typing import NamedTuple

_WILDCARD = re.compile(r"[*?\[\]]")
_UNESCAPED_TRAILING_SPACE = re.compile(r"(?:(?<![\\ ])|(?<=\\ )) ++$")
_GIT_ONLY_SYNTAX = re.compile(r"\\(.)|\[\^|\[:(\w+):\]")
_CLASSES = {
    "digit": "0-9", "lower": "a-z", "upper": "A-Z", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9",
    "xdigit": "0-9a-fA-F", "space": " \t", "blank": " \t",
}  # fmt: skip


class Pattern(NamedTuple):
    globs: tuple[str, ...]
    """One for each folder still to pass, then the name's. `**` passes any number of folders."""
    negated: bool
    folders_only: bool


def parse(lines: Iterable[str]) -> list[Pattern]:
    patterns = []
    for line in lines:
        line = _UNESCAPED_TRAILING_SPACE.sub("", line)
        body = line.removeprefix("!").removesuffix("/")
        globs = [_GIT_ONLY_SYNTAX.sub(_for_fnmatch, glob) for glob in body.split("/") if glob]
        if not globs or line.startswith("#"):
            continue
        if "/" not in body:
            globs.insert(0, "**")
        if globs[-1] == "**":
            globs.append("*")
        kept = [g for i, g in enumerate(globs) if g != "**" or globs[i + 1] != "**"]
        patterns.append(Pattern(tuple(kept), line.startswith("!"), line.endswith("/")))
    return patterns


def _for_fnmatch(syntax: re.Match[str]) -> str:
    if escaped := syntax[1]:
        return f"[{escaped}]" if escaped in "*?[" else escaped
    return _CLASSES.get(syntax[2], "") if syntax[2] else "[!"


def _fits(name: str, glob: str) -> bool:
    return fnmatchcase(name, glob) if _WILDCARD.search(glob) else name == glob


class _Sieve:
    """Rules out most names at once, and compiles next to nothing: a run meets few patterns."""

    def __init__(self, globs: Iterable[str]) -> None:
        names, starts, ends, others = set(), [], [], []
        for glob in globs:
            pieces = _WILDCARD.split(glob)
            if len(pieces) == 1:
                names.add(glob)
            elif pieces[-1]:
                ends.append(pieces[-1])
            elif pieces[0]:
                starts.append(pieces[0])
            else:
                others.append(translate(glob))
        self._names, self._starts, self._ends = names, tuple(starts), tuple(ends)
        self._others = re.compile("|".join(others)) if others else None

    def may_fit(self, name: str) -> bool:
        return (
            name in self._names
            or name.endswith(self._ends)
            or name.startswith(self._starts)
            or (self._others is not None and self._others.match(name) is not None)
        )


class Patterns:
    """The patterns in force in one folder. The last that matches decides."""

    def __init__(self, patterns: Sequence[Pattern] = ()) -> None:
        self.patterns = patterns
        self._here = [p for p in reversed(patterns) if p.globs[:-1] in ((), ("**",))]
        self._names = _Sieve(pattern.globs[-1] for pattern in self._here)
        steps = (p.globs[1:] if p.globs[0] == "**" else p.globs for p in patterns)
        self._folders = _Sieve(globs[0] for globs in steps if len(globs) > 1)
        floating = [pattern for pattern in patterns if pattern.globs[0] == "**"]
        self._floating: Patterns = self if len(floating) == len(patterns) else Patterns(floating)

    def then(self, later: Sequence[Pattern]) -> "Patterns":
        return Patterns([*self.patterns, *later]) if later else self

    def match(self, name: str, is_folder: bool = False) -> bool | None:
        """True if an entry of this folder matches, False if a `!` pattern does, else None."""
        if self._here and self._names.may_fit(name):
            for globs, negated, folders_only in self._here:
                if (is_folder or not folders_only) and _fits(name, globs[-1]):
                    return not negated
        return None

    def inside(self, folder: str) -> "Patterns":
        if not self.patterns or not self._folders.may_fit(folder):
            return self._floating
        remaining = []
        for pattern in self.patterns:
            globs = pattern.globs
            if globs[0] == "**":
                remaining.append(pattern)
                globs = globs[1:]
            if len(globs) > 1 and _fits(folder, globs[0]):
                remaining.append(pattern._replace(globs=globs[1:]))
        return Patterns([*dict.fromkeys(reversed(remaining))][::-1])

    def below(self, folders: Iterable[str]) -> "Patterns":
        patterns = self
        for folder in folders:
            patterns = patterns.inside(folder)
        return patterns

    def covers(self, path: str) -> bool:
        """Whether a file matches, or else the nearest folder above it that any pattern names."""
        *folders, name = path.split("/")
        patterns, covered = self, False
        for folder in folders:
            covered = decided(patterns.match(folder, is_folder=True), covered)
            patterns = patterns.inside(folder)
        return decided(patterns.match(name), covered)


def decided(match: bool | None, inherited: bool) -> bool:
    return inherited if match is None else match


NO_PATTERNS = Patterns()
