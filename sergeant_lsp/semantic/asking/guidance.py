"""What the project and the user tell a reviewer: conventions, notes, lessons, an instruction."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sergeant_lsp.core.settings import Settings
from sergeant_lsp.core.text import Text
from sergeant_lsp.semantic.material import Material
from sergeant_lsp.workspace.settings import scope_of

MAX_GUIDANCE_CHARACTERS = 12_000

_AGENTS_FILES = ("AGENTS.md", "CLAUDE.md")
_CONTRIBUTING_FILES = ("CONTRIBUTING.md", ".github/CONTRIBUTING.md", "docs/CONTRIBUTING.md")
_LEAST_WORTH_SENDING = 200


class Lesson(Protocol):
    @property
    def text(self) -> str: ...

    def covers(self, path: str) -> bool: ...


@dataclass
class Guidance:
    material: Material
    lessons: Sequence[Lesson] = ()
    shortened: set[str] = field(default_factory=set)
    """The sources that a request had no room for in full."""
    _read: dict[str, str] = field(default_factory=dict)

    def for_paths(self, paths: Sequence[str], room: int) -> str:
        """The most particular first. Short sources leave their share of the room to long ones."""
        sources = {words: name for name, words in self._sources(paths) if words.strip()}
        sections, left = {}, min(room, MAX_GUIDANCE_CHARACTERS)
        for count, words in enumerate(sorted(sources, key=len)):
            section = f"{sources[words]}:\n{words.strip()}"
            share = left // (len(sources) - count) - 2
            if len(section) > share:
                self.shortened.add(sources[words])
                section = (
                    section[:share].rpartition(" ")[0] if share >= _LEAST_WORTH_SENDING else ""
                )
            sections[words] = section
            left -= len(section) + 2
        return "\n\n".join(sections[words] for words in sources if sections[words])

    def _sources(self, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
        prose = self.material.disclosure.prose
        notes = dict.fromkeys(note for path in paths for note in self._notes(path))
        yield "The project's notes", prose(_listed(notes))
        lessons = (it.text for it in self.lessons if any(map(it.covers, paths)))
        yield "Lessons from earlier reviews", prose(_listed(lessons))
        folders = {path[: at + 1] for path in paths for at, it in enumerate(path) if it == "/"}
        nearest = sorted({*folders, ""}, key=lambda folder: (-folder.count("/"), folder))
        for path in (
            *(it + name for it in nearest for name in _AGENTS_FILES),
            *_CONTRIBUTING_FILES,
        ):
            if path not in self._read:
                self._read[path] = prose(str(self._conventions(path) or "")).replace("\r\n", "\n")
            yield path, self._read[path]

    def _notes(self, path: str) -> Iterator[str]:
        settings = self.material.settings
        below = path[len(settings.nearest(path)) :]
        for note in settings.for_path(path).notes:
            if not note.paths:
                yield note.text
            elif scope_of(Settings(include=note.paths)).include.covers(below):
                yield f"For {', '.join(note.paths)}: {note.text}"

    def _conventions(self, path: str) -> Text | None:
        """As they were before the change, which must not write its own reviewer's orders."""
        material, change = self.material, self.material.change
        has_history = change and change.source.kind not in ("files", "edits")
        side = change.before if change and has_history else material.snapshot
        if change and change.standard is not change.after:
            side = change.standard
        return material.disclosure.text_in(side, path)


def _listed(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
