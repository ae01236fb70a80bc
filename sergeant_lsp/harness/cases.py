"""The case format: small projects with their labels inline. docs/evaluation.md is its manual.

    == the case's name ==
    -- app/views.py --
    run(data)  # expect: command-injection critical
    -- app/views.py (fixed) --
    run(safe(data))

A `(fixed)` file is the result of applying every fix that is offered.

A case with a `(before)` file, or a heading that ends in `(added)`, is a change. A file with only a
`(before)` form is deleted, or renamed if an added one is like it; any other file is on both sides.
Its labels are then the findings that the change introduced.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.settings import SETTINGS_FILES
from sergeant_lsp.core.text import decode
from sergeant_lsp.harness.labels import Label, check_rule, split_labels
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.settings_file import read_settings

SUITE = Path(__file__).parent / "suite"

_CASE = re.compile(r"== (.+) ==\s*")
_FILE = re.compile(r"-- (.+?)(?: \(([^()]*)\))? --\s*")
_LINE_END = re.compile(r"\r\n?|\n")
_FORMS = ("fixed", "before", "added")


@dataclass
class Case:
    name: str
    group: str = ""
    """The file that it came from."""
    files: dict[str, str] = field(default_factory=dict)
    fixed: dict[str, str] = field(default_factory=dict)
    before: dict[str, str] = field(default_factory=dict)
    added: set[str] = field(default_factory=set)
    labels: list[Label] = field(default_factory=list)

    @property
    def earlier(self) -> dict[str, str] | None:
        """Every file before the change, or None if the case is not a change."""
        kept = {path: text for path, text in self.files.items() if path not in self.added}
        return kept | self.before if self.before or self.added else None


def load_cases(paths: Sequence[Path], own_rules: Collection[str] = ()) -> list[Case]:
    """From archives, labelled source files, and folders of both. Raises SergeantError."""
    cases: list[Case] = []
    read: set[Path] = set()
    for path in paths:
        if not path.exists():
            raise SergeantError(f"{path}: no such file or folder")
        files = list(_files_in(path)) if path.is_dir() else [path]
        found = [
            case
            for file in files
            if file.resolve() not in read
            for case in _cases_in(file, _name_of(file, path, len(paths) > 1), own_rules)
        ]
        if not found and not read & {file.resolve() for file in files}:
            raise SergeantError(f"{path}: holds no case; a case's file starts with `-- PATH --`")
        read |= {file.resolve() for file in files}
        cases += found
    return cases


def _files_in(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        is_case = file.suffix.lower() == ".txt" or language_name(file.name)
        if is_case and not is_hidden and file.is_file():
            yield file


def _name_of(file: Path, named: Path, among_others: bool) -> str:
    """Runs are compared by these names, so they hold no more of the path than they must."""
    if among_others:
        return file.as_posix()
    return file.relative_to(named).as_posix() if named.is_dir() else file.name


def _cases_in(file: Path, name: str, own_rules: Collection[str]) -> list[Case]:
    text = decode(file.read_bytes())
    if "\0" in text:
        raise SergeantError(f"{file}: is not text; save it as UTF-8")
    is_snippet = language_name(file.name) is not None
    return read_archive(text, name, str(file), file.name if is_snippet else None, own_rules)


def read_archive(
    text: str,
    name: str,
    place: str | None = None,
    snippet: str | None = None,
    own_rules: Collection[str] = (),
) -> list[Case]:
    """`place` names the file in errors. With `snippet`, the whole text is one file of that name."""
    reader = _Reader(name, place or name, own_rules)
    if snippet:
        reader.open_file(snippet, None)
    for reader.number, line in enumerate(_LINE_END.split(text), 1):
        try:
            if not snippet and (heading := _CASE.fullmatch(line)):
                reader.open_case(heading[1].strip())
            elif not snippet and (heading := _FILE.fullmatch(line)):
                reader.open_file(heading[1].strip(), heading[2])
            else:
                reader.add_line(line)
        except ValueError as problem:
            raise reader.error(reader.number, problem) from None
    reader.close_case()
    return reader.cases


def rules_declared_in(path: str, text: str) -> set[str]:
    """By a settings file. Raises SergeantError."""
    settings = read_settings({path: text}, RULES)
    return {rule.id for rule in settings.custom_rules} if settings else set()


class _Reader:
    def __init__(self, name: str, place: str, own_rules: Collection[str]) -> None:
        self.cases: list[Case] = []
        self.number = 0
        self._name, self._place, self._given_rules = name, place, own_rules
        self._case, self._began = Case(name, name), 0
        self._path, self._form = "", ""
        self._lines: dict[tuple[str, str], list[str]] = {}
        self._labelled_at: list[tuple[int, str]] = []

    def error(self, number: int, problem: object) -> SergeantError:
        return SergeantError(f"{self._place}:{number}: {problem}")

    def open_case(self, title: str) -> None:
        self.close_case()
        name = f"{self._name}: {title}"
        if any(case.name == name for case in self.cases):
            raise ValueError(f"there is already a case named {title!r}")
        self._case, self._began = Case(name, self._name), self.number
        self._path, self._lines, self._labelled_at = "", {}, []

    def open_file(self, spelled: str, form: str | None) -> None:
        path = spelled.replace("\\", "/").removeprefix("./")
        if form is not None and form not in _FORMS:
            raise ValueError(f"unknown form ({form}); choose from {', '.join(_FORMS)}")
        if {"", ".", ".."} & {*path.split("/")} or re.match("[A-Za-z]:", path):
            raise ValueError(f"{spelled}: a path starts at the case's root, and stays inside it")
        self._path, self._form = path, "files" if form is None or form == "added" else form
        if (self._form, path) in self._lines:
            raise ValueError(f"{path} is in this case twice; a new case starts with `== NAME ==`")
        self._lines[self._form, path] = []
        self._case.added |= {path} if form == "added" else set()

    def add_line(self, line: str) -> None:
        lines = self._lines.get((self._form, self._path), [])
        code, labels = split_labels(line, self._path, len(lines) + 1)
        if labels and not self._path:
            raise ValueError("a label outside any file; a file starts with `-- PATH --`")
        lines.append(code)
        if self._form != "fixed":
            self._case.labels += labels
            self._labelled_at += [(self.number, self._form)] * len(labels)

    def close_case(self) -> None:
        case = self._case
        for (form, path), lines in self._lines.items():
            getattr(case, form)[path] = "\n".join(lines).rstrip("\n") + "\n"
        if not (case.files or case.before):
            if self._began or case.fixed:
                problem = "this case has no file; a file starts with `-- PATH --`"
                raise self.error(self._began or 1, problem)
            return
        own_rules = self._own_rules()
        for label, (number, form) in zip(case.labels, self._labelled_at, strict=True):
            if form == "before" and label.path in case.files:
                raise self.error(number, "label the file as it is after the change")
            if (label.end_line or 0) > getattr(case, form)[label.path].count("\n"):
                raise self.error(number, f"the label reaches past the end of {label.path}")
            if unknown := check_rule(label, own_rules):
                raise self.error(number, unknown)
        self.cases.append(case)

    def _own_rules(self) -> set[str]:
        names = {*self._given_rules}
        for path, text in self._case.files.items():
            if path.rpartition("/")[2] in SETTINGS_FILES:
                try:
                    names |= rules_declared_in(path, text)
                except SergeantError as error:
                    raise self.error(self._began or 1, error) from None
        return names
