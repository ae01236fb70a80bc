"""The model's review of each file that is saved, if the user has chosen that."""

import asyncio
from collections.abc import Callable
from functools import partial

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.missions.definitions import MISSIONS
from sergeant_lsp.missions.jobs import Caller, ChangeScope, Job, Result, lines_digest
from sergeant_lsp.operations.apart import apart
from sergeant_lsp.operations.documents import Document, Place
from sergeant_lsp.operations.routing import LiveRoute
from sergeant_lsp.operations.session import Session

_QUIET_SECONDS = 0.3
"""A formatter often saves again at once."""


class Background:
    """Belongs to the event loop. It reviews one file at a time, and never takes the gate."""

    def __init__(
        self,
        route: LiveRoute,
        session: Session,
        on_change: Callable[[], None],
        warn: Callable[[str], None],
    ) -> None:
        self._route, self._session, self._on_change, self._warn = route, session, on_change, warn
        self.is_reviewing = False
        self._owed: dict[Place, tuple[Document, asyncio.Task[None]]] = {}
        self._turn = asyncio.Lock()
        self._was_wanted = False
        self._has_complained = False

    @property
    def _is_wanted(self) -> bool:
        settings = self._route.settings
        return bool(settings and settings.background and settings.policy != "disabled")

    def note_saved(self, document: Document) -> None:
        earlier, _ = self._owed.get(document.place, (None, None))
        if document.file and not (earlier and earlier.text.data == document.text.data):
            self._owe(document)

    def note_edited(self, document: Document) -> None:
        """Adding lines leaves a review true of the others, and its findings will move."""
        if owed := self._owed.get(document.place):
            lines = iter(document.text.data.splitlines())
            if not all(line in lines for line in owed[0].text.data.splitlines()):
                self._cancel(document.place)

    def take_route(self) -> None:
        """Under new settings, nothing more may go where the old ones sent it."""
        if self._route.status is None:
            for document, _ in list(self._owed.values()):
                self._owe(document)
            if self._was_wanted and not self._is_wanted:
                self._session.forget_saved()
            self._was_wanted = self._is_wanted

    def close(self) -> None:
        for place in list(self._owed):
            self._cancel(place)

    def _cancel(self, place: Place) -> None:
        if owed := self._owed.pop(place, None):
            owed[1].cancel()

    def _owe(self, document: Document) -> None:
        self._cancel(document.place)
        self._owed[document.place] = document, asyncio.create_task(self._settle(document))

    async def _settle(self, document: Document) -> None:
        try:
            await asyncio.sleep(_QUIET_SECONDS)
            async with self._turn:
                if await self._has_model():
                    await self._review(document)
        except SergeantError as error:
            self._complain(str(error))
        finally:
            if self._owed.get(document.place, (None, None))[1] is asyncio.current_task():
                del self._owed[document.place]

    async def _has_model(self) -> bool:
        route = self._route
        await route.settled()
        if self._is_wanted and not route.is_ready:
            route.look(again=True)  # Its server may have been started since.
            await route.settled()
        return self._is_wanted and route.is_ready

    async def _review(self, document: Document) -> None:
        route, place = self._route, document.place
        basis = lines_digest(document.text), route.settings, route.status
        if not await asyncio.wrap_future(self._session.wants_model(place, basis)):
            return
        # Other buffers are left out: what is unsaved is never sent unasked.
        job = Job(
            place.root,
            "changes",
            MISSIONS["changes"],
            buffers={place.path: document.text},
            scope=ChangeScope(within=(place.path,)),
            caller=Caller(settings=route.section),
        )
        self._show_work(True)
        try:
            if result := await apart(partial(_reviewed, job)):
                await self._take(place, job, result, basis)
        finally:
            self._show_work(False)

    async def _take(self, place: Place, job: Job, result: Result, basis: object) -> None:
        """A failure is never taken for no findings: the earlier ones stay."""
        semantic = result.report.semantic
        if semantic.status in ("ran", "partial"):
            await asyncio.wrap_future(self._session.adopt_saved(place, job, result, basis))
        if semantic.status in ("partial", "failed"):
            self._complain(semantic.detail)
        elif semantic.status == "ran":
            self._has_complained = False
        self._route.note_report(result.report)

    def _show_work(self, is_reviewing: bool) -> None:
        self.is_reviewing = is_reviewing
        self._on_change()

    def _complain(self, problem: str) -> None:
        """Once, until a review has succeeded."""
        if not self._has_complained:
            self._warn(f"The model's review on saving did not finish. {problem}")
        self._has_complained = True


def _reviewed(job: Job) -> Result | None:
    from sergeant_lsp.missions.on_save import review_saved  # Only the worker needs it.

    return review_saved(job)
