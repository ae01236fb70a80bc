"""The model's route as an editor knows it. It is sought when something changes, never by polling.

Whatever speaks HTTP runs in a worker, so that the server never loads it.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from functools import partial
from typing import TYPE_CHECKING

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import Report
from sergeant_lsp.operations.apart import apart
from sergeant_lsp.operations.session import Session

if TYPE_CHECKING:
    from sergeant_lsp.operations.model_status import ModelStatus
    from sergeant_lsp.semantic.routes.settings import ModelSettings

Section = Mapping[str, object]

_LAUNCH_SECONDS = 0.5
"""Within this, an editor opens its first file, whose findings come first."""


class LiveRoute:
    """Belongs to the event loop. `on_change` comes when the settings change, and when found."""

    def __init__(
        self,
        section: Callable[[], Awaitable[Section]],
        session: Session,
        on_change: Callable[[], None],
        warn: Callable[[str], None],
    ) -> None:
        self._section, self._session = section, session
        self._on_change, self._warn = on_change, warn
        self.section: Section = {}
        self.settings: ModelSettings | None = None
        """None until they have been read, and while they are bad."""
        self.status: ModelStatus | None = None
        """None while it is being sought for new settings."""
        self._problem: str | None = None
        self._has_begun = False
        self._turn = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._search: asyncio.Task[None] | None = None

    @property
    def is_ready(self) -> bool:
        return self.status is not None and self.status.status == "ready"

    def begin(self) -> None:
        async def after_the_launch() -> None:
            async with self._turn:
                await asyncio.sleep(_LAUNCH_SECONDS)
                await asyncio.wrap_future(self._session.answered())

        self._has_begun = True
        self._start(after_the_launch())
        self.look()

    def look(self, again: bool = False) -> None:
        """Reads the settings, and seeks the route if they have changed, or if `again`."""
        if self._has_begun:
            self._start(self._read(again))

    def note_report(self, report: Report) -> None:
        """A mission may have met a server that was started, or stopped, since the last search."""
        met = {"ran": True, "unavailable": False, "failed": False}.get(report.semantic.status)
        is_off = self.settings is None or self.settings.policy == "disabled"
        if met not in (None, self.is_ready) and not is_off:
            self.look(again=True)

    async def settled(self) -> None:
        while pending := [task for task in self._tasks if not task.done()]:
            await asyncio.wait(pending)

    async def allows_drafts(self) -> bool:
        """By the settings of this moment, and without waiting for any search."""
        settings = await asyncio.to_thread(_settings, await self._section())
        return not isinstance(settings, str) and settings.drafts

    def close(self) -> None:
        self._has_begun = False
        for task in self._tasks:
            task.cancel()

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _read(self, again: bool) -> None:
        async with self._turn:
            self.section = await self._section()
            read = await asyncio.to_thread(_settings, self.section)
        is_new = read != (self.settings or self._problem)
        if self._search and (is_new or again):
            self._search.cancel()
        if is_new:
            self.settings, self._problem = (None, read) if isinstance(read, str) else (read, None)
            self.status = None
            self._on_change()
            if self._problem:
                self._warn(f"{self._problem} (until this is mended, no model is used)")
        if is_new or again:
            self._search = self._start(self._seek())

    async def _seek(self) -> None:
        settings, section = self.settings, self.section
        status = await asyncio.to_thread(_status_at_hand, settings, section, self._problem)
        try:
            status = status or await apart(partial(_status, section))
        except SergeantError as error:
            status = _without_route(str(error))
        if status != self.status:
            self.status = status
            self._on_change()


def _settings(section: Section) -> "ModelSettings | str":
    """Or what is wrong with them."""
    from sergeant_lsp.semantic.routes.settings import model_settings

    try:
        return model_settings(section)
    except SergeantError as error:
        return str(error)


def _status_at_hand(
    settings: "ModelSettings | None", section: Section, problem: str | None
) -> "ModelStatus | None":
    """None if a server has to be asked."""
    if settings is None:
        return _without_route(problem or "")
    if settings.policy != "disabled":
        from sergeant_lsp.semantic.routes.transport import is_listening

        if settings.base_url or any(map(is_listening, settings.addresses.values())):
            return None
    return _status(section)


def _status(section: Section) -> "ModelStatus":
    from sergeant_lsp.operations.model_status import model_status

    try:
        return model_status(section)
    except SergeantError as error:
        return _without_route(str(error))


def _without_route(why: str) -> "ModelStatus":
    from sergeant_lsp.operations.model_status import ModelStatus

    return ModelStatus("unavailable", why, "", "", None, (), ())
