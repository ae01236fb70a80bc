"""The functions whose findings an edit to one file can change, found without reviewing the rest."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from posixpath import commonpath

from msgspec import Struct
from msgspec.structs import astuple

from sergeant_lsp.analysis.flows import Summary
from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.taints import Site
from sergeant_lsp.analysis.values import Symbol, Value, all_taints
from sergeant_lsp.core.change import ChangedFile, DiffLine
from sergeant_lsp.core.errors import keep_going
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.core.text import Text
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL, Unit
from sergeant_lsp.languages.pages import is_page
from sergeant_lsp.languages.registry import language_for, language_name
from sergeant_lsp.review.callers import Clue, clue_for, files_naming, possible_callers, with_callers
from sergeant_lsp.review.change.uses import may_use, units_naming
from sergeant_lsp.review.reviewer import Reviewer

MAX_FILES_AN_EDIT_REACHES = 40
MAX_FILES_TAKEN_BY_NAME_ALONE = 4
MAX_BYTES_REVIEWED_WHOLE = 30_000
"""A project with no more code than this is reviewed in full, which is exact and no slower."""

_NO_CODE = re.compile(r"\s*(?:$|#|//|/?\*)")
_TEST = re.compile(r"\b(?:if|elif|in|not|assert|raise|throw|case)\b|[=!]=|&&|\|\|")
_NO_SUMMARY = Summary()


class Ripples(Struct):
    units: dict[str, set[str]]
    """By file, the edited one first, the names of the units to review on both sides."""
    handlers: set[tuple[str, str]] = set()
    """The files and names of the units that the edit hands to a framework."""
    whole: set[str] = set()
    """The files to review in full."""
    unreached: set[str] = set()
    """The files that may use the edited code, beyond the bound."""

    def covers(self, path: str, unit: str) -> bool:
        return path in self.whole or unit in self.units.get(path, ())


def units_on(reviewer: Reviewer, path: str, lines: Iterable[int]) -> set[str]:
    """The units that hold these lines."""
    outline, text = reviewer.sources.outline(path), reviewer.sources.text(path)
    if outline is None or text is None:
        return set()
    found, wanted = set(), set(lines)
    for unit in outline.module.units.values():
        if not wanted.isdisjoint(_lines(text, unit)):
            found.add(unit.name)
    return found


def spread(ripples: Ripples, file: ChangedFile, old: Reviewer, new: Reviewer) -> None:
    """From the edited units to their callers, for as long as what a caller sees is worse."""
    path, sources = file.path, cache(lambda: possible_callers(new, {file.path}))
    edited = {(path, name) for name in ripples.units[path]}
    if code := _all_code_if_little(new):
        ripples.whole = {path, *code}
        return
    if is_page(path):
        ripples.whole = with_callers(new, [path], keep_going)
        return
    if _surroundings(old, path) != _surroundings(new, path):
        ripples.whole.add(path)
    clues: set[Clue] = set()
    for side, lines in ((old, file.removed), (new, file.added)):
        clues.update(_top_level(side, path, lines, ripples.units[path], old))
    fresh = {(path, name) for name in ripples.units[path]}
    # Tests are not attack surface, and no product's code calls them.
    while (fresh or clues) and not is_test(path):
        for place in fresh:
            ripples.handlers |= _newly_served(old.program, new.program, *place)
            clues.update(_passed_on(old, new, *place, file if place in edited else None))
        fresh = set(_users(clues, path, sources, new, ripples))
        clues = set()
        for user, name in fresh:
            ripples.units[user].add(name)


def _all_code_if_little(reviewer: Reviewer) -> list[str]:
    code, size = [], 0
    for path in reviewer.snapshot.versions:
        if (language_name(path) or is_page(path)) and not is_test(path):
            code.append(path)
            size += len(reviewer.sources.unmasked(path))
            if size > MAX_BYTES_REVIEWED_WHOLE:
                return []
    return code


def _surroundings(side: Reviewer, path: str) -> object:
    """What gives a file names that it does not spell: its package, and imports of everything."""
    outline = side.sources.outline(path)
    return outline and ({*outline.module.open_imports}, {*outline.module.unnamed_imports})


def _lines(text: Text, part: Unit | ir.Node) -> range:
    first = min([part.start, *(it.start for it in getattr(part, "decorators", ()))])
    return range(text.line_of(first), text.line_of(max(first, part.end - 1)) + 1)


def outer_lines(side: Reviewer, path: str, lines: list[DiffLine]) -> set[int]:
    """Those of one side's edited lines that are code outside any function."""
    outline, text = side.sources.outline(path), side.sources.text(path)
    if outline is None or text is None:
        return set()
    outer = {
        line.new_line or line.old_line or 0
        for line in lines
        if not _NO_CODE.match(line.content) or "sergeant:" in line.content.lower()
    }
    for unit in outline.module.units.values():
        span = _lines(text, unit)
        # A function that is an argument or a value shares its first line with the statement.
        is_alone = not text.slice(text.line_start(span.start), unit.start).strip()
        outer.difference_update(span if is_alone else span[1:])
    return outer


def _top_level(
    side: Reviewer, path: str, lines: list[DiffLine], units: set[str], old: Reviewer
) -> Iterator[Clue]:
    """Adds to `units` for lines outside any function, and says which names those define."""
    outline, text = side.sources.outline(path), side.sources.text(path)
    if not (outline and text and (outer := outer_lines(side, path, lines))):
        return
    units.add(TOP_LEVEL)
    earlier = old.sources.outline(path)
    for name, assignments in outline.assignments.items():
        if any(not outer.isdisjoint(_lines(text, it)) for it in assignments):
            units.update(it.name for it in outline.module.units.values() if it.owner == name)
            declared = Unit(name, 0, 0, _unlowered, name.rpartition(".")[0] or None)
            is_new = earlier is None or name not in earlier.assignments
            clue = _clue_to(path, outline, declared, is_new)
            is_import = type(assignments[-1].value) is ir.Import
            # Without homes, it is looked for in this file alone.
            yield Clue(clue.names, frozenset()) if is_new and is_import else clue


def _unlowered() -> ir.Function:
    raise TypeError("a variable has no body")


def _newly_served(old: Program, new: Program, path: str, unit: str) -> set[tuple[str, str]]:
    def entries(program: Program) -> set[tuple[Symbol, object]]:
        inspection = program.output(path, unit)
        return set(inspection.entries) if inspection else set()

    served = entries(new)
    return {(symbol.path, symbol.name) for symbol, _ in served and served - entries(old)}


def _passed_on(
    old: Reviewer, new: Reviewer, path: str, name: str, edit: ChangedFile | None
) -> Iterator[Clue]:
    """`edit` is given if this unit's own text changed."""
    symbol = Symbol("function", path, name)
    was, now = old.program.summary(symbol), new.program.summary(symbol)
    outline = (new if now else old).sources.outline(path)
    # No summary says what a closure does, or what a test of the arguments lets through.
    is_opaque = edit and now and (now.closure_matters or (now.compares and _alters_a_test(edit)))
    # Nor what it does with a response or a callback, whose type in JavaScript only a caller knows.
    if edit and language_name(path) == "javascript":
        is_opaque = is_opaque or any(index >= 0 for it in (was, now) if it for index in it.invokes)
    if outline and name in outline.module.units and (is_opaque or _may_harm_callers(was, now)):
        yield _clue_to(path, outline, outline.module.units[name], is_new=was is None)


def _alters_a_test(edit: ChangedFile) -> bool:
    return any(_TEST.search(line.content) for line in edit.removed)


def _clue_to(path: str, outline: Outline, unit: Unit, is_new: bool) -> Clue:
    """With fewer homes than a review of files looks in, where a language allows that."""
    clue, language = clue_for(path, outline, unit), language_for(path)
    if language is None or language.dialect.static_types:
        return clue
    if unit.owner:
        return Clue(clue.names, frozenset(unit.owner.split(".")))
    folder = path.rpartition("/")[0].rpartition("/")[2]
    # No package offers a new name as its own yet.
    return Clue(clue.names, clue.homes - {folder} or clue.homes) if is_new else clue


def _may_harm_callers(was: Summary | None, now: Summary | None) -> bool:
    """Whether a caller could now have a finding that it did not have."""
    if was is None:
        # Until now it was an unknown call, which is taken to pass its arguments' data on.
        gained = _dangers(now or _NO_SUMMARY)
        is_dangerous = any(kind in ("sink", "source", "closure", "note") for kind, _ in gained)
        return is_dangerous or bool(now and now.effects)
    if now is None:
        return bool(_comforts(was) or was.parameters)
    return bool(_dangers(now) - _dangers(was) or _comforts(was) - _comforts(now))


def _dangers(summary: Summary) -> set[tuple[str, Hashable]]:
    found: set[tuple[str, Hashable]] = set()
    for exposure in summary.exposures:
        found.add(("sink", (_placeless(exposure.sink), _placeless(exposure.value))))
    outputs = [("returns", summary.returns)] if summary.returns else []
    for way, value in (
        *outputs,
        *((f"{it.parameter}{it.path}", it.value) for it in summary.effects),
    ):
        for taint in all_taints(value):
            shape = way, taint.origin, _placeless(taint.path), taint.kinds, taint.flags
            found.add(("source" if taint.hops else "passes", shape))
        if value.name or value.symbol:
            found.add(("type", (way, value.name, value.symbol)))
    # What rules have noted for its callers: it may return null, a resource or a promise, say.
    found.update(("note", (name, it.value)) for name, it in (summary.notes or {}).items())
    if summary.closure_matters or summary.taints_globals:
        found.add(("closure", summary.taints_globals))
    return found


def _comforts(summary: Summary) -> set[Hashable]:
    """What a caller may rely on: its tests of arguments, and a constant that decides a branch."""
    returns = summary.returns or Value()
    answer = returns.const if type(returns.const) is bool else None
    relied = (summary.checks, returns.evidence, summary.disarms, summary.compares)
    return {_placeless(it) for it in relied if it} | (
        {("is", answer)} if answer is not None else set()
    )


def _placeless(part: object) -> Hashable:
    """Without offsets, which any edit above them in their function changes."""
    if isinstance(part, Site):
        return part.path, part.unit
    if isinstance(part, Struct):
        return _placeless(astuple(part))
    if isinstance(part, tuple | list):
        return tuple(map(_placeless, part))
    if isinstance(part, dict):
        return frozenset(map(_placeless, part.items()))
    return "@" if isinstance(part, str) and part.startswith("@") else part


def _users(
    clues: set[Clue],
    edited: str,
    sources: Callable[[], dict[str, bytes]],
    new: Reviewer,
    ripples: Ripples,
) -> Iterator[tuple[str, str]]:
    """The units that name one of these and are not yet among the ripples, the nearest first."""
    wide = [clue for clue in clues if clue.homes]
    words = {word for clue in wide for word in clue.names | clue.homes}
    mentions = files_naming(words, sources()) if words else {}
    names = {edited: {name for clue in clues for name in clue.names}}
    for clue in wide:
        naming = set().union(*(mentions[name] for name in clue.names if name))
        if len(naming) > MAX_FILES_TAKEN_BY_NAME_ALONE:
            naming &= set().union(*(mentions[home] for home in clue.homes))
        for path in (path for path in naming if may_use(path, sources()[path], clue.names)):
            names.setdefault(path, set()).update(clue.names)
    for path in sorted(names, key=lambda path: (-len(commonpath([path, edited])), path)):
        if path not in ripples.units and len(ripples.units) >= MAX_FILES_AN_EDIT_REACHES:
            ripples.unreached.add(path)
        elif names[path]:
            known = ripples.units.setdefault(path, set())
            yield from ((path, it) for it in units_naming(new.sources, path, names[path]) - known)
