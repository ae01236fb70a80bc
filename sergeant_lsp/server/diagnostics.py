"""Marks as diagnostics."""

from lsprotocol import types

from sergeant_lsp.core.findings import Severity, at_least
from sergeant_lsp.operations.documents import Desk, Place
from sergeant_lsp.operations.marks import Mark, Sheet
from sergeant_lsp.server.addresses import range_of, uri_of

_SEVERITIES: dict[Severity, types.DiagnosticSeverity] = {
    "critical": types.DiagnosticSeverity.Error,
    "high": types.DiagnosticSeverity.Error,
    "medium": types.DiagnosticSeverity.Warning,
    "low": types.DiagnosticSeverity.Information,
    "info": types.DiagnosticSeverity.Hint,
}
_STANDINGS = {
    "upheld": "Model, upheld by a second: ",
    "advisory": "Advisory, not counted: ",
    "refuted": "Refuted, not counted: ",
}


def message_of(mark: Mark) -> str:
    finding = mark.finding
    label = "" if mark.look == "new" else "Pre-existing: "
    if finding.origin == "model":
        label = _STANDINGS.get(finding.standing or "", "Model: ")
    lead = f"This call leads to {finding.path}:{finding.line}. " if mark.is_call else ""
    return label + lead + finding.message


def _severity_of(mark: Mark) -> types.DiagnosticSeverity:
    severity = mark.finding.severity
    if mark.finding.standing == "refuted":
        severity = "info"
    elif mark.finding.standing == "advisory":
        severity = "low" if at_least(severity, "low") else "info"
    elif mark.look == "quiet":
        severity = "low" if at_least(severity, "high") else "info"
    return _SEVERITIES[severity]


def diagnostic_of(desk: Desk, mark: Mark, version: int | None) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(
            location=types.Location(uri=uri_of(desk, span.place), range=range_of(span)),
            message=note,
        )
        for span, note in mark.related
    ]
    # LSP4IJ can drop diagnostics that arrive mid-edit, and ignores an identical repeat.
    data = {"id": mark.finding.id, "version": version, "preExisting": mark.look != "new"}
    data["officer"] = mark.finding.officer
    if mark.finding.origin == "model":
        data |= {"origin": "model", "standing": mark.finding.standing or None}
    return types.Diagnostic(
        range=range_of(mark.span),
        message=message_of(mark),
        severity=_severity_of(mark),
        code=mark.finding.rule,
        source="sergeant",
        related_information=related or None,
        data=data,
    )


class Board:
    """What the editor is showing."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._sheets: dict[Place, tuple[str, Sheet]] = {}

    def current_marks(self, uri: str) -> tuple[Mark, ...] | None:
        """None while the document's latest version is still under review."""
        document = self._desk.documents.get(uri)
        if document is None:
            return ()
        _, sheet = self._sheets.get(document.place, (None, None))
        return sheet.marks if sheet and sheet.document is document else None

    def post(self, sheet: Sheet) -> list[types.PublishDiagnosticsParams]:
        """What to send for a sheet: nothing if the file has been edited or closed since."""
        document = sheet.document
        if document is not self._desk.document_at(sheet.place):
            return []
        uri = uri_of(self._desk, sheet.place)
        version = document.version if document else None
        earlier_uri, _ = self._sheets.pop(sheet.place, (uri, None))
        if document or sheet.marks:
            self._sheets[sheet.place] = uri, sheet
        diagnostics = [diagnostic_of(self._desk, mark, version) for mark in sheet.marks]
        fresh = types.PublishDiagnosticsParams(uri=uri, version=version, diagnostics=diagnostics)
        if earlier_uri != uri:
            return [types.PublishDiagnosticsParams(uri=earlier_uri, diagnostics=[]), fresh]
        # The file's folder was added or removed, and it is shown from its new place.
        if document is None and uri in self._desk.documents:
            return []
        return [fresh]
