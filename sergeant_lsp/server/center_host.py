"""The language server, as the Command Center sees it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from sergeant_lsp.center.host import Host, teach
from sergeant_lsp.core.learning import Kind
from sergeant_lsp.core.text import units
from sergeant_lsp.missions.jobs import Caller
from sergeant_lsp.missions.scope import uncrawled
from sergeant_lsp.operations.documents import Place
from sergeant_lsp.operations.learning import Taught
from sergeant_lsp.operations.session import Standing
from sergeant_lsp.server.addresses import uri_of
from sergeant_lsp.server.caller import caller_of
from sergeant_lsp.server.state import Server


class EditorHost(Host):
    def __init__(self, server: Server, root: Path) -> None:
        super().__init__(root, server.missions, server.protocol.soon)
        self._server = server
        self.can_reveal = bool(server.client_supports("window.show_document.support"))

    def caller(self) -> Caller:
        server = self._server
        arrival = server.user_settings.arrived()
        asyncio.run_coroutine_threadsafe(arrival, server.protocol.loop).result()
        return self.on_desk(lambda: caller_of(server))

    def open_path(self) -> str:
        latest = self.on_desk(lambda: self._server.desk.latest)
        return (
            latest.place.path if latest and latest.file and latest.place.root == self.root else ""
        )

    def standing(self) -> Standing:
        return self._server.session.standings.get(self.root, Standing.of([], complete=False))

    def follow_standing(self, tell: Callable[[], None]) -> None:
        self._server.standing_followers.append(tell)

    def reveal(self, path: str, line: int, column: int) -> bool:
        server, place = self._server, Place(self.root, path)
        document = self.on_desk(lambda: server.desk.document_at(place))
        text = document.text if document else None
        with suppress(OSError, ValueError):
            # A pull request can name any path.
            file = (self.root / path).resolve()
            if text is None and file.is_relative_to(self.root) and file.is_file():
                text = uncrawled(self.root).text(path)
        if text is None or not self.can_reveal:
            return False
        line = min(line, text.line_count)
        at = types.Position(line - 1, units(text.line(line)[: column - 1], server.encoding))
        uri = self.on_desk(lambda: uri_of(server.desk, place))
        params = types.ShowDocumentParams(uri, take_focus=True, selection=types.Range(at, at))
        self.on_desk(lambda: server.window_show_document(params))
        return True

    def judge(self, finding_id: str, kind: Kind | None, reason: str) -> Taught:
        session = self._server.session
        taught = teach(session.sighting(finding_id, self.root).result(), kind, reason)
        session.note_taught()
        return taught
