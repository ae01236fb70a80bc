"""The editor's user-level `sergeant` section."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

_PATIENCE_SECONDS = 3


class UserSettings:
    """What the editor gave at the start, under what it has said since."""

    def __init__(self) -> None:
        self._initial: Mapping[str, Any] = {}
        self._current: Mapping[str, Any] = {}
        self._asked: Future[Any] | None = None

    @property
    def section(self) -> Mapping[str, Any]:
        return {**self._initial, **self._current}

    def start_with(self, options: object) -> None:
        own = (
            {k: v for k, v in options.items() if k != "client"} if isinstance(options, dict) else {}
        )
        self._initial = _section(own) if "sergeant" in own else own

    def take(self, settings: object) -> None:
        """Some editors send their settings, and others only say that these changed."""
        if isinstance(settings, dict) and "sergeant" in settings:
            self._current = _section(settings)

    def ask(self, server: LanguageServer) -> None:
        """With no scope, so that an editor answers with no folder's own values."""

        def answered(answer: Future[Any]) -> None:
            sections = None if answer.cancelled() or answer.exception() else answer.result()
            if sections and isinstance(sections[0], dict):
                self._current = sections[0]

        params = types.ConfigurationParams([types.ConfigurationItem(section="sergeant")])
        self._asked = server.workspace_configuration(params)
        self._asked.add_done_callback(answered)

    async def arrived(self, patience: float | None = _PATIENCE_SECONDS) -> None:
        """Waits for an answer that is on its way, as it may forbid the model."""
        while (asked := self._asked) and not asked.done():
            answer = asyncio.wrap_future(asked)
            answer.add_done_callback(lambda it: it.cancelled() or it.exception())
            await asyncio.wait([answer], timeout=patience)
            if asked is self._asked:
                return

    async def certain(self) -> Mapping[str, Any]:
        """The section, for work that nobody asked for and so may wait however long it takes."""
        await self.arrived(patience=None)
        return self.section


def _section(settings: dict[str, Any]) -> Mapping[str, Any]:
    section = settings["sergeant"]
    return section if isinstance(section, dict) else {}
