"""What the Command Center needs of the program that it runs in."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TypeVar

from sergeant_lsp.core.learning import Kind
from sergeant_lsp.missions.jobs import Caller
from sergeant_lsp.missions.locker import Filed
from sergeant_lsp.missions.request import MissionRequest
from sergeant_lsp.operations import learning
from sergeant_lsp.operations.apart import apart
from sergeant_lsp.operations.missions import MissionControl
from sergeant_lsp.operations.session import Standing
from sergeant_lsp.operations.sightings import Sighting

_Answer = TypeVar("_Answer")


class Host(ABC):
    """Its methods may block, and are called on the Command Center's own threads."""

    can_reveal = False
    """Whether there is an editor that can open a place."""

    def __init__(
        self, root: Path, missions: MissionControl, soon: Callable[[Callable[[], None]], object]
    ) -> None:
        """`soon` hands a job to the thread that `missions` belongs to."""
        self.root, self.missions, self._soon = root, missions, soon

    def on_desk(self, work: Callable[[], _Answer]) -> _Answer:
        answer: Future[_Answer] = Future()

        def perform() -> None:
            try:
                answer.set_result(work())
            except Exception as error:
                answer.set_exception(error)

        self._soon(perform)
        return answer.result()

    def start(self, request: MissionRequest) -> None:
        caller = self.caller()
        self.on_desk(lambda: self.missions.start(request, self.root, caller))

    def report(self, name: str) -> Filed:
        """The latest, if the name is empty."""
        uri = self.root.as_uri()
        _, read = self.on_desk(lambda: self.missions.report(name or None, uri, self.root))
        return read()

    @abstractmethod
    def caller(self) -> Caller:
        """The editor, and its user's settings."""

    def open_path(self) -> str:
        """The file of this workspace that the editor touched last."""
        return ""

    def standing(self) -> Standing | None:
        """The live verdict on this workspace, where there is an editor."""
        return None

    def follow_standing(self, tell: Callable[[], None]) -> None:  # noqa: B027
        """`tell` is then called, on any thread, whenever that may have changed."""

    def reveal(self, path: str, line: int, column: int) -> bool:
        """Opens a place in the editor, if that can be done."""
        return False

    @abstractmethod
    def judge(self, finding_id: str, kind: Kind | None, reason: str) -> learning.Taught:
        """Finds the finding, and passes it to `teach`."""


def teach(seen: Sighting, kind: Kind | None, reason: str) -> learning.Taught:
    """With no kind of feedback, it dismisses the finding."""
    if kind is None:
        return learning.dismiss(seen, reason)
    return learning.give_feedback(seen.snapshot.root, kind, seen)


def in_worker(work: Callable[..., _Answer], *arguments: object) -> _Answer:
    """Analysis and HTTP happen in a process of their own, which spares typing and memory."""
    return asyncio.run(apart(partial(work, *arguments)))
