"""Follows the editor's documents, folders, settings and file events."""

from collections.abc import Iterable
from concurrent.futures import Future

from lsprotocol import types

from sergeant_lsp.core.text import Text
from sergeant_lsp.operations.documents import spliced
from sergeant_lsp.server.addresses import file_of, position_of
from sergeant_lsp.server.state import Server


def initialize(ls: Server, params: types.InitializeParams) -> None:
    if editor := params.client_info:
        ls.editor_name, ls.editor_version = editor.name, editor.version or ""
    options = params.initialization_options
    ls.has_own_client = isinstance(options, dict) and bool(options.get("client"))
    ls.user_settings.start_with(options)
    if params.process_id:
        ls.protocol.end_with_process(params.process_id)
    ls.editor_reports_changes = bool(
        ls.client_supports("workspace.did_change_watched_files.dynamic_registration")
    )
    ls.missions.begin()
    folders = [folder.uri for folder in params.workspace_folders or ()]
    _change_folders(ls, added=folders or filter(None, [ls.workspace.root_uri]), removed=())


def initialized(ls: Server, _: types.InitializedParams) -> None:
    def watch_unless_accepted(registered: Future[None]) -> None:
        if not registered.cancelled() and registered.exception():
            ls.editor_reports_changes = False
            _tell_session_of_folders(ls)

    _ask_for_settings(ls)
    ls.route.begin()
    if ls.editor_reports_changes:
        registration = types.Registration(
            id="files",
            method=types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
            register_options={"watchers": [{"globPattern": "**/*"}]},
        )
        request = ls.client_register_capability(types.RegistrationParams([registration]))
        request.add_done_callback(watch_unless_accepted)


def shutdown(ls: Server, _: None) -> None:
    ls.close()


def did_open(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    _open(ls, item.uri, item.language_id, item.version, Text.of(item.text))


def did_change(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    document = ls.desk.documents.get(params.text_document.uri)
    if document is None:
        return
    text = document.text
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            start, end = position_of(change.range.start), position_of(change.range.end)
            text = spliced(text, start, end, change.text, ls.encoding)
        else:
            text = Text.of(change.text)
    edited = ls.desk.edit(document, params.text_document.version, text)
    ls.session.put(edited)
    ls.background.note_edited(edited)


def did_save(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    uri = params.text_document.uri
    if document := ls.desk.documents.get(uri):
        ls.session.note_saved(document.place)
        ls.background.note_saved(document)
    elif file := file_of(uri):
        ls.session.note_changed([file.resolve()])


def did_close(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    _close(ls, params.text_document.uri)


def did_change_watched_files(ls: Server, params: types.DidChangeWatchedFilesParams) -> None:
    files = filter(None, (file_of(change.uri) for change in params.changes))
    ls.session.note_changed([file.parent.resolve() / file.name for file in files])


def did_change_configuration(ls: Server, params: types.DidChangeConfigurationParams) -> None:
    ls.user_settings.take(params.settings)
    _ask_for_settings(ls)
    ls.route.look(again=True)
    # A project's settings come from its files alone, as on the command line: read them again.
    ls.session.note_changed()


def _ask_for_settings(ls: Server) -> None:
    if ls.client_supports("workspace.configuration"):
        ls.user_settings.ask(ls)


def did_change_folders(ls: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    added, removed = (
        [it.uri for it in each] for each in (params.event.added, params.event.removed)
    )
    _change_folders(ls, added, removed)


def _change_folders(ls: Server, added: Iterable[str], removed: Iterable[str]) -> None:
    desk = ls.desk
    for folder in filter(None, map(file_of, removed)):
        desk.folders.pop(folder.resolve(), None)
    for folder in filter(None, map(file_of, added)):
        desk.folders[folder.resolve()] = folder
    _tell_session_of_folders(ls)
    for document in list(desk.documents.values()):
        if document.file is None or desk.place_of(document.file) != document.place:
            _open(ls, document.name, document.language, document.version, document.text)


def _tell_session_of_folders(ls: Server) -> None:
    watched = list(ls.desk.folders) if ls.editor_reports_changes else []
    ls.session.set_workspace(ls.desk.roots, watched)


def _open(ls: Server, uri: str, language: str, version: int, text: Text) -> None:
    _close(ls, uri)
    ls.session.put(ls.desk.open(uri, file_of(uri), language, version, text))


def _close(ls: Server, uri: str) -> None:
    if document := ls.desk.close(uri):
        if twin := ls.desk.document_at(document.place):
            ls.session.put(twin)
        else:
            ls.session.remove(document.place)
