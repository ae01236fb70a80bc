"""One mission at a time for a workspace, across processes. A killed holder frees the gate."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.home import data_folder, project_key

_DOORWAY_SECONDS = 2
_GLANCE_SECONDS = 0.5


class MissionRunning(SergeantError):
    """Refuses a second mission, naming the first."""

    def __init__(self, holder: str) -> None:
        super().__init__(f"Only one mission runs at a time, and {holder} is running.")


def describe_holder(mission: str, mission_id: str) -> str:
    return f"the {mission} mission {mission_id} (process {os.getpid()})"


def nameplate_of(root: Path) -> Path:
    """The file that names the last holder. It is written each time that the gate is taken."""
    return data_folder() / "gates" / project_key(root.resolve()) / "holder"


def flag_of(root: Path) -> Path:
    """It is there while the gate is held, and after a holder is killed.

    It is alone in its folder, so that a watcher does not hear the locks being tried.
    """
    return nameplate_of(root).parent / "busy" / "flag"


def take_gate(root: Path, holder: str) -> Callable[[], None]:
    """Takes the gate or raises MissionRunning. Returns what releases it, from any thread."""
    from filelock import FileLock, Timeout

    nameplate, flag = nameplate_of(root), flag_of(root)
    folder = nameplate.parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        gate = FileLock(folder / "gate.lock", blocking=False, thread_local=False)
        beacon = FileLock(folder / "beacon.lock", timeout=_GLANCE_SECONDS, thread_local=False)
        # Taking the gate and signing it are one step, so that a refusal never names an old holder.
        with FileLock(folder / "doorway.lock", timeout=_DOORWAY_SECONDS):
            try:
                gate.acquire()
            except Timeout:
                raise MissionRunning(_name_on(nameplate)) from None
            # The rest only tells others who holds it, and a full disk must not stop a mission.
            with suppress(OSError):
                beacon.acquire()
            with suppress(OSError):
                nameplate.write_text(holder, encoding="utf-8")
                flag.parent.mkdir(exist_ok=True)
                flag.touch()
    except OSError as error:
        why = error.strerror or error
        raise SergeantError(f"Cannot take the mission gate in {folder}: {why}") from None

    def release() -> None:
        beacon.release()
        with suppress(OSError):
            flag.unlink()
        gate.release()

    return release


def _name_on(nameplate: Path) -> str:
    return nameplate.read_text(encoding="utf-8", errors="replace") or "another mission"


def running_mission(root: Path) -> tuple[str, str] | None:
    """Its id and its name, in any process. With none, this costs one look and no import."""
    holder = gate_holder(root) if os.path.exists(flag_of(root)) else None  # noqa: PTH110 - never raises
    found = re.fullmatch(r"the (.+) mission (\S+) \(process \d+\)", holder or "")
    return (found[2], found[1]) if found else None


def gate_holder(root: Path) -> str | None:
    """Who holds the gate, in any process.

    It tries the holder's beacon and never the gate, so that looking cannot make a start fail.
    """
    from filelock import FileLock, Timeout

    nameplate = nameplate_of(root)
    if not os.path.exists(nameplate):  # noqa: PTH110 - never raises
        return None
    # Onlookers take turns, or one would mistake another for a holder.
    with suppress(OSError), FileLock(nameplate.with_name("window.lock"), timeout=_GLANCE_SECONDS):
        try:
            with FileLock(nameplate.with_name("beacon.lock"), blocking=False):
                return None
        except Timeout:
            return _name_on(nameplate)
    return None
