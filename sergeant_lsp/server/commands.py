"""`workspace/executeCommand`. Each command takes one object, and answers at once."""

import asyncio

import msgspec
from lsprotocol import types

from sergeant_lsp.missions.definitions import MISSIONS, MissionRequest
from sergeant_lsp.reports.summary import counted
from sergeant_lsp.server.addresses import file_of
from sergeant_lsp.server.command import command
from sergeant_lsp.server.progress import status_of
from sergeant_lsp.server.state import Server

START_MISSION = "sergeant.mission.start"
CANCEL_MISSION = "sergeant.mission.cancel"
MARK_REVIEWED = "sergeant.changes.markReviewed"


class _Nothing(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _Which(_Nothing):
    id: str | None = None


class _WhichReport(_Which):
    format: str | None = None


class _Where(_Nothing):
    uri: str | None = None


def _start(server: Server, request: MissionRequest) -> object:
    file = file_of(request.uri) if request.uri else None
    if request.files:
        files = tuple(str(file_of(name) or name) for name in request.files)
        request = msgspec.structs.replace(request, files=files)
    if request.diff and "\n" not in request.diff and request.diff.startswith("file:"):
        request = msgspec.structs.replace(request, diff=str(file_of(request.diff)))
    return {"id": server.missions.start(request, file).id}


def _status(server: Server, which: _Which) -> object:
    return status_of(server.missions.find(which.id))


def _cancel(server: Server, which: _Which) -> object:
    return status_of(server.missions.cancel(which.id))


def _list(server: Server, _: _Nothing) -> object:
    return msgspec.to_builtins(list(MISSIONS.values()))


def _report(server: Server, which: _WhichReport) -> object:
    format = which.format or "json"
    rendered = server.missions.report(which.id, format)
    return msgspec.json.decode(rendered) if format == "json" else rendered


async def _mark_reviewed(server: Server, where: _Where) -> object:
    root = server.missions.root_for(where.uri, file_of(where.uri) if where.uri else None)
    marking = await asyncio.wrap_future(server.session.mark_reviewed(root))
    files = await asyncio.wrap_future(marking)
    message = f"Sergeant marked {counted(files, 'file')} as reviewed."
    server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
    return {"files": files}


COMMANDS = {
    START_MISSION: command(MissionRequest, _start),
    "sergeant.mission.status": command(_Which, _status),
    CANCEL_MISSION: command(_Which, _cancel),
    "sergeant.mission.list": command(_Nothing, _list),
    "sergeant.report.get": command(_WhichReport, _report),
    MARK_REVIEWED: command(_Where, _mark_reviewed),
}


def cancel_from_progress(ls: Server, params: types.WorkDoneProgressCancelParams) -> None:
    if (running := ls.missions.running) and running.id == params.token:
        ls.missions.cancel(running.id)
