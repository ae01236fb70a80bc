"""Code actions: fixes, suppressions, and starting a mission."""

import asyncio

from lsprotocol import types

from sergeant_lsp.operations.marks import Remedy
from sergeant_lsp.server.addresses import position_of, range_of, uri_of
from sergeant_lsp.server.diagnostics import diagnostic_of
from sergeant_lsp.server.mission_actions import mission_actions
from sergeant_lsp.server.state import Server

KINDS = [types.CodeActionKind.QuickFix, types.CodeActionKind.Source]

# LSP4IJ shows no more actions than this.
_MOST_ACTIONS = 20


async def code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, wanted = params.text_document.uri, params.context.only or KINDS
    missions = (
        mission_actions(ls, uri, params.range.start.line)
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
