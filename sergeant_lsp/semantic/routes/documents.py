"""The JSON in a reply's body, whether it comes whole, line by line or as server-sent events."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TypeVar

T = TypeVar("T")

Document = dict[str, Any]

DONE: Document = {"done": True}
"""Stands for a stream's `[DONE]`."""

_EVENT_FIELD = re.compile(r"data:|event:|id:|retry:|:")


def documents(body: Iterable[bytes]) -> Iterator[Document]:
    """Servers stream when asked not to, and mislabel what they send, so the body decides."""
    lines = _lines(body)
    first = next((line for line in lines if line.strip()), "").lstrip("\ufeff")
    if _EVENT_FIELD.match(first):
        texts: Iterable[str] = _events(chain([first], lines))
    elif parsed(first) is not None:
        texts = chain([first], lines)
    else:
        texts = ["\n".join([first, *lines])]
    for text in texts:
        if text.strip():
            # Skipping a piece that does not parse would hide a hole in the answer.
            yield DONE if text.strip() == "[DONE]" else parsed(text) or _unreadable(text)


def parsed(text: str) -> Document | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def at(value: object, kind: type[T], *path: str | int) -> T:
    """What the path leads to if it is of this kind, else the kind's empty value."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            value = None
    return value if isinstance(value, kind) else kind()


def _unreadable(text: str) -> Document:
    return {} if parsed(text) == {} else {"unreadable": text}


def _lines(body: Iterable[bytes]) -> Iterator[str]:
    """Only a line feed ends a line: JSON may hold U+2028, at which httpx would split."""
    pending = bytearray()
    for piece in body:
        pending += piece
        if b"\n" in piece:
            *whole, pending = pending.split(b"\n")
            yield from (line.decode(errors="replace").removesuffix("\r") for line in whole)
    yield pending.decode(errors="replace")


def _events(lines: Iterable[str]) -> Iterator[str]:
    data: list[str] = []
    for line in chain(lines, [""]):
        if line.startswith("data:"):
            data.append(line.removeprefix("data:"))
        elif not line:
            yield "\n".join(data)
            data = []
