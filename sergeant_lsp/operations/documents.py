"""The folders and documents that an editor has open, and the workspace root of each."""

from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from sergeant_lsp.core.text import Encoding, Text, characters
from sergeant_lsp.languages.registry import suffix_for
from sergeant_lsp.missions.scope import UNTITLED
from sergeant_lsp.workspace.home import data_folder
from sergeant_lsp.workspace.listing import why_unlisted
from sergeant_lsp.workspace.roots import as_listed, find_root, is_project, is_repository

Position = tuple[int, int]
"""A line and a code unit, both from 0."""


class Place(NamedTuple):
    root: Path
    path: str


@dataclass(frozen=True, eq=False)
class Document:
    """One version of an open buffer."""

    name: str
    """What the editor calls it."""
    file: Path | None
    language: str
    place: Place
    version: int
    text: Text


def spliced(text: Text, start: Position, end: Position, new: str, encoding: Encoding) -> Text:
    def offset(line: int, unit: int) -> int:
        return text.offset(line + 1, characters(text.line(line + 1), unit, encoding) + 1)

    start, end = sorted((start, end))
    return Text(text.data[: offset(*start)] + Text.of(new).data + text.data[offset(*end) :])


class Desk:
    """Belongs to the thread that hears from the editor. Others get its immutable documents."""

    def __init__(self) -> None:
        self.documents: dict[str, Document] = {}
        """By name, with the one touched last at the end."""
        self.names: dict[Place, str] = {}
        """What the editor last called each place, even one that it has closed."""
        self.folders: dict[Path, Path] = {}
        """Each workspace folder's real path, and the path by which the editor knows it."""
        self._untitled = count(1)

    def open(
        self, name: str, file: Path | None, language: str, version: int, text: Text
    ) -> Document:
        place = self.place_of(file) if file else self._place_without_file(name, language)
        return self._put(Document(name, file, language, place, version, text))

    def edit(self, document: Document, version: int, text: Text) -> Document:
        return self._put(replace(document, version=version, text=text))

    def _put(self, document: Document) -> Document:
        self.documents.pop(document.name, None)
        self.documents[document.name] = document
        self.names[document.place] = document.name
        return document

    def document_at(self, place: Place) -> Document | None:
        """The one touched last, should the editor know a file by two names."""
        return next((it for it in reversed(self.documents.values()) if it.place == place), None)

    def close(self, name: str) -> Document | None:
        return self.documents.pop(name, None)

    @property
    def latest(self) -> Document | None:
        return next(reversed(self.documents.values()), None)

    @property
    def roots(self) -> list[Path]:
        return [self.root_of(folder) for folder in self.folders]

    def place_of(self, file: Path) -> Place:
        file = file.resolve()
        root = self.root_of(file)
        return Place(root, as_listed(root, file))

    def root_of(self, path: Path) -> Path:
        """The enclosing repository, else the workspace folder, else the project around it."""
        path = path.resolve()
        root = find_root([path])
        around = [folder for folder in self.folders if path.is_relative_to(folder)]
        folder = max(around, key=lambda folder: len(folder.parts), default=None)
        if folder is None or not is_project(folder):
            return root
        if not is_repository(root):
            return folder
        # Whoever opens an ignored or vendored folder as the workspace wants it reviewed.
        shut_out = root in folder.parents and why_unlisted(root, folder / "module.py")
        return folder if shut_out else root

    def as_the_editor_sees(self, place: Place) -> Path:
        """Through the link by which the editor reached the folder, lest it open a second copy."""
        file = place.root / place.path
        for real, known in self.folders.items():
            if file.is_relative_to(real):
                return known / file.relative_to(real)
        return file

    def _place_without_file(self, name: str, language: str) -> Place:
        """A new buffer may import the project. Another, such as an old revision, stands alone."""
        suffix = suffix_for(language) or ".txt"
        path = f"{UNTITLED}{next(self._untitled)}{suffix}"
        is_new = name.startswith((UNTITLED, "file:"))
        roots = [root for root in self.roots if is_project(root)] if is_new else []
        return Place(roots[0] if roots else data_folder() / "untitled", path)
