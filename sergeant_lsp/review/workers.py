"""Reviewing many files on every core.

Each process takes a run of neighbouring files, which mostly import the same things, and then helps
the others from the far end of theirs. They pass their answers round as they go. A process
that dies costs time: its files stay pending.
"""

from __future__ import annotations

import gc
import os
import signal
from collections.abc import Callable, Collection, Iterator, MutableSequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.forking import can_fork, cores
from sergeant_lsp.core.stack import with_room
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.review import cache
from sergeant_lsp.review.exchange import Exchange
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from multiprocessing.context import SpawnContext

    from sergeant_lsp.review.exchange import Connection

Progress = Callable[[int, int], None]

_SAFE_PATH = "PYTHONSAFEPATH"
_SURVEYED, _REVIEWED = 1, 2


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


def _order(paths: list[str], worker: int, count: int) -> Iterator[int]:
    """Sources come first, so that the small jobs even out the end."""
    sources = [index for index, path in enumerate(paths) if language_name(path)]
    others = [index for index, path in enumerate(paths) if not language_name(path)]
    for group in (sources, others):
        start, end = len(group) * worker // count, len(group) * (worker + 1) // count
        yield from group[start:end]
        yield from reversed(group[end:] + group[:start])


def _take_part(
    reviewer: Reviewer,
    paths: list[str],
    claims: MutableSequence[int],
    place: tuple[int, int],
    exchange: Exchange,
    after_each: Callable[[], None],
    checkpoint: Checkpoint = keep_going,
) -> None:
    """Two processes may claim one file at once, which only does its work twice."""

    def claims_for(stage: int, index: int) -> bool:
        if claims[index] >= stage:
            return False
        claims[index] = stage
        for news in exchange.received():
            reviewer.absorb(cache.decode(news))
        return True

    def tell() -> None:
        if len(reviewer.program.memo.fresh) >= limits.TABLES_FOR_EACH_EXCHANGE:
            exchange.send(cache.encode(reviewer.news()))
        after_each()

    for surveyed in _order(paths, *place) if reviewer.roster.surveys else ():
        checkpoint()
        if language_name(paths[surveyed]) and claims_for(_SURVEYED, surveyed):
            reviewer.survey_file(paths[surveyed])
            tell()
    places, opened = {path: index for index, path in enumerate(paths)}, reviewer.sources.opened
    for planned in _order(paths, *place):
        opened.append(paths[planned])
        # What a file imported is parsed and partly analysed here, so it is cheapest to finish here.
        while opened:
            index = places.get(opened.pop())
            if index is not None and claims_for(_REVIEWED, index):
                _finish(reviewer, paths[index], checkpoint)
                tell()


def _share(
    reviewer: Reviewer,
    paths: list[str],
    count: int,
    checkpoint: Checkpoint,
    progress: Progress | None,
) -> None:
    import multiprocessing

    forks = can_fork()
    context: SpawnContext = multiprocessing.get_context("fork" if forks else "spawn")  # type: ignore[assignment]
    claims = context.RawArray("b", len(paths))
    knowledge = reviewer.knowledge()
    start = reviewer if forks else (reviewer.snapshot, reviewer.asked, cache.encode(knowledge))
    processes, exchange = [], Exchange()

    def report() -> None:
        if progress:
            progress(bytes(claims).count(_REVIEWED), len(paths))

    try:
        for worker in range(1, count):
            ours, theirs = context.Pipe()
            # `start` would wait for ever for a spawned process that died before reading much.
            arguments = (start, paths) if forks else None, claims, (worker, count), theirs
            processes.append(context.Process(target=_work, args=arguments, daemon=True))
            with _without_current_folder():
                processes[-1].start()
            theirs.close()
            exchange.connections.append(ours)
        for connection in () if forks else exchange.connections:
            with suppress(OSError):
                connection.send((start, paths))
        exchange.listen()
        _take_part(reviewer, paths, claims, (0, count), exchange, report, checkpoint)
        exchange.wait(checkpoint)
        for news in exchange.received():
            reviewer.absorb(cache.decode(news))
    finally:
        for process in processes:
            process.kill()
        exchange.close()


@contextmanager
def _without_current_folder() -> Iterator[None]:
    """A spawned Python would import `signal.py` and the like from the project under review."""
    usual = os.environ.get(_SAFE_PATH)
    os.environ[_SAFE_PATH] = "1"
    try:
        yield
    finally:
        if usual is None:
            os.environ.pop(_SAFE_PATH, None)
        else:
            os.environ[_SAFE_PATH] = usual


@with_room
def _work(
    inherited: tuple[Reviewer, list[str]] | None,
    claims: MutableSequence[int],
    place: tuple[int, int],
    connection: Connection,
) -> None:
    import multiprocessing

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    try:
        start, paths = inherited or connection.recv()
    except (EOFError, OSError):
        return
    exchange, guardian = Exchange([connection]), multiprocessing.parent_process()
    exchange.listen()
    reviewer = start if isinstance(start, Reviewer) else _copy(*start)

    def end_if_orphaned() -> None:
        if guardian is not None and not guardian.is_alive():
            os._exit(0)

    _take_part(reviewer, paths, claims, place, exchange, end_if_orphaned)
    exchange.send(cache.encode(reviewer.news()))
    exchange.send(b"")
    # Were it to end with news unread, the system might drop what it has just sent.
    exchange.wait(end_if_orphaned)


def _copy(snapshot: Snapshot, asked: Collection[Officer] | None, knowledge: bytes) -> Reviewer:
    known = cache.decode(knowledge)
    return Reviewer(snapshot, asked=asked, knowledge=known, kept_bytes=limits.MAX_PARSED_BYTES)
