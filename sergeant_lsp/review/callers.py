"""Finding the files that may send data into some others, without analysing the whole project."""

from collections.abc import Collection

from ahocorasick_rs import BytesAhoCorasick

from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.errors import Checkpoint
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.review.reviewer import Reviewer

_NAMELESS = ("__init__", "index")


def with_callers(reviewer: Reviewer, paths: Collection[str], checkpoint: Checkpoint) -> set[str]:
    """Reviews the files that mention a function from which data reaches a sink in `paths`."""
    targets, found, frontier = set(paths), set(paths), sorted(paths)
    languages = {language_name(path) for path in paths} - {None}
    others = [
        p for p in reviewer.snapshot.versions if p not in found and language_name(p) in languages
    ]
    texts: dict[str, bytes] = {}
    while frontier and others:
        clues = [clue for path in frontier for clue in _clues(reviewer, path, targets)]
        if not clues:
            break
        words = sorted({word for clue in clues for group in clue for word in group})
        search = BytesAhoCorasick([word.encode() for word in words])
        frontier = []
        for path in others:
            if path not in texts:
                texts[path] = _read(reviewer, path)
            matches = search.find_matches_as_indexes(texts[path], overlapping=True)
            present = {words[index] for index, _, _ in matches}
            if path not in found and any(all(not present.isdisjoint(g) for g in c) for c in clues):
                frontier.append(path)
        found.update(frontier)
        for path in frontier:
            reviewer.review_file(path, checkpoint)
    return found


def _read(reviewer: Reviewer, path: str) -> bytes:
    """With its own path, since the files of a package need not name it."""
    try:
        return b"" if is_test(path) else path.encode() + reviewer.snapshot.text(path).data
    except OSError:
        return b""


def _clues(reviewer: Reviewer, path: str, targets: set[str]) -> list[tuple[set[str], ...]]:
    """For each function that matters, groups of words of which a caller has one from each."""
    outline = reviewer.sources.outline(path)
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    homes = {*folders[-1:], *([] if stem in _NAMELESS and folders else [stem])}
    clues: list[tuple[set[str], ...]] = []
    for unit in outline.module.units.values() if outline else ():
        summary = reviewer.program.summary(Symbol("function", path, unit.name))
        if summary is None:
            continue
        exposes = any(exposure.sink.site.path in targets for exposure in summary.exposures)
        is_handler = path in targets and unit.owner is None and bool(summary.invokes)
        if exposes or (summary.leaves_closure and path in targets) or is_handler:
            words = unit.name.partition("#")[0].split(".")
            is_named = words[-1].isidentifier() and not words[-1].startswith(("__", "constructor"))
            # A default export or a constructor is called by another name than its own.
            names = {words[-1]} if is_named else homes | {words[0]}
            clues.append(
                (
                    names | ({stem} if outline and "<export>" in outline.assignments else set()),
                    homes | {words[0]} if unit.owner else homes,
                )
            )
    return clues
