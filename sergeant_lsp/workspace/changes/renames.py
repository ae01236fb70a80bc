"""Pairs deleted files with added ones that hold much the same lines."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from posixpath import basename

from sergeant_lsp.core.limits import MAX_RENAME_PAIRS, MIN_RENAME_SIMILARITY


def find_renames(deleted: Mapping[str, bytes], added: Mapping[str, bytes]) -> dict[str, str]:
    """The old path of each new one that has one."""
    if not deleted or not added:
        return {}
    old, new = (
        {path: lines for path, data in side.items() if (lines := _weighed_lines(data))}
        for side in (deleted, added)
    )
    holders: dict[bytes, list[str]] = defaultdict(list)
    for path, lines in old.items():
        for line in lines:
            holders[line].append(path)
    # In a large move, lines that very many files share would pair everything with everything.
    crowd = max(MAX_RENAME_PAIRS // len(added), 1)
    sizes = {path: lines.total() for path, lines in old.items()}
    ranked: list[tuple[float, bool, str, str]] = []
    for path, lines in new.items():
        shared: Counter[str] = Counter()
        crowded = 0
        for line, weight in lines.items():
            if len(sources := holders.get(line, ())) > crowd:
                crowded += weight
                continue
            for source in sources:
                shared[source] += min(weight, old[source][line])
        size = lines.total()
        for source, weight in shared.items():
            least = MIN_RENAME_SIMILARITY * (larger := max(size, sizes[source]))
            if weight + crowded >= least and (exact := (lines & old[source]).total()) >= least:
                ranked.append((-exact / larger, basename(path) != basename(source), path, source))
    renames: dict[str, str] = {}
    taken: set[str] = set()
    for *_, path, source in sorted(ranked):
        if path not in renames and source not in taken:
            renames[path] = source
            taken.add(source)
    return renames


def _weighed_lines(data: bytes) -> Counter[bytes]:
    """How many bytes each distinct line accounts for, whatever its indentation."""
    counts = Counter(filter(None, map(bytes.strip, data.splitlines())))
    return Counter({line: count * len(line) for line, count in counts.items()})
