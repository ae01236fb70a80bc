"""All that applies to one review: the user's database, and the team's file."""

import time
from pathlib import Path

from msgspec import Struct

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import SEVERITIES, Finding, Officer, at_least
from sergeant_lsp.core.learning import (
    NO_TEAM,
    TEAM_FILE,
    WATCHMAN,
    Dismissal,
    Note,
    Team,
    Vote,
    parse_team,
)
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.core.strictness import STEP, stepped, threshold
from sergeant_lsp.review.baseline import saved_text
from sergeant_lsp.workspace.home import data_folder, project_key
from sergeant_lsp.workspace.snapshot import Snapshot

DISMISSALS_FOR_A_STEP = 3
RAISED_RULES_FOR_A_STEP = 3
_RETRY_SECONDS = 30


class Personal(Struct, frozen=True):
    """What one user has taught about one project."""

    dismissals: tuple[Dismissal, ...] = ()
    votes: tuple[Vote, ...] = ()
    raised: dict[Officer, dict[str, int]] = {}
    """By how many steps dismissals have raised each rule's threshold above its officer's."""
    lessons: tuple[Note, ...] = ()
    """The confirmed ones."""
    rejected: frozenset[str] = frozenset()
    """The ids of the proposed lessons that are not to be proposed again."""
    problem: str = ""
    """Why the database could not be read."""

    def threshold(self, settings: Settings, officer: Officer, rule: str = "") -> int:
        start = level = threshold(settings, officer)
        for vote in self.votes:
            if vote.officer == officer and not vote.rule:
                level = stepped(level, STEP if vote.kind == "too-noisy" else -STEP, start)
        if raised := self.raised.get(officer):
            steps = raised.get(rule, 0) + (len(raised) >= RAISED_RULES_FOR_A_STEP)
            level = stepped(level, steps * STEP, start)
        return level

    def needed_by(self, finding: Finding, settings: Settings) -> int:
        """The confidence that it needs. For a grave security finding, that never rises."""
        level = self.threshold(settings, finding.officer, finding.rule)
        is_grave = finding.officer == "security" and at_least(finding.severity, "high")
        return min(level, threshold(settings, finding.officer)) if is_grave else level


NOBODY = Personal()


class Learned(Struct, frozen=True):
    personal: Personal = NOBODY
    team: Team = NO_TEAM
    failure: Gap | None = None
    """Why the team's file could not be read."""

    @property
    def dismissals(self) -> list[Dismissal]:
        """One that is in both places counts once, or it would hide a look-alike too."""
        shared = (it for it in self.team.dismissals if it.rule != WATCHMAN)
        every = sorted(
            (*shared, *self.personal.dismissals),
            key=lambda it: (-SEVERITIES.index(it.severity), it.sources),
        )
        return list({it.id: it for it in every}.values())


def learning_folder() -> Path:
    return data_folder() / "learning"


def database_file(root: Path) -> Path:
    return learning_folder() / f"{project_key(root)}.db"


class _Reading(Struct):
    stamp: object
    personal: Personal
    expires: float = float("inf")


_readings: dict[Path, _Reading] = {}


def personal_learning(root: Path, afresh: bool = False) -> Personal:
    """It reads the database only when that has changed. With none, it costs one look."""
    file = database_file(root)
    try:
        status = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return NOBODY
    except OSError as error:
        return _unread(f"the learning database {file} cannot be used: {error.strerror}")
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    known = None if afresh else _readings.get(file)
    if known is None or known.stamp != stamp or known.expires < time.monotonic():
        from sergeant_lsp.review.learning.database import read

        try:
            known = _Reading(stamp, read(file))
        except SergeantError as error:
            # A lock can end without a change to the file.
            known = _Reading(stamp, _unread(str(error)), time.monotonic() + _RETRY_SECONDS)
        _readings[file] = known
    return known.personal


def _unread(problem: str) -> Personal:
    return Personal(problem=f"{problem}; what you taught does not apply")


def read_team(snapshot: Snapshot) -> Team:
    """Raises SergeantError."""
    return parse_team(saved_text(snapshot, TEAM_FILE))


def learned_for(snapshot: Snapshot, personal: bool) -> Learned:
    own = personal_learning(snapshot.root) if personal else NOBODY
    try:
        return Learned(own, read_team(snapshot.standard or snapshot))
    except SergeantError as error:
        return Learned(own, failure=Gap(TEAM_FILE, str(error)))
