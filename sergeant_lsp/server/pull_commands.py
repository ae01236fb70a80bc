"""Choosing a pull request to review, since the protocol cannot ask the user to type one."""

import asyncio

from sergeant_lsp.missions.request import MissionRequest
from sergeant_lsp.operations.commands import Where
from sergeant_lsp.server.caller import caller_of, pick
from sergeant_lsp.server.command import command
from sergeant_lsp.server.state import Server

PICK_PULL_REQUEST = "sergeant.pullRequest.pick"


async def _pick(server: Server, where: Where) -> None:
    # Imported here, with httpx, so that a server that is never asked loads neither.
    from sergeant_lsp.workspace.github.listing import open_pulls

    root = server.root_for(where.uri)
    pulls = await asyncio.to_thread(open_pulls, root)

    async def start(title: str) -> None:
        await server.user_settings.arrived()
        request = MissionRequest("pull-request", root.as_uri(), pr=pulls[title])
        server.missions.start(request, root, caller_of(server))

    pick(server, "Which pull request?", pulls, lambda title: server.begin(start(title)))


COMMANDS = {PICK_PULL_REQUEST: command(Where, _pick)}
