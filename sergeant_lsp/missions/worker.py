"""The process that does one task for `runner`, and ends with whoever started it."""

import os
import pickle
import sys
import threading
import traceback
from typing import BinaryIO

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.stack import with_room
from sergeant_lsp.missions.processes import cause_of, claim_standard_streams, end_descendants

_NICENESS = 10
_LOGGED_FRAMES = 12


@with_room
def main() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    orders, replies = claim_standard_streams()
    task = pickle.load(orders)
    threading.Thread(target=_end_with, args=(orders,), daemon=True).start()

    def reply(message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    try:
        reply(task(reply))
    except SergeantError as error:
        reply(SergeantError(str(error)))
    except OSError as error:
        reply(SergeantError(cause_of(error)))
    except Exception as error:
        # Its message could quote the code under review, secrets included.
        traceback.print_tb(error.__traceback__, limit=-_LOGGED_FRAMES)
        reply(SergeantError(f"The review crashed with {type(error).__name__}."))
    finally:
        _end()


def _end_with(orders: BinaryIO) -> None:
    os.read(orders.fileno(), 1)
    _end()


def _end() -> None:
    end_descendants(os.getpid())
    os._exit(0)


if __name__ == "__main__":
    main()
