"""One side of a change, as the rules that compare see it."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from ahocorasick_rs import BytesAhoCorasick

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.baseline import Accepted
from sergeant_lsp.core.errors import Checkpoint, SergeantError
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.review.baseline import read_baseline
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.settings import ProjectSettings
from sergeant_lsp.workspace.snapshot import Snapshot

_INSIDE_A_WORD = re.compile(rb"(?<=\w)\w")


class ProjectSide:
    def __init__(
        self,
        snapshot: Snapshot,
        standard: ProjectSettings,
        reviewer: Callable[[], Reviewer],
        checkpoint: Checkpoint,
    ) -> None:
        self.snapshot, self._standard = snapshot, standard
        self._reviewer, self._checkpoint = reviewer, checkpoint

    @property
    def paths(self) -> Collection[str]:
        return self.snapshot.versions

    @cached_property
    def reviewer(self) -> Reviewer:
        return self._reviewer()

    @property
    def program(self) -> Program:
        return self.reviewer.program

    def settings(self, path: str) -> Settings:
        return self._standard.for_path(path)

    def own_settings(self, path: str) -> Settings:
        return self._own.for_path(path)

    @cached_property
    def _own(self) -> ProjectSettings:
        try:
            return ProjectSettings(replace(self.snapshot, standard=None), RULES)
        except SergeantError:
            return self._standard

    def baseline(self) -> tuple[Accepted, ...]:
        with suppress(SergeantError):
            return read_baseline(self.snapshot)
        return ()

    def mentioning(
        self, words: Iterable[str], among: Callable[[str], object] = language_name
    ) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {word: [] for word in words}
        wanted = [word for word in found if word]
        if not wanted:
            return found
        search = BytesAhoCorasick([word.encode() for word in wanted])
        for path in filter(among, self.paths):
            self._checkpoint()
            with suppress(OSError):
                data = self.snapshot.text(path).data
                for index, start, end in search.find_matches_as_indexes(data, overlapping=True):
                    holders = found[wanted[index]]
                    if holders[-1:] != [path] and _is_whole(data, start, end):
                        holders.append(path)
        return found


def _is_whole(data: bytes, start: int, end: int) -> bool:
    return not (_INSIDE_A_WORD.match(data, start) or _INSIDE_A_WORD.match(data, end))
