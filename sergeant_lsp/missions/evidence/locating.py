"""From a path as some tool spelled it, perhaps on another machine, to the project's file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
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
        for path in tries:
            if ends := [it for it in known if path.endswith(f"/{it}")]:
                return known[max(ends, key=len)]
        fuller = [it for it in known if it.endswith(f"/{re.sub(r'^(?:[.][.]/)+', '', plain)}")]
        return known[fuller[0]] if len(fuller) == 1 else None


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
