"""The commands that teach the reviewer, and the code actions that send them."""

import asyncio
from typing import TYPE_CHECKING

from lsprotocol import types

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.operations.commands import Dismiss, Feedback
from sergeant_lsp.operations.marks import Mark
from sergeant_lsp.server.addresses import file_of
from sergeant_lsp.server.command import command
from sergeant_lsp.server.state import Server

if TYPE_CHECKING:
    from sergeant_lsp.operations.learning import Taught
    from sergeant_lsp.operations.sightings import Sighting

DISMISS = "sergeant.finding.dismiss"
FEEDBACK = "sergeant.feedback"


async def _sighting(server: Server, name: str, uri: str | None) -> "Sighting":
    root = server.missions.root_for(uri, file_of(uri)) if uri else None
    latest = server.desk.latest
    likeliest = root or (latest.place.root if latest else None)
    return await asyncio.wrap_future(server.session.sighting(name.strip(), likeliest))


async def _answer(server: Server, taught: "Taught", announce: bool) -> object:
    """Once the open files show what follows from it."""
    server.session.note_taught()
    await asyncio.wrap_future(server.session.answered())
    if announce:
        shown = types.ShowMessageParams(types.MessageType.Info, f"Sergeant: {taught.message}")
        server.window_show_message(shown)
    return taught


async def _dismiss(server: Server, request: Dismiss) -> object:
    # Imported here, with SQLite, so that a server that is never taught loads neither.
    from sergeant_lsp.operations.learning import dismiss

    seen = await _sighting(server, request.id, request.uri)
    taught = await asyncio.to_thread(dismiss, seen, request.reason or "")
    return await _answer(server, taught, announce=bool(taught.thresholds))


async def _feedback(server: Server, request: Feedback) -> object:
    from sergeant_lsp.operations import learning

    name, uri = request.id, request.uri
    if learning.is_dismissal(request.kind):
        if not name:
            raise SergeantError("Say which finding is not a problem, by its id.")
        return await _dismiss(server, Dismiss(id=name, reason=request.reason, uri=uri))
    if (kind := learning.kind_of(request.kind)) is None:
        kinds = "useful, too-noisy, show-more, not-a-problem"
        raise SergeantError(f"Unknown kind {request.kind!r}; choose from {kinds}.")
    officer = learning.officer_of(request.officer) if request.officer else None
    seen = await _sighting(server, name, uri) if name else None
    file = file_of(uri) if uri else None
    root = seen.snapshot.root if seen else server.missions.root_for(uri, file)
    taught = await asyncio.to_thread(learning.give_feedback, root, kind, seen, officer)
    return await _answer(server, taught, announce=True)


COMMANDS = {DISMISS: command(Dismiss, _dismiss), FEEDBACK: command(Feedback, _feedback)}


def dismissing(mark: Mark, uri: str) -> types.Command:
    finding = mark.finding
    return types.Command(
        f"Not a problem: {finding.rule}", DISMISS, arguments=[{"id": finding.id, "uri": uri}]
    )


def votes_on(mark: Mark, uri: str) -> list[types.Command]:
    finding = mark.finding
    titles = {
        "useful": f"Useful: {finding.rule}",
        "too-noisy": f"Too noisy: show fewer {finding.officer} findings",
        "show-more": f"Show more {finding.officer} findings",
    }
    return [
        types.Command(title, FEEDBACK, arguments=[{"kind": kind, "id": finding.id, "uri": uri}])
        for kind, title in titles.items()
    ]


def showing_more(uri: str) -> types.Command:
    """Needs no finding, as too few may show to have one."""
    argument = {"kind": "show-more", "uri": uri}
    return types.Command("Sergeant: Show more findings", FEEDBACK, arguments=[argument])
