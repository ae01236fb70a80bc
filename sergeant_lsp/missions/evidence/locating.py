"""From a path as some tool spelled it, perhaps on another machine, to the project's file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from unicodedata import normalize
from urllib.parse import unquote

from sergeant_lsp.workspace.snapshot import Snapshot

_INSTALLED = re.compile(r"(?:^|/)(?:(?:site|dist)-packages|node_modules|pkg/mod|lib/python[\d.]+)/")


class Locator:
    def __init__(self, snapshot: Snapshot) -> None:
        self._root = _plain(snapshot.root.as_posix()).rstrip("/") + "/"
        self._by_name: dict[str, dict[str, str]] = defaultdict(dict)
        for path in snapshot.versions:
            plain = normalize("NFC", path)
            self._by_name[plain.rpartition("/")[2]][plain] = path

    def file(self, spelled: str, folders: Iterable[str] = ()) -> str | None:
        """`folders` are those that a relative path may start from, the likeliest first."""
        plain = _plain(spelled)
        known = self._by_name.get(plain.rpartition("/")[2], {})
        tries = [posixpath.normpath(posixpath.join(_plain(it), plain)) for it in (*folders, "")]
        for path in (it.removeprefix(self._root) for it in tries):
            if path in known:
                return known[path]
        if plain.startswith(self._root) or _INSTALLED.search(plain):
            return None
        for ending in (it for path in tries for it in _endings(path)) if known else ():
            if ending in known:
                return known[ending]
        fuller = self._by_ending.get(re.sub(r"^(?:[.][.]/)+", "", plain), []) if known else []
        return fuller[0] if len(fuller) == 1 else None

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for plain, path in (pair for known in self._by_name.values() for pair in known.items()):
            for ending in _endings(plain):
                paths[ending].append(path)
        return paths


def _endings(path: str) -> Iterator[str]:
    """What follows each slash, the longest first."""
    return (path[slash.end() :] for slash in re.finditer("/", path))


def _plain(spelled: str) -> str:
    path = (
        unquote(re.sub(r"^file:(?://[^/]*)?", "", spelled))
        if spelled.startswith("file:")
        else spelled
    )
    path = re.sub(
        r"^/?([A-Za-z]):/", lambda drive: f"/{drive[1].lower()}:/", path.replace("\\", "/")
    )
    return normalize("NFC", posixpath.normpath(path)) if path else ""
