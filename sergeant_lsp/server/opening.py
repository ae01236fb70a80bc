"""Showing a file of Sergeant's own in the editor."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types

from sergeant_lsp.missions.locker import Locker
from sergeant_lsp.operations.missions import MissionRecord
from sergeant_lsp.operations.reports import write_report
from sergeant_lsp.reports.render import render
from sergeant_lsp.rules.catalogue import RULES

if TYPE_CHECKING:
    from sergeant_lsp.server.state import Server


def open_file(server: "Server", file: Path, take_focus: bool) -> None:
    """An editor that cannot open it is told where it is."""
    if not server.client_supports("window.show_document.support"):
        message = f"Sergeant's report is in {file}"
        server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
    elif file.suffix == ".html":
        server.window_show_document(types.ShowDocumentParams(file.as_uri(), external=True))
    else:
        # LSP4IJ never answers without a selection.
        top = types.Range(types.Position(0, 0), types.Position(0, 0))
        params = types.ShowDocumentParams(file.as_uri(), take_focus=take_focus, selection=top)
        server.window_show_document(params)


async def open_finished(server: "Server", record: MissionRecord) -> None:
    """It leaves the cursor where it is, as the user may be typing."""
    if result := record.result:
        file = Locker(record.root).beside(record.id, ".md")
        text = await asyncio.to_thread(render, result.report, "markdown", result.sources.get, RULES)
        await asyncio.to_thread(write_report, text, file)
        open_file(server, file, take_focus=False)
