"""What the code does again and again is one habit, and not as many mistakes."""

from collections import Counter
from collections.abc import Callable, Iterable
from operator import attrgetter

from msgspec.structs import replace

from sergeant_lsp.rules.rule import Hit

_FEW = 2
_LIKELY = 80


def once_in_full(
    hits: Iterable[Hit], kind_of: Callable[[Hit], str] = attrgetter("message")
) -> list[Hit]:
    """Of more than a few alike, all but the first are low."""
    found = sorted(hits, key=attrgetter("start"))
    if len(found) <= _FEW:
        return found
    weighty = [it for it in found if it.severity is None and it.confidence >= _LIKELY]
    counts = Counter(map(kind_of, weighty))
    first = {kind_of(it): it for it in reversed(weighty)}
    later = {
        id(it) for it in weighty if counts[kind := kind_of(it)] > _FEW and it is not first[kind]
    }
    return [replace(it, severity="low") if id(it) in later else it for it in found]
