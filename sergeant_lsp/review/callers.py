"""Finding the files that may send data into some others, without analysing the whole project."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick

from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir.module import EXPORT, Unit
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.pages import is_page
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.languages.templates import read_template
from sergeant_lsp.review.reviewer import Reviewer

_RENDERERS = (
    "render",
    "render_template",
    "render_to_string",
    "renderFile",
    "TemplateResponse",
    "template",
    "template_name",
    "view",
)
_WORD_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")


class Clue(NamedTuple):
    """A caller has one of the `names`. Where many files do, it must have one of the `homes` too."""

    names: frozenset[str]
    homes: frozenset[str]


def with_callers(reviewer: Reviewer, paths: Collection[str], checkpoint: Checkpoint) -> set[str]:
    """Reviews the files that mention a function from which data reaches a sink in `paths`."""
    targets, found, frontier = set(paths), set(paths), sorted(paths)
    texts: dict[str, bytes] | None = None
    while clues := {clue for path in frontier for clue in _clues(reviewer, path, targets)}:
        texts = texts if texts is not None else possible_callers(reviewer, targets)
        mentions = files_naming({word for clue in clues for word in clue.names | clue.homes}, texts)
        callers: set[str] = set()
        for clue in clues:
            naming = set().union(*(mentions[name] for name in clue.names))
            if len(naming) > limits.MAX_FILES_NAMING_A_FUNCTION:
                naming &= set().union(*(mentions[home] for home in clue.homes))
            callers |= naming
        frontier = sorted(callers - found)
        found |= callers
        for path in frontier:
            reviewer.review_file(path, checkpoint)
    return found


def possible_callers(reviewer: Reviewer, targets: set[str]) -> dict[str, bytes]:
    languages = {language_name(path) for path in targets} - {None}
    languages |= {"python", "javascript"} if any(map(is_page, targets)) else set()
    # Each has its own path too, since the files of one package need not name it.
    return {
        path: f" {path} ".encode() + reviewer.sources.unmasked(path) + b" "
        for path in reviewer.snapshot.versions
        if path not in targets and language_name(path) in languages and not is_test(path)
    }


def files_naming(words: set[str], texts: dict[str, bytes]) -> dict[str, set[str]]:
    ordered = sorted(filter(None, words))
    search = BytesAhoCorasick([word.encode() for word in ordered])
    found: dict[str, set[str]] = {word: set() for word in words}
    for path, text in texts.items():
        for index, start, end in search.find_matches_as_indexes(text, overlapping=True):
            if text[start - 1] not in _WORD_BYTES and text[end] not in _WORD_BYTES:
                found[ordered[index]].add(path)
    return found


def _clues(reviewer: Reviewer, path: str, targets: set[str]) -> Iterator[Clue]:
    if is_page(path):
        if read_template(reviewer.sources.unmasked(path)).outputs:
            # Whatever renders it, or a template that uses it, is not known by this file's name.
            yield Clue(
                frozenset(_RENDERERS), frozenset({path.rpartition("/")[2].partition(".")[0]})
            )
        return
    outline = reviewer.sources.outline(path)
    if outline is None or reviewer.reviews[path].crashes:
        return
    for unit in outline.module.units.values():
        summary = reviewer.program.summary(Symbol("function", path, unit.name))
        if summary is None:
            continue
        # What a closure would do there is not in the summary.
        is_open = path in targets and summary.closure_matters
        if is_open or any(exposure.sink.site.path in targets for exposure in summary.exposures):
            yield clue_for(path, outline, unit)


def clue_for(path: str, outline: Outline, unit: Unit) -> Clue:
    *folders, file = path.split("/")
    stem = file.partition(".")[0]
    module = {*folders[-1:]} if stem in ("__init__", "index") else {stem}
    *owners, name = unit.name.partition("#")[0].split(".")
    declared = outline.classes.get(unit.owner or "")
    classes = {*owners, *(last_name(base) for base in (declared.bases if declared else ()))}
    # A constructor, an operator or a default export is called by another name than its own.
    is_named = name.isidentifier() and not name.startswith(("__", "constructor"))
    names = {name} if is_named else set(owners[-1:])
    if EXPORT in outline.assignments or not names:
        names |= module
    return Clue(frozenset(names), frozenset({*module, *folders[-1:], *classes}))
