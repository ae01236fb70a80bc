"""Puts related files side by side, so that they land in one bundle."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sergeant_lsp.core.paths import is_test
from sergeant_lsp.semantic.index import Index
from sergeant_lsp.semantic.packet.splitting import Piece

_TEST_MARK = re.compile(r"^tests?_|^Test(?=[A-Z])|_(?:tests?|spec)$|(?:Tests?|IT)$")
# The rest of a bundle is kept for context.
_SHARE_OF_CODE = 0.65
_SMALL_FAMILY = 4


def related(paths: Sequence[str], index: Index) -> list[list[str]]:
    """Families of files: a test and its subject, a header and its source, an import's two ends.

    Each family stands where its first path does, and each file follows one that it is tied to.
    """
    folders: dict[str, list[str]] = defaultdict(list)
    namesakes: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        folders[_folder(path)].append(path)
        namesakes[_stem(path)].append(path)
    rank = {path: position for position, path in enumerate(paths)}
    close: dict[str, set[str]] = defaultdict(set)
    ties: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        alike = namesakes[_stem(path)]
        partners = [other for other in alike if other != path and _folder(other) == _folder(path)]
        subjects = [other for other in alike if not is_test(other)] if is_test(path) else []
        for other in partners + subjects * (len(subjects) == 1):
            close[path].add(other)
            close[other].add(path)
        for target in index.imports(path) if len(paths) > 1 else ():
            for other in (
                folders.get(target, ()) if target.endswith("/") else {target} & rank.keys()
            ):
                ties[path].add(other)
                ties[other].add(path)
    families, seen = [], set()
    for first in paths:
        family, stack = [], [first]
        while stack:
            if (path := stack.pop()) not in seen:
                seen.add(path)
                family.append(path)
                stack += sorted(
                    (ties[path] | close[path]) - seen,
                    key=lambda it: (it in close[path], _folder(it) == _folder(path), -rank[it]),
                )
        if family:
            families.append(family)
    return _by_folder(families)


def _by_folder(families: list[list[str]]) -> list[list[str]]:
    folders: dict[str, list[list[str]]] = defaultdict(list)
    for family in families:
        folders[_folder(family[0])].append(family)
    return [family for neighbours in folders.values() for family in neighbours]


def _folder(path: str) -> str:
    return path[: path.rfind("/") + 1] or "./"


def _stem(path: str) -> str:
    name = path.rpartition("/")[2]
    return _TEST_MARK.sub("", name.partition(".")[0]) or name


def packed(families: Iterator[list[Piece]], room: int) -> Iterator[list[Piece]]:
    """A small family that fits in one bundle is never divided, and no bundle has a file twice."""
    bundle: list[Piece] = []
    used, comfortable = 0, int(room * _SHARE_OF_CODE)
    for family in families:
        size = sum(piece.size for piece in family)
        is_kept_whole = size <= (room if len(family) <= _SMALL_FAMILY else comfortable)
        for position, piece in enumerate(family):
            if is_kept_whole:
                is_full = position == 0 and used + size > comfortable
            else:
                is_full = used + piece.size > comfortable
            if bundle and (is_full or bundle[-1].file is piece.file):
                yield bundle
                bundle, used = [], 0
            bundle.append(piece)
            used += piece.size
    if bundle:
        yield bundle
