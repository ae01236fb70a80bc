"""A recursion limit that deep code fits in, with the native stack to back it."""

import sys
import threading

from sergeant_lsp.core import limits

_STACK_BYTES = 32 * 2**20
_WITHOUT_ROOM = 4_000


def allow_deep_recursion() -> None:
    """Before Python 3.12 the limit bounds C code too, where a level of JSON takes 450 bytes."""
    threading.stack_size(_STACK_BYTES)
    has_room = sys.version_info >= (3, 12) or _grow_main_stack()
    limit = limits.RECURSION_LIMIT if has_room else _WITHOUT_ROOM
    sys.setrecursionlimit(max(sys.getrecursionlimit(), limit))


def _grow_main_stack() -> bool:
    if sys.platform != "linux":
        return False
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    if soft != resource.RLIM_INFINITY and soft < _STACK_BYTES:
        if hard != resource.RLIM_INFINITY and hard < _STACK_BYTES:
            return False
        resource.setrlimit(resource.RLIMIT_STACK, (_STACK_BYTES, hard))
    return True
