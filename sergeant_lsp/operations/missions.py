"""Starting, following and cancelling an editor's missions, and reading their reports."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.limits import MAX_KEPT_MISSIONS
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.definitions import Mission, MissionRequest, mission_for
from sergeant_lsp.missions.gate import MissionRunning, describe_holder, take_gate
from sergeant_lsp.missions.jobs import ChangeScope, Job, Progress, Result, perform
from sergeant_lsp.missions.runner import Run
from sergeant_lsp.operations.documents import Desk, Place
from sergeant_lsp.operations.session import Session
from sergeant_lsp.reports.render import render
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.roots import is_project

State = Literal["running", "done", "cancelled", "failed"]


@dataclass(eq=False)
class MissionRecord:
    id: str
    mission: str
    state: State = "running"
    progress: Progress | None = None
    result: Result | None = None
    error: str | None = None


class MissionControl:
    """Belongs to the desk's thread. `soon` hands that thread a job from any other."""

    def __init__(
        self,
        desk: Desk,
        session: Session,
        soon: Callable[[Callable[[], None]], None],
        on_change: Callable[[MissionRecord], None],
    ) -> None:
        self._desk, self._session, self._soon, self._on_change = desk, session, soon, on_change
        self._records: list[MissionRecord] = []
        self._underway: tuple[Run[Result], Callable[[], None]] | None = None

    @property
    def latest(self) -> MissionRecord | None:
        return self._records[-1] if self._records else None

    @property
    def running(self) -> MissionRecord | None:
        return self.latest if self._underway else None

    def start(self, request: MissionRequest, file: Path | None) -> MissionRecord:
        """`file` is what the request's `uri` names on disk."""
        mission = mission_for(request)
        if running := self.running:
            raise MissionRunning(describe_holder(running.mission, running.id))
        job = self._job(mission, request, file)
        record = MissionRecord(os.urandom(6).hex(), mission.name)
        release = take_gate(job.root, describe_holder(record.mission, record.id))
        run = Run(
            partial(perform, job),
            lambda ending: self._soon(lambda: self._publish(record, job, ending)),
            lambda progress: self._soon(lambda: self._advance(record, progress)),
        )
        self._records = [*self._records, record][-MAX_KEPT_MISSIONS:]
        self._underway = run, release
        self._on_change(record)
        return record

    def find(self, mission_id: str | None) -> MissionRecord:
        """The latest, unless an id is given."""
        for record in reversed(self._records):
            if mission_id in (None, record.id):
                return record
        raise SergeantError(
            "No mission has been started."
            if mission_id is None
            else f"No mission has the id {mission_id!r}."
        )

    def cancel(self, mission_id: str | None) -> MissionRecord:
        record = self.find(mission_id)
        if self._underway and record is self.running:
            self._underway[0].cancel()
            self._end(record, "cancelled")
        return record

    def report(self, mission_id: str | None, format: str) -> str:
        """That of the latest mission that has one, unless an id is given."""
        records = self._records if mission_id is None else [self.find(mission_id)]
        for record in reversed(records):
            if result := record.result:
                return render(result.report, format, result.sources.get, RULES)
        if mission_id is None:
            raise SergeantError("There is no report yet: no mission has finished.")
        raise SergeantError(f"Mission {mission_id} has no report: its state is {records[0].state}.")

    def root_for(self, uri: str | None, file: Path | None) -> Path:
        """The workspace that a command is about."""
        return self._root(self._subject(uri, file), named=uri is not None)

    def _advance(self, record: MissionRecord, progress: Progress) -> None:
        if record is self.running:
            record.progress = progress
            self._on_change(record)

    def _publish(
        self, record: MissionRecord, job: Job, ending: Result | SergeantError | None
    ) -> None:
        if record is not self.running or ending is None:
            return
        if isinstance(ending, SergeantError):
            record.error = str(ending)
            self._end(record, "failed")
            return
        ending.report.id = record.id
        # A mission is done only once its findings are showing.
        shown = self._session.adopt(job, ending)
        shown.add_done_callback(lambda _: self._soon(lambda: self._end(record, "done", ending)))

    def _end(self, record: MissionRecord, state: State, result: Result | None = None) -> None:
        if self._underway and record is self.running:
            (_, release), self._underway = self._underway, None
            release()
            record.state, record.result = state, result
            self._on_change(record)

    def _job(self, mission: Mission, request: MissionRequest, file: Path | None) -> Job:
        desk = self._desk
        subject = self._subject(request.uri, file)
        paths: tuple[str, ...] | None
        if mission.scope == "file" and not request.files:
            if subject is None:
                raise SergeantError("The file mission needs a `uri`, or an open file.")
            root, paths = subject.root, (subject.path,)
        else:
            root = self._root(subject, named=request.uri is not None)
            paths = tuple(_inside(root, name) for name in request.files or ()) or None
        if paths and "." in paths and mission.scope != "change":
            raise SergeantError(f"{root} is the whole workspace: use the repository mission alone.")
        buffers = {
            document.place.path: document.text
            for document in desk.documents.values()
            if document.place.root == root
            and (document.file or document.place.path in (paths or ()))
        }
        lines = request.range.lines if request.range else None
        scope = _change_scope(root, request) if mission.scope == "change" else None
        buffers = self._session.unsaved(root, buffers) if scope else buffers
        officers = request.officers or mission.officers
        return Job(root, mission.name, paths, lines, officers, buffers, scope)

    def _subject(self, uri: str | None, file: Path | None) -> Place | None:
        desk = self._desk
        if document := desk.latest if uri is None else desk.documents.get(uri):
            return document.place
        if uri is None:
            return None
        if file is None or not file.exists():
            raise SergeantError(f"{uri} is neither open nor on disk.")
        return desk.place_of(file)

    def _root(self, subject: Place | None, named: bool) -> Path:
        """Unless one is named, a workspace folder comes before a stray file that is open."""
        roots = self._desk.roots
        if subject and (named or subject.root in roots or not roots):
            roots = [subject.root]
        if not roots or not roots[0].is_dir():
            raise SergeantError("This needs a workspace folder, or a `uri` in a project.")
        if not is_project(roots[0]):
            raise SergeantError(f"{roots[0]} is not a project. Open the project's own folder.")
        return roots[0]


def _change_scope(root: Path, request: MissionRequest) -> ChangeScope:
    pr = None if request.pr is None else str(request.pr)
    if pr is not None:
        from sergeant_lsp.workspace.github.address import parse_address

        parse_address(pr)
    diff: bytes | Path | None = None
    if request.diff is not None:
        is_text = "\n" in request.diff or not request.diff.strip()
        diff = Text.of(request.diff).data if is_text else root / request.diff
        if isinstance(diff, Path) and not os.path.isfile(diff):  # noqa: PTH113 - never raises
            raise SergeantError("`diff` is neither a patch nor the path of a file.")
    return ChangeScope(bool(request.staged), request.base, pr, diff)


def _inside(root: Path, name: str) -> str:
    file = (root / name).resolve()
    if not file.is_relative_to(root):
        raise SergeantError(f"{name} is outside the workspace {root}.")
    return file.relative_to(root).as_posix()
