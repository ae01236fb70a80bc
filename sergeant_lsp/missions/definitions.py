"""The missions, as data, and the request that starts one."""

from typing import Literal

import msgspec
from msgspec import Struct

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Officer


class Mission(Struct, frozen=True):
    name: str
    title: str
    scope: Literal["file", "change", "repository"]
    officers: tuple[Officer, ...] | None = None
    """The project's own, unless given."""


MISSIONS = {
    mission.name: mission
    for mission in (
        Mission("file", "Review this file", "file"),
        Mission("changes", "Review the changes", "change"),
        Mission("pull-request", "Review a pull request", "change"),
        Mission("repository", "Review the repository", "repository"),
    )
}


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


def mission_for(request: MissionRequest) -> Mission:
    """The mission that a request names, if the rest of the request suits it."""
    mission = MISSIONS.get(request.mission)
    if mission is None:
        raise SergeantError(
            f"There is no mission {request.mission!r}. Choose from: {', '.join(MISSIONS)}."
        )
    given = {name for name, value in msgspec.structs.asdict(request).items() if value is not None}
    scopes = sorted(given & {"base", "pr", "diff"}) + ["staged"] * bool(request.staged)
    if scopes and mission.scope != "change":
        raise SergeantError(
            f"The {mission.name} mission reviews files as they stand, and takes no `{scopes[0]}`."
        )
    if len(scopes) > 1 and scopes != ["base", "staged"]:
        raise SergeantError(f"Give either `{scopes[0]}` or `{scopes[1]}`, not both.")
    if mission.name == "pull-request" and not scopes:
        raise SergeantError("The pull-request mission needs a `pr`: its URL, or owner/repo#123.")
    if mission.scope == "change" and request.files == ():
        raise SergeantError("`files` names no file.")
    if request.range and (mission.scope != "file" or request.files):
        raise SergeantError("A `range` needs the file mission and one `uri`.")
    return mission
