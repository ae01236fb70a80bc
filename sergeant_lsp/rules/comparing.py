"""What a rule sees when it needs both sides of a change. Nothing is read until it is asked for."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Protocol

from msgspec import Struct

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.baseline import Accepted
from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.report import AddedSuppression, Gap
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.rule import Hit


class Side(Protocol):
    """The whole project, before the change or after it."""

    @property
    def paths(self) -> Collection[str]: ...

    @property
    def program(self) -> Program:
        """Masked text, outlines, each unit's IR, names and summaries."""

    def settings(self, path: str) -> Settings:
        """The ones that judge the change, which are the same on both sides."""

    def own_settings(self, path: str) -> Settings:
        """What this side's own settings files say."""

    def baseline(self) -> Sequence[Accepted]: ...

    def mentioning(
        self, words: Iterable[str], among: Callable[[str], object] = language_name
    ) -> dict[str, list[str]]:
        """For each word, the files that hold it whole, of those whose path `among` accepts.

        It reads all of those files, so ask once, and only when a name really changed or went.
        """


class ChangeHit(Struct, frozen=True):
    """A hit whose offsets count from the start of a file as it is after the change.

    In a file that the change deleted, they count in the file as it was.
    """

    path: str
    hit: Hit


class Edited(Struct, frozen=True):
    """A unit that the change touched. `old` is None if it is new, and `new` if it went."""

    file: ChangedFile
    old: str | None
    new: str | None


class Comparison:
    def __init__(
        self,
        files: Sequence[ChangedFile],
        before: Side,
        after: Side,
        fragments: Collection[str] = (),
        suppressions: Sequence[AddedSuppression] = (),
        newly_excluded: Sequence[Gap] = (),
    ) -> None:
        self.files = files
        """All that changed, with hunks. Their lines are not masked, so never quote them."""
        self.before, self.after = before, after
        self.fragments = fragments
        """Files of which only a patch's hunks are known."""
        self.suppressions, self.newly_excluded = suppressions, newly_excluded

    @cached_property
    def code(self) -> list[ChangedFile]:
        """The changed files that have a parser."""
        return [file for file in self.files if language_name(file.path) and not file.skipped]

    @cached_property
    def sources(self) -> list[ChangedFile]:
        """Those of them that are known whole."""
        return [file for file in self.code if file.path not in self.fragments]

    def edited_units(self, file: ChangedFile) -> Iterator[Edited]:
        """The units of one of `sources` whose text differs, paired by name."""
        old, new = _unit_texts(self.before, file.old_path), _unit_texts(self.after, file.new_path)
        for name in old | new:
            if old.get(name) != new.get(name):
                yield Edited(file, name if name in old else None, name if name in new else None)

    def line_span(self, path: str, line: int) -> tuple[int, int]:
        """The offsets of a line's code after the change, or before it in a deleted file."""
        text = (self.after if path in self.after.paths else self.before).program.text(path)
        if text is None:
            return 0, 0
        line = max(1, min(line, text.line_count))
        while line > 1 and not text.line(line).strip():
            line -= 1
        code = text.line(line)
        first = len(code) - len(code.lstrip()) + 1
        return text.offset(line, first), text.offset(line, max(first, len(code.rstrip()) + 1))

    def place_of(self, file: ChangedFile, old_line: int) -> tuple[int, int]:
        """Where to report on a line from before the change, which may have gone."""
        return self.line_span(file.path, file.line_after(old_line) if file.new_path else old_line)


def _unit_texts(side: Side, path: str | None) -> dict[str, bytes]:
    outline = side.program.outline(path) if path else None
    text = side.program.text(path) if path else None
    if outline is None or text is None:
        return {}
    return {name: text.data[unit.start : unit.end] for name, unit in outline.module.units.items()}
