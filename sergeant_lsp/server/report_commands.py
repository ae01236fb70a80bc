"""The commands of the Evidence Locker. Reading and rendering happen off the event loop."""

import asyncio
from pathlib import Path

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import Difference
from sergeant_lsp.missions.locker import Filed, Label, Locker
from sergeant_lsp.operations.commands import Export, TwoReports, Where, WhichReport, Written
from sergeant_lsp.operations.reports import format_for, rendered, write_report
from sergeant_lsp.reports.render import ENDINGS
from sergeant_lsp.server.addresses import file_of
from sergeant_lsp.server.caller import pick
from sergeant_lsp.server.command import command
from sergeant_lsp.server.opening import open_file
from sergeant_lsp.server.state import Server

OPEN_REPORT = "sergeant.report.open"
PICK_REPORT = "sergeant.report.pick"
_MOST_CHOICES = 15


async def _filed(server: Server, name: str | None, uri: str | None) -> tuple[Locker, Filed]:
    locker, read = server.missions.report(name, uri, file_of(uri) if uri else None)
    return locker, await asyncio.to_thread(read)


async def _list(server: Server, where: Where) -> list[Label]:
    locker, _ = server.missions.report(None, where.uri, file_of(where.uri) if where.uri else None)
    return await asyncio.to_thread(locker.labels)


async def _get(server: Server, which: WhichReport) -> object:
    _, filed = await _filed(server, which.id, which.uri)
    if which.format in (None, "json"):
        return filed.report
    return await asyncio.to_thread(rendered, filed, which.format or "")


async def _export(server: Server, export: Export) -> Written:
    locker, filed = await _filed(server, export.id, export.uri)
    file: Path | None = None
    if export.path:
        file = file_of(export.path) if export.path.startswith("file:") else Path(export.path)
        if file is None or "\0" in export.path:
            raise SergeantError(f"{export.path!r} is not a path.")
        file = file if file.is_absolute() else server.root_for(export.uri) / file
    format = format_for(file, export.format, "markdown")
    text = await asyncio.to_thread(rendered, filed, format)
    file = file or locker.beside(filed.report.id, ENDINGS[format])
    await asyncio.to_thread(write_report, text, file)
    return Written(str(file))


async def _open(server: Server, which: WhichReport) -> Written:
    written = await _export(server, Export(which.uri, which.id, which.format))
    open_file(server, Path(written.path), take_focus=True)
    return written


async def _pick(server: Server, where: Where) -> None:
    labels = [it for it in await _list(server, where) if not it.problem][:_MOST_CHOICES]
    if not labels:
        raise SergeantError("There is no report yet: no mission has finished.")
    ids = {f"{it.mission}: {it.verdict or 'INCOMPLETE'} ({it.id})": it.id for it in labels}
    pick(
        server,
        "Which report?",
        ids,
        lambda title: server.begin(_open(server, WhichReport(where.uri, ids[title]))),
    )


async def _compare(server: Server, two: TwoReports) -> Difference:
    from sergeant_lsp.missions.difference import difference

    (_, before), (_, after) = [await _filed(server, it, two.uri) for it in (two.before, two.after)]
    return await asyncio.to_thread(difference, before, after)


COMMANDS = {
    "sergeant.report.list": command(Where, _list),
    "sergeant.report.get": command(WhichReport, _get),
    "sergeant.report.export": command(Export, _export),
    OPEN_REPORT: command(WhichReport, _open),
    PICK_REPORT: command(Where, _pick),
    "sergeant.report.compare": command(TwoReports, _compare),
}
