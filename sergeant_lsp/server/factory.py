"""Builds the server from its features."""

from collections.abc import Callable

from lsprotocol import types

from sergeant_lsp.server import (
    actions,
    commands,
    feedback_commands,
    hover,
    model_commands,
    pull_commands,
    synchronisation,
)
from sergeant_lsp.server.lens import ServerWithLenses, offer_lenses
from sergeant_lsp.server.state import Server


def _initialize(ls: ServerWithLenses, params: types.InitializeParams) -> None:
    synchronisation.initialize(ls, params)
    offer_lenses(ls)


_FEATURES: dict[str, Callable[..., object]] = {
    types.INITIALIZE: _initialize,
    types.INITIALIZED: synchronisation.initialized,
    types.SHUTDOWN: synchronisation.shutdown,
    types.TEXT_DOCUMENT_DID_OPEN: synchronisation.did_open,
    types.TEXT_DOCUMENT_DID_CHANGE: synchronisation.did_change,
    types.TEXT_DOCUMENT_DID_SAVE: synchronisation.did_save,
    types.TEXT_DOCUMENT_DID_CLOSE: synchronisation.did_close,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES: synchronisation.did_change_watched_files,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: synchronisation.did_change_configuration,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: synchronisation.did_change_folders,
    types.TEXT_DOCUMENT_HOVER: hover.hover,
    types.TEXT_DOCUMENT_CODE_ACTION: actions.code_actions,
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL: commands.cancel_from_progress,
}
_OPTIONS = {
    types.TEXT_DOCUMENT_CODE_ACTION: types.CodeActionOptions(code_action_kinds=actions.KINDS),
}


def create_server() -> Server:
    server = ServerWithLenses()
    for method, handler in _FEATURES.items():
        server.feature(method, _OPTIONS.get(method))(handler)
    for module in (commands, feedback_commands, model_commands, pull_commands):
        for name, handler in module.COMMANDS.items():
            server.command(name)(handler)
    return server
