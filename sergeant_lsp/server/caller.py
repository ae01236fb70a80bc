"""What the editor can do, and asking its user to choose."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from lsprotocol import types
from pygls.exceptions import JsonRpcMethodNotFound

from sergeant_lsp.missions.jobs import Caller

if TYPE_CHECKING:
    from sergeant_lsp.server.state import Server

_FEATURES = {
    "traces beside diagnostics": "text_document.publish_diagnostics.related_information",
    "code actions": "text_document.code_action.code_action_literal_support",
    "progress": "window.work_done_progress",
    "pickers": "window.show_message",
    "opening documents": "window.show_document.support",
    "file events": "workspace.did_change_watched_files.dynamic_registration",
    "user settings": "workspace.configuration",
}
_NO_PICKER = "Sergeant: This editor has no picker. Use the Command Center, or the command line."


def caller_of(server: "Server") -> Caller:
    features = {name: bool(server.client_supports(key)) for name, key in _FEATURES.items()}
    name = " ".join(filter(None, (server.editor_name, server.editor_version)))
    return Caller(name, features, server.user_settings.section)


def pick(
    server: "Server", question: str, titles: Iterable[str], then: Callable[[str], None]
) -> None:
    """`then` is given the title that the user chose, if any."""
    offered = list(titles)

    def answered(answer: Future[types.MessageActionItem | None]) -> None:
        if answer.cancelled():
            return
        error = answer.exception()
        # Any other error may only mean that the user closed it.
        if isinstance(error, JsonRpcMethodNotFound):
            server.window_show_message(types.ShowMessageParams(types.MessageType.Info, _NO_PICKER))
        elif not error and (choice := answer.result()) and choice.title in offered:
            then(choice.title)

    actions = [types.MessageActionItem(title) for title in offered]
    params = types.ShowMessageRequestParams(
        types.MessageType.Info, f"Sergeant: {question}", actions
    )
    server.window_show_message_request(params).add_done_callback(answered)
