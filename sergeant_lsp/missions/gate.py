"""One mission at a time for a workspace, across processes. A killed holder frees the gate."""

import os
from collections.abc import Callable
from pathlib import Path

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.home import data_folder, project_key

_DOORWAY_SECONDS = 2


class MissionRunning(SergeantError):
    """Refuses a second mission, naming the first."""

    def __init__(self, holder: str) -> None:
        super().__init__(f"Only one mission runs at a time, and {holder} is running.")


def describe_holder(mission: str, mission_id: str) -> str:
    return f"the {mission} mission {mission_id} (process {os.getpid()})"


def take_gate(root: Path, holder: str) -> Callable[[], None]:
    """Takes the gate or raises MissionRunning. Returns what releases it, from any thread."""
    from filelock import FileLock, Timeout

    folder = data_folder() / "gates" / project_key(root.resolve())
    nameplate = folder / "holder"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        gate = FileLock(folder / "gate.lock", blocking=False, thread_local=False)
        # Taking the gate and signing it are one step, so that a refusal never names an old holder.
        with FileLock(folder / "doorway.lock", timeout=_DOORWAY_SECONDS):
            try:
                gate.acquire()
            except Timeout:
                raise MissionRunning(nameplate.read_text(encoding="utf-8")) from None
            nameplate.write_text(holder, encoding="utf-8")
    except OSError as error:
        raise SergeantError(f"Cannot take the mission gate in {folder}: {error}") from error
    return gate.release
