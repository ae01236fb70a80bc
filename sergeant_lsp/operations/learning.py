"""Teaching the reviewer, and taking that back. Each raises SergeantError, and changes all or none.

`operations.sightings` finds a finding by its id, and `operations.syllabus` shows what is learned.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import OFFICERS, Officer
from sergeant_lsp.core.learning import TEAM_FILE, WATCHMAN, Dismissal, Kind, Note, team_text
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.operations.sightings import Sighting
from sergeant_lsp.operations.syllabus import proposals, saved_team, settings_of
from sergeant_lsp.review.learning.database import Ledger, writing
from sergeant_lsp.review.learning.learned import (
    NOBODY,
    Learned,
    Personal,
    database_file,
    personal_learning,
)
from sergeant_lsp.review.learning.lessons import lesson_id
from sergeant_lsp.review.learning.redaction import redacted
from sergeant_lsp.workspace.home import write_atomically
from sergeant_lsp.workspace.listing import list_files
from sergeant_lsp.workspace.patterns import parse

_SPELLINGS: dict[Kind, str] = {
    "useful": "useful helpful goodcatch",
    "too-noisy": "toonoisy noisy noise showless showfewer less fewer",
    "show-more": "showmore more",
}
_DISMISSING = ("notaproblem", "dismiss", "dismissed", "falsepositive")


class Moved(Struct, frozen=True, rename="camel"):
    """A threshold that feedback changed: the rule's if it names one, else the officer's."""

    officer: Officer
    rule: str | None
    before: int
    after: int


class Taught(Struct, frozen=True, rename="camel"):
    """What came of a request."""

    message: str
    id: str | None = None
    """What `undo` takes."""
    thresholds: tuple[Moved, ...] = ()


def _letters(word: str) -> str:
    return re.sub(r"[\W_]", "", word.lower())


def is_dismissal(word: str) -> bool:
    return _letters(word) in _DISMISSING


def kind_of(word: str) -> Kind | None:
    """`too noisy`, `too_noisy` and `tooNoisy` are all `too-noisy`."""
    return next((kind for kind, it in _SPELLINGS.items() if _letters(word) in it.split()), None)


def officer_of(word: str) -> Officer:
    for officer in OFFICERS:
        if officer == word.strip().lower():
            return officer
    raise SergeantError(f"unknown officer {word!r}; choose from {', '.join(OFFICERS)}")


@contextmanager
def _teaching(root: Path) -> Iterator[Ledger]:
    with writing(database_file(root)) as ledger:
        yield ledger
    personal_learning(root, afresh=True)


def _moves(before: Personal, after: Personal, settings: Settings) -> tuple[Moved, ...]:
    moves = []
    for officer in OFFICERS:
        own, raised = (it.raised.get(officer, {}) for it in (before, after))
        rules = sorted(rule for rule in own | raised if own.get(rule) != raised.get(rule))
        for rule in (*rules, ""):
            was, now = (it.threshold(settings, officer, rule) for it in (before, after))
            if was != now:
                moves.append(Moved(officer, rule or None, was, now))
    return tuple(moves)


def _taught(said: str, name: str | None, moves: tuple[Moved, ...]) -> Taught:
    levels = ", ".join(f"{it.rule or it.officer} {it.after} (was {it.before})" for it in moves)
    return Taught(f"{said} Confidence needed: {levels}.".strip() if moves else said, name, moves)


def dismiss(sighting: Sighting, reason: str = "") -> Taught:
    finding, snapshot, entry = sighting.finding, sighting.snapshot, sighting.dismissal
    entry = replace(entry, reason=redacted(reason, snapshot, sighting.suspects) or entry.reason)
    settings = settings_of(snapshot.root, finding.path)
    with _teaching(snapshot.root) as ledger:
        before = ledger.read()
        ledger.put_dismissal(entry)
        for vote in before.votes:
            if vote.kind == "useful" and vote.finding == finding.id:
                ledger.drop_vote(vote.number)
        moves = _moves(before, ledger.read(), settings)
    return _taught(f"Dismissed {finding.rule} at {finding.path}:{finding.line}.", entry.id, moves)


def give_feedback(
    root: Path, kind: Kind, seen: Sighting | None = None, officer: Officer | None = None
) -> Taught:
    """Moves the threshold of the officer, or of the finding's; with neither, of every officer."""
    finding = seen.finding if seen else None
    if finding and officer not in (None, finding.officer):
        raise SergeantError(f"that finding is the {finding.officer} officer's, not {officer}'s")
    officer = finding.officer if finding else officer
    if kind == "useful" and officer is None:
        raise SergeantError("say what was useful: a finding's id, or an officer")
    settings, name = (
        settings_of(root, finding.path if finding else ""),
        finding.id if finding else "",
    )
    with _teaching(root) as ledger:
        before, rule = ledger.read(), ""
        if seen and kind == "useful":
            if any((vote.kind, vote.finding) == (kind, name) for vote in before.votes):
                return Taught("That finding is already marked as useful.")
            ledger.drop_dismissal(seen.dismissal.id)
            raised = ledger.read().raised.get(seen.finding.officer, {})
            rule = seen.finding.rule if seen.finding.rule in raised else ""
        votes = []
        for each in [officer] if officer else OFFICERS:
            level = ledger.read().threshold(settings, each, rule)
            number = ledger.put_vote(kind, each, rule, name)
            if rule or ledger.read().threshold(settings, each) != level:
                votes.append(number)
            else:
                ledger.drop_vote(number)
        moves = _moves(before, ledger.read(), settings)
    limit = "highest" if kind == "too-noisy" else "lowest"
    subject = f"The {officer} threshold" if officer else "Every threshold"
    said = "" if moves else f"{subject} is at its {limit} already."
    if kind == "too-noisy" and officer == "security":
        said = f"{said} Critical and high findings still show, unless you dismiss them.".strip()
    return _taught(said, f"f{votes[0]}" if len(votes) == 1 else None, moves)


def add_lesson(root: Path, text: str, paths: Sequence[str] = ()) -> Taught:
    """One that is written by hand is confirmed. `paths` are patterns as in .gitignore."""
    listing = list_files(root)
    patterns = tuple(dict.fromkeys(re.sub(r"^\./", "/", path.strip()) for path in paths))
    patterns = () if {".", "/"} & {*patterns} else patterns
    if len(parse(patterns)) != len(patterns):
        raise SergeantError("each of a lesson's paths must be a pattern, such as shop/ or *.sql")
    note = Note(redacted(text, listing, listing.versions), patterns)
    if not note.text:
        raise SergeantError("a lesson needs some text")
    with _teaching(root) as ledger:
        ledger.put_lesson(lesson_id(note), note)
    return Taught(f"Learned: {note.text}", lesson_id(note))


def confirm_lesson(root: Path, name: str) -> Taught:
    personal = _usable(root)
    known = [*personal.lessons, *(note for note, _ in proposals(root, personal))]
    note = next((it for it in known if lesson_id(it) == name), None)
    if note is None:
        raise SergeantError(f"no lesson has the id {name!r}; `sergeant feedback` lists them")
    listing = list_files(root)
    # A comment was masked without knowledge of this project's secrets.
    clean = Note(redacted(note.text, listing, listing.versions), note.paths)
    with _teaching(root) as ledger:
        ledger.reject_lesson(name)
        ledger.put_lesson(lesson_id(clean), clean)
    return Taught(f"Learned: {clean.text}", lesson_id(clean))


def undo(root: Path, name: str) -> Taught:
    """Takes back a dismissal, a vote or a lesson by its id, or a threshold by its officer or rule.

    A proposed lesson is rejected. What the team's file holds is taken out of that too.
    """
    team, personal = saved_team(root), personal_learning(root, afresh=True)
    dismissals = [it for it in team.dismissals if it.id != name]
    lessons = [it for it in team.lessons if lesson_id(it) != name]
    is_shared = len(dismissals) + len(lessons) < len(team.dismissals) + len(team.lessons)
    notes = [*personal.lessons, *(note for note, _ in proposals(root, personal))]
    is_lesson = name in map(lesson_id, notes)
    names = {it.id for it in personal.dismissals} | {f"f{it.number}" for it in personal.votes}
    names.update(it.officer for it in personal.votes)
    names.update(word for officer, rules in personal.raised.items() for word in (officer, *rules))
    moves: tuple[Moved, ...] = ()
    if is_lesson or name in names:
        with _teaching(root) as ledger:
            before = ledger.read()
            _take_back(ledger, before, name)
            if is_lesson:
                ledger.reject_lesson(name)
            moves = _moves(before, ledger.read(), settings_of(root))
    elif not is_shared:
        _usable(root)
        raise SergeantError(f"nothing learned is called {name!r}; `sergeant feedback` lists it all")
    if is_shared:
        _write_team(root, dismissals, lessons)
    return _taught(f"Undid {name}{f', and took it out of {TEAM_FILE}' * is_shared}.", None, moves)


def _take_back(ledger: Ledger, personal: Personal, name: str) -> None:
    ledger.drop_dismissal(name)
    for dismissal in personal.dismissals:
        if name in (dismissal.officer, dismissal.rule):
            ledger.discount(dismissal.id)
    for vote in personal.votes:
        if name in (f"f{vote.number}", vote.officer, vote.rule):
            ledger.drop_vote(vote.number)


def reset(root: Path) -> Taught:
    """Forgets all that this user has taught about the project. The team's file stays."""
    if _usable(root) != NOBODY:
        with _teaching(root) as ledger:
            ledger.clear()
    return Taught("Forgot all that you taught about this project.")


def export(root: Path) -> Taught:
    """Adds the user's dismissals and confirmed lessons to the team's file."""
    personal, team = _usable(root), saved_team(root)
    own = [it for it in personal.dismissals if it.rule != WATCHMAN]
    if not own and not personal.lessons:
        return Taught("You have no dismissals or confirmed lessons to export.")
    dismissals = [it for it in Learned(personal, team).dismissals if it.rule != WATCHMAN]
    lessons = [*dict.fromkeys((*team.lessons, *personal.lessons))]
    _write_team(root, dismissals, lessons)
    held = f"dismissals: {len(dismissals)}, lessons: {len(lessons)}"
    return Taught(f"Wrote {root / TEAM_FILE} ({held}). Commit it to share them.")


def _usable(root: Path) -> Personal:
    personal = personal_learning(root, afresh=True)
    if personal.problem:
        raise SergeantError(personal.problem)
    return personal


def _write_team(root: Path, dismissals: Sequence[Dismissal], lessons: Sequence[Note]) -> None:
    file = root / TEAM_FILE
    if file.is_symlink():
        raise SergeantError(f"{TEAM_FILE} is a link, and Sergeant writes only in the project")
    try:
        mode = file.stat().st_mode if file.exists() else 0o644
        write_atomically(file, team_text(dismissals, lessons).encode())
        file.chmod(mode)
    except OSError as error:
        raise SergeantError(f"cannot write {file}: {error.strerror or error}") from None
