"""The request that starts a mission, from any front end."""

from pathlib import Path

from msgspec import Struct

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.missions import Mission


class Point(Struct, frozen=True):
    """As editors count: from 0."""

    line: int
    character: int = 0


class Selection(Struct, frozen=True):
    start: Point
    end: Point

    @property
    def lines(self) -> range:
        """The selected lines, from 1. Selecting whole lines ends at the start of the next."""
        last = self.end.line + (self.end.character > 0)
        return range(self.start.line + 1, max(last, self.start.line + 1) + 1)


class MissionRequest(Struct, frozen=True, forbid_unknown_fields=True):
    mission: str
    uri: str | None = None
    range: Selection | None = None
    staged: bool | None = None
    base: str | None = None
    pr: str | int | None = None
    diff: str | None = None
    """A patch, or the path or URI of a file that holds one."""
    files: tuple[str, ...] | None = None
    officers: tuple[Officer, ...] | None = None
    instruction: str | None = None
    evidence: tuple[str, ...] | None = None
    """Paths or URIs of test results, coverage and SARIF."""
    fixtures: tuple[str, ...] | None = None
    """For the battle mission: paths or URIs of fixtures or their folders, or shipped names."""
    clones: tuple[str, ...] | None = None
    """For the battle mission: paths or URIs of clones, or of folders that hold them."""
    download: bool | None = None
    """For the battle mission: whether GitHub may supply all that no clone has, or nothing."""


class BattlePlan(Struct, frozen=True):
    fixtures: tuple[Path, ...] = ()
    clones: tuple[Path, ...] = ()
    download: bool | None = None


def check_request(request: MissionRequest, mission: Mission) -> None:
    """Raises SergeantError unless the rest of the request suits its mission."""
    name = request.mission
    if name == "battle":
        return _check_battle(request)
    for key in ("fixtures", "clones", "download"):
        if getattr(request, key) is not None:
            raise SergeantError(f"Only the battle mission takes `{key}`.")
    scopes = [key for key in ("base", "diff", "pr") if getattr(request, key) is not None]
    scopes += ["staged"] * bool(request.staged)
    if scopes and not mission.can_compare:
        raise SergeantError(
            f"The {name} mission reviews files as they stand, and takes no `{scopes[0]}`."
        )
    if len(scopes) > 1 and scopes != ["base", "staged"]:
        raise SergeantError(f"Give either `{scopes[0]}` or `{scopes[1]}`, not both.")
    if name == "pull-request" and not scopes:
        raise SergeantError("The pull-request mission needs a `pr`: its URL, or owner/repo#123.")
    if mission.can_compare and request.files == ():
        raise SergeantError("`files` names no file.")
    if request.range and (mission.scope != "file" or request.files):
        raise SergeantError("A `range` needs the file mission and one `uri`.")
    narrowing = [key for key in ("files", "officers") if getattr(request, key)]
    narrowing += [key for key in scopes if key != "base" and mission.scope == "release"]
    if narrowing and (mission.gate or mission.scope in ("release", "installation")):
        raise SergeantError(f"The {name} mission judges the whole, and takes no `{narrowing[0]}`.")
    return None


def _check_battle(request: MissionRequest) -> None:
    for key in ("staged", "base", "pr", "diff", "files", "range", "evidence"):
        if getattr(request, key) not in (None, False, ()):
            raise SergeantError(f"The battle mission replays fixtures, and takes no `{key}`.")
    if request.fixtures == ():
        raise SergeantError("`fixtures` names no fixture.")
