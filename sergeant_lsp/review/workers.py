"""Reviewing many files on every core.

Each process takes a run of neighbouring files, which mostly import the same things, and then helps
the others from the far end of theirs. A process that dies costs time: its files stay pending.
"""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, MutableSequence
from typing import TYPE_CHECKING

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.review import cache
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Progress = Callable[[int, int], None]
_WAIT_SECONDS = 0.05


def settle(reviewer: Reviewer, checkpoint: Checkpoint, progress: Progress | None = None) -> None:
    while pending := sorted(reviewer.pending):
        review_all(reviewer, pending, checkpoint, progress)


def review_all(
    reviewer: Reviewer, paths: list[str], checkpoint: Checkpoint, progress: Progress | None = None
) -> None:
    sources = [path for path in paths if language_name(path)]
    count = min(cores(), len(sources) // limits.FILES_FOR_EACH_WORKER)
    if count > 1:
        _share(reviewer, paths, count, checkpoint, progress)
    for done, path in enumerate(paths, 1):
        _finish(reviewer, path, checkpoint)
        if progress and count <= 1:
            progress(done, len(paths))


def _finish(reviewer: Reviewer, path: str, checkpoint: Checkpoint) -> None:
    reviewer.review_file(path, checkpoint)
    reviewer.sources.drop_syntax(path)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


def _order(paths: list[str], worker: int, count: int) -> Iterator[int]:
    """Sources come first, so that the small jobs even out the end."""
    sources = [index for index, path in enumerate(paths) if language_name(path)]
    others = [index for index, path in enumerate(paths) if not language_name(path)]
    for group in (sources, others):
        start, end = len(group) * worker // count, len(group) * (worker + 1) // count
        yield from group[start:end]
        yield from reversed(group[end:] + group[:start])


def _claimed(
    paths: list[str], claims: MutableSequence[int], worker: int, count: int
) -> Iterator[str]:
    """Two processes may claim one file at once, which only does its work twice."""
    for index in _order(paths, worker, count):
        if not claims[index]:
            claims[index] = 1
            yield paths[index]


def _share(
    reviewer: Reviewer,
    paths: list[str],
    count: int,
    checkpoint: Checkpoint,
    progress: Progress | None,
) -> None:
    import multiprocessing

    forks = can_fork()
    context = multiprocessing.get_context("fork") if forks else multiprocessing.get_context("spawn")
    claims = context.RawArray("b", len(paths))
    knowledge = reviewer.knowledge()
    start = reviewer if forks else (reviewer.snapshot, cache.encode(knowledge))
    workers = []
    try:
        for worker in range(1, count):
            receiver, sender = context.Pipe(duplex=False)
            arguments = start, paths, claims, worker, count, sender
            process = context.Process(target=_work, args=arguments, daemon=True)
            process.start()
            sender.close()
            workers.append((process, receiver))
        for path in _claimed(paths, claims, 0, count):
            _finish(reviewer, path, checkpoint)
            if progress:
                progress(bytes(claims).count(1), len(paths))
        reviewer.knowledge()
        for _, receiver in workers:
            with contextlib.suppress(EOFError, OSError):
                while not receiver.poll(_WAIT_SECONDS):
                    checkpoint()
                reviewer.absorb(cache.decode(receiver.recv_bytes()))
    finally:
        for process, receiver in workers:
            process.kill()
            receiver.close()


def _work(
    start: Reviewer | tuple[Snapshot, bytes],
    paths: list[str],
    claims: MutableSequence[int],
    worker: int,
    count: int,
    sender: Connection,
) -> None:
    import multiprocessing

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    reviewer = start if isinstance(start, Reviewer) else _copy(*start)
    guardian = multiprocessing.parent_process()
    for done, path in enumerate(_claimed(paths, claims, worker, count)):
        if done % 32 == 0 and guardian is not None and not guardian.is_alive():
            return
        _finish(reviewer, path, keep_going)
    with contextlib.suppress(OSError):
        sender.send_bytes(cache.encode(reviewer.news()))


def _copy(snapshot: Snapshot, knowledge: bytes) -> Reviewer:
    return Reviewer(snapshot, knowledge=cache.decode(knowledge), kept_bytes=limits.MAX_PARSED_BYTES)
