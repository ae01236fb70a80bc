"""What to ask the user about the model, and remembering the answers."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.operations.model_status import ModelStatus
from sergeant_lsp.semantic.routes.choices import choose, choose_background, read_choices
from sergeant_lsp.semantic.routes.models import TITLES, Offer
from sergeant_lsp.semantic.routes.settings import ModelSettings
from sergeant_lsp.workspace.home import config_folder, write_atomically

_LEAVES, _STAYS = "code leaves this machine", "code stays on this machine"


class Question(NamedTuple):
    text: str
    answers: dict[str, Callable[[], None]]
    """What each title stores. They raise SergeantError. The last one declines."""


def name_of(offer: Offer) -> str:
    return f"{offer.base_url} {offer.model or offer.provider} {offer.leaves_machine}"


def not_declined(offers: Iterable[Offer]) -> list[Offer]:
    declined = _declined()
    return [offer for offer in offers if name_of(offer) not in declined]


def which_model(status: ModelStatus, offers: Sequence[Offer], has_chosen: bool) -> Question:
    def accept(offer: Offer) -> None:
        choose(offer)
        _decline([other for other in offers if other is not offer])

    found = " ".join(_found(offer, status) for offer in offers) or status.detail
    answers: dict[str, Callable[[], None]] = {
        f"Use {_title(it)} ({_LEAVES if it.leaves_machine else _STAYS})": partial(accept, it)
        for it in offers
    }
    if has_chosen:
        answers["Forget my choice of model"] = partial(choose, None)
    answers["No"] = partial(_decline, offers)
    on_save = " It would also review each file that you save." * bool(status.background and offers)
    return Question(f"{found}{on_save} Change the model that reviews your code?", answers)


def whether_on_save(status: ModelStatus) -> Question:
    where = (
        f"Your code would leave this machine, by way of {status.base_url}, which may cost money."
        if status.leaves_machine
        else "Your code stays on this machine, and it costs battery."
    )
    return Question(
        f"Have {status.model} review changed code in the background each time you save? {where}",
        {
            "Yes, review on save": partial(choose_background, True),
            "No, only in missions": partial(choose_background, False),
        },
    )


def check_answer_holds(settings: ModelSettings) -> None:
    if read_choices().background not in (None, settings.background):
        raise SergeantError("Your settings have `llm.background`, which outweighs that answer.")


def _title(offer: Offer) -> str:
    return offer.model or (TITLES["fcc"] if offer.provider == "fcc" else offer.base_url)


def _found(offer: Offer, status: ModelStatus) -> str:
    if status.advises and offer.model == status.model:
        state = "only advises: its findings are not counted until you choose it"
    else:
        state = "was found, and is not used unless you choose it"
    leaves = " With it, your code would leave this machine." * offer.leaves_machine
    return f"{_title(offer)} {state}.{leaves}"


def _declined_file() -> Path:
    return config_folder() / "declined.json"


def _declined() -> set[str]:
    """Losing these costs only a repeated question."""
    with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(_declined_file().read_bytes(), type=set[str])
    return set()


def _decline(offers: Sequence[Offer]) -> None:
    if offers:
        file, names = _declined_file(), _declined().union(map(name_of, offers))
        try:
            write_atomically(file, msgspec.json.encode(sorted(names)) + b"\n")
        except OSError as error:
            raise SergeantError(f"{file}: cannot be written: {error.strerror}") from None
