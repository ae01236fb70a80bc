"""The commands that start, follow and cancel missions."""

import asyncio
from pathlib import Path

import msgspec
from lsprotocol import types

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.wording import counted
from sergeant_lsp.missions.definitions import MISSIONS, missions_of
from sergeant_lsp.missions.request import MissionRequest
from sergeant_lsp.operations.commands import Listed, Marked, Started, Where, WhichMission
from sergeant_lsp.server import center_commands, report_commands
from sergeant_lsp.server.addresses import file_of
from sergeant_lsp.server.caller import caller_of, pick
from sergeant_lsp.server.command import command
from sergeant_lsp.server.progress import status_of
from sergeant_lsp.server.state import Server

START_MISSION = "sergeant.mission.start"
PICK_MISSION = "sergeant.mission.pick"
CANCEL_MISSION = "sergeant.mission.cancel"
MARK_REVIEWED = "sergeant.changes.markReviewed"


def _subject(server: Server, name: str) -> Path | None:
    """As in a request on the command line, a path may stand for a URI."""
    if Path(name).is_absolute():
        return Path(name)
    return file_of(name) if ":" in name else server.root_for(None) / name


async def _start(server: Server, request: MissionRequest) -> Started:
    await server.user_settings.arrived()
    file = _subject(server, request.uri) if request.uri else None

    def path(name: str) -> str:
        return str(file_of(name) or name) if name.startswith("file:") and "\n" not in name else name

    request = msgspec.structs.replace(
        request,
        files=request.files and tuple(map(path, request.files)),
        evidence=request.evidence and tuple(map(path, request.evidence)),
        diff=request.diff and path(request.diff),
    )
    return Started(server.missions.start(request, file, caller_of(server)).id)


def _status(server: Server, which: WhichMission) -> object:
    return status_of(server.missions.find(which.id))


def _cancel(server: Server, which: WhichMission) -> object:
    return status_of(server.missions.cancel(which.id))


def missions_in(server: Server, uri: str | None) -> list[Listed]:
    """With no workspace, or while its settings are bad, the built-in ones."""
    try:
        missions = missions_of(server.root_for(uri))
    except SergeantError:
        missions = MISSIONS
    return [Listed.of(name, mission) for name, mission in missions.items()]


def _list(server: Server, where: Where) -> list[Listed]:
    return missions_in(server, where.uri)


def _pick(server: Server, where: Where) -> None:
    """For editors with no palette for a server's commands."""
    listed = missions_in(server, where.uri)
    names = {f"{it.name}: {it.title}": it.name for it in listed if it.name != "pull-request"}

    def start(title: str) -> None:
        server.begin(_start(server, MissionRequest(names[title], where.uri)))

    pick(server, "Which mission?", names, start)


async def _mark_reviewed(server: Server, where: Where) -> Marked:
    marking = await asyncio.wrap_future(server.session.mark_reviewed(server.root_for(where.uri)))
    files = await asyncio.wrap_future(marking)
    message = f"Sergeant marked {counted(files, 'file')} as reviewed."
    server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
    return Marked(files)


COMMANDS = {
    **center_commands.COMMANDS,
    **report_commands.COMMANDS,
    START_MISSION: command(MissionRequest, _start),
    PICK_MISSION: command(Where, _pick),
    "sergeant.mission.status": command(WhichMission, _status),
    CANCEL_MISSION: command(WhichMission, _cancel),
    "sergeant.mission.list": command(Where, _list),
    MARK_REVIEWED: command(Where, _mark_reviewed),
}


def cancel_from_progress(ls: Server, params: types.WorkDoneProgressCancelParams) -> None:
    if (running := ls.missions.running) and running.id == params.token:
        ls.missions.cancel(running.id)
