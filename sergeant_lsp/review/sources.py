"""A snapshot's files, read, masked and parsed on demand, with the recent ones kept."""

from collections import OrderedDict, deque
from collections.abc import Container, Sequence
from functools import cached_property, partial
from time import perf_counter
from typing import TYPE_CHECKING

from sergeant_lsp.analysis.library import Library, shipped_library
from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.analysis.program import PASSED_OVER
from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import describe
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.core.text import Text
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.nodes import Function
from sergeant_lsp.languages.pages import PAGE_ENDINGS, has_script, is_page
from sergeant_lsp.languages.registry import language_for, language_name
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.exclusions import passed_over
from sergeant_lsp.workspace.settings import ProjectSettings
from sergeant_lsp.workspace.snapshot import Snapshot, content_version

if TYPE_CHECKING:
    from sergeant_lsp.languages.parsing import Parsed

UNREAD = "could not be read"
_CONSULTED = (".json", ".mod", ".work", ".properties", *PAGE_ENDINGS)


def words_of(path: str) -> tuple[str, ...]:
    """The words under which a file is looked for. `*python` and `*json` list a whole kind."""
    folder, _, name = path.rpartition("/")
    language = language_name(path) or name.rpartition(".")[2]
    return name.partition(".")[0], folder.rpartition("/")[2], f"*{language}"


class Source:
    """One version of one file."""

    def __init__(self, path: str, snapshot: Snapshot, settings: ProjectSettings) -> None:
        self.path = path
        self.version = snapshot.versions[path]
        self.text = Text(b"")
        self.secrets: tuple[Hit, ...] = ()
        self.search_seconds = 0.0
        self.skipped: str | None = None
        self.failure: str | None = None
        self.digest = ""
        """Of its content. Empty if it holds a secret, as a digest would confirm a guess."""
        self.previous: Parsed | None = None
        self.functions: dict[str, Function] = {}
        try:
            text = snapshot.text(path)
            self.skipped = passed_over(path, text, settings.includes(path))
            if not self.skipped:
                started = perf_counter()
                scanned = scan(path, text)
                self.search_seconds = perf_counter() - started
                self.text, self.secrets = scanned.masked.with_line_feeds(), scanned.hits
            if self.skipped or scanned.masked.data == text.data:
                self.digest = content_version(text.data)
        except OSError as error:
            self.failure = f"{UNREAD}: {error.strerror or type(error).__name__}"
        except Exception as crash:
            self.failure = f"the search for secrets failed: {type(crash).__name__}"

    @cached_property
    def parsed(self) -> "Parsed | None":
        if self.skipped or self.failure or (is_page(self.path) and not has_script(self.text.data)):
            return None
        language = language_for(self.path)
        if language is None:
            return None
        from sergeant_lsp.languages.parsing import parse

        previous, self.previous = self.previous, None
        return parse(language, self.path, self.text, previous)

    @cached_property
    def outline(self) -> Outline | None:
        try:
            return Outline(self.parsed.module) if self.parsed else None
        except Exception as crash:
            self.failure = f"could not be lowered: {describe(crash)}"
            return None


class Sources:
    def __init__(self, snapshot: Snapshot, settings: ProjectSettings, kept_bytes: int) -> None:
        self.snapshot = snapshot
        self.settings = settings
        self._kept_bytes = kept_bytes
        self._kept: OrderedDict[str, Source] = OrderedDict()
        self._size = 0
        self.opened: deque[str] = deque(maxlen=limits.MAX_NOTED_FILES)
        """The source files that were parsed lately."""
        self._words: dict[str, list[str]] | None = None
        self._library_of: dict[str, Library] = {}
        self._libraries: dict[tuple[str, int], Library] = {}

    def move_to(self, snapshot: Snapshot, is_same_listing: bool) -> None:
        self.snapshot = snapshot
        if not is_same_listing:
            self._words = None

    def source(self, path: str, is_consulted: bool = False) -> Source | None:
        version = self.snapshot.versions.get(path)
        old = self._kept.get(path)
        if old is not None and old.version == version:
            self._kept.move_to_end(path)
            return old
        self._kept.pop(path, None)
        self._size -= len(old.text.data) if old else 0
        if version is None:
            return None
        source = Source(path, self.snapshot, self.settings)
        source.previous = vars(old).get("parsed") if old else None
        if not (is_consulted or language_name(path) or is_page(path)):
            return source
        while self._size > self._kept_bytes and len(self._kept) > 2:
            self._size -= len(self._kept.popitem(last=False)[1].text.data)
        self._kept[path] = source
        self._size += len(source.text.data)
        return source

    @property
    def kept(self) -> set[str]:
        return set(self._kept)

    def shed(self, keep: Container[str], room: int) -> None:
        """Lets go of other files, the least recently used first, until all fit in `room` bytes."""
        for path in [path for path in self._kept if path not in keep]:
            if self._size > room:
                self._size -= len(self._kept.pop(path).text.data)

    def drop_syntax(self, path: str) -> None:
        """Keeps only a file's IR, if all of it was lowered. Its tree is several times the size."""
        source = self._kept.get(path)
        outline = vars(source).get("outline") if source else None
        if source and outline and len(source.functions) == len(outline.module.units):
            for name, unit in outline.module.units.items():
                unit.lower = partial(source.functions.__getitem__, name)
            vars(source).pop("parsed", None)

    def version(self, path: str) -> str | None:
        return self.snapshot.versions.get(path)

    def named(self, word: str) -> Sequence[str]:
        if word == PASSED_OVER:
            return [gap.path for gap in self.snapshot.skipped]
        if self._words is None:
            self._words = {}
            for path in sorted(self.snapshot.versions):
                if language_name(path) or path.endswith(_CONSULTED):
                    for found in dict.fromkeys(words_of(path)):
                        self._words.setdefault(found, []).append(path)
        return self._words.get(word, ())

    def text(self, path: str) -> Text | None:
        # A manifest is read again for every import that it may resolve.
        source = self.source(path, path.endswith(_CONSULTED))
        return source.text if source else None

    def unmasked(self, path: str) -> bytes:
        try:
            return self.snapshot.text(path).parsable()
        except OSError:
            return b""

    def outline(self, path: str) -> Outline | None:
        source = self.source(path)
        if source and "outline" not in vars(source):
            self.opened.append(path)
        return source.outline if source else None

    def function(self, path: str, unit: str) -> Function | None:
        source = self.source(path)
        if source is None or source.outline is None:
            return None
        module = source.outline.module
        if unit == TOP_LEVEL:
            return Function(0, 0, TOP_LEVEL, (), module.body)
        if unit not in source.functions and unit in module.units:
            source.functions[unit] = module.units[unit].lower()
        return source.functions.get(unit)

    def settings_of(self, path: str) -> Settings:
        return self.settings.for_path(path)

    def settings_folder(self, path: str) -> str:
        return self.settings.nearest(path)

    def library(self, path: str) -> Library:
        if path not in self._library_of:
            self._library_of[path] = self._library(path)
        return self._library_of[path]

    def _library(self, path: str) -> Library:
        models = self.settings.for_path(path).models
        language = language_for(path)
        key = language.name if language else "", id(models)
        if key not in self._libraries:
            has_rows = any(vars(models).values())
            self._libraries[key] = Library(key[0], models) if has_rows else shipped_library(key[0])
        return self._libraries[key]
