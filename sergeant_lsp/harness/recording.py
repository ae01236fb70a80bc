"""A model's replies, recorded so that a run can be repeated without the model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from sergeant_lsp.core.errors import Checkpoint, SergeantError
from sergeant_lsp.core.semantic import Usage
from sergeant_lsp.core.text import decode
from sergeant_lsp.semantic.routes import failures
from sergeant_lsp.semantic.routes.channel import Channel, Message, Reply
from sergeant_lsp.semantic.routes.failures import CutOff, ModelFailure, Overflow
from sergeant_lsp.semantic.routes.models import Model, Route, Server
from sergeant_lsp.semantic.routes.settings import ModelSettings

# A replay needs neither the address nor the key, so the file holds neither.
_NOWHERE = Server("recording", "")


class Turn(Struct, omit_defaults=True):
    request: str
    """A digest. The request itself holds the code."""
    reply: dict[str, Any] | None = None
    failure: str = ""
    message: str = ""
    partial: str = ""
    window: int | None = None


class Take(Struct):
    """What one case's review asked and spent."""

    turns: list[Turn] = []
    usage: Usage | None = None


class _Speaker(Struct):
    name: str
    window: int

    @property
    def model(self) -> Model:
        return Model(self.name, self.window, _NOWHERE)


class Recording(Struct, rename="camel"):
    """With whatever decides which requests are made."""

    primary: _Speaker
    challenger: _Speaker | None
    council: Literal["adaptive", "always", "single"]
    max_output_tokens: int
    max_input_chars: int
    max_file_chars: int
    takes: dict[str, Take] = {}

    @property
    def route(self) -> Route:
        return Route(self.primary.model, self.challenger.model if self.challenger else None)

    @property
    def settings(self) -> ModelSettings:
        return replace(ModelSettings(), **{name: getattr(self, name) for name in _SETTINGS})


_SETTINGS = ("council", "max_output_tokens", "max_input_chars", "max_file_chars")


def blank_recording(route: Route, settings: ModelSettings) -> Recording:
    primary, challenger = route.primary, route.challenger
    return Recording(
        _Speaker(primary.name, primary.window),
        _Speaker(challenger.name, challenger.window) if challenger else None,
        **{name: getattr(settings, name) for name in _SETTINGS},
    )


def read_recording(file: Path) -> Recording:
    try:
        return msgspec.json.decode(decode(file.read_bytes()), type=Recording)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SergeantError(f"{file}: is not a recording of replies: {error}") from None


def _digest(model: Model, messages: Sequence[Message], schema: Mapping[str, Any]) -> str:
    request = msgspec.json.encode((model.name, messages, schema))
    return blake2b(request, digest_size=16).hexdigest()


class Recorder(Channel):
    """Failures are recorded too: they decide what is asked next."""

    def __init__(self, take: Take, route: Route, settings: ModelSettings) -> None:
        super().__init__(route, settings)
        self._take = take

    def _ask(
        self,
        model: Model,
        messages: Sequence[Message],
        schema: Mapping[str, Any],
        watch: Checkpoint,
    ) -> Reply:
        request = _digest(model, messages, schema)
        try:
            reply = super()._ask(model, messages, schema, watch)
        except ModelFailure as failure:
            kind = next(it for it in type(failure).__mro__ if it.__module__ == failures.__name__)
            partial, window = getattr(failure, "partial", ""), getattr(failure, "window", None)
            message = str(failure).replace(model.server.base_url, "its address")
            self._take.turns.append(Turn(request, None, kind.__name__, message, partial, window))
            raise
        self._take.turns.append(Turn(request, reply.data))
        return reply


class Player(Channel):
    """Opens no connection. A request that was not recorded fails, and is never "no findings"."""

    def __init__(self, take: Take, route: Route, settings: ModelSettings) -> None:
        super().__init__(route, settings)
        self._left = list(take.turns)

    def _ask(
        self,
        model: Model,
        messages: Sequence[Message],
        schema: Mapping[str, Any],
        watch: Checkpoint,
    ) -> Reply:
        request = _digest(model, messages, schema)
        turn = next((it for it in self._left if it.request == request), None)
        if turn is None:
            raise ModelFailure(
                "no reply was recorded for this request; the case or Sergeant has changed"
            )
        self._left.remove(turn)
        if turn.reply is None:
            raise _failure(turn)
        return Reply(turn.reply, 0, 0, 0)


def _failure(turn: Turn) -> ModelFailure:
    kinds = {kind.__name__: kind for kind in ModelFailure.__subclasses__()}
    kind = kinds.get(turn.failure, ModelFailure)
    if kind is Overflow:
        return Overflow(turn.message, turn.window)
    return CutOff(turn.message, turn.partial) if kind is CutOff else kind(turn.message)
