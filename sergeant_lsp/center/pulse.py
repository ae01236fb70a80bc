"""What is happening in the workspace, and telling open pages when that changes."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import blake2b
from pathlib import Path

import msgspec

from sergeant_lsp.center.host import Host
from sergeant_lsp.missions.gate import gate_holder, nameplate_of
from sergeant_lsp.missions.locker import Locker
from sergeant_lsp.operations.missions import MissionRecord
from sergeant_lsp.operations.watching import Watch
from sergeant_lsp.review.learning.learned import database_file

# A holder that is killed changes no file, so the gate is looked at again for as long as it is held.
_OWN_SECONDS, _FOREIGN_SECONDS = 0.2, 1


@dataclass(frozen=True)
class Activity:
    latest: MissionRecord | None
    """The last mission that this process started here, or the one that it is running anywhere."""
    holder: str | None
    """Who holds the gate, if another process does."""
    stamp: str
    """Differs whenever a page may have to be drawn again."""

    @property
    def running(self) -> MissionRecord | None:
        return self.latest if self.latest and self.latest.state == "running" else None

    @property
    def is_busy(self) -> bool:
        return bool(self.running or self.holder)

    @property
    def doing(self) -> str:
        step = self.running and self.running.progress
        return f"{step.doing}: {step.done:,} of {step.total:,}" if step else "Starting"


def activity(host: Host) -> Activity:
    def look() -> MissionRecord | None:
        it = host.missions.latest
        return replace(it) if it and (it.root == host.root or it.state == "running") else None

    before = host.on_desk(look)
    holder, latest = gate_holder(host.root), host.on_desk(look)
    # This process's own mission may have begun or ended between the looks.
    if any(it and it.id in (holder or "") for it in (before, latest)):
        holder = None
    taught = 0
    with suppress(OSError):
        taught = database_file(host.root).stat().st_mtime_ns
    kept = Locker(host.root).readable_ids()
    facts = latest and (latest.id, latest.state), holder, taught, kept, host.standing()
    return Activity(latest, holder, blake2b(repr(facts).encode(), digest_size=8).hexdigest())


class Pulse:
    """Belongs to the Command Center's event loop. It watches only while a page listens."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._listeners: set[asyncio.Event] = set()
        self._watch: asyncio.Future[Watch] | None = None
        host.follow_standing(self._stir_from_afar)

    def _stir_from_afar(self) -> None:
        if watch := self._watch:
            watch.get_loop().call_soon_threadsafe(self.stir)

    def stir(self) -> None:
        for listener in self._listeners:
            listener.set()

    async def events(self) -> AsyncIterator[bytes]:
        """Server-sent events, of which the first comes at once."""
        self._listeners.add(stirred := asyncio.Event())
        try:
            loop = asyncio.get_running_loop()
            self._watch = self._watch or loop.run_in_executor(None, self._start_watching, loop)
            await asyncio.shield(self._watch)
            told = b""
            while True:
                stirred.clear()
                now = await asyncio.to_thread(activity, self._host)
                step = now.running and now.running.progress
                news = {"stamp": now.stamp, "doing": now.doing, "percent": step and step.percent}
                if (data := msgspec.json.encode(news)) != told:
                    yield b"data: %s\n\n" % (told := data)
                seconds = _OWN_SECONDS if now.running else _FOREIGN_SECONDS if now.holder else None
                with suppress(TimeoutError):
                    await asyncio.wait_for(stirred.wait(), seconds)
        finally:
            self._listeners.remove(stirred)
            if self._watch and not self._listeners:
                self._watch.add_done_callback(lambda watch: watch.result().stop())
                self._watch = None

    def _start_watching(self, loop: asyncio.AbstractEventLoop) -> Watch:
        root = self._host.root
        locker, files = Locker(root).folder, {nameplate_of(root), database_file(root)}
        folders = {locker, *(file.parent for file in files)}
        for folder in folders:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)

        def hear(changed: Collection[Path]) -> None:
            if any(path in files or path.parent == locker for path in changed):
                loop.call_soon_threadsafe(self.stir)

        return Watch(folders, False, hear)
