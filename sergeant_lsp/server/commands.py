"""`workspace/executeCommand`. Each command takes one object, and answers at once."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.missions.definitions import MISSIONS, MissionRequest
from sergeant_lsp.missions.gate import MissionRunning
from sergeant_lsp.reports.summary import counted
from sergeant_lsp.server.addresses import file_of
from sergeant_lsp.server.progress import status_of
from sergeant_lsp.server.state import Server

START_MISSION = "sergeant.mission.start"
CANCEL_MISSION = "sergeant.mission.cancel"
MARK_REVIEWED = "sergeant.changes.markReviewed"

_Argument = TypeVar("_Argument")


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


def _command(
    shape: type[_Argument], perform: Callable[[Server, _Argument], object]
) -> Callable[..., object]:
    # pygls would pass arguments by position, with no defaults.
    async def handle(ls: Server, *arguments: Any) -> object:
        if len(arguments) > 1:
            raise JsonRpcInvalidParams("A command takes one object.")
        given = arguments[0] if arguments else None
        try:
            # Lua cannot tell an empty object from an empty list.
            result = perform(ls, msgspec.convert({} if given in (None, []) else given, shape))
            return await result if inspect.isawaitable(result) else result
        except MissionRunning as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None
        except (msgspec.ValidationError, SergeantError) as error:
            raise JsonRpcInvalidParams(str(error)) from None

    return handle


COMMANDS = {
    START_MISSION: _command(MissionRequest, _start),
    "sergeant.mission.status": _command(_Which, _status),
    CANCEL_MISSION: _command(_Which, _cancel),
    "sergeant.mission.list": _command(_Nothing, _list),
    "sergeant.report.get": _command(_WhichReport, _report),
    MARK_REVIEWED: _command(_Where, _mark_reviewed),
}


def cancel_from_progress(ls: Server, params: types.WorkDoneProgressCancelParams) -> None:
    if (running := ls.missions.running) and running.id == params.token:
        ls.missions.cancel(running.id)
