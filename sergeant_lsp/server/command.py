"""How a `workspace/executeCommand` is read and answered. Each takes one object."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInternalError, JsonRpcInvalidParams

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.missions.gate import MissionRunning
from sergeant_lsp.missions.processes import cause_of
from sergeant_lsp.server.state import Server

_Argument = TypeVar("_Argument")


def command(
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
            return msgspec.to_builtins(await result if inspect.isawaitable(result) else result)
        except MissionRunning as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None
        except (msgspec.ValidationError, SergeantError) as error:
            raise JsonRpcInvalidParams(str(error)) from None
        except OSError as error:
            raise JsonRpcInternalError(cause_of(error)) from None

    return handle
