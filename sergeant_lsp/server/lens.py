"""The lenses at the top of a file, which stand in for a palette in editors that have none."""

from lsprotocol import types

from sergeant_lsp.operations.missions import MissionRecord
from sergeant_lsp.server.center_commands import BROWSE_CENTER
from sergeant_lsp.server.commands import CANCEL_MISSION, PICK_MISSION
from sergeant_lsp.server.pull_commands import PICK_PULL_REQUEST
from sergeant_lsp.server.report_commands import PICK_REPORT
from sergeant_lsp.server.state import Server
from sergeant_lsp.workspace.home import data_folder

_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


class ServerWithLenses(Server):
    """Has the editor ask for its lenses again when a mission starts or ends."""

    shows_lenses = False
    """Some editors support them, and ask for none until the user turns them on."""
    _refreshed_for: MissionRecord | None = None

    def _follow(self, record: MissionRecord) -> None:
        super()._follow(record)
        if self.missions.running is not self._refreshed_for:
            self._refreshed_for = self.missions.running
            if self.shows_lenses and self.client_supports("workspace.code_lens.refresh_support"):
                self.workspace_code_lens_refresh(None)


def offer_lenses(server: ServerWithLenses) -> None:
    """Call while the editor initialises. Sergeant's own clients have commands instead."""
    if server.client_supports("text_document.code_lens") and not server.has_own_client:
        options = types.CodeLensOptions(resolve_provider=False)
        server.feature(types.TEXT_DOCUMENT_CODE_LENS, options)(_lenses)


def _lenses(ls: ServerWithLenses, params: types.CodeLensParams) -> list[types.CodeLens]:
    ls.shows_lenses = True
    uri = params.text_document.uri
    document = ls.desk.documents.get(uri)
    if document is None:
        return []
    # An open report is in Sergeant's own folder, and stands for the workspace.
    where = {} if document.file and document.file.is_relative_to(data_folder()) else {"uri": uri}
    if running := ls.missions.running:
        title = f"Sergeant: Cancel the {running.mission} mission"
        missions = [(title, CANCEL_MISSION, {"id": running.id})]
    else:
        missions = [
            ("Sergeant: Launch a mission…", PICK_MISSION, where),
            ("Pull requests…", PICK_PULL_REQUEST, where),
        ]
    always = [("Reports…", PICK_REPORT, where), ("Command Center", BROWSE_CENTER, where)]
    return [
        types.CodeLens(_TOP, types.Command(title, command, arguments=[argument]))
        for title, command, argument in missions + always
    ]
