"""The command that repeats the offers of a model, and the code action that sends it."""

from lsprotocol import types

from sergeant_lsp.operations.commands import Where
from sergeant_lsp.server.command import command
from sergeant_lsp.server.state import Server

CHOOSE_MODEL = "sergeant.model.choose"


def _choose(server: Server, _: Where) -> None:
    server.begin(server.offers.repeat())


COMMANDS = {CHOOSE_MODEL: command(Where, _choose)}


def choosing(server: Server) -> types.Command | None:
    title = "Sergeant: Choose how the model reviews…"
    return (
        types.Command(title, CHOOSE_MODEL, arguments=[{}]) if server.offers.are_possible else None
    )
