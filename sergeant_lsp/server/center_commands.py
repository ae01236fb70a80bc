"""The commands that open the Command Center. Nothing of it is loaded until one is sent."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.operations.commands import Opened, Opening
from sergeant_lsp.server.command import command
from sergeant_lsp.server.state import Server

if TYPE_CHECKING:
    from sergeant_lsp.center.serving import Center

OPEN_CENTER = "sergeant.commandCenter.open"
BROWSE_CENTER = "sergeant.commandCenter.browse"

_centers: dict[Path, "asyncio.Future[Center]"] = {}


def _listen(server: Server, root: Path) -> "Center":
    from sergeant_lsp.center.serving import Center
    from sergeant_lsp.server.center_host import EditorHost

    return Center(EditorHost(server, root))


async def _open(server: Server, opening: Opening) -> Opened:
    root = server.root_for(opening.uri)
    if root not in _centers:
        _centers[root] = asyncio.ensure_future(asyncio.to_thread(_listen, server, root))
    try:
        center = await asyncio.shield(_centers[root])
    except SergeantError:
        _centers.pop(root, None)
        raise
    origins = [opening.origin] if opening.origin else []
    center.guard.admit(origins, opening.ancestors)
    return Opened(center.url(opening.theme))


async def _browse(server: Server, opening: Opening) -> Opened:
    """For editors with no client of Sergeant's. One that cannot open it is told where it is."""
    opened = await _open(server, opening)
    if server.client_supports("window.show_document.support"):
        server.window_show_document(types.ShowDocumentParams(opened.url, external=True))
    else:
        message = f"Sergeant's Command Center is at {opened.url}"
        server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
    return opened


COMMANDS = {OPEN_CENTER: command(Opening, _open), BROWSE_CENTER: command(Opening, _browse)}
