"""Decides which files a review leaves out, alike for the disk and for a git revision."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.limits import HEADER_BYTES, MINIFIED_LINE_LENGTH, WRAPPED_LINE_LENGTH
from sergeant_lsp.core.settings import SETTINGS_FILES, Settings
from sergeant_lsp.core.text import Text
from sergeant_lsp.workspace import kinds
from sergeant_lsp.workspace.outer_ignores import git_excludes, ignored_from_above
from sergeant_lsp.workspace.patterns import NO_PATTERNS, Pattern, Patterns, decided, parse
from sergeant_lsp.workspace.roots import is_repository
from sergeant_lsp.workspace.settings import folder_settings, inherited_scope, scope_of
from sergeant_lsp.workspace.snapshot import Snapshot

IGNORED, EXCLUDED = "ignored", "excluded by settings"
IGNORE_FILES = (".gitignore", ".ignore")
STEERING_FILES = frozenset({*IGNORE_FILES, *SETTINGS_FILES, ".gitattributes", ".git"})
"""The names whose content changes what their folder's listing holds."""

_ATTRIBUTE_LINE = re.compile(r'\s*(?:"([^"]*)"|([^\s#!]\S*))\s+(.*)')
_HEADER = re.compile(
    r"""(?:\s*(?:/\*.*?\*/|<!--.*?-->|\"\"\".*?\"\"\"|'''.*?'''|<\?xml[^\n]*
        |["']use\ strict["'];?|(?:\#|//|/\*|\*|<!--|--|;)[^\n]*))*""",
    re.VERBOSE | re.DOTALL,
)
_GENERATED_MARK = re.compile(
    r"""^[\W_]*(?:(?:note|warning|caution|important|do\ not\ edit)\W+)?(?:
        (?<=@)generated\b
      | (?:this\ (?:file|code|module|class|source)(?:\ is|\ was|\ has\ been)?\ )
        (?:auto-?|auto\ |automatically\ |machine[ -])generated\b
      | (?P<claim>(?:code\ |file\ |this\ (?:file|code|module|class)\ (?:is|was|has\ been)\ )?
        (?:an?\ )?(?:auto-?|auto\ |automatically\ |machine[ -])?generated\b)
    )""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_HANDS_OFF = re.compile(
    r"(?i)\b(?:do not|don't|never) (?:\w+ )?(?:edit|modify)\b|will be (?:overwritten|lost)"
)
_INVITES_EDITS = re.compile(r"(?i)please adjust|feel free to|you'll have to|safe to edit")
_MINIFIABLE = (".js", ".mjs", ".cjs", ".css")
_STRING = re.compile(rb""""[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?""")


class Folder(Struct):
    """What is in force in one folder."""

    prefix: str
    ignore: Patterns = NO_PATTERNS
    exclude: Patterns = NO_PATTERNS
    include: Patterns = NO_PATTERNS
    generated: Patterns = NO_PATTERNS
    vendored: Patterns = NO_PATTERNS
    ignored: bool = False
    """It lies in an ignored folder, whether or not the user named it."""
    included: bool = False
    shut: str | None = None
    """Why nothing in it is listed unless named."""
    copied: str | None = None
    """Why nothing in it is listed unless named or included."""

    @property
    def reason(self) -> str | None:
        return self.shut or self.copied

    @property
    def may_hold_source(self) -> bool:
        if self.shut or not self.copied:
            return not self.shut
        claimed = any(pattern.negated for pattern in self.vendored.patterns)
        return claimed or self.included or bool(self.include.patterns)

    def leaves_out(self, name: str, named: bool = False) -> str | None:
        """Why the file of this name is left out, if it is."""
        ignored = self.ignored or self.ignore.match(name)
        if ignored and kinds.is_environment_file(name):
            return IGNORED
        if not named and (self.shut or self.ignore.match(name)):
            return IGNORED if ignored else self.shut
        if self.shut == EXCLUDED or self.exclude.match(name):
            return EXCLUDED
        kind = kinds.kind_of_file(name)
        if kind == kinds.BINARY:
            return kind
        if decided(self.include.match(name), self.included):
            return None
        if not named and decided(vendored := self.vendored.match(name), bool(self.copied)):
            return kinds.VENDORED if vendored else self.copied
        generated = self.generated.match(name)
        return kind if generated is None else kinds.GENERATED if generated else None


class Exclusions:
    """Gathers ignore files, attributes and settings on the way down a tree."""

    def __init__(
        self,
        root: Path,
        entries: Callable[[str], Collection[str]],
        read: Callable[[str], str],
        named: Collection[str] = (),
    ) -> None:
        """`entries` gives the names in the folder of a prefix; `read`, a file's text or OSError."""
        self._root, self._entries, self._read, self._named = root, entries, read, named
        self._in_repository = is_repository(root)
        self._folders: dict[str, Folder] = {}

    @classmethod
    def within(cls, snapshot: Snapshot) -> "Exclusions":
        """For a snapshot that still lists everything, such as a git revision."""
        entries = defaultdict(set)
        for path in snapshot.versions:
            prefix = ""
            for name in path.split("/"):
                entries[prefix].add(name)
                prefix += name + "/"
        return cls(snapshot.root, entries.__getitem__, lambda path: str(snapshot.text(path)))

    def folder(self, prefix: str) -> Folder:
        """The prefix is empty for the root, and else ends in a slash."""
        if prefix not in self._folders:
            entries = self._entries(prefix)
            above, slash, name = prefix[:-1].rpartition("/")
            self._folders[prefix] = (
                self.enter(self.folder(above + slash), name, entries)
                if prefix
                else self.top(entries)
            )
        return self._folders[prefix]

    def top(self, entries: Collection[str]) -> Folder:
        outer = git_excludes if self._in_repository else ignored_from_above
        folder = Folder("", Patterns(outer(self._root)))
        if not self._take_settings(folder, entries):
            with suppress(SergeantError):
                _, folder.exclude, folder.include = inherited_scope(self._root)
        self._take_patterns(folder, entries)
        return folder

    def enter(self, parent: Folder, name: str, entries: Collection[str]) -> Folder:
        ignored = bool(parent.ignore.match(name, True))
        folder = Folder(
            f"{parent.prefix}{name}/",
            parent.ignore.inside(name),
            parent.exclude.inside(name),
            parent.include.inside(name),
            parent.generated.inside(name),
            parent.vendored.inside(name),
            parent.ignored or ignored,
            decided(parent.include.match(name, True), parent.included),
            parent.shut or (IGNORED if ignored else kinds.installed_folder(name, entries)),
            parent.copied or kinds.copied_folder(parent.prefix, name, entries),
        )
        if ".git" in entries and self._in_repository:
            folder.copied = folder.copied or "nested repository"
        if parent.exclude.match(name, True):
            folder.shut = EXCLUDED
        if folder.shut != EXCLUDED and parent.prefix + name in self._named:
            folder.shut = folder.copied = None
            if folder.vendored.match(""):  # Only a pattern for the whole folder fits no name.
                folder.vendored = NO_PATTERNS
        if not STEERING_FILES.isdisjoint(entries):
            if ".git" in entries:
                folder.ignore = Patterns(git_excludes(self._root / folder.prefix))
            if not folder.reason:
                self._take_settings(folder, entries)
            self._take_patterns(folder, entries)
        return folder

    def _take_settings(self, folder: Folder, entries: Collection[str]) -> bool:
        paths = [folder.prefix + name for name in SETTINGS_FILES if name in entries]
        try:
            settings = folder_settings(paths, self._read)
        except SergeantError:  # ProjectSettings reports it, perhaps from a buffer that mends it.
            settings = Settings()
        if settings:
            _, folder.exclude, folder.include = scope_of(settings)
            folder.included = False
        return bool(settings)

    def _take_patterns(self, folder: Folder, entries: Collection[str]) -> None:
        def lines(name: str) -> list[str]:
            try:
                return self._read(folder.prefix + name).splitlines() if name in entries else []
            except OSError:
                return []

        for name in IGNORE_FILES:
            folder.ignore = folder.ignore.then(parse(lines(name)))
        attributes = lines(".gitattributes")
        folder.generated = folder.generated.then(_marked(attributes, "linguist-generated"))
        folder.vendored = folder.vendored.then(_marked(attributes, "linguist-vendored"))


def _marked(lines: Sequence[str], attribute: str) -> list[Pattern]:
    """The patterns that set an attribute, and as negations those that unset it."""
    signs = {
        attribute: "",
        f"{attribute}=true": "",
        f"-{attribute}": "!",
        f"{attribute}=false": "!",
    }
    return parse(
        signs[setting] + (match[1] or match[2] or "")
        for match in map(_ATTRIBUTE_LINE.match, lines)
        if match
        for setting in match[3].split()
        if setting in signs
    )


def excluded_by_path(path: str, exclusions: Exclusions) -> str | None:
    """Why a file is left out unread: ignored, excluded, vendored, a lock file and so on."""
    above, slash, name = path.rpartition("/")
    if ".git" in path.split("/"):
        return IGNORED
    return exclusions.folder(above + slash).leaves_out(name)


def passed_over(path: str, text: Text, included: bool) -> str | None:
    """Why a file is left out for its content: "binary", "generated" or "minified"."""
    head = text.data[:HEADER_BYTES]
    # One stray NUL, in a string say, must not hide a whole source file.
    if b"\0" in head and (not kinds.is_source(path) or head.count(b"\0") * 100 > len(head)):
        return kinds.BINARY
    if included:
        return None
    if b"generated" in head.lower() and _has_generated_header(path, head.decode(errors="replace")):
        return kinds.GENERATED
    return kinds.MINIFIED if path.endswith(_MINIFIABLE) and _is_minified(text.data) else None


def _has_generated_header(path: str, head: str) -> bool:
    """Scaffolds also say "generated by", and are then edited: only a hands-off notice counts."""
    if kinds.is_environment_file(path.rpartition("/")[2]):
        return False
    opening = _HEADER.match(head.replace("\r\n", "\n").replace("\r", "\n"))
    header = opening[0] if opening else ""
    if _INVITES_EDITS.search(header):
        return False
    marks = _GENERATED_MARK.finditer(header)
    return any(not mark["claim"] or _HANDS_OFF.search(header) for mark in marks)


def _is_packed(line: bytes) -> bool:
    """Some minifiers wrap their lines, but none puts spaces back."""
    is_dense = len(line) > WRAPPED_LINE_LENGTH and line.count(b" ") * 20 < len(line)
    return is_dense or len(line) > MINIFIED_LINE_LENGTH


def _is_minified(data: bytes) -> bool:
    """Most of it is long lines, which are dense with statements and not merely with data."""
    if len(data) <= MINIFIED_LINE_LENGTH:
        return False
    long = [line for line in data.splitlines() if _is_packed(line)]
    if sum(map(len, long)) * 2 < len(data):
        return False
    code = b"".join(_STRING.sub(b"", line) for line in long)
    statements = code.count(b";") + code.count(b"(")
    return statements >= 40 and statements * 200 > len(code)
