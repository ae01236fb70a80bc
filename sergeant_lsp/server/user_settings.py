"""The editor's user-level `sergeant` section."""

from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer


class UserSettings:
    """What the editor gave at the start, under what it has said since."""

    def __init__(self) -> None:
        self._initial: Mapping[str, Any] = {}
        self._current: Mapping[str, Any] = {}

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
        server.workspace_configuration(params).add_done_callback(answered)


def _section(settings: dict[str, Any]) -> Mapping[str, Any]:
    section = settings["sergeant"]
    return section if isinstance(section, dict) else {}
