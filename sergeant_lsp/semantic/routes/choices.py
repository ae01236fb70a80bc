"""The offers that the user accepted. Their own file spares the one that the user edits."""

from pathlib import Path

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.text import decode
from sergeant_lsp.semantic.routes.models import Offer
from sergeant_lsp.workspace.home import config_folder, write_atomically
from sergeant_lsp.workspace.reading import read_file

MAX_LOCK_SECONDS = 5


class Choices(msgspec.Struct, rename="camel", omit_defaults=True):
    route: Offer | None = None
    background: bool | None = None


def choices_file() -> Path:
    return config_folder() / "choices.json"


def read_choices() -> Choices:
    path = choices_file()
    try:
        return msgspec.json.decode(decode(read_file(path)), type=Choices)
    except (FileNotFoundError, NotADirectoryError):
        return Choices()
    except (OSError, msgspec.DecodeError):
        raise SergeantError(f"{path}: cannot be read; delete it, and choose again") from None


def choose(offer: Offer | None) -> None:
    """Remembers that the user accepted the offer; None forgets it."""
    _store(route=offer and msgspec.structs.replace(offer, detail=""))


def choose_background(wanted: bool) -> None:
    _store(background=wanted)


def _store(**changes: object) -> None:
    from filelock import FileLock

    path = choices_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), timeout=MAX_LOCK_SECONDS):
            written = msgspec.json.encode(msgspec.structs.replace(read_choices(), **changes))
            write_atomically(path, msgspec.json.format(written) + b"\n")
    except OSError as error:
        raise SergeantError(f"{path}: cannot be written: {error.strerror or 'in use'}") from None
