"""Everything that has been learned about a project, to show. Each entry has an id to undo it by."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Literal

from msgspec import Struct

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import OFFICERS, Finding, Officer, Severity
from sergeant_lsp.core.learning import NO_TEAM, TEAM_FILE, Kind, Note, Team
from sergeant_lsp.core.settings import SETTINGS_FILES, Settings
from sergeant_lsp.core.strictness import threshold
from sergeant_lsp.missions.locker import Locker
from sergeant_lsp.review.learning.learned import (
    Personal,
    database_file,
    personal_learning,
    read_team,
)
from sergeant_lsp.review.learning.lessons import lesson_id
from sergeant_lsp.review.learning.shown import COMMENT, shown_in
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.settings import ProjectSettings
from sergeant_lsp.workspace.snapshot import Disk, Snapshot

MAX_REPORTS_FOR_LESSONS = 20

Keeper = Literal["you", "team"]


class Threshold(Struct):
    officer: Officer
    rule: str | None
    start: int
    now: int


class Dismissed(Struct, rename="camel"):
    id: str
    rule: str
    severity: Severity
    path: str
    scope: str
    reason: str
    kept_by: list[Keeper]


class Voted(Struct):
    id: str
    kind: Kind
    officer: Officer
    rule: str | None
    finding: str | None


class Listed(Struct, rename="camel"):
    """A lesson."""

    id: str
    text: str
    paths: tuple[str, ...]
    confirmed: bool
    kept_by: list[Keeper]
    proposed_from: str | None = None


class Syllabus(Struct):
    root: str
    database: str
    thresholds: list[Threshold]
    feedback: list[Voted]
    dismissals: list[Dismissed]
    lessons: list[Listed]
    problems: list[str]
    """Why the database or the team's file could not be read."""


def settings_of(root: Path, path: str = "") -> Settings:
    """Those that apply to a file, found without listing the project. Raises SergeantError."""
    parts = path.split("/")[:-1] if ".." not in path.split("/") else []
    folders = accumulate((f"{part}/" for part in parts if part), initial="")
    named = (folder + name for folder in folders for name in SETTINGS_FILES)
    versions = {name: "" for name in named if (root / name).is_file()}
    return ProjectSettings(Snapshot(root, Disk(root), versions), RULES).for_path(path)


def saved_team(root: Path) -> Team:
    try:
        return read_team(Snapshot(root, Disk(root), {}))
    except SergeantError as error:
        raise SergeantError(f"{TEAM_FILE}: {error}") from None


def _pattern(path: str) -> tuple[str, ...]:
    """The pattern that matches this file alone."""
    return () if path in ("", ".") else ("/" + re.sub(r"[*?\[\\]| $", r"\\\g<0>", path),)


def _comments(root: Path) -> Iterator[Finding]:

    findings, locker = shown_in(root), Locker(root)
    for name in locker.readable_ids()[:MAX_REPORTS_FOR_LESSONS]:
        with suppress(SergeantError):
            findings += locker.open(name).report.findings
    return (it for it in findings if it.rule == COMMENT)


def proposals(root: Path, personal: Personal) -> list[tuple[Note, str]]:
    """The lessons that await an answer, each with where it comes from. None is stored."""
    found: dict[Note, str] = {}
    for entry in personal.dismissals:
        if entry.reason:
            text = f"A {entry.rule} finding here was not a problem: {entry.reason}"
            found[Note(text, _pattern(entry.path))] = f"the dismissal {entry.id}"
    for comment in _comments(root):
        author, _, said = comment.message.partition(": ")
        found[Note(said, _pattern(comment.path))] = f"a comment by {author.partition(' ')[0]}"
    answered = set(personal.rejected)
    with suppress(SergeantError):
        answered.update(map(lesson_id, saved_team(root).lessons))
    return [
        (it, source) for it, source in found.items() if it.text and lesson_id(it) not in answered
    ]


def syllabus(root: Path) -> Syllabus:
    """It shows what it can, and creates nothing."""
    personal, team, settings = personal_learning(root, afresh=True), NO_TEAM, settings_of(root)
    problems = [personal.problem] if personal.problem else []
    try:
        team = saved_team(root)
    except SergeantError as error:
        problems.append(str(error))
    dismissals: dict[str, Dismissed] = {}
    lessons: dict[Note, Listed] = {}
    keepers: dict[Keeper, Personal | Team] = {"you": personal, "team": team}
    for keeper, kept in keepers.items():
        for it in kept.dismissals:
            row = Dismissed(it.id, it.rule, it.severity, it.path, it.scope, it.reason, [])
            dismissals.setdefault(it.id, row).kept_by.append(keeper)
        for note in kept.lessons:
            listed = Listed(lesson_id(note), note.text, note.paths, True, [])
            lessons.setdefault(note, listed).kept_by.append(keeper)
    for note, source in proposals(root, personal):
        lessons.setdefault(note, Listed(lesson_id(note), note.text, note.paths, False, [], source))
    thresholds = [
        Threshold(it, rule or None, threshold(settings, it), personal.threshold(settings, it, rule))
        for it in OFFICERS
        for rule in ("", *sorted(personal.raised.get(it, ())))
    ]
    votes = [
        Voted(f"f{it.number}", it.kind, it.officer, it.rule or None, it.finding or None)
        for it in personal.votes
    ]
    learned = thresholds, votes, [*dismissals.values()], [*lessons.values()]
    return Syllabus(str(root), str(database_file(root)), *learned, problems)
