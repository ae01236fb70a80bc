"""Replies, kept by the content of their request, so that the same code gets the same answer."""

import os
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

import msgspec

from sergeant_lsp.workspace.home import cache_folder, project_key, write_atomically

MAX_CACHED_REPLIES = 2_000


class Replies:
    """Keys are digests of masked text. A reply that holds a secret is not kept."""

    def __init__(self, root: Path, holds_secret: Callable[[str], bool]) -> None:
        self._folder = cache_folder() / "replies"
        self._project, self._holds_secret = project_key(root), holds_secret

    def _file(self, request: object) -> Path:
        content = msgspec.json.encode((self._project, request))
        return self._folder / f"{blake2b(content, digest_size=20).hexdigest()}.json"

    def get(self, request: object) -> dict[str, Any] | None:
        file = self._file(request)
        with suppress(OSError, msgspec.DecodeError):
            reply = msgspec.json.decode(file.read_bytes(), type=dict[str, Any])
            os.utime(file)
            return reply
        return None

    def put(self, request: object, reply: dict[str, Any]) -> None:
        with suppress(OSError, ValueError, OverflowError, RecursionError):
            if not self._holds_secret("\n".join(_strings(reply))):
                write_atomically(self._file(request), msgspec.json.encode(reply))

    def trim(self) -> None:
        """Drops the least recently used."""
        with suppress(OSError):
            files = list(self._folder.iterdir())
            if len(files) > MAX_CACHED_REPLIES:
                for file in sorted(files, key=lambda it: -it.stat().st_mtime)[MAX_CACHED_REPLIES:]:
                    file.unlink()


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        return _strings([*value, *value.values()])
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [str(value)]
