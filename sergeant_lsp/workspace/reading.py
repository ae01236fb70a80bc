"""Reading a file without waiting for ever, or filling the memory, whatever stands at its path."""

import errno
import os
import stat
import sys
from io import FileIO
from pathlib import Path
from typing import IO

from sergeant_lsp.core.limits import MAX_FILE_BYTES, MAX_INPUT_BYTES, MAX_PIPE_WAIT_SECONDS

NOT_REGULAR = "not a regular file"
# Opening a pipe otherwise waits for its writer. Windows has no such pipes, and no such flags.
_AT_ONCE = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOCTTY", 0)
_PIECE_BYTES = 2**20


def larger_than(limit: int) -> str:
    return f"larger than {limit // 1_000_000} MB"


def read_file(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """A regular file's content. Raises OSError."""
    with _opened(path) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, NOT_REGULAR, path)
        if status.st_size > limit:
            raise OSError(errno.EFBIG, larger_than(limit), path)
        return file.readall()


def read_input(path: str | Path) -> bytes:
    """What a user hands over, which may come down a pipe, as `<(git diff)`. Raises OSError."""
    with _opened(path) as file:
        mode = os.fstat(file.fileno()).st_mode
        if stat.S_ISREG(mode):
            return read_file(path, MAX_INPUT_BYTES)
        if file.isatty():
            raise OSError(errno.EINVAL, NOT_REGULAR, path)
        first = b""
        if sys.platform != "win32":
            first = _first_byte(file, path) if stat.S_ISFIFO(mode) else b""
            os.set_blocking(file.fileno(), True)
        return first + read_stream(file, path)


def read_stream(stream: IO[bytes], name: str | Path = "stdin") -> bytes:
    """Raises OSError."""
    whole = bytearray()
    while piece := stream.read(_PIECE_BYTES):
        whole += piece
        if len(whole) > MAX_INPUT_BYTES:
            raise OSError(errno.EFBIG, larger_than(MAX_INPUT_BYTES), name)
    return bytes(whole)


def _opened(path: str | Path) -> FileIO:
    return FileIO(path, opener=lambda name, flags: os.open(name, flags | _AT_ONCE))


def _first_byte(pipe: FileIO, path: str | Path) -> bytes:
    """A pipe with no writer reads as empty, which would pass for a change of nothing."""
    from select import select

    if select([pipe], [], [], MAX_PIPE_WAIT_SECONDS)[0]:
        return b""
    first = pipe.read(1)  # None, if a writer is there and has written nothing yet.
    if first == b"":
        raise OSError(errno.EPIPE, "nothing writes to this pipe", path)
    return first or b""
