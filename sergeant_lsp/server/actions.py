"""Code actions: fixes, suppressions, and starting a mission."""

import asyncio
import re
from contextlib import suppress

from lsprotocol import types

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.missions.definitions import MISSIONS
from sergeant_lsp.operations.marks import Remedy
from sergeant_lsp.server.addresses import position_of, range_of, uri_of
from sergeant_lsp.server.commands import CANCEL_MISSION, MARK_REVIEWED, START_MISSION
from sergeant_lsp.server.diagnostics import diagnostic_of
from sergeant_lsp.server.state import Server
from sergeant_lsp.workspace.github.address import parse_address
from sergeant_lsp.workspace.roots import is_repository

KINDS = [types.CodeActionKind.QuickFix, types.CodeActionKind.Source]

# LSP4IJ shows no more actions than this.
_MOST_ACTIONS = 20
_SEARCHED_CHARACTERS = 500
_PULL_REQUEST = re.compile(r"(?<![\w.:/-])[\w.:/-]+(?:/pull/|#)\d+")


async def code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, wanted = params.text_document.uri, params.context.only or KINDS
    missions = (
        _mission_actions(ls, uri, params.range.start.line)
        if types.CodeActionKind.Source in wanted
        else []
    )
    if types.CodeActionKind.QuickFix not in wanted:
        return missions
    # Editors ask at every move of the cursor: away from a finding, this costs the engine nothing.
    marks = await ls.marks_at(uri, position_of(params.range.start), position_of(params.range.end))
    if not marks:
        return missions
    room = _MOST_ACTIONS - len(missions)
    remedies = await asyncio.wrap_future(ls.session.remedies(marks[:room]))
    # An edit to a file that has changed since would land in the wrong place.
    fresh = [each for each in remedies if each.document is ls.desk.document_at(each.place)]
    fresh.sort(key=lambda remedy: not remedy.is_fix)
    return [*(_quick_fix(ls, remedy) for remedy in fresh[:room]), *missions]


def _quick_fix(ls: Server, remedy: Remedy) -> types.CodeAction:
    marked = ls.desk.document_at(remedy.mark.span.place)
    return types.CodeAction(
        title=remedy.title,
        kind=types.CodeActionKind.QuickFix,
        diagnostics=[diagnostic_of(ls.desk, remedy.mark, marked.version if marked else None)],
        is_preferred=remedy.is_fix or None,
        edit=_workspace_edit(ls, remedy),
    )


def _workspace_edit(ls: Server, remedy: Remedy) -> types.WorkspaceEdit:
    uri = uri_of(ls.desk, remedy.place)
    edits = [types.TextEdit(range=range_of(span), new_text=text) for span, text in remedy.edits]
    if not ls.client_supports("workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit(changes={uri: edits})
    target = types.OptionalVersionedTextDocumentIdentifier(
        uri=uri, version=remedy.document.version if remedy.document else None
    )
    return types.WorkspaceEdit(
        document_changes=[types.TextDocumentEdit(text_document=target, edits=edits)]
    )


def _mission_actions(ls: Server, uri: str, line: int) -> list[types.CodeAction]:
    def start(title: str, mission: str, **scope: object) -> types.CodeAction:
        return _source_action(title, START_MISSION, {"mission": mission, "uri": uri, **scope})

    actions = [start(it.title, it.name) for it in MISSIONS.values() if it.name != "pull-request"]
    document = ls.desk.documents.get(uri)
    if document and is_repository(document.place.root):
        actions.append(start("Review the staged changes", "changes", staged=True))
    elif document and document.file:
        actions.append(_source_action("Mark the changes as reviewed", MARK_REVIEWED, {"uri": uri}))
    # The protocol cannot ask for text, so the pull request is the one that the line names.
    if document and (pr := _pull_request_in(document.text.line(line + 1))):
        actions.append(start(f"Review pull request {pr}", "pull-request", pr=pr))
    if running := ls.missions.running:
        title = f"Cancel the {running.mission} mission"
        actions.append(_source_action(title, CANCEL_MISSION, {"id": running.id}))
    return actions


def _pull_request_in(line: str) -> str | None:
    for found in _PULL_REQUEST.findall(line[:_SEARCHED_CHARACTERS]):
        with suppress(SergeantError):
            if (address := parse_address(found)).configured:
                return str(address)
    return None


def _source_action(title: str, command: str, argument: dict[str, object]) -> types.CodeAction:
    title = f"Sergeant: {title}"
    return types.CodeAction(
        title=title,
        kind=types.CodeActionKind.Source,
        command=types.Command(title=title, command=command, arguments=[argument]),
    )
