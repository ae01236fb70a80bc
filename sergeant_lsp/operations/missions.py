"""Starting, following and cancelling an editor's missions, and reading their reports."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.limits import MAX_KEPT_MISSIONS
from sergeant_lsp.core.report import new_id
from sergeant_lsp.missions.definitions import mission_named
from sergeant_lsp.missions.gate import MissionRunning, describe_holder, running_mission, take_gate
from sergeant_lsp.missions.jobs import Caller, Job, Progress, Result, perform
from sergeant_lsp.missions.locker import Filed, Locker
from sergeant_lsp.missions.request import MissionRequest
from sergeant_lsp.missions.runner import Run
from sergeant_lsp.operations.commands import State
from sergeant_lsp.operations.documents import Desk, Place
from sergeant_lsp.operations.jobs import job_for
from sergeant_lsp.operations.session import Session
from sergeant_lsp.workspace.roots import is_project

# A holder that is killed changes no file, so the gate is looked at again for as long as it is held.
_HELD_SECONDS = 1


@dataclass(eq=False)
class MissionRecord:
    id: str
    mission: str
    root: Path
    state: State = "running"
    progress: Progress | None = None
    result: Result | None = None
    error: str | None = None
    is_own: bool = True
    """False if it runs, or ran, in another window or on the command line."""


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
        self._opened = float("inf")
        self._known: set[str] = set()
        """The ids of the reports that need no looking at."""
        self._looking = threading.Lock()
        self._elsewhere: dict[Path, MissionRecord] = {}
        """The missions that other processes are running."""
        self._next_looks: dict[Path, threading.Timer] = {}

    def begin(self) -> None:
        """The missions that others keep from now on are taken in."""
        self._opened = time.time()

    @property
    def latest(self) -> MissionRecord | None:
        return self._records[-1] if self._records else None

    @property
    def foremost(self) -> MissionRecord | None:
        """The one that is running here, or else elsewhere, or else the latest."""
        return self.running or next(iter(self._elsewhere.values()), self.latest)

    @property
    def running(self) -> MissionRecord | None:
        return self.latest if self._underway else None

    def start(self, request: MissionRequest, file: Path | None, caller: Caller) -> MissionRecord:
        """`file` is what the request's `uri` names on disk."""
        job = replace(self._job(request, file), caller=caller)
        if running := self.running:
            raise MissionRunning(describe_holder(running.mission, running.id))
        record = MissionRecord(job.id or "", job.name, job.root)
        self._known.add(record.id)
        release = take_gate(job.root, describe_holder(record.mission, record.id))
        self._elsewhere.pop(job.root, None)
        run = Run(
            partial(perform, job),
            lambda ending: self._soon(lambda: self._publish(record, job, ending)),
            lambda progress: self._soon(lambda: self._advance(record, progress)),
        )
        self._records = [*self._records, record][-MAX_KEPT_MISSIONS:]
        self._underway = run, release
        self._on_change(record)
        return record

    def look_in_locker(self, root: Path) -> None:
        """Takes in the missions that others have kept. Any thread but the desk's may call it."""
        locker = Locker(root)
        with self._looking:
            for name in locker.kept_since(self._opened, self._known):
                from sergeant_lsp.missions.placing import as_kept

                self._known.add(name)
                with suppress(SergeantError):  # The list of reports says what is wrong with it.
                    self._soon(partial(self._take_in, root, *as_kept(root, locker.open(name))))

    def look_at_gate(self, root: Path) -> None:
        """Learns of a mission that another process runs. Any thread but the desk's may call it."""
        with self._looking:
            if earlier := self._next_looks.pop(root, None):
                earlier.cancel()
            record = None
            if (held := running_mission(root)) and held[0] not in self._known:
                record = MissionRecord(*held, root, is_own=False)
                again = threading.Timer(_HELD_SECONDS, self.look_at_gate, [root])
                self._next_looks[root], again.daemon = again, True
                again.start()
            self._soon(partial(self._note_elsewhere, root, record))

    def _note_elsewhere(self, root: Path, record: MissionRecord | None) -> None:
        before = self._elsewhere.pop(root, None)
        if record:
            self._elsewhere[root] = record
        if (before and before.id) != (record and record.id) and (changed := record or before):
            self._on_change(changed)

    def find(self, mission_id: str | None) -> MissionRecord:
        """The foremost, unless an id is given."""
        for record in (self.foremost, *self._elsewhere.values(), *reversed(self._records)):
            if record and mission_id in (None, record.id):
                return record
        raise SergeantError(
            "No mission has been started."
            if mission_id is None
            else f"No mission has the id {mission_id!r}."
        )

    def cancel(self, mission_id: str | None) -> MissionRecord:
        record = self.find(mission_id)
        if record.state == "running" and not record.is_own:
            raise SergeantError(
                f"Another process is running the {record.mission} mission: cancel it there."
            )
        if self._underway and record is self.running:
            self._underway[0].cancel()
            self._end(record, "cancelled")
        return record

    def report(
        self, name: str | None, uri: str | None, file: Path | None
    ) -> tuple[Locker, Callable[[], Filed]]:
        """The locker that is meant, and what reads the report from it, on any thread."""
        records = [it for it in self._records if it.id == name]
        if records and not records[0].result:
            raise SergeantError(f"Mission {name} has no report: its state is {records[0].state}.")
        done = [it for it in self._records if it.result and name in (None, it.id)]
        record = done[-1] if done and (name or uri is None) else None
        locker = Locker(record.root if record else self.root_for(uri, file))

        def read() -> Filed:
            result = record and record.result
            # A report that the locker could not take is still this window's latest.
            if record and result and record.id not in locker.readable_ids():
                return Filed.of(result.report, result.sources.get)
            return locker.open(name)

        return locker, read

    def root_for(self, uri: str | None, file: Path | None) -> Path:
        """The workspace that a command is about."""
        return self._root(self._subject(uri, file), named=uri is not None)

    def _take_in(self, root: Path, job: Job | None, result: Result) -> None:
        report = result.report
        record = MissionRecord(report.id, report.mission, root, "done", result=result, is_own=False)

        def announce() -> None:
            # In two steps, as a client opens the report of a mission that it sees go to done.
            if (other := self._elsewhere.get(root)) and other.id == record.id:
                self._note_elsewhere(root, None)
            self._records.insert(len(self._records) - bool(self._underway), record)
            del self._records[:-MAX_KEPT_MISSIONS]
            self._on_change(record)

        if job is None:
            announce()
        else:
            self._session.adopt(job, result).add_done_callback(lambda _: self._soon(announce))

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
        if job.mission.scope == "installation" or job.battle:
            self._end(record, "done", ending)
            return
        job = job if ending.report.source else replace(job, scope=None)
        # A mission is done only once its findings are showing.
        shown = self._session.adopt(job, ending)
        shown.add_done_callback(lambda _: self._soon(lambda: self._end(record, "done", ending)))

    def _end(self, record: MissionRecord, state: State, result: Result | None = None) -> None:
        if self._underway and record is self.running:
            (_, release), self._underway = self._underway, None
            release()
            record.state, record.result = state, result
            self._on_change(record)

    def _job(self, request: MissionRequest, file: Path | None) -> Job:
        subject = self._subject(request.uri, file)
        # A file can be reviewed wherever it is, and the installation with nothing open.
        if request.mission == "file" and subject and not request.files:
            root = subject.root
        elif request.mission == "ide":
            root = next(iter(self._desk.roots), subject.root if subject else Path.cwd())
        elif request.mission == "file" and not request.files:
            raise SergeantError("The file mission needs a `uri`, or an open file.")
        else:
            root = self._root(subject, named=request.uri is not None)
        path = subject.path if subject and subject.root == root else None
        job = job_for(root, request, mission_named(request.mission, root), path)
        buffers = {
            document.place.path: document.text
            for document in self._desk.documents.values()
            if document.place.root == root
            and (document.file or document.place.path in (job.paths or ()))
        }
        buffers = self._session.unsaved(root, buffers) if job.scope else buffers
        return replace(job, buffers=buffers, id=new_id())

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
        if roots and roots[0] in self._desk.roots and not roots[0].exists():
            raise SergeantError(f"The workspace {roots[0]} was deleted or moved.")
        if not roots or not roots[0].is_dir():
            raise SergeantError("This needs a workspace folder, or a `uri` in a project.")
        if not is_project(roots[0]):
            raise SergeantError(f"{roots[0]} is not a project. Open the project's own folder.")
        return roots[0]
