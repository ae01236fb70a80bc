"""A mission as the editor follows it: its progress bar, its status and its closing message."""

from collections.abc import Iterator
from concurrent.futures import Future

from lsprotocol import types
from msgspec import UNSET
from pygls.lsp.server import LanguageServer

from sergeant_lsp.core.report import Report
from sergeant_lsp.operations.commands import MissionStatus, Steps
from sergeant_lsp.operations.missions import MissionRecord
from sergeant_lsp.reports.summary import tally, verdict_of


def status_of(record: MissionRecord) -> MissionStatus:
    step, result = record.progress, record.result
    steps = Steps(step.done, step.total, step.stage) if step else None
    verdict = result.report.verdict if result else UNSET
    return MissionStatus(record.id, record.mission, record.state, steps, verdict, record.error)


class MissionProgress:
    """The mission's id is the progress token."""

    def __init__(self, server: LanguageServer, record: MissionRecord, visible: bool) -> None:
        self._server, self._record = server, record
        self._begun = False
        if visible:
            creation = types.WorkDoneProgressCreateParams(token=record.id)
            server.window_work_done_progress_create(creation).add_done_callback(self._begin)

    def _begin(self, created: Future[None]) -> None:
        if created.cancelled() or created.exception() or self._record.state != "running":
            return
        self._begun = True
        title = f"Sergeant: {self._record.mission} mission"
        begin = types.WorkDoneProgressBegin(title=title, cancellable=True, percentage=0)
        self._server.work_done_progress.begin(self._record.id, begin)
        self.update()

    def update(self) -> None:
        record, bar = self._record, self._server.work_done_progress
        if record.state != "running":
            kind, outcome = _outcome(record)
            if self._begun:
                bar.end(record.id, types.WorkDoneProgressEnd(message=outcome))
            message = f"Sergeant's {record.mission} mission: {outcome}"
            self._server.window_show_message(types.ShowMessageParams(type=kind, message=message))
        elif self._begun and (step := record.progress):
            report = types.WorkDoneProgressReport(
                cancellable=True,
                message=f"{step.doing}: {step.done} of {step.total}",
                percentage=step.percent,
            )
            bar.report(record.id, report)


def _outcome(record: MissionRecord) -> tuple[types.MessageType, str]:
    if record.error:
        return types.MessageType.Error, f"failed. {record.error}"
    if record.result is None:
        return types.MessageType.Info, "cancelled."
    report = record.result.report
    kind = types.MessageType.Info if report.verdict == "PASS" else types.MessageType.Warning
    caveats = [*_caveats(report)]
    kind = types.MessageType.Warning if caveats else kind
    return kind, " ".join((f"{verdict_of(report)}, {tally(report)}.", *caveats))


def _caveats(report: Report) -> Iterator[str]:
    """What went wrong on the way, which the verdict alone would not tell."""
    if report.semantic.status in ("failed", "partial"):
        yield report.semantic.detail
    elif report.failures:
        gap = report.failures[0]
        yield f"{gap.path}: ".removeprefix(".: ") + f"{gap.reason.rstrip('.')}."
    yield from (f"Save the report: {it.detail}." for it in report.audit if it.event == "locker")
