"""The server object: what its features share, and what it sends unasked."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from lsprotocol import types
from msgspec import to_builtins
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.exceptions import FeatureNotificationError
from pygls.lsp.server import LanguageServer

from sergeant_lsp import __version__
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.text import Encoding
from sergeant_lsp.operations.background import Background
from sergeant_lsp.operations.documents import Desk, Position
from sergeant_lsp.operations.marks import Counting, Mark, Sheet
from sergeant_lsp.operations.missions import MissionControl, MissionRecord
from sergeant_lsp.operations.routing import LiveRoute
from sergeant_lsp.operations.session import Session, Standing
from sergeant_lsp.server.addresses import file_of
from sergeant_lsp.server.diagnostics import Board
from sergeant_lsp.server.offers import ModelOffers
from sergeant_lsp.server.opening import open_finished
from sergeant_lsp.server.progress import MissionProgress, status_of
from sergeant_lsp.server.transport import Connection
from sergeant_lsp.server.user_settings import UserSettings

STATUS = "sergeant/status"
_LOGGED_FRAMES = 12

_log = logging.getLogger(__name__)


class Server(LanguageServer):
    protocol: Connection

    def __init__(self) -> None:
        # Editors disagree on whether a lone \r ends a line; whole texts are right in all of them.
        super().__init__(
            "sergeant", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Connection
        )
        self.desk = Desk()
        self.editor_name = self.editor_version = ""
        self.has_own_client = False
        """Whether one of Sergeant's clients started it, which shows reports in its own way."""
        self.user_settings = UserSettings()
        self._tasks: set[asyncio.Task[None]] = set()
        self.editor_reports_changes = False
        self.standing_followers: list[Callable[[], None]] = []
        self._board = Board(self.desk)
        self._standing = Standing.of([], complete=False)
        self._crashes: set[str] = set()
        self._progress: MissionProgress | None = None

    @property
    def encoding(self) -> Encoding:
        return types.PositionEncodingKind(self.workspace.position_encoding).value

    @cached_property
    def session(self) -> Session:
        return Session(Counting(self.encoding, self.editor_name != "Neovim"), self)

    @cached_property
    def missions(self) -> MissionControl:
        return MissionControl(self.desk, self.session, self.protocol.soon, self._follow)

    @cached_property
    def route(self) -> LiveRoute:
        return LiveRoute(self.user_settings.certain, self.session, self._take_route, self.warn)

    @cached_property
    def background(self) -> Background:
        return Background(self.route, self.session, self._send_status, self.warn)

    @cached_property
    def offers(self) -> ModelOffers:
        return ModelOffers(self)

    def client_supports(self, capability: str) -> Any:
        return get_capability(self.client_capabilities, capability)

    def root_for(self, uri: str | None) -> Path:
        return self.missions.root_for(uri, file_of(uri) if uri else None)

    def begin(self, work: Awaitable[object]) -> None:
        """Starts work that no request waits for. The user is told if it is refused."""

        async def attempt() -> None:
            try:
                await work
            except SergeantError as error:
                self.warn(str(error))

        self._tasks.add(task := asyncio.ensure_future(attempt()))
        task.add_done_callback(self._tasks.discard)

    async def marks_at(self, uri: str, start: Position, end: Position) -> list[Mark]:
        """In the document's latest version, whose review may have to be waited for."""
        if self._board.current_marks(uri) is None:
            await asyncio.wrap_future(self.session.answered())
        return [mark for mark in self._board.current_marks(uri) or () if mark.meets(start, end)]

    def close(self) -> None:
        """Ends every process that the server started."""
        if "session" in vars(self):
            self.session.close()
            self.route.close()
            self.background.close()
            if self.missions.running:
                self.missions.cancel(None)

    def report_server_error(self, error: Exception, source: object) -> None:
        """A refused request has its answer already. The error's text could quote a secret."""
        if trace := getattr(error, "data", None):
            _log.error("A handler crashed:\n%s", "".join(trace.get("traceback", ())))
        elif source is FeatureNotificationError and error.__traceback__:
            self.crashed(error)

    # The session calls these seven on its own threads.

    def show(self, sheet: Sheet) -> None:
        self.protocol.soon(self._publish, sheet)

    def stand(self, standing: Standing) -> None:
        self.protocol.soon(self._send_status, standing)
        for tell in self.standing_followers:
            tell()

    def look_in_locker(self, root: Path) -> None:
        self.missions.look_in_locker(root)

    def look_at_gate(self, root: Path) -> None:
        self.missions.look_at_gate(root)

    def look_at_settings(self) -> None:
        self.protocol.soon(lambda: self.route.look())

    def warn(self, message: str) -> None:
        shown = types.ShowMessageParams(
            type=types.MessageType.Error, message=f"Sergeant: {message}"
        )
        self.protocol.soon(self.window_show_message, shown)

    def crashed(self, error: Exception) -> None:
        """Says so once for each place in the code. The error's own text could quote a secret."""
        frames = traceback.format_tb(error.__traceback__, limit=-_LOGGED_FRAMES)
        if frames[-1] not in self._crashes:
            self._crashes.add(frames[-1])
            _log.error("%s%s", "".join(frames), type(error).__name__)
            self.warn(
                f"The live review crashed with {type(error).__name__}, so findings may be missing. "
                "The server's log has the details."
            )

    def _publish(self, sheet: Sheet) -> None:
        for diagnostics in self._board.post(sheet):
            self.text_document_publish_diagnostics(diagnostics)

    def _take_route(self) -> None:
        self.background.take_route()
        if self.route.status:
            self._send_status()
            self.offers.consider()

    def _follow(self, record: MissionRecord) -> None:
        if record.result:
            self.route.note_report(record.result.report)
        if not record.is_own:
            self._send_status()
            return
        started = self._progress is None
        if self._progress is None:
            visible = bool(self.client_supports("window.work_done_progress"))
            self._progress = MissionProgress(self, record, visible)
        self._progress.update()
        if record.state != "running":
            self._progress = None
        if record.state == "done" and not self.has_own_client:
            self.begin(open_finished(self, record))
        if started or record.state != "running":
            self._send_status()

    def _send_status(self, standing: Standing | None = None) -> None:
        self._standing = standing = standing or self._standing
        latest, route = self.missions.foremost, self.route.status
        reviewing = {"reviewing": self.background.is_reviewing}
        mission = to_builtins(status_of(latest)) if latest else None
        self.protocol.notify(
            STATUS,
            {
                "verdict": standing.verdict,
                "counts": standing.counts,
                "mission": mission,
                "route": route and to_builtins(route) | reviewing,
            },
        )
