"""Awaiting work that runs in a process of its own."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.missions.runner import Run

_Result = TypeVar("_Result")


async def apart(work: Callable[[], _Result]) -> _Result:
    """`work` can be pickled. Raises SergeantError. Cancelling ends the process."""
    loop = asyncio.get_running_loop()
    endings: asyncio.Queue[tuple[_Result] | SergeantError | None] = asyncio.Queue()

    def end(ending: tuple[_Result] | SergeantError | None) -> None:
        loop.call_soon_threadsafe(endings.put_nowait, ending)

    run: Run[tuple[_Result]] = Run(partial(_boxed, work), end)
    try:
        ending = await endings.get()
    except asyncio.CancelledError:
        # Ending a process takes longer than a keystroke may.
        threading.Thread(target=run.cancel, daemon=True).start()
        raise
    if not isinstance(ending, tuple):
        raise ending or asyncio.CancelledError
    return ending[0]


def _boxed(work: Callable[[], _Result], _: object) -> tuple[_Result]:
    """A Run takes None for no answer."""
    return (work(),)
