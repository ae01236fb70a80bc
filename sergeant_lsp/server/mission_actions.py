"""The code actions that start and cancel missions."""

import re
from contextlib import suppress

from lsprotocol import types

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.missions.definitions import MISSIONS
from sergeant_lsp.server.center_commands import BROWSE_CENTER
from sergeant_lsp.server.commands import CANCEL_MISSION, MARK_REVIEWED, PICK_MISSION, START_MISSION
from sergeant_lsp.server.pull_commands import PICK_PULL_REQUEST
from sergeant_lsp.server.report_commands import PICK_REPORT
from sergeant_lsp.server.state import Server
from sergeant_lsp.workspace.github.address import parse_address
from sergeant_lsp.workspace.roots import is_repository

_SEARCHED_CHARACTERS = 500
_PULL_REQUEST = re.compile(r"(?<![\w.:/-])[\w.:/-]+(?:/pull/|#)\d+")


def mission_actions(ls: Server, uri: str, at: types.Range) -> list[types.CodeAction]:
    def start(title: str, mission: str, **scope: object) -> types.CodeAction:
        return _source_action(title, START_MISSION, {"mission": mission, "uri": uri, **scope})

    actions = [start(MISSIONS[name].title, name) for name in ("file", "changes", "repository")]
    if at.start != at.end:
        ends = {"start": at.start, "end": at.end}
        selected = {name: {"line": it.line, "character": it.character} for name, it in ends.items()}
        actions.insert(0, start("Review this selection", "file", range=selected))
    document = ls.desk.documents.get(uri)
    if document and is_repository(document.place.root):
        actions.append(start("Review the staged changes", "changes", staged=True))
    elif document and document.file:
        actions.append(_source_action("Mark the changes as reviewed", MARK_REVIEWED, {"uri": uri}))
    # The protocol cannot ask for text, so the pull request is the one that the line names.
    if document and (pr := _pull_request_in(document.text.line(at.start.line + 1))):
        actions.append(start(f"Review pull request {pr}", "pull-request", pr=pr))
    actions.append(_source_action("Launch a mission…", PICK_MISSION, {"uri": uri}))
    actions.append(_source_action("Review a pull request…", PICK_PULL_REQUEST, {"uri": uri}))
    actions.append(_source_action("Open a report…", PICK_REPORT, {"uri": uri}))
    actions.append(_source_action("Open the Command Center", BROWSE_CENTER, {"uri": uri}))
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
