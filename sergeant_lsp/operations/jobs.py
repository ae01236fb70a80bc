"""From a mission request to the job that a worker is given."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.missions import Mission
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.definitions import mission_named
from sergeant_lsp.missions.jobs import ChangeScope, Job
from sergeant_lsp.missions.request import BattlePlan, MissionRequest, check_request
from sergeant_lsp.workspace.roots import as_listed, resolve_paths


def job_for(root: Path, request: MissionRequest, mission: Mission, subject: str | None) -> Job:
    """`subject` is the file that the request is about, if any. Raises SergeantError."""
    check_request(request, mission)
    paths = tuple(_inside(root, name) for name in request.files or ()) or None
    if mission.scope == "file" and not paths:
        if subject is None:
            raise SergeantError(f"The {request.mission} mission needs a `uri`, or an open file.")
        paths = (subject,)
    if paths and "." in paths and not mission.can_compare:
        raise SergeantError(f"{root} is the whole workspace: use the repository mission alone.")
    return Job(
        root,
        request.mission,
        mission,
        paths,
        request.range.lines if request.range else None,
        request.officers or mission.officers,
        scope=_change_scope(root, request) if mission.can_compare else None,
        instruction=request.instruction or "",
        evidence=tuple(root / path_in(name) for name in request.evidence or ()),
        battle=_battle_plan(root, request) if request.mission == "battle" else None,
    )


def _battle_plan(root: Path, request: MissionRequest) -> BattlePlan:
    fixtures, clones = (
        tuple(root / path_in(name) for name in names or ())
        for names in (request.fixtures, request.clones)
    )
    for folder in clones:
        if not folder.is_dir():
            raise SergeantError(f"{folder}: no such folder of clones")
    return BattlePlan(fixtures, clones, request.download)


def path_in(name: str) -> Path:
    """A request may give a file as a path or as a URI."""
    if "\0" in name:
        raise SergeantError(f"{name!r} is not a path.")
    if not name.startswith("file:"):
        return Path(name)
    from urllib.request import url2pathname  # Slow to load, with all of HTTP behind it.

    parts = urlsplit(name)
    host = f"//{parts.netloc}" if parts.netloc not in ("", "localhost") else ""
    # VS Code escapes a drive's colon, and Python then sees no drive.
    return Path(url2pathname(host + re.sub(r"(?i)^(/[a-z])%3A", r"\1:", parts.path)))


def _change_scope(root: Path, request: MissionRequest) -> ChangeScope:
    pr = None if request.pr is None else str(request.pr)
    if pr is not None:
        from sergeant_lsp.workspace.github.address import parse_address

        parse_address(pr)
    diff: bytes | Path | None = None
    if request.diff is not None:
        is_text = "\n" in request.diff or not request.diff.strip()
        diff = Text.of(request.diff).data if is_text else root / path_in(request.diff)
        if isinstance(diff, Path) and not os.path.isfile(diff):  # noqa: PTH113 - never raises
            raise SergeantError("`diff` is neither a patch nor the path of a file.")
    return ChangeScope(bool(request.staged), request.base, pr, diff)


def _inside(root: Path, name: str) -> str:
    file = (root / path_in(name)).resolve()
    if not file.is_relative_to(root):
        raise SergeantError(f"{name} is outside the workspace {root}.")
    return as_listed(root, file)


def requested_job(request: MissionRequest, place: Path | None) -> Job:
    """For a caller with no editor. The project is the one around `place` or the `uri`."""
    subject = (place or Path()) / path_in(request.uri) if request.uri else None
    root, named = resolve_paths([*filter(None, (subject, place))])
    path = named[0] if subject or (place and place.is_file()) else None
    return job_for(root, request, mission_named(request.mission, root), path)
