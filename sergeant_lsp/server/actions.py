"""Code actions: fixes, drafts, suppressions, feedback, and starting a mission."""

import asyncio

from lsprotocol import types

from sergeant_lsp.operations.marks import Mark, Remedy
from sergeant_lsp.server.addresses import position_of, range_of, uri_of
from sergeant_lsp.server.diagnostics import diagnostic_of
from sergeant_lsp.server.feedback_commands import dismissing, showing_more, votes_on
from sergeant_lsp.server.mission_actions import mission_actions
from sergeant_lsp.server.model_commands import choosing
from sergeant_lsp.server.state import Server

KINDS = [types.CodeActionKind.QuickFix, types.CodeActionKind.Source]

# LSP4IJ shows no more actions than this.
_MOST_ACTIONS = 20
_ACTIONS_FOR_A_FINDING = 8


async def code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, wanted = params.text_document.uri, params.context.only or KINDS
    general = []
    if types.CodeActionKind.Source in wanted:
        more = showing_more(uri)
        general = mission_actions(ls, uri, params.range)
        for it in filter(None, (more, choosing(ls))):
            general.append(types.CodeAction(it.title, types.CodeActionKind.Source, command=it))
    if types.CodeActionKind.QuickFix not in wanted:
        return general
    # Editors ask at every move of the cursor: away from a finding, this costs the engine nothing.
    marks = await ls.marks_at(uri, position_of(params.range.start), position_of(params.range.end))
    if not marks:
        return general
    room = max(_MOST_ACTIONS - len(general), _ACTIONS_FOR_A_FINDING)
    marks = list({mark.finding.id: mark for mark in marks}.values())[:room]
    drafts = any(mark.finding.draft for mark in marks) and await ls.route.allows_drafts()
    remedies = await asyncio.wrap_future(ls.session.remedies(marks))
    # An edit to a file that has changed since would land in the wrong place.
    fresh = [each for each in remedies if each.document is ls.desk.document_at(each.place)]
    votes = {it.title: (mark, it) for mark in marks for it in votes_on(mark, uri)}
    actions = [
        *(_quick_fix(ls, remedy) for remedy in fresh if remedy.kind == "fix"),
        *(_quick_fix(ls, remedy) for remedy in fresh if remedy.kind == "draft" and drafts),
        *(_teaching(ls, mark, dismissing(mark, uri)) for mark in marks),
        *(_quick_fix(ls, remedy) for remedy in fresh if remedy.kind == "suppression"),
        *(_teaching(ls, mark, vote) for mark, vote in votes.values()),
    ]
    return [*actions[:room], *general][:_MOST_ACTIONS]


def _diagnostics(ls: Server, mark: Mark) -> list[types.Diagnostic]:
    marked = ls.desk.document_at(mark.span.place)
    return [diagnostic_of(ls.desk, mark, marked.version if marked else None)]


def _teaching(ls: Server, mark: Mark, command: types.Command) -> types.CodeAction:
    return types.CodeAction(
        title=command.title,
        kind=types.CodeActionKind.QuickFix,
        diagnostics=_diagnostics(ls, mark),
        command=command,
    )


def _quick_fix(ls: Server, remedy: Remedy) -> types.CodeAction:
    return types.CodeAction(
        title=remedy.title,
        kind=types.CodeActionKind.QuickFix,
        diagnostics=_diagnostics(ls, remedy.mark),
        is_preferred=remedy.kind == "fix" or None,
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
