"""An editor's live review. One thread does all the analysis, so no caller ever waits for it."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from msgspec import Struct

from sergeant_lsp.core.errors import Cancelled, SergeantError
from sergeant_lsp.core.findings import SEVERITIES, Finding, Severity
from sergeant_lsp.core.report import Verdict
from sergeant_lsp.core.settings import SETTINGS_FILES
from sergeant_lsp.core.stack import with_room
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.gate import flag_of
from sergeant_lsp.missions.jobs import Job, Result
from sergeant_lsp.missions.locker import Locker
from sergeant_lsp.operations.documents import Document, Place
from sergeant_lsp.operations.garbage import Garbage
from sergeant_lsp.operations.marks import Counting, Mark, Remedy
from sergeant_lsp.operations.project import Audience, LiveProject
from sergeant_lsp.operations.watching import FolderWatch
from sergeant_lsp.review.learning.learned import learning_folder
from sergeant_lsp.review.verdict import verdict
from sergeant_lsp.workspace.home import config_folder
from sergeant_lsp.workspace.roots import is_project

if TYPE_CHECKING:
    from sergeant_lsp.operations.sightings import Sighting

_STACK_BYTES = 128 * 2**20
_Answer = TypeVar("_Answer")
_Task = Callable[[], None]


class Standing(Struct, frozen=True):
    """The verdict on the change. It is None until the first review is complete."""

    verdict: Verdict | None
    counts: dict[Severity, int]

    @classmethod
    def of(cls, findings: list[Finding], complete: bool) -> "Standing":
        counts = Counter(finding.severity for finding in findings if finding.counts)
        return cls(verdict(findings, complete), {level: counts[level] for level in SEVERITIES})


class Listener(Audience, Protocol):
    """Called on the session's thread, or on one that watches."""

    def stand(self, standing: Standing) -> None: ...

    def look_in_locker(self, root: Path) -> None:
        """A report may have been kept, by any process."""

    def look_at_gate(self, root: Path) -> None:
        """A mission may have begun or ended, in any process."""

    def look_at_settings(self) -> None:
        """The user's own settings or choices may have changed on disk."""


class Session:
    """In order of priority: news, answers to edits, questions, and the rest of each project."""

    def __init__(self, counting: Counting, listener: Listener) -> None:
        self._counting, self._listener = counting, listener
        self._wake = threading.Condition()
        self._news: deque[_Task] = deque()
        self._questions: deque[_Task] = deque()
        self._projects: dict[Path, LiveProject] = {}
        self._workspace_roots: Collection[Path] = ()
        self._watched_by_editor: Collection[Path] = ()
        self._unwatched: set[Path] = set()
        self._crashed: set[Path] = set()
        self._standing = Standing.of([], complete=False)
        self.standings: Mapping[Path, Standing] = {}
        """Each root's own. Any thread may read it."""
        self._garbage = Garbage()
        self._own_folders = FolderWatch()
        usual = threading.stack_size(_STACK_BYTES)
        threading.Thread(target=self._run, name="analysis", daemon=True).start()
        threading.stack_size(usual)

    def put(self, document: Document) -> None:
        """A document was opened or edited."""
        self._post(lambda: self._project(document.place.root).put(document))

    def remove(self, place: Place) -> None:
        def remove() -> None:
            project = self._project(place.root)
            project.remove(place.path)
            project.tree.refresh([place.root / place.path])
            self._drop_unused()

        self._post(remove)

    def note_saved(self, place: Place) -> None:
        self._post(lambda: self._project(place.root).note_saved(place.path))
        self.note_changed([place.root / place.path])

    def note_changed(self, files: Collection[Path] | None = None) -> None:
        """These files changed on disk, by their real paths; with None, anything may have."""

        def refresh() -> None:
            for root, project in self._projects.items():
                inside = [file for file in files or () if file.is_relative_to(root)]
                inherited = (it for it in files or () if it.parent in root.parents)
                wholly = files is None or any(it.name in SETTINGS_FILES for it in inherited)
                project.tree.refresh([root] if wholly else inside)

        self._post(refresh)

    def note_taught(self) -> None:
        """What the user has taught about any project may have changed."""

        def relearn() -> None:
            for project in self._projects.values():
                project.relearn()

        self._post(relearn)

    def sighting(self, name: str, likeliest: Path | None) -> "Future[Sighting]":
        """The finding with this id, in the likeliest root if it has one."""

        def find() -> "Sighting":
            from sergeant_lsp.operations.sightings import live_sighting

            projects = sorted(self._projects.values(), key=lambda it: it.root != likeliest)
            return live_sighting(name, (project.present() for project in projects))

        return self._ask(find)

    def set_workspace(self, roots: Collection[Path], watched_by_editor: Collection[Path]) -> None:
        """The roots to keep warm with no file open, and the folders whose changes get reported."""

        def change() -> None:
            self._workspace_roots, self._watched_by_editor = roots, watched_by_editor
            for root in filter(is_project, roots):
                self._project(root)
            self._unwatched.update(self._projects)
            self._drop_unused()

        self._post(change)

    def adopt(self, job: Job, result: Result) -> Future[None]:
        """Shows a mission's findings, in place of the last one's."""
        return self._ask(lambda: self._project(job.root).adopt(job, result))

    def wants_model(self, place: Place, basis: object) -> Future[bool]:
        """False if the file is not reviewed, or the model has reviewed it on this very basis."""
        project = self._projects.get
        return self._ask(
            lambda: bool((it := project(place.root)) and it.wants_model(place.path, basis))
        )

    def adopt_saved(self, place: Place, job: Job, result: Result, basis: object) -> Future[None]:
        """Shows what the model says of a saved file, in place of what it last said."""

        def adopt() -> None:
            if project := self._projects.get(place.root):
                project.adopt_saved(place.path, job, result, basis)

        return self._ask(adopt)

    def forget_saved(self) -> None:
        """Withdraws all that the model said of saved files."""

        def forget() -> None:
            for project in self._projects.values():
                project.forget_saved()

        self._ask(forget)

    def mark_reviewed(self, root: Path) -> Future[Future[int]]:
        """Measures a plain folder's later changes from its present state, buffers included."""
        return self._ask(lambda: self._project(root).mark_reviewed())

    def remedies(self, marks: Sequence[Mark]) -> Future[list[Remedy]]:
        """For marks of one file."""
        root = marks[0].span.place.root
        return self._ask(
            lambda: self._projects[root].remedies(marks) if root in self._projects else []
        )

    def unsaved(self, root: Path, buffers: Mapping[str, Text]) -> dict[str, Text]:
        """Without those that the disk has left behind. It runs on the caller's thread."""
        project = self._projects.get(root)
        stale = project.change.stale.among(buffers) if project else ()
        return {path: text for path, text in buffers.items() if path not in stale}

    def answered(self) -> Future[None]:
        """Done once every edit so far has been answered."""
        return self._ask(lambda: None)

    def close(self) -> None:
        """Ends the processes that it started."""
        for project in list(self._projects.values()):
            for run in (project.warm_up, project.change.apart):
                if run:
                    run.cancel()

    def _post(self, task: _Task) -> None:
        with self._wake:
            self._news.append(task)
            self._wake.notify()

    def _ask(self, question: Callable[[], _Answer]) -> Future[_Answer]:
        future: Future[_Answer] = Future()

        def answer() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(question())
                except SergeantError as error:
                    future.set_exception(error)
                except Exception as error:
                    future.set_exception(RuntimeError(f"crashed with {type(error).__name__}"))
                    raise

        with self._wake:
            self._questions.append(answer)
            self._wake.notify()
        return future

    def _project(self, root: Path) -> LiveProject:
        if root not in self._projects:
            self._projects[root] = LiveProject(root, self._counting, self._listener, self._post)
            self._unwatched.add(root)
        return self._projects[root]

    def _drop_unused(self) -> None:
        for root, project in list(self._projects.items()):
            if not project.documents and root not in self._workspace_roots:
                self._projects.pop(root).close()
                self._watch_own_folders()

    @with_room
    def _run(self) -> None:
        while True:
            root, task = self._next()
            try:
                with suppress(Cancelled):
                    task()
                self._tell_standing()
                if root:
                    self._garbage.collect_recent()
            except Exception as error:
                self._survive(root, error)

    def _next(self) -> tuple[Path | None, _Task]:
        with self._wake:
            while True:
                if self._news:
                    self._crashed.clear()
                    return None, self._news.popleft()
                projects = [it for it in self._projects.values() if it.root not in self._crashed]
                if project := next((it for it in projects if it.owed), None):
                    return project.root, partial(project.answer, self._yield_to_news)
                if self._questions:
                    return None, self._questions.popleft()
                if self._unwatched:
                    return None, self._start_watching
                dues = [(due, it) for it in projects if (due := it.due()) is not None]
                due, project = min(dues, key=lambda pair: pair[0], default=(0, None))
                if project and due <= time.monotonic():
                    return project.root, partial(project.catch_up, self._yield_to_anything)
                if project:
                    self._wake.wait(due - time.monotonic())
                elif not self._wake.wait(self._garbage.idle_seconds):
                    return None, self._rest

    def _rest(self) -> None:
        for project in self._projects.values():
            project.idle()
        self._garbage.collect_all()

    def _yield_to_news(self) -> None:
        if self._news:
            raise Cancelled

    def _yield_to_anything(self) -> None:
        if self._news or self._questions:
            raise Cancelled

    def _watch_own_folders(self) -> None:
        listener = self._listener
        lockers = {Locker(it).folder: partial(listener.look_in_locker, it) for it in self._projects}
        gates = {flag_of(it).parent: partial(listener.look_at_gate, it) for it in self._projects}
        own = {learning_folder(): self.note_taught, config_folder(): listener.look_at_settings}
        self._own_folders.follow({**lockers, **gates, **own})

    def _start_watching(self) -> None:
        self._watch_own_folders()
        root = self._unwatched.pop()
        reported = any(root.is_relative_to(folder) for folder in self._watched_by_editor)
        if root in self._projects and not reported:
            self._projects[root].tree.watch()

    def _tell_standing(self) -> None:
        projects = self._projects.values()
        if self._news or any(it.owed and it.root not in self._crashed for it in projects):
            return
        each = {it.root: it.standing() for it in projects if it.documents or it.tree.crawled}
        complete = bool(each) and not self._crashed and all(whole for _, whole in each.values())
        standing = Standing.of([it for findings, _ in each.values() for it in findings], complete)
        standings = {
            root: Standing.of(findings, whole and root not in self._crashed)
            if len(each) > 1
            else standing
            for root, (findings, whole) in each.items()
        }
        if standing != self._standing or (len(each) > 1 and standings != self.standings):
            self._standing, self.standings = standing, standings
            self._listener.stand(standing)
        self.standings = standings

    def _survive(self, root: Path | None, error: Exception) -> None:
        """Rests the project until there is news."""
        if root:
            self._crashed.add(root)
        self._listener.crashed(error)
        with suppress(Exception):
            self._tell_standing()
