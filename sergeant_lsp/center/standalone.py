"""The Command Center's host where there is no editor."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from sergeant_lsp.center.host import Host, in_worker, teach
from sergeant_lsp.core.learning import Kind
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.jobs import Caller, Job, Result
from sergeant_lsp.operations.documents import Desk
from sergeant_lsp.operations.learning import Taught
from sergeant_lsp.operations.missions import MissionControl
from sergeant_lsp.operations.session import Session
from sergeant_lsp.operations.sightings import sighting


class _NoSession(Session):
    """All that missions ask of a live review, where nothing is open and nothing is shown."""

    def __init__(self) -> None:
        pass

    def unsaved(self, root: Path, buffers: Mapping[str, Text]) -> dict[str, Text]:
        return {}

    def adopt(self, job: Job, result: Result) -> Future[None]:
        shown: Future[None] = Future()
        shown.set_result(None)
        return shown


class Standalone(Host):
    def __init__(self, root: Path) -> None:
        """Raises SergeantError unless the folder is a project."""
        desk, thread = Desk(), ThreadPoolExecutor(1, "desk")
        desk.folders[root] = root

        def soon(job: Callable[[], None]) -> None:
            thread.submit(job)

        missions = MissionControl(desk, _NoSession(), soon, lambda _: None)
        super().__init__(missions.root_for(None, None), missions, soon)

    def caller(self) -> Caller:
        return Caller("none, as this is `sergeant ui`")

    def judge(self, finding_id: str, kind: Kind | None, reason: str) -> Taught:
        return in_worker(_judge, self.root, finding_id, kind, reason)

    def close(self) -> None:
        self.on_desk(lambda: self.missions.running and self.missions.cancel(None))


def _judge(root: Path, finding_id: str, kind: Kind | None, reason: str) -> Taught:
    return teach(sighting(root, finding_id), kind, reason)
